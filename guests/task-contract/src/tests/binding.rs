use super::*;

fn told(outcome: &Outcome) -> String {
    outcome.context_text().unwrap_or_default()
}

#[test]
fn a_file_binds_by_task_name_and_is_a_snapshot() {
    for name in ["week_dates", "[EXEC] Week dates", "exec_week_dates"] {
        let mut bench = Bench::new();
        bench.file("Week-Dates.md", PARSER);
        bench.spawn(name, None);
        bench.file("Week-Dates.md", &owning("."));
        assert_has(&told(&bench.start(&linked(name))), PARSER);
        assert_eq!(bench.edit(&linked(name), "README.md"), "outside-own");
    }
}

#[test]
fn two_files_of_one_name_bind_neither() {
    let mut bench = Bench::new();
    bench.file("a-b.md", SURVEY);
    bench.file("a_b.md", PARSER);
    assert_eq!(verdict(&bench.spawn("a_b", None)), "ok");
    assert_eq!((bench.standings()[0].phase, bench.journalled("ambiguous-contract")), (None, 1));
}

#[test]
fn the_only_awaited_spawn_binds_at_the_start_and_briefs_once() {
    let mut bench = Bench::new();
    bench.spawn("a", Some(&format!("Secret lead.\n\n{PARSER}\nSecret tail.")));
    assert_has(&told(&bench.start(&unlinked("a"))), "GOAL: Accept ISO week dates.");
    assert_eq!(told(&bench.run(&linked("a"), ToolAction::Other, None)), "");
    assert!(!bench.state.contains("Secret"));
    bench.send(Actor::Child(linked("a")), EventBody::Compaction(CompactionStage::After));
    assert_has(&told(&bench.run(&linked("a"), ToolAction::Other, None)), "GOAL:");
}

#[test]
fn among_several_spawns_a_child_waits_for_its_link() {
    let mut bench = Bench::new();
    bench.spawn("a", Some(PARSER));
    bench.spawn("b", Some(SURVEY));
    assert_eq!([told(&bench.start(&unlinked("b"))), told(&bench.start(&unlinked("a")))], ["", ""]);
    assert_eq!([bench.edit(&unlinked("a"), "src/parser.rs"), bench.sh(&unlinked("a"), "ls")], ["ok"; 2]);
    assert_eq!(bench.journalled("unbound-child"), 1);
    assert_eq!(bench.edit(&linked("b"), "x.rs"), "read-only");
    assert_has(&told(&bench.run(&linked("b"), ToolAction::Other, None)), "PHASE: discovery");
    assert_has(&told(&bench.run(&linked("a"), ToolAction::Other, None)), "PHASE: implementation");
    assert_eq!(
        bench.standings().iter().map(|standing| standing.state.name()).collect::<Vec<_>>(),
        ["MUTATED", "IMPLEMENTING"]
    );
}

#[test]
fn the_clients_link_overrules_an_inference() {
    let mut bench = Bench::new();
    bench.spawn("a", Some(SURVEY));
    bench.start(&unlinked("skill"));
    assert_has(&told(&bench.start(&linked("a"))), "PHASE: discovery");
    assert_eq!([bench.edit(&unlinked("skill"), "x.rs"), bench.edit(&linked("a"), "y.rs")], ["ok", "read-only"]);
}

#[test]
fn an_end_that_is_linked_late_or_named_after_its_call_frees_the_files() {
    let mut bench = Bench::new();
    bench.spawn("a", Some(PARSER));
    bench.spawn("b", Some(&owning("lib")));
    bench.start(&unlinked("a"));
    bench.end(&unlinked("a"), Ending::Failed(ErrorClass::Other));
    bench.end(&linked("a"), Ending::Failed(ErrorClass::Other));
    bench.end(&Child { id: "call-b".into(), ..linked("b") }, Ending::Cancelled);
    assert_eq!(bench.standings(), []);
}

#[test]
fn a_spawn_with_no_child_lapses_at_the_next_turn() {
    let mut bench = Bench::new();
    bench.spawn("a", Some(PARSER));
    bench.send(Actor::Root, EventBody::Prompt(Prompt::human("Again.".into(), true)));
    assert_eq!(verdict(&bench.spawn("b", Some(PARSER))), "ok");
}
