use super::*;
use crate::task::TaskState::{Implementing, Mutated, Stalled};

#[test]
fn discovery_has_twelve_reads_and_two_turns() {
    let mut bench = Bench::new();
    let child = bench.hire("a", SURVEY);
    assert!((0..12).all(|_| bench.sh(&child, "rg date") == "ok"));
    assert_eq!(bench.sh(&child, "cat src/a.rs"), "read-budget");
    bench.report(&child, DONE);
    assert_eq!(verdict(&bench.message(&child, None, true)), "ok");
    bench.report(&child, DONE);
    assert_eq!(verdict(&bench.message(&child, None, true)), "turns-spent");
}

#[test]
fn a_child_that_only_reads_is_stopped_and_can_still_act() {
    let mut bench = Bench::new();
    let child = bench.hire("a", PARSER);
    assert!((0..6).all(|_| bench.sh(&child, "cat src/lib.rs") == "ok"));
    assert_eq!(bench.news(), "");
    let denial = bench.run(&child, ToolAction::Read(vec!["docs/a.md".into()]), None).denial.unwrap();
    assert_has(&denial.reason, "Change a file that you own, or report BLOCKED");
    assert_eq!(bench.standings()[0].state, Stalled);
    assert!(bench.news().starts_with("STALLED") && bench.news().is_empty());
    assert_eq!([bench.sh(&child, "cat src/parser.rs"), bench.sh(&child, "cat src/parser.rs")], ["ok", "read-budget"]);
    assert_eq!([bench.edit(&child, "src/parser.rs"), bench.sh(&child, "cat docs/a.md")], ["ok"; 2]);
    assert_eq!(bench.standings()[0].state, Mutated);
}

#[test]
fn reading_has_three_levels() {
    let mut bench = Bench::new();
    let child = bench.hire("a", PARSER);
    bench.edit(&child, "src/parser.rs");
    assert_eq!(
        bench.sh(&child, "cat src/lexer.rs tests/parser.rs src/parser_test.rs AGENTS.md; rg x docs src/dates"),
        "ok"
    );
    assert_eq!(bench.standings()[0].budgets_left, [("extra_reads", 4)]);
    assert_eq!(["rg x", "grep -r x *", "find / -name x"].map(|command| bench.sh(&child, command)), ["wide-search"; 3]);
    let commands = ["cat a b c", "cat d e", "rg x lib", "cat a", "cat e"];
    assert_eq!(commands.map(|command| bench.sh(&child, command)), ["ok", "read-budget", "ok", "ok", "read-budget"]);
    assert_eq!(bench.sh(&child, "cat e; echo 1 >> src/parser.rs"), "read-budget");
}

#[test]
fn an_empty_file_or_a_failed_edit_is_no_mutation() {
    let mut bench = Bench::with(json!({ "calls_before_write": 2 }));
    let child = bench.hire("a", PARSER);
    bench.run(&child, change("src/parser.rs", ChangeKind::Edit), Some(false));
    bench.run(&child, change("src/dates/a.rs", ChangeKind::WriteEmpty), Some(true));
    bench.sh(&child, "touch src/dates/b.rs");
    assert_eq!((bench.standings()[0].state, bench.sh(&child, "cat docs/a.md")), (Stalled, "read-budget".into()));
}

#[test]
fn a_possible_write_is_never_proof_of_a_stall() {
    let mut bench = Bench::new();
    let child = bench.hire("a", PARSER);
    bench.sh(&child, "python gen.py");
    assert!((0..10).all(|_| bench.sh(&child, "cat src/lib.rs") == "ok"));
    assert_eq!(bench.standings()[0].state, Implementing);
}

#[test]
fn a_call_seen_twice_is_charged_once_and_a_repeated_one_twice() {
    let mut bench = Bench::new();
    let actor = Actor::Child(bench.hire("a", &format!("{SURVEY}BUDGET: reads=2")));
    let request = bench.tool(ToolAction::Read(vec!["a.rs".into()]));
    for left in [1, 0] {
        assert!((0..2).all(|_| bench.send(actor.clone(), EventBody::ToolRequested(request.clone())).denial.is_none()));
        bench.send(
            actor.clone(),
            EventBody::ToolFinished(ToolResult { request: request.clone(), succeeded: None, output: None }),
        );
        assert_eq!(bench.standings()[0].budgets_left[0], ("reads", left));
    }
}

#[test]
fn the_state_stays_small_over_thousands_of_calls() {
    let mut bench = Bench::new();
    for round in 0..50 {
        let child = bench.hire(&format!("task{round}"), PARSER);
        for call in 0..50 {
            assert_eq!(
                [bench.edit(&child, &format!("src/dates/f{call}.rs")), bench.sh(&child, "cat src/lib.rs")],
                ["ok"; 2]
            );
        }
        bench.report(&child, DONE);
    }
    assert!(bench.state.len() < 20_000 && !bench.state.contains("17/17"), "{}", bench.state.len());
}

#[test]
fn the_oldest_claims_give_way_to_the_bound() {
    let mut bench = Bench::new();
    let child = bench.hire("a", "Fix it.");
    for batch in 0..10 {
        bench.sh(
            &child,
            &format!("rm {}", (0..200).map(|file| format!("gen/{batch}/file{file}.rs ")).collect::<String>()),
        );
    }
    assert!(bench.state.len() < 28_000 && bench.journalled("too-many-claims") > 0);
    assert_eq!(bench.standings()[0].owned.last().unwrap(), "gen/9/file199.rs");
}
