//! One sentence as a row of word classes, and the questions that every rule asks of it.

use std::ops::Range;

use super::tokens::{Language, Token};
use super::word::Word::{self, *};

/// Tokens that a rule may look at on either side of a word. It keeps run-on text linear.
const SIGHT: usize = 40;

pub struct Sentence<'a> {
    pub prompt: &'a str,
    pub tokens: &'a [Token],
    pub is_italian: bool,
    /// The tokens that repeat someone else's words, as after "the docs say:".
    reported: Range<usize>,
}

impl<'a> Sentence<'a> {
    /// Settles the words that English and Italian share by the language of the rest.
    pub fn new(prompt: &'a str, tokens: &'a mut [Token]) -> Self {
        // Italian developers borrow English nouns and verbs; the reverse is rare.
        let lean: isize = tokens
            .iter()
            .map(|token| match token.language {
                Language::Italian => 2,
                Language::English if !token.word.is_nominal() && !token.word.is_agent() => -1,
                _ => 0,
            })
            .sum();
        let is_italian = lean > 0;
        if is_italian {
            tokens.iter_mut().for_each(|token| token.word = token.in_italian);
        }
        let mut sentence = Self { prompt, tokens, is_italian, reported: 0..0 };
        if let Some(start) = (0..tokens.len()).find(|&at| sentence.quotes_after(at)) {
            let end = (start..tokens.len()).find(|&at| sentence.word(at) == But);
            sentence.reported = start..end.unwrap_or(tokens.len());
        }
        sentence
    }

    /// The word at `at`; beyond the end, a full stop.
    pub fn word(&self, at: usize) -> Word {
        self.tokens.get(at).map_or(Stop, |token| token.word)
    }

    /// The word before `at`; before the start, a full stop.
    pub fn before(&self, at: usize) -> Word {
        self.word(at.wrapping_sub(1))
    }

    pub fn text(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| &self.prompt[token.start..token.end])
    }

    /// Whether the word at `at` is one of `spellings`, for the few rules that split a class.
    pub fn spells(&self, at: usize, spellings: &[&str]) -> bool {
        let text = self.text(at);
        spellings.iter().any(|spelling| text.eq_ignore_ascii_case(spelling))
    }

    pub fn is_chinese(&self, at: usize) -> bool {
        self.tokens.get(at).is_some_and(|token| token.language == Language::Chinese)
    }

    pub fn is_reported(&self, at: usize) -> bool {
        self.reported.contains(&at)
    }

    pub fn has(&self, range: Range<usize>, test: impl Fn(Word) -> bool) -> bool {
        let tokens = self.tokens.get(range).unwrap_or_default();
        tokens.iter().any(|token| test(token.word))
    }

    /// The first token from `at` on that `skip` does not pass over.
    pub fn skip(&self, at: usize, skip: impl Fn(Word) -> bool) -> usize {
        let end = self.tokens.len().min(at + SIGHT).max(at);
        let ahead = self.tokens.get(at..end).unwrap_or_default();
        at + ahead.iter().take_while(|token| skip(token.word)).count()
    }

    /// The start of the run of words before `at` that `skip` passes over.
    pub fn skip_back(&self, at: usize, skip: impl Fn(Word) -> bool) -> usize {
        let behind = self.tokens.get(at.saturating_sub(SIGHT)..at).unwrap_or_default();
        at - behind.iter().rev().take_while(|token| skip(token.word)).count()
    }

    pub fn clause_start(&self, at: usize) -> usize {
        self.skip_back(at, |word| !word.ends_clause())
    }

    pub fn clause_end(&self, at: usize) -> usize {
        self.skip(at, |word| !word.ends_clause())
    }

    /// Whether a question mark ends the stretch that `at` is in.
    pub fn asks(&self, at: usize) -> bool {
        self.word(self.skip(at, |word| !word.is_pause())) == Question
    }

    /// Whether the mark at `at` introduces words that are cited rather than meant.
    pub fn quotes_after(&self, at: usize) -> bool {
        match self.word(at) {
            Comma => self.before(at) == Say && self.before(at - 1) != I,
            Colon => {
                let clause = self.skip_back(at, |word| !word.is_pause())..at;
                let has = |test: fn(Word) -> bool| self.has(clause.clone(), test);
                let names_text = has(|word| word == Text)
                    || clause.clone().any(|at| self.word(at) == Name && is_document(self.text(at)));
                let gives_work = has(|word| matches!(word, Task | Use | Hand | For));
                has(|word| word == Say) && !has(|word| word == Use)
                    || names_text && (has(|word| word == Build) || !gives_work)
            }
            _ => false,
        }
    }
}

fn is_document(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| {
        ["md", "mdc", "txt", "log"].iter().any(|known| extension.eq_ignore_ascii_case(known))
    })
}
