use super::*;

fn prompt(session: &mut TestSession) -> String {
    session.send(Actor::Root, EventBody::Prompt(Prompt::human("Go.".into(), true))).context_text().unwrap_or_default()
}

#[test]
fn the_main_agent_learns_of_contracts_when_the_gate_first_opens() {
    let mut session = TestSession::new();
    session.file("parser.md", PARSER);
    session.call.session.gate.mode = GateMode::Off;
    assert_eq!(prompt(&mut session), "");
    session.call.session.gate.mode = GateMode::Required;
    let lesson = prompt(&mut session);
    assert!(lesson.contains("MUST PRESERVE") && lesson.len() < 450, "{lesson}");
    assert_eq!(prompt(&mut session), "");
}

#[test]
fn a_resumed_or_compacted_session_is_told_where_things_stand() {
    let mut session = TestSession::new();
    let resume = |session: &mut TestSession| {
        session.send(Actor::Root, EventBody::SessionStarted(SessionSource::Resumed)).context_text()
    };
    assert_eq!(resume(&mut session), None);
    let child = session.start_subagent("parser", PARSER);
    session.edit(&child, "src/parser.rs");
    assert_has(&resume(&mut session).unwrap(), "1-parser (implementation, running): MUTATED; changed src/parser.rs");
    session.send(Actor::Root, EventBody::Compaction(CompactionStage::Before));
    assert!(session.main_agent_context().contains("/kept") && session.main_agent_context().is_empty());
}

#[test]
fn nudges_are_counted_and_discouraged() {
    let mut session = TestSession::new();
    let child = session.start_subagent("a", "Fix it.");
    for (text, is_nudge) in [
        (Some("Are you done yet?"), true),
        (Some("Stop reading and just implement it!"), true),
        (Some("赶紧实现，不要再读了"), true),
        (Some("Continue with src/dates.rs"), false),
        (Some("Weeks start on Monday."), false),
        (Some("Weeks start on Monday."), true),
        (None, false),
        (None, false),
    ] {
        let outcome = session.message(&child, text, false);
        assert_eq!((outcome.denial, outcome.contexts.len()), (None, usize::from(is_nudge)), "{text:?}");
    }
    assert_eq!(session.journalled("nudge"), 4);
}

#[test]
fn six_preparing_spawns_with_no_executing_one_draw_a_warning() {
    let mut session = TestSession::new();
    let names =
        ["[PREP] a", "prep_b", "untagged", "[prep] c", "[PREP] d", "[PREP] e", "[PREP] f", "[EXEC] g", "[PREP] h"];
    assert_eq!(names.map(|name| session.spawn(name, None).warnings.len()), [0, 0, 0, 0, 0, 0, 1, 0, 0]);
    session.call.session.turn += 1;
    assert_eq!(
        ["i", "j", "k", "l", "m", "n"].map(|name| session.spawn(name, Some(SURVEY)).warnings.len()),
        [0, 0, 0, 0, 0, 1]
    );
}
