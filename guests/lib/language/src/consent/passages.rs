//! Finds the few places that are worth reading word by word, so that a huge prompt costs one scan of its bytes.

use std::ops::Range;

use super::tables::STEMS;
use super::words::QUOTATION;
use crate::letters::starts_with_folded;
use crate::prose::{Pieces, Zone};

/// Bytes read on each side of a stem: a long sentence, or a correction after it.
const REACH: usize = 400;

/// Bytes of passages that are read at the start of a prompt, and again at its end. Only a pasted text without a
/// fence has more, and a request stands before or after such a text.
const MAX_BYTES: usize = 128 << 10;

/// A search for the stems that every mention of subagents contains, and for the caller's names.
pub struct Stems<'a> {
    names: &'a [&'a str],
    /// Says quickly, by a hash of two bytes, that no stem starts at a position.
    may_start: [bool; 1024],
}

impl<'a> Stems<'a> {
    pub fn new(names: &'a [&'a str]) -> Self {
        let mut may_start = [false; 1024];
        for stem in STEMS.iter().chain(names).filter(|stem| stem.len() > 1) {
            may_start[hash(stem.as_bytes()[0], stem.as_bytes()[1])] = true;
        }
        Self { names, may_start }
    }

    pub fn find(&self, text: &str, part: Range<usize>) -> Option<usize> {
        let bytes = &text.as_bytes()[..part.end];
        let is_at = |at: usize| {
            // The stems are sorted, and in lower case.
            let start = [bytes[at], bytes[at + 1]].map(|byte| byte.to_ascii_lowercase());
            let opening = |stem: &&str| stem.as_bytes().first_chunk::<2>().copied().unwrap_or([stem.as_bytes()[0], 0]);
            let later = STEMS[STEMS.partition_point(|stem| opening(stem) < start)..].iter();
            let mut stems = later.take_while(|stem| opening(stem) == start).chain(self.names);
            stems.any(|stem| stem.len() > 1 && starts_with_folded(&bytes[at..], stem))
        };
        (part.start..part.end.saturating_sub(1)).find(|&at| self.may_start[hash(bytes[at], bytes[at + 1])] && is_at(at))
    }

    /// Returns the parts of `text` that are near a stem, in order.
    pub fn passages(&self, text: &str) -> Vec<Range<usize>> {
        let (mut passages, mut from) = (Vec::<Range<usize>>::new(), 0);
        while let Some(stem) = self.find(text, from..text.len()) {
            let near = text.floor_char_boundary(stem.saturating_sub(REACH))..text.ceil_char_boundary(stem + REACH);
            match passages.last_mut() {
                Some(last) if last.end >= near.start && last.len() < MAX_BYTES / 2 => last.end = near.end,
                Some(&mut Range { end, .. }) => passages.push(near.start.max(end)..near.end),
                None => passages.push(near),
            }
            // A dense run of stems need not be searched byte by byte.
            from = text.len().min(stem + REACH / 4);
        }
        let (total, mut read) = (passages.iter().map(Range::len).sum::<usize>(), 0);
        passages.retain(|passage| {
            read += passage.len();
            read - passage.len() < MAX_BYTES || total - read < MAX_BYTES
        });
        passages
    }
}

fn hash(first: u8, second: u8) -> usize {
    (usize::from(first | 0x20) * 33 + usize::from(second | 0x20)) % 1024
}

/// Returns the user's own prose, with a placeholder for each quotation. `set_aside` is told of all else.
pub fn own_prose(prompt: &str, names: &[&str], mut set_aside: impl FnMut(Range<usize>, Zone)) -> String {
    let mut prose = String::new();
    for (range, zone) in Pieces::new(prompt) {
        let piece = &prompt[range.clone()];
        let inner = piece.trim_matches(['`', '"', '\'', '“', '”', '「', '」']);
        let is_name = || {
            !inner.is_empty()
                && names.iter().any(|name| name.eq_ignore_ascii_case(inner.trim_start_matches(['/', '$'])))
        };
        match zone {
            Zone::Own => prose.push_str(piece),
            // The client's own way to mention a role whose name may have spaces.
            Zone::Quoted if prose.ends_with('@') && inner.ends_with("(agent)") => prose.push_str(piece),
            Zone::Quoted | Zone::CodeSpan if is_name() => prose.push_str(inner),
            Zone::Quoted | Zone::CodeSpan => {
                prose.push(QUOTATION);
                set_aside(range, zone);
            }
            _ => {
                prose.push_str(if prose.ends_with("\n\n") { "" } else { "\n\n" });
                set_aside(range, zone);
            }
        }
    }
    prose
}
