//! Judges one mention of subagents as a request, a refusal or a near miss.

use super::mood::{self, Mood};
use super::phrase::Phrase;
use super::roles;
use super::sentence::Sentence;
use super::word::Word::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Finding {
    Request {
        count: Option<u32>,
        /// Whether these come on top of any asked for earlier.
        adds: bool,
    },
    Refusal {
        /// Whether it covers only part of the work, and so leaves an earlier request standing.
        is_partial: bool,
    },
    Miss(Miss),
}

/// Why a mention changed nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Miss {
    Negated,
    Question,
    Hypothesis,
    Reported,
    Mention,
    OtherAgent,
}

impl From<Mood> for Miss {
    fn from(mood: Mood) -> Self {
        match mood {
            Mood::Prohibition => Self::Negated,
            Mood::Question => Self::Question,
            Mood::Hypothesis => Self::Hypothesis,
            Mood::Directive | Mood::Statement => Self::Mention,
        }
    }
}

/// Judges the word for "agent" at `noun`.
pub fn judge_noun(sentence: &Sentence, noun: usize) -> Finding {
    if sentence.is_reported(noun) {
        return Finding::Miss(Miss::Reported);
    }
    if sentence.word(noun + 1).is_agent() {
        return Finding::Miss(Miss::Mention);
    }
    let phrase = Phrase::around(sentence, noun);
    if !phrase.means_subagent(sentence) {
        return Finding::Miss(Miss::OtherAgent);
    }
    let governor = sentence.before(phrase.start);
    if phrase.is_modifier(sentence, governor == Cause) || phrase.is_stand_in(sentence) {
        return Finding::Miss(Miss::Mention);
    }
    match roles::mood_of(sentence, &phrase) {
        Mood::Directive if phrase.count == Some(0) => Finding::Refusal { is_partial: false },
        Mood::Directive if mood::awaits_consent(sentence, noun) => Finding::Miss(Miss::Hypothesis),
        Mood::Directive if !phrase.has_errand(sentence) => Finding::Miss(Miss::OtherAgent),
        Mood::Directive => Finding::Request {
            count: if phrase.is_excess { None } else { phrase.total(sentence) },
            adds: phrase.is_further,
        },
        Mood::Prohibition if phrase.is_excess && phrase.count.is_some_and(|count| count > 0) => {
            Finding::Request { count: phrase.count, adds: false }
        }
        // "Don't let the subagents edit files" limits what they do, not whether they run.
        Mood::Prohibition if governor == Cause && (phrase.is_definite || sentence.is_chinese(noun)) => {
            Finding::Miss(Miss::Negated)
        }
        Mood::Prohibition => {
            let clause = sentence.clause_start(phrase.start)..sentence.clause_end(noun);
            let is_partial = phrase.is_further
                || phrase.count.is_some_and(|count| count > 1)
                || sentence.has(clause.clone(), |word| matches!(word, For | Each | Task) || word.is_nominal())
                || governor == Without && clause.start + 1 < phrase.start;
            Finding::Refusal { is_partial }
        }
        Mood::Statement if sentence.asks(noun) => Finding::Miss(Miss::Question),
        mood => Finding::Miss(mood.into()),
    }
}

/// Judges "delegate" with no object, as in "feel free to delegate" and "don't delegate".
pub fn judge_delegation(sentence: &Sentence, verb: usize) -> Option<Finding> {
    let next = sentence.skip(verb + 1, |word| matches!(word, It | The | Filler | Several));
    let is_bare = sentence.word(next).ends_clause() || matches!(sentence.word(next), If | When);
    if !is_bare || sentence.is_reported(verb) || !mood::has_lead(sentence, verb) {
        return None;
    }
    match mood::of(sentence, verb) {
        Mood::Directive if !sentence.asks(verb) && !mood::awaits_consent(sentence, verb) => {
            Some(Finding::Request { count: None, adds: false })
        }
        Mood::Prohibition => Some(Finding::Refusal { is_partial: false }),
        _ => None,
    }
}
