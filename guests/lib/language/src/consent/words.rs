//! Splits prose into sentences of words, without regard to any language.

use std::ops::Range;

use super::tables::{Classes, class};
use crate::letters::{joins_word, stands_alone, unaccented};
use crate::markers;

/// Stands in the user's prose for a quotation or a code span.
pub const QUOTATION: char = '\u{fffc}';

pub struct Word {
    /// In lower case and without accents. Every number is `#`.
    pub text: String,
    pub span: Range<usize>,
    /// The classes that follow from the word's form alone. It is 0 for an ordinary word.
    pub classes: Classes,
}

impl AsRef<str> for Word {
    /// A stem with any ending must not match the file `SUBAGENTS.md`.
    fn as_ref(&self) -> &str {
        if self.classes == class::PATH { "/" } else { &self.text }
    }
}

/// Returns the sentences in one part of `text`. None is empty.
pub fn sentences(text: &str, part: Range<usize>) -> Vec<Vec<Word>> {
    let (mut sentences, mut words, mut at) = (Vec::new(), Vec::new(), part.start);
    while at < part.end {
        let (end, classes) = next_word(text, at);
        if let Some(classes) = classes.filter(|&classes| classes != class::END) {
            let word = match classes {
                class::NUMBER => "#".into(),
                class::COMMA => ",".into(),
                _ => unaccented(&text[at..end]),
            };
            words.push(Word { text: word, span: at..end, classes });
        } else if let Some(last) = words.last_mut().filter(|_| classes.is_some() && !text[at..].starts_with('\n')) {
            // The span is for excerpts, which read better with their full stop.
            last.span.end = if last.classes == 0 { end } else { last.span.end };
        }
        if matches!(classes, Some(class::END | class::QUESTION)) && !words.is_empty() {
            sentences.push(std::mem::take(&mut words));
        }
        at = end;
    }
    sentences.extend((!words.is_empty()).then_some(words));
    sentences
}

/// Returns the end of what starts at `at`, and its classes if it is a word or a mark that matters.
fn next_word(text: &str, at: usize) -> (usize, Option<Classes>) {
    let first = text[at..].chars().next().unwrap_or(' ');
    let (end, starts_word) = (at + first.len_utf8(), !text[..at].ends_with(joins_word));
    if let Some((_, end)) = markers::parse(text, at) {
        return (end, Some(class::MARKER));
    }
    if let Some((length, classes)) = starts_word.then(|| reference(&text[at..])).flatten() {
        return (at + length, Some(classes));
    }
    if joins_word(first) {
        let is_digit = |c: char| matches!(c, '0'..='9' | '０'..='９');
        let length = text[at..].find(|c| !joins_word(c)).unwrap_or(text.len() - at);
        return (at + length, Some(if text[at..at + length].chars().all(is_digit) { class::NUMBER } else { 0 }));
    }
    let precedes_word = text[end..].starts_with(joins_word);
    let classes = match first {
        _ if stands_alone(first) => 0,
        QUOTATION => class::QUOTATION,
        '\n' if text[end..].starts_with('\n') => class::END,
        '\n' => class::LINEBREAK,
        '.' | '!' | '。' | '！' | '…' => class::END,
        '?' | '？' => class::QUESTION,
        ',' | '，' | '、' | ';' | '；' | '(' | ')' | '（' | '）' | '—' | '–' | '→' => class::COMMA,
        '-' if starts_word && !precedes_word => class::COMMA,
        ':' | '：' if starts_word || !precedes_word => class::COLON,
        '/' if starts_word && precedes_word => class::SIGIL,
        '$' if starts_word && precedes_word => class::SIGIL | class::DOLLAR,
        '&' | '+' if starts_word && text[end..].starts_with(' ') && !text[..at].ends_with(first) => class::AND,
        '[' if at == 0 || text[..at].ends_with('\n') => class::TAG,
        '=' | '{' | '}' | '&' | '|' => class::SYMBOL,
        _ => return (end, None),
    };
    (end, Some(classes))
}

/// Measures the path, file name or `@` reference that `text` starts with. Its parts are not words.
fn reference(text: &str) -> Option<(usize, Classes)> {
    /// Longer paths are cut, which keeps the search for their end linear.
    const MAX_BYTES: usize = 256;
    let near = &text[..text.floor_char_boundary(MAX_BYTES)];
    if let Some(quoted) = near.strip_prefix("@\"") {
        return Some((quoted.find('"')? + "@\"\"".len(), class::MENTION));
    }
    let length = near.find(|c: char| !c.is_ascii_alphanumeric() && !"_-./\\~@:".contains(c)).unwrap_or(near.len());
    let path = near[..length].trim_end_matches(['.', ':']);
    let has_extension = path.match_indices('.').any(|(dot, _)| {
        let after = &path[dot + 1..];
        // People leave out the space after a full stop, so only a short ending makes a file name.
        after.starts_with(|c: char| c.is_ascii_alphabetic()) && (after.len() <= 5 || after.contains('/'))
    });
    let is_path = has_extension && !path.contains("..")
        || path.matches('/').count() > 1
        || path.len() > "w/".len() && path.ends_with('/');
    if path.starts_with('@') {
        let lower = path.to_ascii_lowercase();
        let is_role =
            if is_path { lower.contains("/agents/") && lower.ends_with(".md") } else { lower.starts_with("@agent-") };
        let classes = match (is_role, is_path) {
            (true, true) => class::MENTION | class::ROLEFILE,
            (true, false) => class::MENTION,
            (false, _) => class::PATH,
        };
        return (is_role || is_path).then_some((path.len(), classes));
    }
    is_path.then_some((path.len(), class::PATH))
}
