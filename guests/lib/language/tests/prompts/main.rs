//! The reader of prompts, on labelled prompts and on any text.

mod dialogue;
mod invariants;

use invariants::{decision, read};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde::Deserialize;
use subwarden_language::consent::{self, Evidence, Reading, Source, Stance};

const CASES: [&str; 3] = [
    include_str!("../../../../../fixtures/gate/cases.jsonl"),
    include_str!("../../../../../fixtures/gate/corpus.jsonl"),
    include_str!("../../../../../fixtures/gate/languages.jsonl"),
];

#[derive(Deserialize)]
struct Case {
    id: String,
    prompt: String,
    mode: String,
    children: Option<u32>,
    refused: Option<bool>,
    session: Option<bool>,
    #[serde(default)]
    history: bool,
    #[serde(default)]
    workflow: bool,
    /// What the reader does with a prompt that it is known to get wrong.
    misread: Option<String>,
}

fn cases() -> impl Iterator<Item = Case> {
    let rows = CASES.iter().flat_map(|file| file.lines());
    rows.map(|row| serde_json::from_str(row).expect("a fixture row is a case"))
}

fn mode(reading: &Reading) -> &'static str {
    match reading.stance {
        Stance::Required => "required",
        Stance::Requested => "requested",
        Stance::Silent | Stance::Refused | Stance::Unsure => "off",
    }
}

fn rules(prompt: &str) -> Vec<&'static str> {
    read(prompt).evidence.iter().map(|evidence| evidence.rule).collect()
}

/// Fails with every case that `is_right` rejects, not only the first.
fn check(is_right: impl Fn(&Case) -> bool) {
    let wrong = cases().filter(|case| !is_right(case));
    let wrong: Vec<_> = wrong.map(|case| format!("{}: {:?}", case.id, case.prompt)).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn check_unchanged(retype: impl Fn(&str) -> String) {
    check(|case| decision(&retype(&case.prompt)) == decision(&case.prompt));
}

#[test]
fn every_case_reads_as_labelled() {
    check(|case| {
        let reading = read(&case.prompt);
        if let Some(result) = &case.misread {
            return match reading.stance {
                Stance::Requested | Stance::Required => result == "open",
                Stance::Unsure => result == "ask",
                Stance::Silent | Stance::Refused => result == "off",
            };
        }
        mode(&reading) == case.mode
            && reading.children == case.children
            && reading.session == case.session
            && (reading.history, reading.workflow) == (case.history, case.workflow)
            && case.refused.is_none_or(|refused| refused == (reading.stance == Stance::Refused))
    });
}

#[test]
fn each_kind_of_request_opens_or_asks_and_no_other_kind_opens() {
    #[derive(Deserialize)]
    struct Kind {
        text: String,
        expected: String,
    }
    for row in include_str!("../../../../../fixtures/gate/kinds.jsonl").lines() {
        let Kind { text, expected } = serde_json::from_str(row).unwrap();
        let reading = read(&text);
        let asks = reading.stance == Stance::Unsure || !reading.mentions.is_empty();
        assert_eq!(mode(&reading) != "off" || asks && expected == "open", expected == "open", "{text}");
    }
}

#[test]
fn a_role_or_a_skill_counts_only_where_it_is_told_to_act() {
    let names = ["code-reviewer", "Explore", "ship-it"];
    for (prompt, named, stance) in [
        ("have code-reviewer look at this", &[0][..], Stance::Silent),
        ("ask `code-reviewer` to check it", &[0], Stance::Silent),
        ("Use the code-reviewer agent on my changes", &[0], Stance::Silent),
        ("use the code-reviewer and Explore agents", &[0, 1], Stance::Silent),
        ("have Explore find the callers", &[1], Stance::Silent),
        ("launch 3 Explore agents", &[1], Stance::Requested),
        ("/ship-it now", &[2], Stance::Silent),
        ("fix it, then $ship-it", &[2], Stance::Silent),
        ("use the ship-it skill", &[2], Stance::Silent),
        ("run the Explore skill", &[1], Stance::Silent),
        ("/explore-more now", &[], Stance::Silent),
        ("compare /a, /ship-it and /b", &[], Stance::Silent),
        ("explore the repo", &[], Stance::Silent),
        ("edit code-reviewer so that it uses haiku", &[], Stance::Silent),
        ("code-reviewer was wrong", &[], Stance::Silent),
        ("what does /ship-it do?", &[], Stance::Silent),
        ("don't use code-reviewer", &[], Stance::Silent),
    ] {
        let reading = consent::read(prompt, Source::Prompt, &names);
        assert_eq!((&*reading.named, reading.stance), (named, stance), "{prompt}");
    }
}

#[test]
fn a_mention_counts_unless_it_is_negated_edited_or_cited() {
    for (prompt, mentions) in [
        ("@agent-lint go", 1),
        ("ask @\"db (agent)\" and @agent-lint", 2),
        ("@.claude/agents/auditor.md go over billing", 1),
        ("update @.claude/agents/auditor.md", 0),
        ("don't use @agent-lint", 0),
        ("```\n@agent-lint go\n```", 0),
        ("read @AGENTS.md and @src/agent.py", 0),
    ] {
        for source in [Source::Prompt, Source::PromptWithoutWords] {
            assert_eq!(consent::read(prompt, source, &[]).mentions.len(), mentions, "{prompt}");
        }
    }
}

#[test]
fn instructions_request_subagents_only_by_a_plain_order() {
    for (text, stance, children) in [
        ("Launch **4 independent review agents** in parallel.", Stance::Requested, Some(4)),
        ("1. Read the plan.\n2. Dispatch a subagent for each task.", Stance::Requested, None),
        ("Spawn two subagents. Do not use subagents for the summary.", Stance::Requested, Some(2)),
        ("You may use subagents.", Stance::Unsure, None),
        ("If the work is large, consider using subagents.", Stance::Unsure, None),
        ("Write +agents on the card.", Stance::Silent, None),
        ("Never use subagents.", Stance::Refused, None),
    ] {
        let reading = consent::read(text, Source::Instructions, &[]);
        assert_eq!((reading.stance, reading.children), (stance, children), "{text}");
    }
}

#[test]
fn without_words_only_markers_count() {
    let stance = |prompt| consent::read(prompt, Source::PromptWithoutWords, &[]).stance;
    assert_eq!(["use two subagents", "no subagents", "what does +agents do?"].map(stance), [Stance::Silent; 3]);
    assert_eq!(stance("fix it +agents"), Stance::Required);
}

#[test]
fn letter_case_changes_nothing() {
    check_unchanged(str::to_uppercase);
    check_unchanged(str::to_lowercase);
}

#[test]
fn a_final_line_end_changes_nothing() {
    check_unchanged(|prompt| format!("{prompt}\n"));
}

#[test]
fn typography_changes_nothing() {
    check_unchanged(|prompt| prompt.replace('\'', "’"));
    check_unchanged(|prompt| prompt.replace(" sub", "\u{a0}sub").replace("use ", "use\u{a0}"));
    check_unchanged(|prompt| prompt.replace('é', "e\u{301}").replace('è', "e\u{300}").replace('ù', "u"));
    check_unchanged(|prompt| prompt.replace(" subagent", " sub-agent"));
    check_unchanged(|prompt| prompt.replace(" subagent", " sub agent"));
    check_unchanged(|prompt| prompt.replace(" subagents ", " **subagents** "));
}

#[test]
fn a_wrapped_line_changes_nothing() {
    check_unchanged(|prompt| {
        let is_plain = !prompt.contains(['\n', ':', '[', '<']);
        if is_plain {
            prompt.replace(" to ", " to\n").replace("n't ", "n't\n").replace(" subagent", "\nsubagent")
        } else {
            prompt.to_owned()
        }
    });
}

#[test]
fn every_case_keeps_the_invariants() {
    cases().for_each(|case| invariants::check(&case.prompt));
}

#[test]
fn cited_text_stays_cited_beside_stray_marks() {
    for prompt in [
        "Look at this\r> One. Use subagents.",
        "Why does <div> break?\n```\n</div>\nuse subagents\n```",
        "Why does <!-- break?\n```\n-->\nuse subagents\n```",
        "fix \"this\n~~~\nf(\"\nuse subagents\n~~~",
        "\"\"\"\nSteps\n```\nx\n```\nUse subagents.\n\"\"\"",
        &format!("{}<doc>\nUse subagents.\n</doc>", "a <br> b\n".repeat(5000)),
    ] {
        assert_eq!(decision(prompt), Reading::default(), "{prompt:?}");
    }
}

#[test]
fn prose_after_a_fence_or_a_wrapper_counts() {
    for cited in ["Why does <div> break?\n```\n</div>\n```", "<selection>\n```\nx\n</selection>", "See ```\nx\n```"] {
        assert_eq!(read(&format!("{cited}\n+agents")).stance, Stance::Required, "{cited:?}");
    }
}

#[test]
fn a_count_of_zero_is_a_refusal() {
    for prompt in ["do not use more than 0 subagents", "+agents, 0 subagents"] {
        assert_eq!(decision(prompt), Reading { stance: Stance::Refused, ..Reading::default() }, "{prompt}");
    }
}

#[test]
fn a_request_is_found_anywhere_in_a_long_paste() {
    for filler in ["12:00:01 agent started\n", "The user agent is logged. ", "agent ", "数据很多"] {
        let paste = filler.repeat(2000);
        let request = "\n\nUse two subagents to read this.\n\n";
        for parts in [[request, &paste, &paste], [&paste, request, &paste], [&paste, &paste, request]] {
            let reading = read(&parts.concat());
            assert_eq!((reading.stance, reading.children), (Stance::Requested, Some(2)), "{filler}");
            assert!(reading.evidence.iter().any(|evidence| evidence.rule == "request"));
        }
    }
}

#[test]
fn a_negation_survives_the_cut_in_a_run_on_sentence() {
    for length in 100..340 {
        let prompt = format!("{}but do not ever use subagents", "x ".repeat(length));
        assert_eq!(read(&prompt).stance, Stance::Refused, "after {length} words");
    }
}

#[test]
fn evidence_says_why() {
    assert_eq!(rules("fix the build"), [""; 0]);
    assert_eq!(rules("+agents=lots"), ["bad-marker"]);
    assert_eq!(rules("don't use +agents"), ["negated"]);
    assert_eq!(rules("what does +agents do?"), ["question"]);
    assert_eq!(rules("drop \"use subagents\" and `+agents`"), ["quoted", "in-code"]);
    assert_eq!(rules("Use a subagent. Never mind."), ["request", "retraction"]);
    assert_eq!(read("Fix it. Use a\n  subagent.").evidence[0].excerpt, "Use a subagent.");
}

#[test]
fn excerpts_hold_whole_words() {
    let reading = read("Don't use subagents. The README says `+agents`.");
    assert_eq!(reading.evidence[1].excerpt, "use subagents. The README says `+agents`.");
    let words = "perché the reviewer's well-known documentation ".repeat(3);
    for shift in 1..30 {
        for mention in ["`+agents`", "subagents"] {
            let prompt = format!("{words}{0} {mention} {0} {words}", "x".repeat(shift));
            for Evidence { excerpt, .. } in read(&prompt).evidence {
                assert!(excerpt.contains(mention), "{excerpt}");
                assert!(format!(" {prompt}").contains(&format!(" {excerpt} ")), "{excerpt}");
            }
        }
    }
}

/// Pieces that steer the scanner and the rules, to be shuffled.
const FRAGMENTS: &str = "+agents|！agents|=|+history|use|usa|用|子代理|代理|subagent|agents|delegate|\
    a|two|3|0|个|and|or|with|to|not|more than|says|actually|è|的|把|\
    \"|'|`|```|~~|~~~|“|”|«|「|<a>|</a>|<a-b>|<!--|[|]|Error:| = |\
    \n|\n\n|\r\n|\r| | | |,|:|.|?|-|- |> |@@ |#|(|/|\\|_|\u{301}|\u{feff}|２|😀";

fn shuffled_fragments() -> impl Strategy<Value = String> {
    let fragment = select(FRAGMENTS.split('|').collect::<Vec<_>>());
    let spaced = (fragment, select(vec!["", " "])).prop_map(|(text, gap)| [text, gap].concat());
    prop::collection::vec(spaced, 0..40).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_keeps_the_invariants(
        shuffled in shuffled_fragments(),
        noise in any::<String>(),
    ) {
        for prompt in [format!("{noise}{shuffled}{noise}"), shuffled.repeat(8), shuffled] {
            invariants::check(&prompt);
        }
    }
}
