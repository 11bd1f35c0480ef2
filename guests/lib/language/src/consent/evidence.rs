//! Says which passages decided a reading, for `subwarden explain`.

use std::ops::Range;

use super::words::QUOTATION;
use crate::prose::Zone;

/// The most entries in one reading.
pub const MAX_ENTRIES: usize = 8;

/// Bytes of context on each side of a mention.
const CONTEXT: usize = 36;

/// One passage of the prompt, and how it was read.
#[derive(Debug, Clone, PartialEq)]
pub struct Evidence {
    pub rule: &'static str,
    pub excerpt: String,
    pub meaning: &'static str,
}

impl Evidence {
    /// Quotes the whole words of `sentence` that are near `mention`.
    pub(super) fn new(
        (rule, meaning): (&'static str, &'static str),
        text: &str,
        sentence: Range<usize>,
        mention: usize,
    ) -> Self {
        let mut start = text.floor_char_boundary(mention.saturating_sub(CONTEXT)).max(sentence.start);
        let mut end = text.floor_char_boundary(mention + CONTEXT).min(sentence.end);
        if start > sentence.start {
            start += text[start..mention].find(' ').unwrap_or(0);
        }
        if end < sentence.end {
            end = text[mention..end].rfind(' ').map_or(end, |space| mention + space);
        }
        let words = text[start..end].split(|c: char| c.is_whitespace() || c.is_control());
        let excerpt = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").replace(QUOTATION, "…");
        Self { rule, excerpt, meaning }
    }

    /// Explains why the mention at `at` is not the user's own.
    pub(super) fn set_aside(text: &str, at: usize, zone: Zone) -> Option<Self> {
        let reason = match zone {
            Zone::Own | Zone::Gap => return None,
            Zone::Quoted | Zone::BlockQuote => ("quoted", "quoted text does not count"),
            Zone::CodeSpan | Zone::Fenced => ("in-code", "code does not count"),
            Zone::Pasted => ("pasted", "pasted logs, diffs and documents do not count"),
            Zone::Tagged => ("in-tags", "text inside tags is not the user's own"),
        };
        let start = text[..at].rfind('\n').map_or(0, |feed| feed + 1);
        let end = text[at..].find('\n').map_or(text.len(), |feed| at + feed);
        Some(Self::new(reason, text, start..end, at))
    }
}
