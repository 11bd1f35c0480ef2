//! Splits a stream of bytes into lines.

use memchr::{memchr_iter, memmem};

use crate::Json;
use crate::truncate::Truncator;

/// Bytes of the longest line that is kept whole. A longer line has its strings truncated as it arrives.
const MAX_WHOLE_BYTES: usize = 2 << 20;

/// One line that looks like a JSON object.
#[derive(Clone, Copy, Default)]
pub struct Line<'a> {
    pub json: Json<'a>,
    /// Bytes that were left out of its longest strings.
    pub dropped: u64,
    /// An earlier line was unreadable.
    pub follows_damage: bool,
}

/// The parts of a stream that were not whole records.
#[derive(Debug, Default, PartialEq)]
pub struct Damage {
    /// The number of the first line that is not a JSON object, and the count of all such lines.
    pub unreadable: Option<(u64, u64)>,
    /// The stream ends within a record.
    pub torn_end: bool,
}

/// Splits a stream into lines, and passes each to a callback as soon as it is complete.
#[derive(Default)]
pub struct Lines {
    partial: Vec<u8>,
    truncator: Option<Truncator>,
    number: u64,
    damage: Damage,
}

impl Lines {
    /// Iterates over the JSON objects in the first bytes of a file. The last one may be incomplete.
    pub fn each_in(head: &[u8]) -> impl Iterator<Item = Json<'_>> {
        let mut start = 0;
        let lines = memchr_iter(b'\n', head)
            .chain([head.len()])
            .map(move |end| &head[std::mem::replace(&mut start, end + 1)..end]);
        lines.map(|line| Json::new(trimmed(line))).filter(|json| json.is_object())
    }

    /// Adds the next chunk of the stream. `take` is called for each line, and returns whether it understood the line.
    pub fn feed(&mut self, bytes: &[u8], take: &mut dyn FnMut(Line) -> bool) {
        let mut start = 0;
        for end in memchr_iter(b'\n', bytes) {
            if self.partial.is_empty() && self.truncator.is_none() && end - start <= MAX_WHOLE_BYTES {
                self.deliver(&bytes[start..end], 0, take);
            } else {
                self.buffer(&bytes[start..end]);
                self.deliver_buffered(take);
            }
            start = end + 1;
        }
        self.buffer(&bytes[start..]);
    }

    /// Ends the stream. A last line needs no line end, but it must be complete.
    pub fn finish(mut self, take: &mut dyn FnMut(Line) -> bool) -> Damage {
        let last = trimmed(self.truncator.as_ref().map_or(&self.partial, |truncator| &truncator.kept));
        match Json::new(last).source().map(|record| record.len() < last.len()) {
            None => self.damage.torn_end = !last.is_empty(),
            Some(false) => self.deliver_buffered(take),
            // The line holds several records with no line feed between them, so it counts as damaged.
            Some(true) => self.deliver_buffered(&mut |line| {
                take(line);
                false
            }),
        }
        self.damage
    }

    fn buffer(&mut self, bytes: &[u8]) {
        if self.truncator.is_none() && self.partial.len() + bytes.len() <= MAX_WHOLE_BYTES {
            return self.partial.extend_from_slice(bytes);
        }
        let truncator = self.truncator.get_or_insert_default();
        truncator.push(&self.partial);
        truncator.push(bytes);
        self.partial.clear();
    }

    fn deliver_buffered(&mut self, take: &mut dyn FnMut(Line) -> bool) {
        if let Some(Truncator { mut kept, dropped, overflowed, .. }) = self.truncator.take() {
            // Close an overflowed line, because its start may be enough to tell that it is irrelevant.
            kept.extend(overflowed.then_some(b'}'));
            return self.deliver(&kept, dropped, take);
        }
        let mut partial = std::mem::take(&mut self.partial);
        self.deliver(&partial, 0, take);
        partial.clear();
        self.partial = partial;
    }

    fn deliver(&mut self, line: &[u8], dropped: u64, take: &mut dyn FnMut(Line) -> bool) {
        self.number += 1;
        let line = trimmed(line);
        let understood = match line {
            [] => true,
            [b'{', .., b'}'] => {
                take(Line { json: Json::new(line), dropped, follows_damage: self.damage.unreadable.is_some() })
            }
            _ => false,
        };
        if !understood {
            self.damage.unreadable.get_or_insert((self.number, 0)).1 += 1;
            if let Some(json) = appended_record(line) {
                take(Line { json, dropped, follows_damage: true });
            }
        }
    }
}

/// Finds a record that a client appended to a partly written one. Such a record begins where no JSON value could.
///
/// Only lines known to be damaged are searched, because the search takes a second pass over their bytes.
fn appended_record(line: &[u8]) -> Option<Json<'_>> {
    let begins_record = |&at: &usize| {
        line.get(at + 2).is_some_and(u8::is_ascii_alphabetic)
            && line[..at].trim_ascii_end().last().is_some_and(|before| !b":,[".contains(before))
    };
    let record = &line[memmem::rfind_iter(line, b"{\"").find(begins_record)?..];
    Some(Json::new(record)).filter(|json| json.source() == Some(record))
}

fn trimmed(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}
