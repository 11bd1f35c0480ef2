//! Decides whether a sentence makes a claim that contradicts the opt-in policy.

use super::lexicon::{Concept::*, Language};
use super::sentence::{DelegationPhrase, Sentence};

/// The most terms allowed between "reduce" and "tokens", as in "cuts *the main thread's* tokens".
const MAX_SAVING_DISTANCE: usize = 3;

/// The terms in a claim that stands by itself, such as "this reduces token consumption".
pub const MAX_FRAGMENT_TERMS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Claim {
    Liberal,
    Default,
    Automatic,
    SavesTokens,
    SparesContext,
}

/// A claim, and the language of the words that make it.
pub type FoundClaim = (Claim, Language);

/// Finds a claim that delegation should be liberal, the default, or automatic.
pub fn urges_delegation(sentence: &Sentence) -> Option<FoundClaim> {
    let found = |claim, cue: usize| (claim, sentence.terms[cue].language);
    sentence
        .affirmed_phrases()
        .find_map(|phrase| sentence.all().find_map(|cue| Some(found(claim_about_phrase(sentence, phrase, cue)?, cue))))
        .or_else(|| sentence.all().find_map(|cue| Some(found(claim_about_noun(sentence, cue)?, cue))))
}

/// Returns the claim that the term at `cue` makes about the phrase, if the term applies to the phrase.
fn claim_about_phrase(sentence: &Sentence, phrase: DelegationPhrase, cue: usize) -> Option<Claim> {
    let concept = sentence.concept(cue)?;
    let claim = match concept {
        UseFreely | Liberally => Claim::Liberal,
        Prefer | Favoured | Must | ByDefault | OptOut => Claim::Default,
        Automatically | Proactively | Unasked | Trigger | Whenever => Claim::Automatic,
        _ => return None,
    };
    if concept == Unasked {
        return Some(claim);
    }
    if sentence.is_conditional(phrase.verb) || sentence.is_negated(cue) {
        return None;
    }
    let extent = sentence.extent(phrase);
    let in_statement = sentence.statement(phrase.verb).contains(&cue);
    // In "By default, ..." and "..., always", the cue is a clause on its own.
    let stands_alone = !sentence.has_in(sentence.clause(cue), &[Plain, Work, Aspect, Oneself, Use, Send]);
    let adjoins =
        stands_alone && !sentence.has_in(cue.min(phrase.first)..cue.max(phrase.first), &[Oneself, Not, Limit]);
    let says_how = sentence.has_in(phrase.first..extent.end + 2, &[Manner, Aspect]);
    let bound = match concept {
        UseFreely => cue == phrase.verb,
        Prefer | Favoured => cue == phrase.verb && !says_how,
        Must => {
            let precedes =
                cue < phrase.verb && extent.contains(&cue) && sentence.count(cue..phrase.verb, &[Plain]) <= 1;
            let inside = (phrase.verb..phrase.last).contains(&cue);
            (precedes || inside || cue + 1 == extent.end || adjoins) && !says_how
        }
        ByDefault => (extent.contains(&cue) || adjoins) && !says_how,
        Liberally | Automatically | Proactively => extent.contains(&cue) || adjoins,
        OptOut => in_statement,
        _ => {
            let restricted = sentence.has_in(sentence.statement(phrase.verb), &[Limit, Condemned]);
            let belongs_elsewhere = !extent.contains(&cue)
                && (sentence.has_in(sentence.clause(cue), &[Oneself, Aspect]) || cue > extent.end + 2);
            let optional = sentence.has_in(extent.start..phrase.verb, &[May]);
            in_statement && !restricted && !belongs_elsewhere && !optional
        }
    };
    bound.then_some(claim)
}

/// Finds claims that have no verb, such as "automatic delegation" or "subagents by default".
fn claim_about_noun(sentence: &Sentence, cue: usize) -> Option<Claim> {
    let claim = match sentence.concept(cue)? {
        Liberally => Claim::Liberal,
        ByDefault => Claim::Default,
        Automatically | Proactively | Unasked => Claim::Automatic,
        _ => return None,
    };
    let clause = sentence.clause(cue);
    if sentence.has_in(clause.clone(), &[Not, Condemned, Limit, Aspect, Manner, Oneself])
        || sentence.has_in(0..cue, &[Aspect])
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
    let continues_previous = sentence.is(cue, &[Unasked]) && sentence.context.after_delegating && is_whole_clause;
    // After an English noun the cue belongs to the verb, as in "delegation often fails".
    let may_follow_noun = is_whole_clause || sentence.terms[cue].language.note("adjectives-follow-nouns").is_some();
    let qualifies_noun = names(cue + 1) || cue > 0 && names(cue - 1) && may_follow_noun;
    let condemned_later = sentence.has_in(cue..sentence.terms.len(), &[Condemned, Not]);
    (continues_previous || qualifies_noun && !condemned_later).then_some(claim)
}

/// Finds a rule such as "Never write code yourself", which makes delegation the default if that is the alternative.
pub fn forbids_own_work(sentence: &Sentence) -> Option<FoundClaim> {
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

/// Finds a rule such as "You are the orchestrator, and never code".
pub fn leaves_only_coordinating(sentence: &Sentence) -> Option<FoundClaim> {
    let is_affirmed = |&at: &usize| !sentence.is_negated(at) && !sentence.is_conditional(at);
    let cue = sentence.all().filter(|&at| sentence.is(at, &[OnlyCoordinates])).find(is_affirmed)?;
    Some((Claim::Default, sentence.terms[cue].language))
}

/// Finds advice such as "Pass logs to a subagent, to keep them out of the main context".
pub fn spares_context(sentence: &Sentence) -> Option<FoundClaim> {
    let cue = sentence.all().find(|&at| sentence.is(at, &[SparesContext]))?;
    let is_subject = |at: usize| at < cue && sentence.is(at, &[Subagent, Delegation]) && sentence.is_head_noun(at);
    let is_cause = sentence.orders_delegation()
        || sentence.all().any(|at| is_subject(at) && !sentence.is_negated(at) && !sentence.is_conditional(at))
        || sentence.context.after_delegating;
    (is_cause && !sentence.is_negated(cue) && !sentence.has(&[Condemned, Limit]))
        .then_some((Claim::SparesContext, sentence.terms[cue].language))
}

/// Finds the words with which a role's description asks to be started unasked. "Use this agent when" is not among
/// them, since it only says what the role is for.
pub fn urges_role(sentence: &Sentence) -> Option<FoundClaim> {
    sentence.all().filter(|&at| !sentence.is_negated(at)).find_map(|at| {
        let is_near = |concepts| sentence.has_in(at.saturating_sub(3)..at + 3, concepts);
        let claim = match sentence.concept(at)? {
            Proactively | Unasked => Claim::Automatic,
            Automatically if is_near(&[Use, Used, Delegate, Delegation]) => Claim::Automatic,
            Liberally if is_near(&[Use, Used]) => Claim::Liberal,
            Must if sentence.is(at + 1, &[Use, Used, Occasion]) => Claim::Default,
            _ => return None,
        };
        Some((claim, sentence.terms[at].language))
    })
}

/// Finds a claim such as "Subagents save tokens", which is false even when the user asked for subagents.
pub fn promises_savings(sentence: &Sentence) -> Option<FoundClaim> {
    if sentence.has(&[Condemned]) {
        return None;
    }
    let mut savings = sentence.all().filter(|&at| is_saving(sentence, at) && !sentence.is_negated(at));
    // In a list of a rule's benefits, "Reduces token use" has no subject of its own.
    let continues_rule = |at: usize| at == 0 && is_about_delegating(sentence) && sentence.terms[0].is_inflected;
    let has_cause = |saving| sentence.all().any(|cause| is_cause(sentence, cause, saving));
    let saving = savings.find(|&saving| continues_rule(saving) || has_cause(saving))?;
    Some((Claim::SavesTokens, sentence.terms[saving].language))
}

/// Whether a sentence with no subject of its own speaks of delegating. A longer one may have changed the topic.
fn is_about_delegating(sentence: &Sentence) -> bool {
    sentence.context.after_delegating || sentence.context.about_subagents && sentence.terms.len() <= MAX_FRAGMENT_TERMS
}

fn is_saving(sentence: &Sentence, at: usize) -> bool {
    let clause = sentence.clause(at);
    let nearby = at.saturating_sub(2).max(clause.start)..(at + MAX_SAVING_DISTANCE + 2).min(clause.end + 2);
    // In "a cheap agent" and "(Haiku, cheap)", the word is about the choice of model.
    let is_about_model =
        sentence.is(at + 1, &[Aspect, Subagent, Agent]) || sentence.has_in(at.saturating_sub(2)..at, &[Aspect]);
    sentence.is(at, &[Cheap]) && !is_about_model || sentence.is(at, &[Reduce]) && sentence.has_in(nearby, &[Tokens])
}

/// Whether the saving is credited to delegating, and not to limiting subagents or choosing their model.
fn is_cause(sentence: &Sentence, cause: usize, saving: usize) -> bool {
    let is_subject = cause < saving && cause == sentence.clause(cause).start;
    let names_delegation = match sentence.concept(cause) {
        Some(This) => is_subject && is_about_delegating(sentence),
        Some(Them) => is_subject && sentence.is_head_noun(cause),
        Some(Agent | Worker) => false,
        _ => cause < saving && sentence.is_head_noun(cause),
    } || sentence.affirmed_phrases().any(|phrase| phrase.verb == cause);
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

/// Finds a list item that completes an order to delegate, such as "Any task that touches three files"
/// under "Use subagents for:".
pub fn completes_order(item: &Sentence) -> Option<FoundClaim> {
    let cue = item.all().take(2).find(|&at| item.is(at, &[Trigger, Whenever]))?;
    let stands_by_itself = item.has(&[Not, Limit, Oneself, Aspect, Must, Condemned]);
    (!stands_by_itself).then_some((Claim::Automatic, item.terms[cue].language))
}
