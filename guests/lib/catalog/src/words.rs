//! Splits text into hashed words and groups them into passages.

use std::hash::Hasher;
use std::ops::Range;

use fnv::FnvHasher;

use subwarden_language::letters::{is_ideograph, is_letter};

use crate::fold::{fold, fold_to_root};
use crate::matching::WordSet;
use crate::terms::Phrase;

/// After this many words, a passage ends with the current sentence. Weak signals add up only within a
/// passage, because otherwise every long prompt would collect enough of them.
const PASSAGE_WORDS: usize = 80;

/// The hash placed between clauses. It stops phrases from spanning clauses, and lets a signal match a
/// clause's start.
const BOUNDARY: u64 = 0xaf63_a14c_8601_884b; // hash(",")

/// In a signal, `0` matches any number.
pub(crate) const ANY_NUMBER: u64 = 0xaf63_ad4c_8601_9caf; // hash("0")

/// A word, or the boundary of a clause.
#[derive(Debug, Clone)]
pub struct Word {
    pub hash: u64,
    /// The hash of its root, which differs from the hash of every word.
    pub root: u64,
    /// The word's position in the source text.
    pub bytes: Range<usize>,
    pub(crate) sentence: u32,
    pub(crate) is_number: bool,
    /// Whether the word is a folder or a file stem, like `sql` in `src/sql/pool.rs`. Such a word says
    /// nothing about the task, so it does not match on its own.
    pub(crate) is_inside_path: bool,
}

impl Word {
    pub fn is_boundary(&self) -> bool {
        self.hash == BOUNDARY
    }
}

/// The words of a text that is given piece by piece.
#[derive(Default)]
pub struct Text {
    words: Vec<Word>,
    sentence: u32,
    folded: String,
}

/// Returns the hashes of the words in `text`.
pub fn phrase(text: &str) -> Phrase {
    Text::of(text).words.iter().map(|word| word.hash).collect()
}

impl Text {
    pub fn of(source: &str) -> Self {
        let mut text = Self::default();
        text.push(source, 0);
        text
    }

    pub fn words(&self) -> &[Word] {
        &self.words
    }

    /// Adds a piece that starts at byte `offset` of the source.
    pub fn push(&mut self, piece: &str, offset: usize) {
        let mut at = 0;
        while let Some(c) = piece[at..].chars().next() {
            let mut end = at + c.len_utf8();
            if is_letter(c) {
                let in_run = |c| is_letter(c) || matches!(c, '-' | '.' | '/' | '\\');
                let run = piece[at..].split(|c| !in_run(c)).next().unwrap_or_default();
                let run = run.trim_end_matches(|c| !is_letter(c));
                end = at + run.len();
                // "C#" and "C++" are not "C".
                let sign = ["#", "++"].into_iter().find(|sign| run.len() == 1 && piece[end..].starts_with(sign));
                end += sign.map_or(0, str::len);
                let is_hidden_folder = piece[..at].ends_with('.') && run.contains('/') && !run.contains('.');
                let is_folder = is_hidden_folder
                    || piece[end..].strip_prefix('/').is_some_and(|rest| !rest.starts_with(is_ideograph));
                self.push_run(&piece[at..end], offset + at, is_folder);
            } else if is_ideograph(c) {
                self.push_hash(hash(&piece[at..end]), offset + at..offset + end);
            } else if matches!(c, ',' | ':' | '，' | '：' | '、' | '—') {
                self.end_clause(offset + at);
            } else if matches!(c, '\n' | ';' | '?' | '。' | '；' | '？' | '！')
                || matches!(c, '.' | '!') && !piece[end..].starts_with(is_letter)
            {
                self.end_sentence(offset + at);
            }
            at = end;
        }
    }

    /// Adds a word that matches nothing, in place of a quotation.
    pub fn push_blank(&mut self, at: usize) {
        self.push_hash(hash(""), at..at);
    }

    /// Adds a word that stands for text which the user did not type.
    pub fn push_label(&mut self, label: &str, at: usize) {
        self.push_hash(hash(label), at..at);
    }

    pub fn end_sentence(&mut self, at: usize) {
        self.sentence += 1;
        self.end_clause(at);
        if let Some(boundary) = self.words.last_mut() {
            boundary.sentence = self.sentence;
        }
    }

    /// Returns the passages in order. Adjacent passages both include the boundary between them.
    pub fn passages(&self) -> impl Iterator<Item = &[Word]> {
        let mut rest = self.words.as_slice();
        std::iter::from_fn(move || {
            let most = rest.len().min(WordSet::BITS as usize);
            let sentence_end = (PASSAGE_WORDS..most).find(|&at| rest[at].sentence != rest[at - 1].sentence);
            let passage = &rest[..sentence_end.map_or(most, |at| at + 1)];
            rest = &rest[sentence_end.unwrap_or(most)..];
            (!passage.is_empty()).then_some(passage)
        })
    }

    fn end_clause(&mut self, at: usize) {
        if !self.words.last().is_some_and(Word::is_boundary) {
            self.push_hash(BOUNDARY, at..at);
        }
    }

    /// Adds words that are joined by hyphens, dots or slashes.
    fn push_run(&mut self, run: &str, mut at: usize, is_folder: bool) {
        // A single slash does not make a path, because people also use it to mean "or".
        let is_path = run.contains('.') || run.bytes().filter(|byte| matches!(byte, b'/' | b'\\')).count() > 1;
        // Only a file's ending says something, and the last part of an address has none.
        let ending = run.rsplit(['/', '\\']).next().and_then(|name| name.rsplit_once('.'));
        let ending_at = at + run.len() - ending.map_or(0, |(_, ending)| ending.len());
        for word in run.split(['-', '.', '/', '\\']) {
            if !word.is_empty() {
                fold_to_root(word, &mut self.folded);
                let root = !hash(&self.folded);
                fold(word, &mut self.folded);
                self.words.push(Word {
                    hash: hash(&self.folded),
                    root,
                    bytes: at..at + word.len(),
                    sentence: self.sentence,
                    is_number: self.folded.bytes().all(|byte| byte.is_ascii_digit()),
                    is_inside_path: is_folder || is_path && at < ending_at,
                });
            }
            at += word.len() + 1;
        }
    }

    fn push_hash(&mut self, hash: u64, bytes: Range<usize>) {
        self.words.push(Word {
            hash,
            root: !hash,
            bytes,
            sentence: self.sentence,
            is_number: false,
            is_inside_path: false,
        });
    }
}

/// Uses FNV-1a because these hashes are stored, and the standard hasher may change between Rust releases.
fn hash(text: &str) -> u64 {
    let mut hasher = FnvHasher::default();
    hasher.write(text.as_bytes());
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_hashes_keep_their_values() {
        assert_eq!((hash(","), hash("0")), (BOUNDARY, ANY_NUMBER));
        assert_eq!(hash("查询"), 0x0737_accc_6232_150e);
    }

    #[test]
    fn hyphens_and_scripts_separate_words_but_underscores_do_not() {
        assert_eq!(phrase("Range-Diff"), phrase("range diff"));
        assert_eq!(phrase("用SQL查询"), phrase("用 sql 查 询"));
        assert_eq!(phrase("memory_limit").len(), 1);
    }

    #[test]
    fn passages_cover_a_text_with_or_without_sentences() {
        for source in ["one two three. ".repeat(100), "word ".repeat(400)] {
            let text = Text::of(&source);
            let lengths: Vec<_> = text.passages().map(<[Word]>::len).collect();
            assert!(lengths.iter().all(|&length| length <= WordSet::BITS as usize));
            let words = text.passages().flatten().filter(|word| !word.is_boundary()).count();
            assert_eq!(words, source.split_whitespace().count());
        }
    }
}
