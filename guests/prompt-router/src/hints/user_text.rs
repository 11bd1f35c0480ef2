//! Extracts the text that the user typed from a prompt, without quotations and pasted material.

use std::collections::VecDeque;
use std::ops::Range;

use subwarden_catalog::Text;
use subwarden_language::prose::{Pieces, Zone};

use super::pasted;

/// Bytes of prose read at each end of a prompt. A request usually comes before or after a long paste.
const HEAD_BYTES: usize = 4 << 10;
const TAIL_BYTES: usize = 2 << 10;

/// A code span up to this many bytes is read as a name, like `git rebase -i`. A longer one is treated as pasted.
const MAX_NAME_BYTES: usize = 60;

pub struct UserText {
    pub text: Text,
    /// The user typed `+quick` or `!quick`.
    pub is_quick: bool,
}

enum Piece {
    Words(Range<usize>),
    Quotation(usize),
    Break(usize),
}

impl Piece {
    fn bytes(&self) -> usize {
        if let Self::Words(range) = self { range.len() } else { 1 }
    }
}

impl UserText {
    pub fn of(prompt: &str) -> Self {
        let mut user_text = Self { text: Text::default(), is_quick: false };
        user_text.text.end_sentence(0);
        let (mut remaining, mut tail, mut tail_bytes) = (HEAD_BYTES, VecDeque::new(), 0);
        let mut is_after_break = true;
        let mut has_pasted_error = false;
        for (range, zone) in Pieces::new(prompt) {
            let text = &prompt[range.clone()];
            has_pasted_error = has_pasted_error || zone != Zone::Own && pasted::reports_error(text);
            let opening = if zone == Zone::Pasted && range.start == 0 { pasted::typed_opening(text) } else { 0 };
            let mut piece = match zone {
                Zone::Own => Piece::Words(range),
                _ if opening > 0 => Piece::Words(0..opening),
                Zone::CodeSpan if range.len() <= MAX_NAME_BYTES => Piece::Words(range),
                Zone::CodeSpan | Zone::Quoted => Piece::Quotation(range.start),
                _ if is_after_break => continue,
                _ => Piece::Break(range.start),
            };
            is_after_break = matches!(piece, Piece::Break(_));
            if piece.bytes() <= remaining {
                remaining -= piece.bytes();
                user_text.push(prompt, piece);
                continue;
            }
            if let Piece::Words(range) = &mut piece {
                let head_end = word_start(prompt, range.start, range.start + remaining);
                user_text.push(prompt, Piece::Words(range.start..head_end));
                let tail_start = range.end.saturating_sub(TAIL_BYTES).max(head_end);
                range.start = word_start(prompt, head_end, tail_start);
            }
            remaining = 0;
            tail_bytes += piece.bytes();
            tail.push_back(piece);
            while tail.front().is_some_and(|first| tail_bytes - first.bytes() >= TAIL_BYTES) {
                tail_bytes -= tail.pop_front().map_or(0, |first| first.bytes());
            }
        }
        user_text.text.end_sentence(prompt.len());
        tail.into_iter().for_each(|piece| user_text.push(prompt, piece));
        user_text.text.end_sentence(prompt.len());
        if has_pasted_error {
            user_text.text.push_label("pasted_error", prompt.len());
        }
        user_text
    }

    fn push(&mut self, prompt: &str, piece: Piece) {
        match piece {
            Piece::Words(range) => {
                let words = prompt.get(range.clone()).unwrap_or_default();
                self.is_quick |= words.split_whitespace().any(|word| {
                    let name = word.trim_end_matches([',', '.', ':']).strip_prefix(['+', '!']);
                    name.is_some_and(|name| name.eq_ignore_ascii_case("quick"))
                });
                self.text.push(words, range.start);
            }
            Piece::Quotation(at) => self.text.push_blank(at),
            Piece::Break(at) => self.text.end_sentence(at),
        }
    }
}

/// Returns a position between `floor` and `at` that does not split a word, since half a word could match a signal.
fn word_start(text: &str, floor: usize, at: usize) -> usize {
    let at = text.floor_char_boundary(at);
    let before = text.as_bytes().get(floor..at).unwrap_or_default();
    at - before.iter().rev().take(MAX_NAME_BYTES).take_while(|byte| byte.is_ascii_alphanumeric()).count()
}
