//! Policies that fail, or that break the rules.

use subwarden_world::{Effect, EffectKind, Gate};

use super::{FixedPolicy, TestSession, ask, deny, failing, failure, halt, open_gate, policy, prompt, spawn, warn};
use crate::{ComponentError, FailureRules, SandboxCause};

fn session_with(failure_rules: FailureRules<'static>) -> TestSession {
    TestSession { failure_rules, ..TestSession::new() }
}

#[test]
fn an_undeclared_effect_drops_the_whole_answer_and_no_other() {
    for effect in [deny("d"), ask("q"), halt("h"), Effect::SetGate(open_gate())] {
        let overreaching = FixedPolicy { declared: vec![EffectKind::Warn], ..policy("a", [warn("own"), effect]) };
        let policies = [overreaching, policy("b", [warn("other")])];
        let results = TestSession::new().evaluate(&policies, spawn());
        assert_eq!((results.journal(), results.failed()), (vec!["Warn other".to_owned()], vec!["a"]));
        assert_eq!(policies[0].outcomes_seen.take(), [], "a failed policy does not commit");
    }
}

#[test]
fn a_malformed_effect_is_a_failure() {
    let unstorable = Effect::SetGate(Gate { cost: Some(f64::NAN), ..open_gate() });
    for effect in [deny("../d"), ask(""), halt("\u{1b}[0m"), unstorable] {
        assert_eq!(TestSession::new().evaluate(&[policy("a", [effect])], prompt()).failed(), ["a"]);
    }
}

#[test]
fn by_default_a_failure_lets_the_call_pass_and_keeps_other_verdicts() {
    assert_eq!(TestSession::new().evaluate(&[failing("a")], spawn()).denied_by(), None);
    assert_eq!(TestSession::new().evaluate(&[failing("a"), policy("b", [deny("d")])], spawn()).denied_by(), Some("d"));
}

#[test]
fn failing_closed_denies_a_spawn_in_place_of_asking_about_it() {
    let mut session = session_with(FailureRules { deny_unchecked: true, ..FailureRules::default() });
    let policies = [failing("a"), policy("b", [ask("q")])];
    let results = session.evaluate(&policies, spawn());
    assert_eq!((results.denied_by(), results.asked_by()), (Some("on-error"), None));
    assert_eq!(policies[1].outcomes_seen.take(), [results.outcome], "the others must not charge for it");
    assert_eq!(session.evaluate(&policies, prompt()).denied_by(), None);
}

#[test]
fn a_spawn_that_the_budget_cannot_count_is_denied_unless_its_role_is_exempt() {
    let rules = FailureRules { budget_policy: Some("budget"), ..FailureRules::default() };
    let settling = |settlement| FixedPolicy { settlement, ..policy("budget", []) };
    for budget in [failing("budget"), settling(Err(failure())), settling(Ok(Some("not JSON".into())))] {
        let policies = [budget];
        assert_eq!(session_with(rules).evaluate(&policies, spawn()).denied_by(), Some("not-counted"));
        let exempting = FailureRules { exempt_roles: vec!["Scout".into()].leak(), ..rules };
        assert_eq!(session_with(exempting).evaluate(&policies, spawn()).denied_by(), None);
    }
    assert_eq!(session_with(rules).evaluate(&[failing("other")], spawn()).denied_by(), None);
}

#[test]
fn after_two_timeouts_a_policy_is_left_out_until_the_next_turn() {
    let timeout = ComponentError::Sandbox { cause: SandboxCause::Timeout, message: "was late".into() };
    let (mut session, policies) = (TestSession::new(), [FixedPolicy { answer: Err(timeout), ..policy("slow", []) }]);
    for (event, calls) in [(spawn(), 1), (spawn(), 2), (spawn(), 2), (prompt(), 3)] {
        assert_eq!(session.evaluate(&policies, event).failed(), ["slow"]);
        assert_eq!(policies[0].gates_seen.borrow().len(), calls);
    }
}
