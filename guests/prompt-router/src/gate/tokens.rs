//! Splits the user's own prose into classified words, taking the longest lexicon entry each time.

use std::ops::Range;

use super::anchors::starts_with_folded;
use super::lexicon::{self, Entry, Key, is_han};
use super::markers;
use super::word::Word;

const ACCENTED_E: [&str; 6] = ["è", "È", "é", "É", "e\u{300}", "E\u{300}"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    /// Punctuation, an unknown Latin word, or one that English and Italian share.
    Unknown,
    English,
    Italian,
    Chinese,
}

#[derive(Debug, Clone, Copy)]
pub struct Token {
    pub word: Word,
    /// The class in an Italian sentence, where "i", "a" and "due" are other words.
    pub in_italian: Word,
    pub language: Language,
    pub starts_line: bool,
    pub start: usize,
    pub end: usize,
}

impl Token {
    pub fn plain(word: Word, span: Range<usize>) -> Self {
        Self {
            word,
            in_italian: word,
            language: Language::Unknown,
            starts_line: false,
            start: span.start,
            end: span.end,
        }
    }

    fn listed(entry: Entry, span: Range<usize>) -> Self {
        let (word, language) = match (entry.english(), entry.italian()) {
            (Some(word), Some(_)) => (word, Language::Unknown),
            (Some(word), None) => (word, Language::English),
            (None, Some(word)) => (word, Language::Italian),
            (None, None) => (entry.chinese().unwrap_or(Word::Other), Language::Chinese),
        };
        Self { in_italian: entry.italian().unwrap_or(word), language, ..Self::plain(word, span) }
    }
}

pub struct Tokens<'a> {
    /// The prompt up to the end of the range, so that offsets are the prompt's own.
    text: &'a str,
    at: usize,
}

impl Iterator for Tokens<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        let mut starts_line = false;
        loop {
            let letter = self.char_at(self.at)?;
            let token = if is_letter(letter) || is_han(letter) {
                Some(self.word())
            } else if letter == ' ' {
                None
            } else {
                self.sign(letter)
            };
            if let Some(token) = token {
                self.at = token.end;
                return Some(Token { starts_line, ..token });
            }
            starts_line |= letter == '\n';
            self.at += letter.len_utf8();
        }
    }
}

impl<'a> Tokens<'a> {
    pub fn new(prompt: &'a str, range: Range<usize>) -> Self {
        Self { text: &prompt[..range.end], at: range.start }
    }

    #[inline]
    fn char_at(&self, at: usize) -> Option<char> {
        match *self.text.as_bytes().get(at)? {
            byte @ ..0x80 => Some(char::from(byte)),
            _ => self.text[at..].chars().next(),
        }
    }

    fn letter_at(&self, at: usize) -> bool {
        self.char_at(at).is_some_and(is_letter)
    }

    /// Reads whatever is not a word. Emphasis, spaces and emoji give no token.
    fn sign(&self, sign: char) -> Option<Token> {
        let mut end = self.at + sign.len_utf8();
        if let Some((_, end)) = markers::parse(self.text, self.at) {
            return Some(Token::plain(Word::Marker, self.at..end));
        }
        let word = match sign {
            '/' | '\\' | '.' | '@' | '$' | '#' | '-' | '+' if self.starts_name(end) => {
                end = self.name_end(end);
                Word::Name
            }
            '.' | '!' | ';' | '。' | '！' | '；' | '…' => Word::Stop,
            '?' | '？' => Word::Question,
            ',' | '，' | '、' | '(' | ')' | '（' | '）' | '—' | '–' | '-' | '→' => Word::Comma,
            ':' | '：' => Word::Colon,
            '=' | '|' | '{' | '}' | '<' | '>' => Word::Symbol,
            '&' if self.char_at(end) == Some('&') => {
                end += 1;
                Word::Symbol
            }
            '&' => Word::And,
            _ => return None,
        };
        Some(Token::plain(word, self.at..end))
    }

    /// Whether the sign before `next` opens an option, a path or a mention.
    fn starts_name(&self, next: usize) -> bool {
        let before = self.text[..self.at].chars().next_back();
        match self.text.as_bytes()[self.at] {
            b'.' => self.letter_at(next) && before.is_none_or(|c| c == ' ' || c == '\n'),
            // A bullet may lack its space.
            b'-' => self.letter_at(next) && before.is_some_and(|c| c == ' ' || c == '-'),
            _ => self.letter_at(next),
        }
    }

    fn name_end(&self, from: usize) -> usize {
        let rest = &self.text.as_bytes()[from..];
        let inside = |byte: &&u8| byte.is_ascii_graphic() && !b",;)".contains(byte);
        let name = &rest[..rest.iter().take_while(inside).count()];
        let closing = name.iter().rev().take_while(|byte| b".:?!".contains(byte));
        from + name.len() - closing.count()
    }

    /// Adds the unit at `at` to `key`, and gives its end.
    #[inline]
    fn unit(&self, mut key: Key, mut at: usize) -> (Key, usize) {
        let start = at;
        while let Some(letter) = self.char_at(at) {
            if letter.is_ascii_alphanumeric() {
                key = key.with(letter.to_ascii_lowercase());
            } else if is_han(letter) && at == start {
                return (key.with(lexicon::fold(letter)).end_unit(), at + 3);
            } else if !is_letter(letter) {
                break;
            } else if !is_invisible(letter) {
                key = key.with(lexicon::fold(letter));
            }
            at += letter.len_utf8();
        }
        (key.end_unit(), at)
    }

    /// The start of the next unit, if only spacing, a hyphen or an apostrophe comes first.
    fn next_unit(&self, from: usize) -> Option<usize> {
        /// Enough for a wrapped, indented line.
        const MAX_GAP: usize = 8;
        let mut at = from;
        for _ in 0..MAX_GAP {
            let letter = self.char_at(at)?;
            if is_letter(letter) || is_han(letter) {
                return Some(at);
            }
            let joins = at == from && matches!(letter, '-' | '‐' | '‑' | '\'' | '’' | '‘' | '´');
            if !(joins || letter == '*' || letter.is_whitespace()) {
                return None;
            }
            at += letter.len_utf8();
        }
        None
    }

    fn word(&self) -> Token {
        let start = self.at;
        let (mut key, mut end) = self.unit(Key::EMPTY, start);
        let first_end = end;
        let mut longest = None;
        while let Some(entry) = lexicon::find(key) {
            if entry.is_word() {
                longest = Some((entry, end));
            }
            match entry.continues.then(|| self.next_unit(end)).flatten() {
                Some(next) => (key, end) = self.unit(key, next),
                None => break,
            }
        }
        let token = match longest {
            // The one place where an accent tells two listed words apart: "è" is not "e".
            Some((_, end)) if ACCENTED_E.contains(&&self.text[start..end]) => {
                Token { language: Language::Italian, ..Token::plain(Word::Is, start..end) }
            }
            Some((entry, end)) => Token::listed(entry, start..end),
            None => self.unlisted(start..first_end),
        };
        if self.text.as_bytes()[token.end - 1].is_ascii() { self.compound(token) } else { token }
    }

    fn unlisted(&self, span: Range<usize>) -> Token {
        let text = &self.text[span.clone()];
        if text.starts_with(is_han) {
            return Token { language: Language::Chinese, ..Token::plain(Word::Other, span) };
        }
        let ends = |suffix: &str| {
            text.len() > suffix.len() + 2 && starts_with_folded(&text.as_bytes()[text.len() - suffix.len()..], suffix)
        };
        let word = match markers::number(text) {
            Some(number) => Word::Number(number),
            None if ends("ly") || ends("mente") => Word::Filler,
            None if ends("ing") => Word::Gerund,
            None if ends("ed") => Word::Past,
            None => Word::Other,
        };
        Token::plain(word, span)
    }

    /// Extends a word that is only the start of an identifier, a path or a hyphenated compound.
    fn compound(&self, token: Token) -> Token {
        let bytes = self.text.as_bytes();
        let mut end = token.end;
        // "w/" is short for "with".
        if starts_with_folded(&bytes[token.start..], "w/") && self.char_at(end + 1).is_some_and(char::is_whitespace) {
            return Token::plain(Word::With, token.start..end + 1);
        }
        let is_name = match bytes.get(end) {
            Some(b'/' | b'\\') => true,
            Some(b'_' | b'.' | b'@' | b'=') => self.letter_at(end + 1),
            Some(b':') => matches!(bytes.get(end + 1), Some(b':' | b'/' | b'\\')),
            Some(b'(') => matches!(bytes.get(end + 1), Some(b')' | b'!')),
            _ => false,
        };
        if is_name {
            return Token::plain(Word::Name, token.start..self.name_end(end));
        }
        let mut last = None;
        while bytes.get(end) == Some(&b'-') && self.letter_at(end + 1) {
            let (key, next) = self.unit(Key::EMPTY, end + 1);
            last = Some((key, end + 1));
            end = next;
        }
        let Some((key, start)) = last else {
            return token;
        };
        let head = lexicon::find(key).and_then(Entry::english);
        let word = match (token.word, head, markers::number(&self.text[start..end])) {
            // A range such as "2-3" allows its upper end.
            (Word::Number(_), _, Some(upper)) => Word::Number(upper),
            (_, Some(head @ (Word::Helper | Word::Task)), _) => head,
            _ => Word::Other,
        };
        Token::plain(word, token.start..end)
    }
}

/// Whether `letter` belongs in a Latin word or a number.
#[inline]
pub fn is_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric()
        || matches!(letter, 'À'..='Ö' | 'Ø'..='ö' | 'ø'..='ɏ' | '０'..='９')
        || is_invisible(letter)
}

/// A combining accent or a soft hyphen.
fn is_invisible(letter: char) -> bool {
    matches!(letter, '\u{300}'..='\u{36f}' | '\u{ad}')
}
