//! Finds the few places worth reading word by word, so that a huge paste costs one byte scan.

use std::ops::Range;

/// A forward-only search for the stems that every mention of subagents contains.
pub struct Anchors<'a> {
    text: &'a str,
    /// The last anchor found, or the length of the text once there are no more.
    found: Option<usize>,
}

impl<'a> Anchors<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, found: None }
    }

    /// The first anchor in `range`. Ranges must come in order.
    pub fn first_in(&mut self, range: Range<usize>) -> Option<usize> {
        self.next_from(range.start).filter(|&at| at < range.end)
    }

    /// The next stretch after `from` that lies within `reach` bytes of an anchor.
    pub fn passage_after(&mut self, from: usize, reach: usize) -> Option<Range<usize>> {
        let first = self.next_from(from)?;
        let mut last = first;
        // Anchors are sampled half a reach apart: a dense run need not be searched byte by byte.
        while let Some(next) = self.next_from(last + reach / 2)
            && next < last + 2 * reach
        {
            last = next;
        }
        let start = self.text.floor_char_boundary(first.saturating_sub(reach));
        Some(start.max(from)..self.text.ceil_char_boundary(last + reach))
    }

    fn next_from(&mut self, from: usize) -> Option<usize> {
        let bytes = self.text.as_bytes();
        let found = match self.found {
            Some(found) if found >= from => found,
            _ => (from..bytes.len())
                .find(|&at| MAY_START[usize::from(bytes[at])] && is_anchor(bytes, at))
                .unwrap_or(bytes.len()),
        };
        self.found = Some(found);
        (found < bytes.len()).then_some(found)
    }
}

/// The bytes on which `is_anchor` can succeed.
static MAY_START: [bool; 256] = {
    let starts = b"gG+!\xE4\xE5\xE6\xEF";
    let mut table = [false; 256];
    let mut index = 0;
    while index < starts.len() {
        table[starts[index] as usize] = true;
        index += 1;
    }
    table
};

fn is_anchor(bytes: &[u8], at: usize) -> bool {
    let rest = &bytes[at..];
    let is_flag = |name| starts_with_folded(name, "history") || starts_with_folded(name, "workflow");
    let starts = |stem: &str| rest.starts_with(stem.as_bytes());
    match rest[0] {
        // The rarest letter of these stems.
        b'g' | b'G' => {
            at >= 1 && starts_with_folded(&bytes[at - 1..], "agent")
                || at >= 4 && starts_with_folded(&bytes[at - 4..], "deleg")
                || at >= 4 && starts_with_folded(&bytes[at - 4..], "subag")
                || at >= 3 && starts_with_folded(&bytes[at - 3..], "subgent")
        }
        b'+' | b'!' => is_flag(&rest[1..]),
        0xEF => (starts("＋") || starts("！")) && is_flag(&rest[3..]),
        _ => starts("代理") || starts("智能") || starts("智慧") || starts("委派"),
    }
}

/// Whether `bytes` starts with `prefix`, in any ASCII case.
#[inline]
pub fn starts_with_folded(bytes: &[u8], prefix: &str) -> bool {
    bytes.get(..prefix.len()).is_some_and(|head| head.eq_ignore_ascii_case(prefix.as_bytes()))
}
