//! Turns the words of a sentence into tokens, each with the classes that the language files give it.

use std::ops::Range;

use super::tables::{Classes, ENGLISH, Language, PATTERNS, PHRASES, Phrase, class};
use super::words::{self, Word};
use crate::{markers, phrases};

/// A word or a phrase.
pub struct Token {
    /// It is 0 for a word that no file lists.
    classes: Classes,
    /// The number that it stands for, or 0.
    pub value: u32,
    /// If it is one of the caller's names, the position of that name.
    pub name: Option<usize>,
    pub span: Range<usize>,
}

impl Token {
    pub fn is(&self, classes: Classes) -> bool {
        self.classes & classes != 0
    }

    fn mark(classes: Classes, at: usize) -> Self {
        Self { classes, value: 0, name: None, span: at..at }
    }
}

/// The tokens of one sentence, between a `Start` and an `End` token.
pub struct Sentence {
    pub tokens: Vec<Token>,
    pub language: Language,
}

/// The names of roles and skills, split into words in the same way as a prompt.
#[derive(Default)]
pub struct Names(Vec<Vec<Word>>);

impl Names {
    pub fn new(names: &[&str]) -> Self {
        Self(names.iter().map(|name| words::sentences(name, 0..name.len()).into_iter().flatten().collect()).collect())
    }

    /// Returns the position and the length of the longest name that `words` starts with.
    fn longest(&self, words: &[Word]) -> Option<(usize, usize)> {
        let matches = |name: &[Word]| {
            !name.is_empty() && name.len() <= words.len() && name.iter().zip(words).all(|(a, b)| a.text == b.text)
        };
        let found = self.0.iter().enumerate().filter(|(_, name)| matches(name));
        found.map(|(position, name)| (position, name.len())).min_by_key(|&(_, length)| std::cmp::Reverse(length))
    }
}

/// A phrase, and how many words it matches.
type Match = (&'static Phrase, usize);

impl Sentence {
    /// Reads the words as one sentence, or as several where a line ends a thought.
    pub fn all(text: &str, mut words: Vec<Word>, names: &Names) -> Vec<Self> {
        let line_starts: Vec<_> =
            words.iter().filter(|word| word.classes == class::LINEBREAK).map(|word| word.span.end).collect();
        words.retain(|word| word.classes != class::LINEBREAK);
        let matches: Vec<_> = (0..words.len()).map(|at| phrases_at(&words[at..])).collect();
        let language = language_of(&words, &matches);

        let (mut sentences, mut tokens, mut at) = (Vec::new(), Vec::<Token>::new(), 0);
        let mut line_starts = line_starts.into_iter().peekable();
        while at < words.len() {
            let (token, length) = token_at(text, &words[at..], &matches[at], language, names);
            let mut starts_line = false;
            while line_starts.next_if(|&start| start <= token.span.start).is_some() {
                starts_line = true;
            }
            match tokens.last_mut() {
                // People end a thought with a bare line break, but editors also wrap in the middle of a phrase.
                Some(last) if starts_line && !last.is(class::UNFINISHED) && !token.is(class::TERM) => {
                    sentences.push(Self::new(std::mem::replace(&mut tokens, vec![token]), language));
                }
                // Unknown ideographs in a row count as one word, so that distances compare across scripts.
                Some(last) if last.classes | token.classes == 0 && last.span.end == token.span.start => {
                    last.span.end = token.span.end;
                }
                _ => tokens.push(token),
            }
            at += length;
        }
        sentences.extend((!tokens.is_empty()).then(|| Self::new(tokens, language)));
        sentences
    }

    fn new(mut tokens: Vec<Token>, language: Language) -> Self {
        let (start, end) = (tokens[0].span.start, tokens[tokens.len() - 1].span.end);
        tokens.insert(0, Token::mark(class::START, start));
        tokens.push(Token::mark(class::END, end));
        Self { tokens, language }
    }

    /// Reads all sentences of a short text.
    pub fn all_in(text: &str) -> Vec<Self> {
        let sentences = words::sentences(text, 0..text.len()).into_iter();
        sentences.flat_map(|words| Self::all(text, words, &Names::default())).collect()
    }

    pub fn has(&self, classes: Classes) -> bool {
        self.tokens.iter().any(|token| token.is(classes))
    }

    pub fn span(&self) -> Range<usize> {
        self.tokens[0].span.start..self.tokens[self.tokens.len() - 1].span.end
    }
}

/// Returns every phrase, in any language, that `words` starts with.
fn phrases_at(words: &[Word]) -> Vec<Match> {
    let key = phrases::key(&words[0].text);
    let candidates = PHRASES[PHRASES.partition_point(|phrase| phrase.key < key)..].iter();
    let length = |phrase: &'static Phrase| Some((phrase, phrases::length(phrase.opening, phrase.other_slots, words)?));
    candidates.take_while(|phrase| phrase.key == key).filter_map(length).collect()
}

/// Chooses the language that knows the most words. Terms are left out, because they are often borrowed, and a word
/// that is not ASCII counts for more, because few languages share it.
fn language_of(words: &[Word], matches: &[Vec<Match>]) -> Language {
    let score = |language: Language| {
        let is_known = |&(phrase, _): &Match| {
            usize::from(phrase.language) == language
                && (1 << phrase.class & class::BORROWED == 0 || !phrase.opening.is_ascii())
        };
        let known = words.iter().zip(matches).filter(|(_, matches)| matches.iter().any(is_known));
        known.map(|(word, _)| if word.text.is_ascii() { 1 } else { 3 }).sum::<usize>()
    };
    // Accents are gone by now, so "sí" may also be the French "si". A short reply is most likely an answer.
    let answers = |language: Language| {
        let is_answer =
            |(phrase, _): &Match| usize::from(phrase.language) == language && 1 << phrase.class & class::REPLY != 0;
        matches.first().is_some_and(|first| first.iter().any(is_answer))
    };
    (ENGLISH..PATTERNS.len()).rev().max_by_key(|&language| (score(language), answers(language))).unwrap_or(ENGLISH)
}

/// Takes the longest phrase or name, and returns it with its number of words.
fn token_at(text: &str, words: &[Word], matches: &[Match], language: Language, names: &Names) -> (Token, usize) {
    // The sentence's language wins a tie. Terms count in any language, since short sentences are often misjudged.
    let rank = |&(phrase, length): &Match| match usize::from(phrase.language) {
        own if own == language => Some((length, 2)),
        ENGLISH => Some((length, 1)),
        _ => (1 << phrase.class & class::TERM != 0 || !phrase.opening.is_ascii()).then_some((length, 0)),
    };
    let best = matches.iter().filter_map(rank).max();
    let name = names.longest(words).filter(|&(_, length)| {
        let is_compound =
            text[..words[0].span.start].ends_with('-') || text[words[length - 1].span.end..].starts_with('-');
        // "Explore agent" is a phrase, but the name in it says more.
        let precedes_term = words.get(length).is_some_and(|next| next.text.starts_with("agent"));
        precedes_term || !is_compound && best.is_none_or(|(longest, _)| length >= longest)
    });
    let length = name.map(|(_, length)| length).or(best.map(|(length, _)| length)).unwrap_or(1);

    let span = words[0].span.start..words[length - 1].span.end;
    let mut token = Token { classes: 0, value: 0, name: name.map(|(position, _)| position), span };
    for (phrase, _) in matches.iter().filter(|found| found.1 == length && best.is_some() && rank(found) == best) {
        token.classes |= 1 << phrase.class;
        token.value = token.value.max(phrase.value.into());
    }
    if length == 1 {
        token.classes |= words[0].classes;
    }
    if name.is_some() {
        token.classes |= if length == 1 { class::SHORTNAME } else { class::NAME };
    }
    let digits = words[..length].iter().find(|word| word.classes == class::NUMBER);
    token.value = digits.and_then(|word| markers::number(&text[word.span.clone()])).unwrap_or(token.value);
    (token, length)
}
