//! Reads whether the user consents to subagents.
//!
//! `passages` finds the places in the user's own prose that mention subagents, `words` and `sentence` turn them into
//! tokens, `patterns` judges each mention, and `tally` adds up the verdicts. A wrong opening only permits two
//! subagents, while a missed request blocks the user's work, so a case that is not clear is reported as doubt.

mod dialogue;
mod evidence;
mod passages;
mod patterns;
mod sentence;
mod tables;
mod tally;
mod words;

pub use dialogue::{Offer, Question, Reply};
pub use evidence::Evidence;

use passages::Stems;
use sentence::{Names, Sentence};
use tables::class;
use tally::Tally;

use crate::with_line_feeds;

/// What one text says about subagents.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Reading {
    pub stance: Stance,
    /// The number of subagents that the text states, before any cap.
    pub children: Option<u32>,
    /// The number comes only from an article, as in "a subagent".
    pub is_number_implied: bool,
    /// Whether the user opened (`+agents=session`) or closed (`+agents=0`) the whole session.
    pub session: Option<bool>,
    /// `+history`: subagents may inherit the conversation.
    pub history: bool,
    /// `+workflow`: the client's workflow tool may run.
    pub workflow: bool,
    /// `+tokens=`: what the turn's subagents may use together.
    pub tokens: Option<u64>,
    /// `+cost=`: what they may cost together.
    pub cost: Option<f64>,
    /// The positions of the caller's names that the user told to act.
    pub named: Vec<usize>,
    /// The `@` references to roles that the user told to act, in lower case.
    pub mentions: Vec<String>,
    /// What decided, and the near misses.
    pub evidence: Vec<Evidence>,
}

/// Where a text stands on subagents in general. A role that it names is not part of this.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Stance {
    /// It neither asks for them nor forbids them.
    #[default]
    Silent,
    /// It forbids them.
    Refused,
    /// It may or may not ask for them.
    Unsure,
    /// It asks for them or permits them.
    Requested,
    /// It has the `+agents` marker.
    Required,
}

/// Who wrote a text, which decides what counts in it.
#[derive(Clone, Copy, PartialEq, Default)]
pub enum Source {
    /// The user.
    #[default]
    Prompt,
    /// The user, who wants only markers, mentions and commands to count.
    PromptWithoutWords,
    /// The author of a command or a skill. Only a plain order is a request, and markers do not count.
    Instructions,
}

/// Reads `text` in linear time. `names` are the roles and skills that the user may ask for by name.
pub fn read(text: &str, source: Source, names: &[&str]) -> Reading {
    let (text, stems) = (&*with_line_feeds(text), Stems::new(names));
    if stems.find(text, 0..text.len()).is_none() {
        return Reading::default();
    }
    let (mut near_misses, without_names) = (Vec::new(), Stems::new(&[]));
    let prose = passages::own_prose(text, names, |piece, zone| {
        if near_misses.len() < evidence::MAX_ENTRIES / 2 {
            near_misses.extend(without_names.find(text, piece).and_then(|at| Evidence::set_aside(text, at, zone)));
        }
    });
    let (names, mut tally) = (Names::new(names), Tally::new(&prose, source));
    for words in stems.passages(&prose).into_iter().flat_map(|passage| words::sentences(&prose, passage)) {
        // A sentence without a stem matters only if it can correct a request.
        if tally.is_open() || stems.find(&prose, words[0].span.start..words[words.len() - 1].span.end).is_some() {
            Sentence::all(&prose, words, &names).iter().for_each(|sentence| tally.add(sentence));
        }
    }
    tally.finish(near_misses)
}

/// Whether a line that ends with a colon announces someone else's words, as "The README says:" does.
pub(crate) fn announces_paste(line: &str) -> bool {
    /// Bytes at the line's end that hold the announcing clause.
    const TAIL: usize = 120;
    let tail = &line[line.floor_char_boundary(line.len().saturating_sub(TAIL))..];
    Sentence::all_in(tail).last().is_some_and(|sentence| sentence.verdict(sentence.tokens.len() - 2).is_some())
}

/// Whether a short text mentions subagents, or could change the meaning of a sentence that does.
pub(crate) fn bears_on_consent(text: &str) -> bool {
    Sentence::all_in(text)
        .iter()
        .any(|sentence| sentence.has(class::SUBAGENT | class::MARKER | class::NOT | class::WITHOUT))
}
