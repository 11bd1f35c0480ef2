use super::*;

fn context_text(outcome: &Outcome) -> String {
    outcome.context_text().unwrap_or_default()
}

#[test]
fn a_file_binds_by_task_name_and_is_a_snapshot() {
    for name in ["week_dates", "[EXEC] Week dates", "exec_week_dates"] {
        let mut session = TestSession::new();
        session.file("Week-Dates.md", PARSER);
        session.spawn(name, None);
        session.file("Week-Dates.md", &owning("."));
        assert_has(&context_text(&session.start(&linked(name))), PARSER);
        assert_eq!(session.edit(&linked(name), "README.md"), "outside-own");
    }
}

#[test]
fn two_files_of_one_name_bind_neither() {
    let mut session = TestSession::new();
    session.file("a-b.md", SURVEY);
    session.file("a_b.md", PARSER);
    assert_eq!(verdict(&session.spawn("a_b", None)), "ok");
    assert_eq!((session.standings()[0].phase, session.journalled("ambiguous-contract")), (None, 1));
}

#[test]
fn the_only_awaited_spawn_binds_at_the_start_and_briefs_once() {
    let mut session = TestSession::new();
    session.spawn("a", Some(&format!("Secret lead.\n\n{PARSER}\nSecret tail.")));
    assert_has(&context_text(&session.start(&unlinked("a"))), "GOAL: Accept ISO week dates.");
    assert_eq!(context_text(&session.run(&linked("a"), ToolAction::Other, None)), "");
    assert!(!session.state.contains("Secret"));
    session.send(Actor::Child(linked("a")), EventBody::Compaction(CompactionStage::After));
    assert_has(&context_text(&session.run(&linked("a"), ToolAction::Other, None)), "GOAL:");
}

#[test]
fn among_several_spawns_a_subagent_waits_for_its_link() {
    let mut session = TestSession::new();
    session.spawn("a", Some(PARSER));
    session.spawn("b", Some(SURVEY));
    assert_eq!([context_text(&session.start(&unlinked("b"))), context_text(&session.start(&unlinked("a")))], ["", ""]);
    assert_eq!([session.edit(&unlinked("a"), "src/parser.rs"), session.sh(&unlinked("a"), "ls")], ["ok"; 2]);
    assert_eq!(session.journalled("unbound-child"), 1);
    assert_eq!(session.edit(&linked("b"), "x.rs"), "read-only");
    assert_has(&context_text(&session.run(&linked("b"), ToolAction::Other, None)), "PHASE: discovery");
    assert_has(&context_text(&session.run(&linked("a"), ToolAction::Other, None)), "PHASE: implementation");
    assert_eq!(
        session.standings().iter().map(|standing| standing.state.name()).collect::<Vec<_>>(),
        ["MUTATED", "IMPLEMENTING"]
    );
}

#[test]
fn the_clients_link_overrules_an_inference() {
    let mut session = TestSession::new();
    session.spawn("a", Some(SURVEY));
    session.start(&unlinked("skill"));
    assert_has(&context_text(&session.start(&linked("a"))), "PHASE: discovery");
    assert_eq!([session.edit(&unlinked("skill"), "x.rs"), session.edit(&linked("a"), "y.rs")], ["ok", "read-only"]);
}

#[test]
fn an_end_that_is_linked_late_or_named_after_its_call_frees_the_files() {
    let mut session = TestSession::new();
    session.spawn("a", Some(PARSER));
    session.spawn("b", Some(&owning("lib")));
    session.start(&unlinked("a"));
    session.end(&unlinked("a"), Ending::Failed(ErrorClass::Other));
    session.end(&linked("a"), Ending::Failed(ErrorClass::Other));
    session.end(&Child { id: "call-b".into(), ..linked("b") }, Ending::Cancelled);
    assert_eq!(session.standings(), []);
}

#[test]
fn a_spawn_with_no_subagent_lapses_at_the_next_turn() {
    let mut session = TestSession::new();
    session.spawn("a", Some(PARSER));
    session.send(Actor::Root, EventBody::Prompt(Prompt::human("Again.".into(), true)));
    assert_eq!(verdict(&session.spawn("b", Some(PARSER))), "ok");
}
