//! Decides whether a sentence is a standing order to start a subagent, such as "have `security-reviewer` check it".
//!
//! An order needs no word such as "always". In a file that is loaded in every session, the imperative is enough.

use super::lexicon::Concept::*;
use super::outline::Scope;
use super::passages::{Kind, Passage};
use super::sentence::{DelegationPhrase, Sentence};

pub fn is_order(sentence: &Sentence, passage: &Passage, scope: Scope) -> bool {
    let is_command = |phrase| {
        is_imperative(sentence, phrase) && !says_how(sentence, phrase) && is_about_subagents(sentence, phrase, scope)
    };
    match passage.kind {
        Kind::ColumnTitle(_) | Kind::Description => false,
        Kind::Heading(_) if sentence.has(&[Role]) && sentence.has(&[Must, Automatically, Proactively, Occasion]) => {
            true
        }
        // A title such as "Start workers" names a subject. "Use `tester` when:" opens a rule.
        Kind::Heading(_) => {
            let opens_rule = sentence.has(&[Role]) || sentence.ends_with_colon();
            opens_rule && sentence.affirmed_phrases().any(is_command)
        }
        _ if sentence.affirmed_phrases().any(is_command) => true,
        _ => {
            (has_one_do_it(sentence) || assigns_a_role(sentence, passage, scope))
                && !sentence.has(&[Not, Limit, Condemned, May])
        }
    }
}

fn is_imperative(sentence: &Sentence, DelegationPhrase { verb, .. }: DelegationPhrase) -> bool {
    let before = sentence.clause(verb).start..verb;
    if sentence.is_conditional(verb) || sentence.has_in(before.clone(), &[May]) {
        return false;
    }
    if sentence.terms[verb].language.note("verbs-come-last").is_some() {
        return true;
    }
    let has_subject =
        sentence.has_in(before.clone(), &[Plain, Coordinator, Subagent, Agent, Role, Worker, Them, This, Aspect, To]);
    // In "Dispatch uses agents", the first word is a name.
    let is_finite = |at: usize| sentence.is(at, &[Use, Send, Delegate, Work]) && sentence.terms[at].is_inflected;
    sentence.has_in(before, &[Must])
        || !has_subject && !is_finite(verb) && !is_finite(verb + 1) && !sentence.is(verb, &[Used, Favoured])
}

/// Whether the sentence is about how to use a subagent, as in "use one read-only subagent".
pub fn says_how(sentence: &Sentence, phrase: DelegationPhrase) -> bool {
    let end = phrase.last + if sentence.has(&[Must]) { 2 } else { 0 };
    !sentence.has(&[Role]) && sentence.has_in(phrase.first..end, &[Manner, Aspect])
}

/// A bare "agent" is as often the product that the project builds.
fn is_about_subagents(sentence: &Sentence, phrase: DelegationPhrase, scope: Scope) -> bool {
    scope.about_subagents
        || scope.has_roles
        || sentence.terms[phrase.verb].is_spawning
        || sentence.has_in(phrase.first..phrase.last + 2, &[Subagent, Role, Delegate])
}

/// Finds an order such as "have `tester` check it". With no role, as in "ask subagents for short answers", it says how.
fn has_one_do_it(sentence: &Sentence) -> bool {
    sentence.all().filter(|&at| sentence.is(at, &[Causative])).any(|verb| {
        let before = sentence.clause(verb).start..verb;
        sentence.count(before.clone(), &[Must, Then]) == before.len() && sentence.has_in(verb + 1..verb + 3, &[Role])
    })
}

/// Finds an order with no verb of delegating: "database work → `dba`", "must be reviewed by `dba`", or a role as a
/// step of a workflow.
fn assigns_a_role(sentence: &Sentence, passage: &Passage, scope: Scope) -> bool {
    let is_urged = |at: usize| {
        sentence.is(at, &[Occasion, Automatically, Proactively]) && sentence.has_in(0..at + 1, &[Use, Occasion])
    };
    if scope.is_about_role && is_urged(0) {
        return true;
    }
    sentence.all().filter(|&at| sentence.is(at, &[Role])).any(|role| {
        let before = role.saturating_sub(3)..role;
        sentence.has_in(before.clone(), &[Arrow]) && !sentence.has_in(0..role, &[Role])
            || sentence.has_in(before, &[Via]) && sentence.has_in(sentence.clause(role).start..role, &[Must])
            || role == 0 && sentence.is(2, &[Use]) && !sentence.terms[2].is_inflected
            || sentence.has_in(role + 1..role + 3, &[Must]) && sentence.has(&[If])
            || scope.lists_occasions
            || passage.is_numbered && role > 0
    })
}
