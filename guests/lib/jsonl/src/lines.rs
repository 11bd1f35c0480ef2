//! Cutting a stream of bytes into lines.

use memchr::{memchr_iter, memmem};

use crate::Json;
use crate::abridge::Abridger;

/// Bytes of a line that is held whole. A longer one is abridged as it arrives.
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

/// What a stream held beside whole records.
#[derive(Debug, Default, PartialEq)]
pub struct Damage {
    /// The numbers of the first and the count of all lines that are no JSON object.
    pub unreadable: Option<(u64, u64)>,
    /// The stream ends within a record.
    pub torn_end: bool,
}

/// Hands over each line of a stream as soon as it is complete.
#[derive(Default)]
pub struct Lines {
    partial: Vec<u8>,
    abridger: Option<Abridger>,
    number: u64,
    damage: Damage,
}

impl Lines {
    /// The lines with which a file starts. The last may be cut.
    pub fn each_in(head: &[u8]) -> impl Iterator<Item = Json<'_>> {
        let mut start = 0;
        let lines = memchr_iter(b'\n', head)
            .chain([head.len()])
            .map(move |end| &head[std::mem::replace(&mut start, end + 1)..end]);
        lines.map(|line| Json::new(trimmed(line))).filter(|json| json.is_object())
    }

    /// `take` says whether it could make sense of the line.
    pub fn feed(&mut self, bytes: &[u8], take: &mut dyn FnMut(Line) -> bool) {
        let mut start = 0;
        for end in memchr_iter(b'\n', bytes) {
            if self.partial.is_empty() && self.abridger.is_none() && end - start <= MAX_WHOLE_BYTES {
                self.deliver(&bytes[start..end], 0, take);
            } else {
                self.hold(&bytes[start..end]);
                self.deliver_held(take);
            }
            start = end + 1;
        }
        self.hold(&bytes[start..]);
    }

    /// Ends the stream. A last line needs no line end, but it must be complete.
    pub fn finish(mut self, take: &mut dyn FnMut(Line) -> bool) -> Damage {
        let last = trimmed(self.abridger.as_ref().map_or(&self.partial, |abridger| &abridger.kept));
        match Json::new(last).source().map(|record| record.len() < last.len()) {
            None => self.damage.torn_end = !last.is_empty(),
            Some(false) => self.deliver_held(take),
            // Several records with no line feed between them.
            Some(true) => self.deliver_held(&mut |line| {
                take(line);
                false
            }),
        }
        self.damage
    }

    fn hold(&mut self, bytes: &[u8]) {
        if self.abridger.is_none() && self.partial.len() + bytes.len() <= MAX_WHOLE_BYTES {
            return self.partial.extend_from_slice(bytes);
        }
        let abridger = self.abridger.get_or_insert_default();
        abridger.push(&self.partial);
        abridger.push(bytes);
        self.partial.clear();
    }

    fn deliver_held(&mut self, take: &mut dyn FnMut(Line) -> bool) {
        if let Some(Abridger { mut kept, dropped, overflowed, .. }) = self.abridger.take() {
            // Its start may be enough to tell that it does not matter.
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

/// The record that a client wrote onto the end of a torn one. It begins where no value could.
///
/// Only lines known to be damaged are searched, since it takes a second pass over their bytes.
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
