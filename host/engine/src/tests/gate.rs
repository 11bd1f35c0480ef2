//! What moves the gate.

use subwarden_world::{Answer, Effect, EffectKind, EventBody, Gate, GateMode, Prompt, PromptOrigin};

use super::{FixedPolicy, TestSession, failing, of_main_agent, open_gate, policy, prompt, spawn};

fn setting(gate: Gate) -> FixedPolicy {
    policy("gate", [Effect::SetGate(gate)])
}

#[test]
fn the_gate_policy_goes_first_and_the_others_see_its_gate() {
    let policies = [policy("budget", []), setting(open_gate())];
    TestSession::new().evaluate(&policies, prompt());
    assert_eq!(policies.map(|policy| policy.gates_seen.take()), [[GateMode::Requested], [GateMode::Off]]);
}

#[test]
fn only_the_users_prompt_or_answer_moves_the_gate() {
    let written_by = |origin| of_main_agent(EventBody::Prompt(Prompt { origin, ..Prompt::typed("go".into()) }));
    let answer = of_main_agent(EventBody::Answer(Answer { question: "Delegate?".into(), reply: "Yes".into() }));
    let others = [PromptOrigin::Agent, PromptOrigin::Client, PromptOrigin::Scheduled, PromptOrigin::Unknown];
    let others = others.map(written_by).into_iter().chain([spawn()]).map(|event| (event, false));
    for (event, moves) in others.chain([(prompt(), true), (answer, true)]) {
        for (before, wanted) in [(Gate::closed("closed"), open_gate()), (open_gate(), Gate::closed("closed"))] {
            let mut session = TestSession::new();
            session.record.gate = before.clone();
            session.evaluate(&[setting(wanted.clone())], event.clone());
            assert_eq!(session.record.gate, if moves { wanted } else { before }, "{event:?}");
        }
    }
}

#[test]
fn a_gate_policy_that_fails_on_a_prompt_closes_the_gate() {
    let mut session = TestSession::new();
    session.record.gate = open_gate();
    let policies = [FixedPolicy { declared: vec![EffectKind::SetGate], ..failing("gate") }, policy("budget", [])];
    let results = session.evaluate(&policies, prompt());
    assert_eq!((&session.record.gate, results.failed()), (&Gate::unread(), vec!["gate"]));
    assert_eq!(policies[1].gates_seen.take(), [GateMode::Off]);
}

#[test]
fn a_missed_prompt_ends_every_kind_of_opt_in_and_starts_no_turn() {
    for before in [open_gate(), Gate { ask: true, ..Gate::closed("in-doubt") }] {
        let mut session = TestSession::new();
        session.record.gate = before;
        let policies = [setting(Gate::closed("no-opt-in")), policy("budget", [])];
        session.evaluate(&policies, of_main_agent(EventBody::PromptMissed));
        assert_eq!((session.record.gate, session.record.turn), (Gate::unread(), 0));
        assert_eq!(policies[1].gates_seen.take(), []);
    }
}

#[test]
fn a_missed_prompt_keeps_a_gate_that_is_open_for_any_prompt() {
    let mut session = TestSession::new();
    session.record.gate = Gate { children: Some(8), ..open_gate() };
    session.evaluate(&[setting(open_gate())], of_main_agent(EventBody::PromptMissed));
    assert_eq!(session.record.gate, open_gate());
}
