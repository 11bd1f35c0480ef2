//! Parses instruction files as Markdown.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser};

pub const BYTE_ORDER_MARK: char = '\u{feff}';

/// Returns the parser's events for everything after the front matter, with their byte ranges in `text`.
pub fn events(text: &str) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
    let start = front_matter(text).map_or_else(|| content_start(text), |matter| matter.end);
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    Parser::new_ext(&text[start..], options)
        .into_offset_iter()
        .map(move |(event, span)| (event, start + span.start..start + span.end))
}

/// Returns the range of the YAML front matter, including both `---` lines. The Markdown parser's own
/// option is not used, because it also treats later text between two horizontal rules as front matter.
pub fn front_matter(text: &str) -> Option<Range<usize>> {
    let start = content_start(text);
    let parts = subwarden_front_matter::split(&text[start..])?;
    // A file may also open with a horizontal rule, so the next line must look like YAML.
    parts.yaml.lines().next().filter(|line| line.contains(':') || line.starts_with('#'))?;
    Some(start..text.len() - parts.body?.len())
}

/// Returns each line, including its ending, with its offset. A byte order mark is skipped.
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
