//! Which effect wins.

use subwarden_world::{Context, Effect, Objection, Outcome, Rewrite};

use super::{TestSession, ask, denial, deny, halt, merged, policy, prompt, spawn, warn};

fn rewrite(rule: &str) -> Effect {
    Effect::RewriteInput(Rewrite { rule: rule.into(), input: "{}".into() })
}

fn context(rule: &str) -> Effect {
    Effect::AddContext(Context { rule: rule.into(), text: "Read this.".into(), hint: false })
}

#[test]
fn no_effect_is_no_objection() {
    let results = TestSession::new().evaluate(&[policy("a", []), policy("b", [])], spawn());
    assert_eq!((results.outcome, results.notes.len()), (Outcome::default(), 0));
}

#[test]
fn a_question_beats_nothing_and_the_first_one_wins() {
    let results = merged([context("c"), ask("first"), ask("second")]);
    assert_eq!((results.asked_by(), results.denied_by()), (Some("first"), None));
    assert_eq!(results.journal(), ["Advise c", "Ask first"]);
}

#[test]
fn a_denial_beats_a_question_in_either_order() {
    let correctable = || Effect::Deny(denial("d", true));
    for effects in [[ask("q"), deny("d")], [deny("d"), ask("q")], [ask("q"), correctable()]] {
        let results = merged(effects);
        assert_eq!((results.denied_by(), results.asked_by()), (Some("d"), None));
        assert_eq!(results.journal(), ["Deny d"], "a question that is never shown is not journalled");
    }
}

#[test]
fn a_final_denial_beats_a_correctable_one_and_otherwise_the_first_wins() {
    let correctable = |rule| Effect::Deny(denial(rule, true));
    assert_eq!(merged([correctable("a"), deny("b"), deny("c")]).denied_by(), Some("b"));
    assert_eq!(merged([deny("a"), correctable("b")]).denied_by(), Some("a"));
    assert_eq!(merged([correctable("a"), correctable("b")]).denied_by(), Some("a"));
}

#[test]
fn the_first_halt_beats_any_denial() {
    let results = merged([deny("a"), halt("b"), halt("c"), deny("d"), ask("e")]);
    assert_eq!((results.denied_by(), results.outcome.halt, results.asked_by()), (Some("b"), true, None));
    assert_eq!(results.notes[1].fields["halted"], true);
}

#[test]
fn the_first_rewrite_wins_and_stands_beside_a_question() {
    let results = merged([rewrite("first"), rewrite("second"), ask("q")]);
    assert_eq!(results.journal(), ["Change first", "Ask q"]);
    assert_eq!(results.outcome.rewrite.unwrap().rule, "first");
}

#[test]
fn a_denial_drops_rewrites_and_context_and_keeps_warnings() {
    let Outcome { rewrite, contexts, warnings, .. } =
        merged([rewrite("r"), context("c"), warn("w"), deny("d")]).outcome;
    assert_eq!((rewrite, contexts.len(), warnings.len()), (None, 0, 1));
}

#[test]
fn every_policy_commits_with_the_merged_outcome() {
    let policies = [policy("a", [ask("q")]), policy("b", [deny("d")])];
    let outcome = TestSession::new().evaluate(&policies, spawn()).outcome;
    for policy in policies {
        assert_eq!(policy.outcomes_seen.take(), std::slice::from_ref(&outcome));
    }
}

#[test]
fn a_verdict_on_an_event_that_is_no_call_is_dropped() {
    let results = TestSession::new().evaluate(&[policy("a", [deny("d"), ask("q"), halt("h"), rewrite("r")])], prompt());
    assert_eq!(results.outcome, Outcome::default());
    assert!(results.notes.iter().all(|note| note.event == "gate"), "{:?}", results.notes);
}

#[test]
fn a_would_be_denial_is_only_journalled() {
    let fields = Some(r#"{"limit":2,"verdict":"deny"}"#.into());
    let results = merged([Effect::WouldDeny(Objection { rule: "o".into(), problem: "Too many.".into(), fields })]);
    assert_eq!((&results.outcome, results.journal()), (&Outcome::default(), vec!["Note o".to_owned()]));
    assert_eq!(serde_json::json!(results.notes[0].fields), serde_json::json!({ "limit": 2, "problem": "Too many." }));
    assert_eq!(results.first_objection.unwrap().rule, "o");
}
