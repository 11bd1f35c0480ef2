//! Reads a human's prompt and says whether it opts in to subagents.
//!
//! `prose` sets aside what the user quoted or pasted, `tokens` turns the rest into classified
//! words, `markers` and `clauses` judge each mention, and `tally` weighs them in order. A false
//! opening costs far more than a miss, so the rules list what counts and leave the rest alone.

mod anchors;
mod blocks;
mod clauses;
mod edges;
mod fence;
#[cfg(test)]
mod invariants;
mod lexicon;
mod markers;
mod mood;
mod phrase;
mod prose;
mod quotes;
mod roles;
mod sentence;
mod tally;
#[cfg(test)]
mod tests;
mod tokens;
mod word;

use subwarden_catalog::with_line_feeds;

use anchors::Anchors;
pub use prose::{Pieces, Zone};
use sentence::Sentence;
use tally::Tally;
use tokens::{Token, Tokens};
use word::Word;

/// What one prompt says about subagents.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Reading {
    pub stance: Stance,
    /// The number of subagents the user stated, before any cap.
    pub children: Option<u32>,
    /// Whether the user opened (`+agents=session`) or closed (`+agents=0`) the whole session.
    pub session: Option<bool>,
    /// `+history`: children may inherit the conversation.
    pub history: bool,
    /// `+workflow`: the client's workflow tool may run.
    pub workflow: bool,
    /// What decided, and the near misses, in the order of the prompt.
    pub evidence: Vec<Evidence>,
}

/// Where the user stands on subagents.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Stance {
    /// Neither asks for them nor forbids them.
    #[default]
    Silent,
    /// Forbids them.
    Refused,
    /// Asks for them or permits them.
    Requested,
    /// Typed the `+agents` marker.
    Required,
}

/// One passage of the prompt, and how it was read.
#[derive(Debug, Clone, PartialEq)]
pub struct Evidence {
    pub rule: &'static str,
    pub excerpt: String,
    pub meaning: &'static str,
}

/// Bytes read word by word on each side of an anchor: a long sentence, or a correction after it.
const REACH: usize = 600;

/// Tokens judged together. Text with no sentence end is cut here, which bounds memory.
const MAX_SENTENCE: usize = 160;

/// Tokens carried over such a cut, so that a request or a negation is not split in two.
const OVERLAP: usize = 24;

/// Reads `prompt` in linear time.
pub fn read(prompt: &str) -> Reading {
    let prompt = &*with_line_feeds(prompt);
    let mut anchors = Anchors::new(prompt);
    let mut reader = Reader { prompt, tokens: Vec::new(), judged: 0, tally: Tally::new(prompt) };
    let Some(mut passage) = anchors.passage_after(0, REACH) else {
        return Reading::default();
    };
    let mut set_aside = Anchors::new(prompt);
    'pieces: for (piece, zone) in Pieces::new(prompt) {
        if zone != Zone::Own
            && reader.tally.has_room()
            && let Some(anchor) = set_aside.first_in(piece.clone())
        {
            reader.tally.set_aside(anchor, zone);
        }
        while passage.start < piece.end {
            let shared = piece.start.max(passage.start)..piece.end.min(passage.end);
            match zone {
                Zone::Own => Tokens::new(prompt, shared).for_each(|token| reader.push(token)),
                Zone::Quoted | Zone::CodeSpan => reader.push(Token::plain(Word::Quoted, shared)),
                _ => reader.push(Token::plain(Word::Stop, shared)),
            }
            if passage.end > piece.end {
                break;
            }
            reader.end_sentence();
            match anchors.passage_after(piece.start.max(passage.end), REACH) {
                Some(next) => passage = next,
                None => break 'pieces,
            }
        }
    }
    reader.end_sentence();
    reader.tally.finish()
}

/// Gathers tokens into sentences and hands each to the tally.
struct Reader<'a> {
    prompt: &'a str,
    tokens: Vec<Token>,
    /// Leading tokens that were judged before a cut and remain only as context.
    judged: usize,
    tally: Tally<'a>,
}

impl Reader<'_> {
    fn push(&mut self, token: Token) {
        if token.starts_line
            && let Some(last) = self.tokens.last()
            && last.word.may_end_line()
            && token.word.may_start_line()
        {
            // People end a thought with a bare line break, but editors also wrap mid-phrase.
            let gap = last.end..last.end;
            self.tokens.push(Token::plain(Word::LineBreak, gap));
        }
        self.tokens.push(token);
        if matches!(token.word, Word::Stop | Word::Question) {
            self.end_sentence();
        } else if self.tokens.len() >= MAX_SENTENCE {
            let judged = self.tokens.len() - OVERLAP / 2;
            self.judge(judged);
            self.tokens.drain(..judged - OVERLAP / 2);
            self.judged = OVERLAP / 2;
        }
    }

    fn end_sentence(&mut self) {
        self.judge(self.tokens.len());
        self.tokens.clear();
        self.judged = 0;
    }

    fn judge(&mut self, end: usize) {
        if self.tokens.iter().any(|token| token.word.bears_on_gate()) {
            let sentence = Sentence::new(self.prompt, &mut self.tokens);
            self.tally.weigh(&sentence, self.judged..end);
        }
    }
}
