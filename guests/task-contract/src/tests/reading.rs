use super::*;
use crate::task::TaskState::{Implementing, Mutated, Stalled};

#[test]
fn discovery_has_twelve_reads_and_two_turns() {
    let mut session = TestSession::new();
    let child = session.start_subagent("a", SURVEY);
    assert!((0..12).all(|_| session.sh(&child, "rg date") == "ok"));
    assert_eq!(session.sh(&child, "cat src/a.rs"), "read-budget");
    session.report(&child, DONE);
    assert_eq!(verdict(&session.message(&child, None, true)), "ok");
    session.report(&child, DONE);
    assert_eq!(verdict(&session.message(&child, None, true)), "turns-spent");
}

#[test]
fn a_subagent_that_only_reads_is_denied_more_reads_but_can_still_write() {
    let mut session = TestSession::new();
    let child = session.start_subagent("a", PARSER);
    assert!((0..6).all(|_| session.sh(&child, "cat src/lib.rs") == "ok"));
    assert_eq!(session.main_agent_context(), "");
    let denial = session.run(&child, ToolAction::Read(vec!["docs/a.md".into()]), None).denial.unwrap();
    assert_has(&denial.reason, "Change a file that you own, or report BLOCKED");
    assert_eq!(session.standings()[0].state, Stalled);
    assert!(session.main_agent_context().starts_with("STALLED") && session.main_agent_context().is_empty());
    assert_eq!(
        [session.sh(&child, "cat src/parser.rs"), session.sh(&child, "cat src/parser.rs")],
        ["ok", "read-budget"]
    );
    assert_eq!([session.edit(&child, "src/parser.rs"), session.sh(&child, "cat docs/a.md")], ["ok"; 2]);
    assert_eq!(session.standings()[0].state, Mutated);
}

#[test]
fn reading_has_three_levels() {
    let mut session = TestSession::new();
    let child = session.start_subagent("a", PARSER);
    session.edit(&child, "src/parser.rs");
    assert_eq!(
        session.sh(&child, "cat src/lexer.rs tests/parser.rs src/parser_test.rs AGENTS.md; rg x docs src/dates"),
        "ok"
    );
    assert_eq!(session.standings()[0].budgets_left, [("extra_reads", 4)]);
    assert_eq!(
        ["rg x", "grep -r x *", "find / -name x"].map(|command| session.sh(&child, command)),
        ["wide-search"; 3]
    );
    let commands = ["cat a b c", "cat d e", "rg x lib", "cat a", "cat e"];
    assert_eq!(commands.map(|command| session.sh(&child, command)), ["ok", "read-budget", "ok", "ok", "read-budget"]);
    assert_eq!(session.sh(&child, "cat e; echo 1 >> src/parser.rs"), "read-budget");
}

#[test]
fn an_empty_file_or_a_failed_edit_is_no_mutation() {
    let mut session = TestSession::with(json!({ "calls_before_write": 2 }));
    let child = session.start_subagent("a", PARSER);
    session.run(&child, change("src/parser.rs", ChangeKind::Edit), Some(false));
    session.run(&child, change("src/dates/a.rs", ChangeKind::WriteEmpty), Some(true));
    session.sh(&child, "touch src/dates/b.rs");
    assert_eq!((session.standings()[0].state, session.sh(&child, "cat docs/a.md")), (Stalled, "read-budget".into()));
}

#[test]
fn a_possible_write_is_never_proof_of_a_stall() {
    let mut session = TestSession::new();
    let child = session.start_subagent("a", PARSER);
    session.sh(&child, "python gen.py");
    assert!((0..10).all(|_| session.sh(&child, "cat src/lib.rs") == "ok"));
    assert_eq!(session.standings()[0].state, Implementing);
}

#[test]
fn a_call_seen_twice_is_charged_once_and_a_repeated_one_twice() {
    let mut session = TestSession::new();
    let actor = Actor::Child(session.start_subagent("a", &format!("{SURVEY}BUDGET: reads=2")));
    let request = session.tool(ToolAction::Read(vec!["a.rs".into()]));
    for left in [1, 0] {
        assert!(
            (0..2).all(|_| session.send(actor.clone(), EventBody::ToolRequested(request.clone())).denial.is_none())
        );
        session.send(
            actor.clone(),
            EventBody::ToolFinished(ToolResult { request: request.clone(), succeeded: None, output: None }),
        );
        assert_eq!(session.standings()[0].budgets_left[0], ("reads", left));
    }
}

#[test]
fn the_state_stays_small_over_thousands_of_calls() {
    let mut session = TestSession::new();
    for round in 0..50 {
        let child = session.start_subagent(&format!("task{round}"), PARSER);
        for call in 0..50 {
            assert_eq!(
                [session.edit(&child, &format!("src/dates/f{call}.rs")), session.sh(&child, "cat src/lib.rs")],
                ["ok"; 2]
            );
        }
        session.report(&child, DONE);
    }
    assert!(session.state.len() < 20_000 && !session.state.contains("17/17"), "{}", session.state.len());
}

#[test]
fn the_oldest_claims_are_dropped_at_the_size_limit() {
    let mut session = TestSession::new();
    let child = session.start_subagent("a", "Fix it.");
    for batch in 0..10 {
        session.sh(
            &child,
            &format!("rm {}", (0..200).map(|file| format!("gen/{batch}/file{file}.rs ")).collect::<String>()),
        );
    }
    assert!(session.state.len() < 28_000 && session.journalled("too-many-claims") > 0);
    assert_eq!(session.standings()[0].owned.last().unwrap(), "gen/9/file199.rs");
}
