//! The Markdown dialect that instruction files are read in.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser};

pub const BYTE_ORDER_MARK: char = '\u{feff}';

/// The events of everything after the front matter, with their places in the whole of `text`.
pub fn events(text: &str) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
    let start = front_matter(text).map_or_else(|| content_start(text), |matter| matter.end);
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    Parser::new_ext(&text[start..], options)
        .into_offset_iter()
        .map(move |(event, span)| (event, start + span.start..start + span.end))
}

/// The YAML front matter, with its two fences. The parser's own option for this would also take
/// any later text between two rules for front matter.
pub fn front_matter(text: &str) -> Option<Range<usize>> {
    let start = content_start(text);
    let parts = subwarden_front_matter::split(&text[start..])?;
    // A file may also open with a horizontal rule, so the next line must look like YAML.
    parts.yaml.lines().next().filter(|line| line.contains(':') || line.starts_with('#'))?;
    Some(start..text.len() - parts.body?.len())
}

/// Each line with its offset and its ending. A byte order mark is no part of the first.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let start = content_start(text);
    text[start..].split_inclusive('\n').scan(start, |next, line| {
        let offset = *next;
        *next += line.len();
        Some((offset, line))
    })
}

fn content_start(text: &str) -> usize {
    if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len_utf8() } else { 0 }
}
