//! Decides whether one sentence makes a claim that the policy has retired.

use super::lexicon::{Concept::*, Language};
use super::sentence::{Act, Sentence};

/// Terms that may stand between "reduce" and "tokens": "cuts *the main thread's* tokens".
const SAVING_REACH: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Claim {
    Liberal,
    Default,
    Automatic,
    SavesTokens,
}

/// A claim, and the language of the words that make it.
pub type Found = (Claim, Language);

/// Liberal, default or automatic delegation.
pub fn urges_delegation(sentence: &Sentence) -> Option<Found> {
    let found = |claim, cue: usize| (claim, sentence.terms[cue].language);
    sentence
        .affirmed_acts()
        .find_map(|act| sentence.all().find_map(|cue| Some(found(claim_about_act(sentence, act, cue)?, cue))))
        .or_else(|| sentence.all().find_map(|cue| Some(found(claim_about_noun(sentence, cue)?, cue))))
}

/// What the term at `cue` says about the act, if it is about the act at all.
fn claim_about_act(sentence: &Sentence, act: Act, cue: usize) -> Option<Claim> {
    let concept = sentence.concept(cue)?;
    let claim = match concept {
        UseFreely | Liberally => Claim::Liberal,
        Prefer | Favoured | Must | ByDefault | OptOut => Claim::Default,
        Automatically | Unasked | Trigger | Whenever => Claim::Automatic,
        _ => return None,
    };
    if concept == Unasked {
        return Some(claim);
    }
    if sentence.is_conditional(act.verb) || sentence.is_negated(cue) {
        return None;
    }
    let extent = sentence.extent(act);
    let in_statement = sentence.statement(act.verb).contains(&cue);
    // "By default, ..." and "..., always" are clauses of nothing but the cue.
    let stands_alone = !sentence.has_in(sentence.clause(cue), &[Plain, Work, Aspect, Oneself, Use, Send]);
    let adjoins = stands_alone && !sentence.has_in(cue.min(act.first)..cue.max(act.first), &[Oneself, Not, Limit]);
    let says_how = sentence.has_in(act.first..extent.end + 2, &[Manner, Aspect]);
    let bound = match concept {
        UseFreely => cue == act.verb,
        Prefer | Favoured => cue == act.verb && !says_how,
        Must => {
            let precedes = cue < act.verb && extent.contains(&cue) && sentence.count(cue..act.verb, &[Plain]) <= 1;
            let inside = (act.verb..act.last).contains(&cue);
            (precedes || inside || cue + 1 == extent.end || adjoins) && !says_how
        }
        ByDefault => (extent.contains(&cue) || adjoins) && !says_how,
        Liberally | Automatically => extent.contains(&cue) || adjoins,
        OptOut => in_statement,
        _ => {
            let restricted = sentence.has_in(sentence.statement(act.verb), &[Limit, Condemned]);
            let belongs_elsewhere = !extent.contains(&cue)
                && (sentence.has_in(sentence.clause(cue), &[Oneself, Aspect]) || cue > extent.end + 2);
            let optional = sentence.has_in(extent.start..act.verb, &[May]);
            in_statement && !restricted && !belongs_elsewhere && !optional
        }
    };
    bound.then_some(claim)
}

/// Claims with no verb: "automatic delegation", "subagents by default", "no need to ask first".
fn claim_about_noun(sentence: &Sentence, cue: usize) -> Option<Claim> {
    let claim = match sentence.concept(cue)? {
        Liberally => Claim::Liberal,
        ByDefault => Claim::Default,
        Automatically | Unasked => Claim::Automatic,
        _ => return None,
    };
    let clause = sentence.clause(cue);
    if sentence.has_in(clause.clone(), &[Not, Condemned, Limit, Aspect, Manner, Oneself])
        || sentence.is_negated(cue)
        || sentence.is_conditional(cue)
    {
        return None;
    }
    let is_whole_clause = !sentence.has_in(clause.clone(), &[Plain, Work, Send, Use]);
    let names = |at: usize| {
        sentence.is_head_noun(at)
            && (sentence.is(at, &[Delegation]) || is_whole_clause && !sentence.is(at, &[Them, Worker]))
    };
    let continues_previous = sentence.is(cue, &[Unasked]) && sentence.around.after_delegating && is_whole_clause;
    // After an English noun the cue belongs to the verb, as in "delegation often fails".
    let may_follow_noun = is_whole_clause || sentence.terms[cue].language == Language::Italian;
    let qualifies_noun = names(cue + 1) || cue > 0 && names(cue - 1) && may_follow_noun;
    let condemned_later = sentence.has_in(cue..sentence.terms.len(), &[Condemned, Not]);
    (continues_previous || qualifies_noun && !condemned_later).then_some(claim)
}

/// "Never write code yourself", which makes delegation the default wherever it is the alternative.
pub fn forbids_own_work(sentence: &Sentence) -> Option<Found> {
    sentence.all().filter(|&at| sentence.is(at, &[Oneself])).find_map(|oneself| {
        let start = sentence.statement(oneself).start;
        let not = (start..oneself).rfind(|&at| sentence.is(at, &[Not]))?;
        let forbidden = not + 1..sentence.clause(oneself).end;
        let is_work = sentence.has_in(not + 1..not + 3, &[Work]) && !sentence.is_conditional(not);
        let changes_subject = sentence.has_in(not..oneself, &[Delegate, Subagent, Agent, Delegation, Colon, If]);
        (is_work && !changes_subject && !sentence.has_in(forbidden, &[Aspect]) && !sentence.has(&[If, EndIf]))
            .then_some((Claim::Default, sentence.terms[oneself].language))
    })
}

/// "Subagents save tokens". It is untrue whether or not the user asked for them.
pub fn promises_savings(sentence: &Sentence) -> Option<Found> {
    if sentence.has(&[Condemned]) {
        return None;
    }
    let mut savings = sentence.all().filter(|&at| is_saving(sentence, at) && !sentence.is_negated(at));
    let saving = savings.find(|&saving| sentence.all().any(|cause| is_cause(sentence, cause, saving)))?;
    Some((Claim::SavesTokens, sentence.terms[saving].language))
}

fn is_saving(sentence: &Sentence, at: usize) -> bool {
    let clause = sentence.clause(at);
    let nearby = at.saturating_sub(2).max(clause.start)..(at + SAVING_REACH + 2).min(clause.end + 2);
    sentence.is(at, &[Cheap]) && !sentence.is(at + 1, &[Aspect, Subagent, Agent])
        || sentence.is(at, &[Reduce]) && sentence.has_in(nearby, &[Tokens])
}

/// Whether delegating is what saves, as against limiting subagents or choosing their model.
fn is_cause(sentence: &Sentence, cause: usize, saving: usize) -> bool {
    let is_subject = cause < saving && cause == sentence.clause(cause).start;
    let names_delegation = match sentence.concept(cause) {
        Some(This) => is_subject && sentence.around.after_delegating,
        Some(Them) => is_subject && sentence.is_head_noun(cause),
        Some(Agent | Worker) => false,
        _ => cause < saving && sentence.is_head_noun(cause),
    } || sentence.affirmed_acts().any(|act| act.verb == cause);
    if !names_delegation || sentence.is_negated(cause) {
        return false;
    }
    let clause = sentence.clause(cause);
    let own_words = clause.start..if cause < saving { clause.end.min(saving) } else { clause.end };
    let other_cause = sentence.has_in(own_words, &[Limit, Manner, Aspect])
        || sentence.has_in(clause.start..cause, &[Reduce]) && cause < saving
        || sentence.has_in(sentence.clause(saving).start..saving, &[Limit, Aspect])
        || (cause..saving).any(|at| sentence.is(at, &[Oneself]) && sentence.has_in(cause..at, &[Work]));
    !other_cause && !sentence.is_conditional(cause)
}

/// "Any task that touches three files", as an item under "Use subagents for:".
pub fn completes_order(item: &Sentence) -> Option<Found> {
    let cue = item.all().take(2).find(|&at| item.is(at, &[Trigger, Whenever]))?;
    let stands_by_itself = item.has(&[Not, Limit, Oneself, Aspect, Must, Condemned]);
    (!stands_by_itself).then_some((Claim::Automatic, item.terms[cue].language))
}
