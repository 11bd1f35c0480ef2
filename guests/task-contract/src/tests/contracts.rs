use super::*;
use crate::contract::{Contract, parse};

fn read(text: &str) -> Contract {
    parse(text).contract(&settings(json!({})), None).unwrap()
}

fn paths(regions: &[crate::region::Region]) -> Vec<&str> {
    regions.iter().map(|region| region.path.as_str()).collect()
}

#[test]
fn decoration_changes_nothing() {
    let each = |dress: fn(&str, &str) -> String| {
        PARSER
            .lines()
            .map(|line| line.split_once(": ").unwrap())
            .map(|(name, value)| dress(name, value))
            .collect::<String>()
    };
    for text in [
        format!("\u{feff}{}", PARSER.replace('\n', "\r\n")),
        PARSER.replace('\n', "\r"),
        format!("Do this.\n```text\n{PARSER}```\nThanks."),
        each(|name, value| format!("- **{name}:** {value}\n")),
        each(|name, value| format!("1. __{}__: {value}\n", name.to_lowercase())),
        each(|name, value| format!("{}：{value}\n", name.replace(' ', "_"))),
        each(|name, value| format!("## {name}\n\n{value}\n\n")),
    ] {
        assert_eq!(read(&text), read(PARSER), "{text}");
    }
}

#[test]
fn own_takes_lists_remarks_globs_and_absolute_paths() {
    let contract =
        read(&owning("**/*.md、lib\\a.rs (new, small)\n  - `my docs/a, b.txt`\n  - /p/src/{x,y}.rs and ./Makefile."));
    assert_eq!(read(&contract.render()), contract);
    let expected = ["**/*.md", "lib/a.rs", "my docs/a, b.txt", "src/x.rs", "src/y.rs", "Makefile"];
    assert_eq!(paths(&contract.rooted_in(Some("/p")).own), expected);
}

#[test]
fn a_path_or_a_task_is_the_same_however_its_accents_are_spelt() {
    let spellings = ["caff\u{e8} nero", "caffe\u{300} nero", "CAFF\u{c8} NERO", "CAFFE\u{300} NERO"];
    for (written, used) in spellings.iter().flat_map(|written| spellings.map(|used| (written, used))) {
        for own in [format!("`{written}/`"), format!("`{written}/*.rs`")] {
            let mut session = TestSession::new();
            session.file(&format!("{written}.md"), &owning(&own));
            let child = session.start_subagent(used, "Do it.");
            assert_eq!(session.edit(&child, &format!("{used}/a.rs")), "ok", "{own} {used}");
            assert_eq!(session.edit(&child, "caffe nero/a.rs"), "outside-own", "{own} {used}");
        }
    }
}

#[test]
fn must_not_bans_a_path_only_where_it_says_no_more() {
    let text = PARSER.replace("add a fallback parser.", "touch ci/ or `Cargo.toml`; change the API of src/parser.rs");
    assert_eq!(paths(&read(&text).forbidden), ["src/dates/tables.rs", "ci", "Cargo.toml"]);
    for advice in
        ["touch files other than src/parser.rs, src/dates/", "delete src/parser.rs", "rename a.rs, src/parser.rs"]
    {
        assert_eq!(paths(&read(&PARSER.replace("add a fallback parser.", advice)).forbidden), ["src/dates/tables.rs"]);
    }
}

#[test]
fn line_numbers_after_a_path_stand_for_the_whole_file() {
    assert_eq!(
        paths(&read(&owning("a.rs:10-20, b.rs#L3-L9, c.rs:1:2, d#1.md")).own),
        ["a.rs", "b.rs", "c.rs", "d#1.md"]
    );
}

#[test]
fn a_malformed_contract_is_denied_with_its_field_and_line() {
    for (text, expected) in [
        (PARSER.replace("implementation", "coding"), "Line 1: PHASE must be"),
        (PARSER.replace("GOAL", "AIM"), "Line 1: GOAL is missing"),
        (PARSER.replace("Formatting and time zones.", "none"), "Line 7: OUT OF SCOPE must say something"),
        (PARSER.replace("implementation", "discovery"), "Line 3: OWN must be \"none\""),
        (owning("none").replace('\n', "\r"), "Line 3: OWN must name"),
        (owning("none"), "Line 3: OWN must name"),
        (owning("a.rs\n  whatever is needed"), "Line 4: OWN has \"whatever is needed\", which is not a path"),
        (owning("../x"), "which leaves the project"),
        (owning(&"a.rs, ".repeat(65)), "Line 3: OWN has over 64 paths"),
        (PARSER.replace("tables.rs", ""), "Line 9: MUST NOT forbids all of src/dates"),
        (format!("{PARSER}OWN: b.rs"), "Line 12: OWN is given twice"),
        (format!("{PARSER}BUDGET: reads=many"), "Line 12: BUDGET needs a whole number"),
        (PARSER.replace("Accept", &"long ".repeat(2000)), "Line 2: GOAL is the longest"),
    ] {
        let denial = TestSession::new().spawn("a", Some(&text)).denial.unwrap();
        assert!(denial.correctable && denial.rule == "malformed-contract");
        assert_has(&denial.reason, expected);
    }
}

#[test]
fn the_largest_contract_reaches_its_subagent_whole() {
    let mut session = TestSession::new();
    session.spawn("a", Some(&PARSER.replace("Accept", &"long ".repeat(1150))));
    assert!((6_000..9_000).contains(&session.start(&linked("a")).context_text().unwrap().len()));
}

#[test]
fn the_configuration_can_require_contracts_and_cap_a_phases_model() {
    let mut session = TestSession::with(json!({ "required": true, "discovery_max_tier": "light" }));
    assert_eq!(verdict(&session.spawn("a", Some("Look around."))), "contract-required");
    for (contract, model, expected) in [
        (SURVEY, "claude-Opus-5", "phase-model-ceiling"),
        (SURVEY, "haiku", "ok"),
        (PARSER, "opus", "ok"),
        (SURVEY, "novel", "ok"),
    ] {
        let defaults = ModelChoice { model: Some(model.into()), effort: None };
        assert_eq!(
            verdict(&session.send(Actor::Root, EventBody::Spawn(Spawn { defaults, ..spawn(model, Some(contract)) }))),
            expected
        );
    }
    assert_eq!(session.journalled("unknown-model"), 1);
}

#[test]
fn a_contract_without_a_phase_takes_it_from_the_tag_or_from_own() {
    let without_phase = |text: &str| text.split_once('\n').unwrap().1.to_owned();
    let (writing, reading) = (without_phase(PARSER), without_phase(SURVEY));
    for (name, text, phase) in [
        ("a", &writing, "implementation"),
        ("[EXEC] a", &writing, "implementation"),
        ("a", &reading, "discovery"),
        ("prep_a", &reading, "discovery"),
        ("[EXEC] a", &reading, "validation"),
    ] {
        let mut session = TestSession::new();
        session.start_subagent(name, text);
        let contract = session.ledger().tasks[0].contract.clone().unwrap();
        assert_eq!((contract.phase.name(), &read(&contract.render())), (phase, &contract));
    }
    assert_has(&TestSession::new().spawn("[PREP] a", Some(&writing)).denial.unwrap().reason, "OWN must be \"none\"");
}

#[test]
fn missing_fields_are_one_message_that_names_the_shorter_form() {
    let problems = parse("GOAL: Fix it.\nOWN: a.rs").contract(&settings(json!({})), None).unwrap_err();
    assert_eq!(problems.iter().map(|problem| problem.rule).collect::<Vec<_>>(), ["missing-field"]);
    assert_has(
        &problems[0].message,
        "MAY READ, REFERENCE, IN SCOPE, OUT OF SCOPE, MUST PRESERVE, MUST NOT, EXIT, BLOCKED are",
    );
    assert_has(&problems[0].message, "contracts.fields = \"goal\"");
}

#[test]
fn a_short_contract_is_held_only_to_what_it_gives() {
    let verdicts = |text: &str| {
        let mut session = TestSession::with(json!({ "fields": "goal", "required": true }));
        let child = session.start_subagent("a", text);
        let reads = (0..20).map(|file| session.sh(&child, &format!("cat other/{file}.rs"))).last().unwrap();
        [reads, session.edit(&child, "a.rs"), session.edit(&child, "b.rs")]
    };
    assert_eq!(verdicts("GOAL: Fix it."), ["ok", "ok", "ok"]);
    assert_eq!(verdicts("GOAL: Fix it.\nOWN: a.rs\nBUDGET: tokens=500k"), ["ok", "ok", "outside-own"]);
    assert_eq!(verdicts("GOAL: Fix it.\nMUST NOT: b.rs"), ["ok", "ok", "must-not"]);
    assert_eq!(verdicts("GOAL: Fix it.\nMAY READ: docs/")[0], "read-budget");
    assert_eq!(verdicts("GOAL: Look.\nOWN: none")[1], "read-only");

    let mut session = TestSession::with(json!({ "fields": "goal" }));
    session.start_subagent("ordinary", "Goal: tidy up the parser.");
    assert_eq!(session.ledger().tasks[0].contract, None);
}
