use super::*;
use crate::paths::PathBase;
use crate::region::Region;

#[test]
fn without_contracts_the_first_writer_owns_a_file_until_it_ends() {
    for ending in [Ending::unreported(), Ending::Failed(ErrorClass::Other), Ending::Cancelled] {
        let mut session = TestSession::new();
        let (a, b) = (session.start_subagent("a", "Fix it."), session.start_subagent("b", "Fix it."));
        assert_eq!(session.edit(&a, "/p/src/x.rs"), "ok");
        for command in
            ["echo 1 >> ./src//x.rs", "cd src && mv x.rs y.rs", "rm -r src/", "sed -i 1d src/*.rs", "git reset --hard"]
        {
            assert_eq!(session.sh(&b, command), "write-conflict", "{command}");
        }
        assert_eq!(session.edit(&b, r"docs\..\src\X.rs"), "write-conflict");
        assert_eq!(
            [session.sh(&b, "cat src/x.rs"), session.edit(&b, "src/y.rs"), session.edit(&a, "src/x.rs")],
            ["ok"; 3]
        );
        session.end(&a, ending);
        assert_eq!(session.edit(&b, "src/x.rs"), "ok");
    }
}

#[test]
fn without_contracts_nothing_else_is_said() {
    let mut session = TestSession::new();
    let mut outcomes = vec![
        session.spawn("a", Some("Goal: look.\nPhase: discovery\nOut of scope: the rest.")),
        session.start(&linked("a")),
    ];
    outcomes.extend((0..40).map(|_| session.run(&linked("a"), ToolAction::Search(None), None)));
    outcomes.push(session.report(&linked("a"), &format!("BLOCKED {}", "word ".repeat(900))));
    assert!(outcomes.iter().all(|said| said.denial.is_none() && said.contexts.is_empty() && said.send_back.is_none()));
    assert!(session.facts.is_empty() && session.artifacts.is_empty() && session.main_agent_context().is_empty());
}

#[test]
fn the_main_agent_is_never_denied_and_an_unknown_caller_is_journalled() {
    let mut session = TestSession::new();
    session.start_subagent("a", PARSER);
    for actor in [Actor::Root, Actor::Unknown] {
        let tool = session.tool(change("src/parser.rs", ChangeKind::Write));
        assert_eq!(session.send(actor, EventBody::ToolRequested(tool)).denial, None);
    }
    assert_eq!(session.journalled("unknown-caller"), 1);
}

#[test]
fn an_overlapping_spawn_is_denied_until_the_owner_is_gone() {
    let mut session = TestSession::new();
    session.spawn("a", Some(PARSER));
    assert_eq!(verdict(&session.spawn("a", Some(PARSER))), "ok", "a call seen twice does not collide with itself");
    let denial = session.spawn("b", Some(&owning("src/**/*.rs"))).denial.unwrap();
    assert!(denial.correctable && denial.rule == "own-overlap");
    assert_has(&denial.reason, "src/parser.rs belongs to subagent \"a\"");
    session.reject("call-a");
    assert_eq!(verdict(&session.spawn("b", Some(&owning("src/**/*.rs")))), "ok");
}

#[test]
fn what_another_policy_denies_claims_nothing() {
    let mut session = TestSession::new();
    let child = session.start_subagent("a", "Fix it.");
    session.vetoed = true;
    session.spawn("b", Some(PARSER));
    session.edit(&child, "x.rs");
    assert_eq!(session.standings().iter().map(|standing| standing.owned.len()).collect::<Vec<_>>(), [0]);
}

#[test]
fn a_contract_bounds_writes() {
    let mut session = TestSession::new();
    let child = session.start_subagent("a", PARSER);
    for (command, expected) in [
        ("mkdir -p src/dates && echo 1 > src/dates/week.rs", "ok"),
        ("python gen.py", "ok"),
        ("echo 1 > src/dates2.rs", "outside-own"),
        ("mv src/parser.rs src/lib.rs", "outside-own"),
        ("echo 1 > .subwarden/contracts/a.md", "outside-own"),
        ("cargo test > /tmp/log", "outside-own"),
        ("touch src/dates/tables.rs", "must-not"),
        ("rm -r src/dates", "must-not"),
    ] {
        assert_eq!(session.sh(&child, command), expected, "{command}");
    }
}

#[test]
fn read_only_phases_write_nothing_but_scratch() {
    for contract in [SURVEY, VERIFY] {
        let mut session = TestSession::with(json!({ "scratch_paths": ["/tmp"], "check_commands": ["ci/run"] }));
        let child = session.start_subagent("a", contract);
        assert_eq!(
            [session.edit(&child, "a.rs"), session.sh(&child, "cargo fmt"), session.sh(&child, "mkdir x")],
            ["read-only"; 3]
        );
        assert_eq!(session.sh(&child, "python gen.py"), "possible-write");
        let mcp = |tool: &str| ToolAction::Mcp(McpTool { server: "fs".into(), tool: tool.into() });
        assert_eq!(verdict(&session.run(&child, mcp("write_file"), None)), "possible-write");
        assert_eq!(verdict(&session.run(&child, mcp("read_file"), None)), "ok");
        assert_eq!([session.sh(&child, "cargo test > /tmp/log"), session.sh(&child, "./ci/run -q")], ["ok"; 2]);
        assert_eq!(session.sh(&child, "scripts/smoke --fast") == "ok", contract == VERIFY);
    }
}

#[test]
fn a_lease_is_renewed_by_activity_and_expires_without_it() {
    let mut session = TestSession::new();
    let (a, b) = (session.start_subagent("a", PARSER), session.start_subagent("b", "Fix it."));
    session.call.session.now += 29 * MINUTE;
    session.sh(&a, "pwd");
    session.call.session.now += 29 * MINUTE;
    assert_eq!(session.edit(&b, "src/parser.rs"), "write-conflict");
    session.call.session.now += MINUTE;
    assert_eq!(session.edit(&b, "src/parser.rs"), "ok");
    assert_eq!(session.journalled("lease-expired"), 1);
    assert_eq!([session.edit(&a, "src/parser.rs"), session.edit(&a, "src/dates/a.rs")], ["write-conflict", "ok"]);
}

#[test]
fn a_restart_takes_its_files_back_only_if_they_are_free() {
    let mut session = TestSession::new();
    let a = session.start_subagent("a", PARSER);
    session.report(&a, DONE);
    let b = session.start_subagent("b", &owning("src/parser.rs"));
    assert_eq!(verdict(&session.message(&a, None, true)), "own-overlap");
    session.report(&b, DONE);
    session.message(&a, None, true);
    assert_eq!(session.standings()[0].owned, ["src/parser.rs", "src/dates"]);
    session.reject(&format!("message-{}", session.calls));
    assert_eq!(session.standings(), []);
}

#[test]
fn one_writer_for_the_whole_tree() {
    let mut session = TestSession::with(json!({ "single_writer": true }));
    let (a, b) = (session.start_subagent("a", "Fix it."), session.start_subagent("b", "Fix it."));
    assert_eq!(
        [session.edit(&a, "a.rs"), session.edit(&b, "b.rs"), session.sh(&b, "cat a.rs")],
        ["ok", "single-writer", "ok"]
    );
    assert_eq!(
        [verdict(&session.spawn("c", Some(PARSER))), verdict(&session.spawn("d", Some(SURVEY)))],
        ["single-writer", "ok"]
    );
}

#[test]
fn warn_and_observe_deny_nothing() {
    for mode in ["warn", "observe"] {
        let mut session = TestSession::with(json!({ "mode": mode }));
        let child = session.start_subagent("a", SURVEY);
        let outcome = session.run(&child, change("a.rs", ChangeKind::Write), None);
        assert_eq!(outcome.denial, None);
        let warns = usize::from(mode == "warn");
        assert_eq!(
            (outcome.warnings.len(), outcome.contexts.len(), session.journalled("read-only")),
            (warns, warns, 1 - warns)
        );
        assert_eq!(session.report(&child, "I had a look.").send_back, None);
    }
}

#[test]
fn paths_have_one_spelling() {
    let windows = PathBase { project: Some(r"C:\Work\App\"), cwd: Some(r"c:\work\app\src") };
    let posix = PathBase { project: Some("/p"), cwd: Some("/p/src") };
    for (place, path, expected) in [
        (windows, r"..\lib\a.rs", "lib/a.rs"),
        (windows, r"\\?\C:\Work\App\a.rs", "a.rs"),
        (windows, r"D:\..\x", "D:/x"),
        (posix, "../", "."),
        (posix, "/project/a", "/project/a"),
        (posix, "../../../../etc", "/etc"),
        (PathBase::default(), "./a//b/", "a/b"),
    ] {
        assert_eq!(place.normalise(path), expected);
    }
}

#[test]
fn regions_overlap_only_where_a_file_could_be_in_both() {
    for (left, right, expected) in [
        ("src", "src/a.rs", true),
        ("src", "src2", false),
        (".", "a/b.rs", true),
        (".", "/tmp/a", false),
        ("src/*.rs", "src/a*", true),
        ("src/**/*.rs", "src/x", true),
        ("src/**/*.rs", "src/**/*.md", false),
        ("src/**/*.rs", "src/notes.md", false),
        ("src/*.rs", "src/x/a.rs", false),
        ("app/[id].tsx", "app/i.tsx", false),
        ("my.app", "my.app/*.rs", true),
    ] {
        let (left, right) = (Region::tree(left), Region::tree(right));
        assert_eq!((left.overlaps(&right), right.overlaps(&left)), (expected, expected), "{left:?} {right:?}");
    }
    assert!(Region::tree("src/*.rs").covers(&Region::file("src/a*.rs")));
    assert!(!Region::tree("src/a*.rs").covers(&Region::file("src/*.rs")));
}

#[test]
fn subagents_may_share_the_paths_that_the_user_lists() {
    let mut session = TestSession::with(json!({ "shared_paths": ["CHANGELOG.md", "notes/*.md"] }));
    let [a, b] = ["a", "b"].map(|name| session.start_subagent(name, "Do it."));
    for (path, second) in [("CHANGELOG.md", "ok"), ("notes/x.md", "ok"), ("README.md", "write-conflict")] {
        assert_eq!([session.edit(&a, path), session.edit(&b, path)], ["ok", second]);
    }
    let denial = session.run(&b, change("README.md", ChangeKind::Write), None).denial.unwrap();
    assert_has(&denial.reason, "contracts.shared_paths");
    for own in ["c.rs, CHANGELOG.md", "d.rs, CHANGELOG.md"] {
        assert_eq!(verdict(&session.spawn(&own[..1], Some(&owning(own)))), "ok");
    }
}
