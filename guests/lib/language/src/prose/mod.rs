//! Cuts a prompt into the user's own prose and everything they quoted or pasted.

mod blocks;
mod edges;
mod fence;
mod quotes;

use std::ops::Range;

use fence::Fence;
use quotes::quotation;

use crate::{consent, markers};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Zone {
    Own,
    /// A blank line, a bullet or a leading tag: it ends the sentence.
    Gap,
    Quoted,
    CodeSpan,
    Fenced,
    BlockQuote,
    /// A log, a diff, data, or text announced as someone else's.
    Pasted,
    /// Inside XML-like tags, as clients wrap their notifications.
    Tagged,
}

/// What earlier lines imply for the next one.
#[derive(Clone, Copy, PartialEq)]
enum Block {
    Start,
    AfterBlank,
    Paragraph,
    Fence(Fence),
    Diff,
    Indented,
    /// A paste was announced and has not begun.
    Announced,
    /// An announced paste, which a blank line ends.
    Paste,
    /// An announced Markdown file, which runs up to the prompt's last paragraph.
    Document,
}

/// Bytes that searches for missing closing tags may cost, beyond one pass over the prompt.
const TAG_BUDGET: usize = 16 << 20;

/// Lines ending with a colon that are read word by word.
const MAX_ANNOUNCEMENTS: usize = 2000;

/// The pieces of a prompt whose lines end in line feeds, in order and without holes.
pub struct Pieces<'a> {
    text: &'a str,
    at: usize,
    /// Where the last line that was classified ends, after its line feed.
    line_end: usize,
    block: Block,
    /// A piece found while looking for the end of the prose before it.
    pending: Option<(usize, Zone)>,
    last_paragraph: Option<usize>,
    /// Whether an earlier line was pasted, so that a log line here may be more of the same.
    has_paste: bool,
    /// Bytes that searches for a missing closing tag may still cost. It keeps the scan linear.
    tag_budget: usize,
    /// Names with no closing tag ahead, so that a page full of `<br>` costs one search.
    unclosed: Vec<&'a [u8]>,
    /// How many more lines are checked for announcing a paste. It bounds the time spent on pasted data.
    announcements_left: usize,
}

impl Iterator for Pieces<'_> {
    type Item = (Range<usize>, Zone);

    fn next(&mut self) -> Option<Self::Item> {
        let start = self.at;
        let (end, zone) = match self.pending.take() {
            Some(piece) => piece,
            None if start == self.text.len() => return None,
            None => self.own_prose(),
        };
        self.at = end;
        Some((start..end, zone))
    }
}

impl<'a> Pieces<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            at: 0,
            line_end: 0,
            block: Block::Start,
            pending: None,
            last_paragraph: None,
            has_paste: false,
            tag_budget: text.len() + TAG_BUDGET,
            unclosed: Vec::new(),
            announcements_left: MAX_ANNOUNCEMENTS,
        }
    }

    /// Reads own prose up to the next piece of another zone.
    fn own_prose(&mut self) -> (usize, Zone) {
        let bytes = self.text.as_bytes();
        let mut at = self.at;
        while at < bytes.len() {
            let mut found = None;
            if at >= self.line_end {
                self.line_end = memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |n| at + n + 1);
                // A quotation may have ended in the middle of this line.
                if at == 0 || bytes[at - 1] == b'\n' {
                    found = self.line(at);
                }
            }
            while found.is_none() && at < self.line_end {
                found = match bytes[at] {
                    b'<' => self.tag(at),
                    b'"' | b'\'' | b'`' | b'~' | 0xC2 | 0xE2 | 0xE3 => quotation(self.text, at),
                    _ => None,
                };
                at += usize::from(found.is_none());
            }
            match found {
                Some(piece) if at == self.at => return piece,
                Some(_) => {
                    self.pending = found;
                    break;
                }
                None => {}
            }
        }
        (at, Zone::Own)
    }

    /// Classifies the line at `start`, and gives the part of it that is not own prose.
    fn line(&mut self, start: usize) -> Option<(usize, Zone)> {
        let raw = &self.text[start..self.line_end];
        let body = blocks::unindented(raw);
        let indent = raw.len() - body.len();
        let tags = if self.block == Block::Start { self.tags(body) } else { 0 };
        let line = body[tags..].trim_end();
        let line_start = start + indent + tags;
        if let Some(label) = self.signed_prose(raw, line) {
            self.block = Block::Paragraph;
            return (tags + label > 0).then_some((line_start + label, Zone::Gap));
        }
        let (block, zone) = self.classify(raw, line, start);
        self.block = block;
        self.has_paste |= zone == Zone::Pasted;
        if zone == Zone::Gap {
            // Further empty lines change nothing.
            let rest = &self.text.as_bytes()[self.line_end..];
            self.line_end += rest.iter().take_while(|&&byte| byte == b'\n').count();
        }
        if zone != Zone::Own {
            return Some((self.line_end, zone));
        }
        let lead = blocks::bullet(line).unwrap_or(0);
        (tags + lead > 0).then_some((line_start + lead, Zone::Gap))
    }

    fn next_line(&self) -> &'a str {
        self.text[self.line_end..].lines().next().unwrap_or_default()
    }

    /// The length of the tags that open the first line. Tags on line after line make a log.
    fn tags(&self, body: &str) -> usize {
        // People send an earlier prompt again by copying it from the terminal, with the sign that stands before it.
        if let Some(typed) = body.strip_prefix("❯ ") {
            return body.len() - typed.len();
        }
        let length = edges::tags(body);
        let is_log = length > 0 && length < body.len() && {
            let next = self.next_line().trim();
            next.starts_with('[') && edges::tags(next) < next.len()
        };
        if is_log { 0 } else { length }
    }

    /// Where the prose starts in a last line that only looks pasted, as its closing marker shows.
    fn signed_prose(&self, raw: &str, line: &str) -> Option<usize> {
        let stands_alone = matches!(self.block, Block::Start | Block::AfterBlank)
            && !self.has_paste
            && !raw.starts_with("    ")
            && !raw.starts_with('\t');
        let is_last = || self.text[self.line_end..].trim_start().is_empty();
        (!line.is_empty() && stands_alone && is_last()).then(|| edges::signed_prose(line))?
    }

    /// Whether the lines around the one at `start` belong to a diff or a file of settings.
    fn is_among_code(&self, start: usize) -> bool {
        let previous = self.text[..start].lines().next_back().unwrap_or_default();
        let is_section = previous.starts_with('[') && !previous.contains(' ');
        is_section
            || [previous, self.next_line()].into_iter().any(|line| blocks::is_change(line) || blocks::is_source(line))
    }

    fn classify(&mut self, raw: &str, line: &str, start: usize) -> (Block, Zone) {
        if let Block::Fence(fence) = self.block {
            return (if fence.is_closed_by(line) { Block::Paragraph } else { self.block }, Zone::Fenced);
        }
        if line.is_empty() {
            let block = match self.block {
                Block::Start | Block::Announced | Block::Document => self.block,
                Block::Diff if raw.starts_with(' ') => Block::Diff,
                _ => Block::AfterBlank,
            };
            return (block, Zone::Gap);
        }
        if let Some(fence) = Fence::opened_by(line) {
            return (Block::Fence(fence), Zone::Fenced);
        }
        if blocks::opens_diff(line) || self.block == Block::Diff && blocks::continues_diff(raw) {
            return (Block::Diff, Zone::Pasted);
        }
        if line.starts_with(['>', '＞']) {
            return (Block::Paragraph, Zone::BlockQuote);
        }
        if self.block == Block::Document
            && (start < self.last_paragraph() || line.starts_with('#') || blocks::bullet(line).is_some())
        {
            return (Block::Document, Zone::Pasted);
        }
        let is_indented = raw.starts_with("    ") || raw.starts_with('\t');
        let previous = self.block;
        match previous {
            Block::Announced | Block::Paste if line.starts_with('#') => (Block::Document, Zone::Pasted),
            Block::Paste if markers::opens_as_setting(line) => (Block::Paste, Zone::Pasted),
            // People go on typing straight after a paste, and a leading marker shows where.
            Block::Paste if markers::parse(line, 0).is_some() => (Block::Paragraph, Zone::Own),
            Block::Paste => (Block::Paste, Zone::Pasted),
            Block::AfterBlank | Block::Indented | Block::Announced if is_indented && blocks::bullet(line).is_none() => {
                (Block::Indented, Zone::Fenced)
            }
            _ if markers::opens_as_setting(line) && self.is_among_code(start) => (Block::Paragraph, Zone::Pasted),
            // No log opens with a marker, however its line ends.
            Block::Start
                if blocks::is_machine_text(line)
                    && edges::opens_with_marker(line)
                    && !blocks::is_change(self.next_line()) =>
            {
                (Block::Paragraph, Zone::Own)
            }
            _ if blocks::is_machine_text(line) => (Block::Paragraph, Zone::Pasted),
            // Quotation marks and tags show where the paste ends.
            Block::Announced if !line.starts_with(['"', '“', '«', '「', '<', '`']) => (Block::Paste, Zone::Pasted),
            _ if self.announces_paste(line) => (Block::Announced, Zone::Own),
            _ => (Block::Paragraph, Zone::Own),
        }
    }

    fn announces_paste(&mut self, line: &str) -> bool {
        let line = line.trim_end_matches('*');
        let is_checked = line.ends_with([':', '：']) && self.announcements_left > 0;
        self.announcements_left -= usize::from(is_checked);
        is_checked && consent::announces_paste(line)
    }

    fn last_paragraph(&mut self) -> usize {
        *self.last_paragraph.get_or_insert_with(|| {
            let text = self.text.trim_end();
            let lines = text.rsplit('\n').take_while(|line| !line.trim().is_empty());
            (text.len() + 1).saturating_sub(lines.map(|line| line.len() + 1).sum())
        })
    }

    /// The element that opens at `at`, up to its closing tag.
    fn tag(&mut self, at: usize) -> Option<(usize, Zone)> {
        let bytes = self.text.as_bytes();
        let rest = &bytes[at + 1..];
        if rest.starts_with(b"!--") {
            let end = memchr::memchr_iter(b'>', rest).find(|&n| rest[..n].ends_with(b"--")).map(|n| at + n + 2);
            let end = end.filter(|&end| !fence::is_cut_by(self.text, at..end));
            return Some((end.unwrap_or(bytes.len()), Zone::Tagged));
        }
        let in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b':');
        let name = &rest[..rest.iter().take_while(in_name).count()];
        let is_generic = at > 0 && bytes[at - 1].is_ascii_alphanumeric();
        if is_generic || !name.first()?.is_ascii_alphabetic() || !matches!(rest.get(name.len())?, b'>' | b' ') {
            return None;
        }
        let starts_line = at == 0 || bytes[at - 1] == b'\n';
        match self.closing_tag(name, at) {
            // A client's wrapper may hold part of a file, and so half a fence.
            Some(end) if starts_line || !fence::is_cut_by(self.text, at..end) => return Some((end, Zone::Tagged)),
            Some(_) => self.tag_budget = self.tag_budget.saturating_sub(rest.len()),
            None => {}
        }
        // A truncated notification is still not the user's; a stray `<div>` is only a word.
        let is_envelope = starts_line && name.iter().any(|byte| matches!(byte, b'-' | b'_'));
        is_envelope.then_some((bytes.len(), Zone::Tagged))
    }

    /// The end of the first `</name>` after `from`.
    fn closing_tag(&mut self, name: &'a [u8], from: usize) -> Option<usize> {
        if self.tag_budget == 0 || self.unclosed.contains(&name) {
            return None;
        }
        let rest = &self.text.as_bytes()[from..];
        let searched = &rest[..rest.len().min(self.tag_budget)];
        let closing = memchr::memchr_iter(b'/', searched).find(|&slash| {
            searched[..slash].ends_with(b"<")
                && rest[slash + 1..].starts_with(name)
                && rest.get(slash + 1 + name.len()) == Some(&b'>')
        });
        if closing.is_none() {
            self.tag_budget -= searched.len();
            self.unclosed.push(name);
        }
        closing.map(|slash| from + slash + name.len() + 2)
    }
}
