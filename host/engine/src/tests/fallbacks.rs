//! Effects that the client cannot carry out.

use subwarden_world::{Abilities, Actor, Effect};

use super::{TestSession, ask, halt, policy, spawn_by, subagent};
use crate::HookResults;

fn evaluated(effect: Effect, actor: Actor, abilities: Abilities) -> HookResults {
    TestSession { abilities, ..TestSession::new() }.evaluate(&[policy("a", [effect])], spawn_by(actor))
}

#[test]
fn where_the_client_cannot_ask_the_question_becomes_its_denial() {
    let results = evaluated(ask("q"), Actor::Root, Abilities { ask: false, halt: true });
    assert_eq!((results.denied_by(), results.asked_by()), (Some("q-unasked"), None));
    assert_eq!((results.journal(), results.failed()), (vec!["Deny q-unasked".to_owned()], vec![]));
}

#[test]
fn where_the_client_cannot_halt_a_halt_is_a_final_denial() {
    let results = evaluated(halt("h"), subagent(), Abilities { ask: true, halt: false });
    assert_eq!((results.denied_by(), results.outcome.halt), (Some("h"), false));
    assert!(!results.notes[0].fields.contains_key("halted"));
    assert!(!results.outcome.denial.unwrap().correctable);
}

#[test]
fn only_a_known_subagent_is_halted() {
    for (actor, is_halted) in [(subagent(), true), (Actor::Root, false), (Actor::Unknown, false)] {
        let results = evaluated(halt("h"), actor, Abilities::ALL);
        assert_eq!((results.denied_by(), results.outcome.halt), (Some("h"), is_halted));
    }
}
