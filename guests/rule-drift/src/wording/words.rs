//! Splits a passage into sentences of lower-case words. A Chinese, Japanese or Korean character is a word of its own.

use std::ops::Range;

use subwarden_language::letters::stands_alone;
use unicode_normalization::UnicodeNormalization;

/// Longer sentences are cut. The rules compare each word with every other, so this keeps time linear.
const MAX_SENTENCE_WORDS: usize = 120;

/// A quotation mark that is not closed within this many bytes is taken for a stray one.
const MAX_QUOTATION_BYTES: usize = 400;

const ABBREVIATIONS: [&str; 6] = ["e.g", "i.e", "es", "vs", "cf", "max"];

#[derive(Debug)]
pub struct Word {
    pub text: String,
    pub span: Range<usize>,
    pub is_role: bool,
}

impl AsRef<str> for Word {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

fn is_letter(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_alphanumeric() || c == '_';
    }
    let is_accent = matches!(c, '\u{300}'..='\u{36f}');
    (c.is_alphanumeric() || is_accent) && !stands_alone(c)
}

pub fn sentences(text: &str) -> Vec<Vec<Word>> {
    let mut sentences = Vec::new();
    let mut words: Vec<Word> = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let (length, word) = next_word(&text[..at], &text[at..]);
        let span = at..at + length;
        at += length;
        let Some(word) = word else { continue };
        let abbreviated = words.last().is_some_and(|last| ABBREVIATIONS.contains(&last.text.as_str()));
        let ends = word == "?" || (word == "." && !abbreviated);
        if word == "t" && text[..span.start].ends_with(['\'', '’']) {
            expand_contraction(&mut words, span);
        } else if word != "." {
            words.push(Word { text: word, span, is_role: false });
        }
        if (ends && !words.is_empty()) || words.len() == MAX_SENTENCE_WORDS {
            sentences.push(std::mem::take(&mut words));
        }
    }
    sentences.extend((!words.is_empty()).then_some(words));
    sentences
}

/// Returns the length in bytes of the next token in `rest`, and the word that it makes, if any.
fn next_word(before: &str, rest: &str) -> (usize, Option<String>) {
    let mut chars = rest.chars();
    let first = chars.next().unwrap_or(' ');
    let after = chars.as_str();
    let starts_word = !before.ends_with(is_letter);
    if is_letter(first) || (matches!(first, '+' | '!') && starts_word && after.starts_with("agents")) {
        let length = first.len_utf8() + word_length(after);
        let word = match &rest[..length] {
            _ if first.is_ascii_digit() => "#".into(),
            // Normalising is slow, and changes no ASCII.
            word if word.is_ascii() => word.to_ascii_lowercase(),
            word => word.to_lowercase().nfc().collect(),
        };
        return (length, Some(word));
    }
    if let Some(length) = quotation_length(first, after, starts_word) {
        return (first.len_utf8() + length, Some("_".into()));
    }
    let spaced = after.is_empty() || after.starts_with(char::is_whitespace);
    let mark = match first {
        _ if stands_alone(first) => &rest[..first.len_utf8()],
        '.' | '!' if spaced => ".",
        '。' | '！' => ".",
        '?' | '？' => "?",
        ',' | '，' | '、' | '(' | ')' | '（' | '）' => ",",
        '→' | '⇒' => "→",
        '-' | '=' if after.starts_with('>') => return (2, Some("→".into())),
        ';' | '；' | '—' | '–' => ";",
        '-' if spaced && starts_word => ";",
        ':' | '：' => ":",
        '>' | '≥' => ">",
        '❌' | '✗' | '✘' | '🚫' => "❌",
        _ => return (first.len_utf8(), None),
    };
    (first.len_utf8(), Some(mark.into()))
}

/// A dot between letters belongs to the word, as in a file name.
fn word_length(text: &str) -> usize {
    let ends_word = |&(at, c): &(usize, char)| !(is_letter(c) || c == '.' && text[at + 1..].starts_with(is_letter));
    text.char_indices().find(ends_word).map_or(text.len(), |(at, _)| at)
}

/// The length of what follows an opening quotation mark, through the closing one. A single quoted
/// word is a name, not a quotation.
fn quotation_length(opener: char, after: &str, starts_word: bool) -> Option<usize> {
    let closer = match opener {
        '"' | '\'' if starts_word && !after.starts_with(char::is_whitespace) => opener,
        '“' => '”',
        '‘' => '’',
        '«' => '»',
        '「' => '」',
        '『' => '』',
        _ => return None,
    };
    let near = &after[..after.floor_char_boundary(MAX_QUOTATION_BYTES)];
    let is_apostrophe = |end: usize| matches!(closer, '\'' | '’') && after[end..].starts_with(is_letter);
    let end = near.match_indices(closer).map(|(at, mark)| at + mark.len()).find(|&end| !is_apostrophe(end))?;
    near[..end].contains(|c: char| c.is_whitespace() || stands_alone(c)).then_some(end)
}

/// Turns "don" and "t" into "do" and "not".
fn expand_contraction(words: &mut Vec<Word>, span: Range<usize>) {
    if let Some(verb) = words.last_mut().filter(|verb| verb.text != "can" && verb.text.ends_with('n')) {
        verb.text.pop();
    }
    words.push(Word { text: "not".into(), span, is_role: false });
}
