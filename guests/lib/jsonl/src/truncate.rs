//! Truncates the strings of a line that is too long to hold in memory, so that the line stays valid JSON.

use memchr::memchr2;

/// Bytes kept of each string. Ids, names and error messages fit many times over.
const KEPT_BYTES: usize = 4 << 10;

/// Bytes kept of the whole line. Only a line with thousands of long strings reaches this limit.
const MAX_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Truncator {
    pub kept: Vec<u8>,
    /// Bytes left out of strings.
    pub dropped: u64,
    /// True if the line exceeded the limit even with its strings truncated.
    pub overflowed: bool,
    string: Option<InString>,
}

#[derive(Default)]
struct InString {
    length: usize,
    after_backslash: bool,
    hex_digits_left: u8,
    dropping: bool,
}

impl Truncator {
    pub fn push(&mut self, mut bytes: &[u8]) {
        while let Some((&byte, rest)) = bytes.split_first() {
            if self.kept.len() >= MAX_BYTES {
                self.overflowed = true;
                return;
            }
            let Some(string) = &mut self.string else {
                self.string = (byte == b'"').then(InString::default);
                self.kept.push(byte);
                bytes = rest;
                continue;
            };
            let in_escape = string.after_backslash || string.hex_digits_left > 0;
            string.dropping |= string.length >= KEPT_BYTES && !in_escape;
            let mut taken = 1;
            match byte {
                b'"' if !string.after_backslash => self.string = None,
                _ if string.after_backslash => {
                    (string.after_backslash, string.hex_digits_left) = (false, if byte == b'u' { 4 } else { 0 });
                }
                b'\\' => string.after_backslash = true,
                _ if string.dropping => taken = memchr2(b'"', b'\\', bytes).unwrap_or(bytes.len()),
                _ => string.hex_digits_left = string.hex_digits_left.saturating_sub(1),
            }
            match &mut self.string {
                Some(string) if string.dropping => self.dropped += taken as u64,
                string => {
                    string.iter_mut().for_each(|string| string.length += 1);
                    self.kept.push(byte);
                }
            }
            bytes = &bytes[taken..];
        }
    }
}
