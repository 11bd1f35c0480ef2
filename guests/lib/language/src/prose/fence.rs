//! Markdown's code fences.

use std::ops::Range;

use super::blocks::unindented;

/// The mark of an open fence, and how many times it stands there.
#[derive(Clone, Copy, PartialEq)]
pub struct Fence(u8, usize);

impl Fence {
    /// Takes a trimmed line. Backticks later in it make a code span, not a fence.
    pub fn opened_by(line: &str) -> Option<Self> {
        let mark = *line.as_bytes().first().filter(|mark| matches!(mark, b'`' | b'~'))?;
        let length = line.bytes().take_while(|&byte| byte == mark).count();
        (length >= 3 && !line[length..].contains('`')).then_some(Self(mark, length))
    }

    pub fn is_closed_by(self, line: &str) -> bool {
        line.len() >= self.1 && line.bytes().all(|byte| byte == self.0)
    }
}

/// Whether `span` ends inside a fence that opens within it. Such a span is no quotation or element:
/// taking it for one would turn the rest of the fence into prose.
pub fn is_cut_by(text: &str, span: Range<usize>) -> bool {
    let feeds = memchr::memchr_iter(b'\n', text[span.clone()].as_bytes());
    let lines = feeds.map(|feed| unindented(text[span.start + feed + 1..].lines().next().unwrap_or_default()));
    let step = |open: Option<Fence>, line| match open {
        Some(fence) => open.filter(|_| !fence.is_closed_by(line)),
        None => Fence::opened_by(line),
    };
    lines.map(str::trim_end).fold(None, step).is_some()
}
