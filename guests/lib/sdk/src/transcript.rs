//! Bounded reads of the JSON-lines files in which clients record a session as it runs.
//!
//! A transcript can be gigabytes long and is being appended to, so nothing here reads one whole,
//! and a last line without its newline is left for the next look.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};

/// The most bytes that one scan covers. This is far more than a turn adds between two hook calls.
pub const MAX_SCAN_BYTES: u64 = 16 << 20;

/// Bytes that a backward search reads first. What it seeks is usually in the last few lines.
const FIRST_WINDOW_BYTES: u64 = 32 << 10;

/// An open transcript. Its length is fixed at the time of opening.
pub struct Transcript {
    file: File,
    length: u64,
}

impl Transcript {
    /// None if the file is missing or not granted.
    pub fn open(path: &str) -> Option<Self> {
        let file = File::open(path).ok()?;
        let length = file.metadata().ok()?.len();
        Some(Self { file, length })
    }

    /// Its length in bytes.
    pub fn end(&self) -> u64 {
        self.length
    }

    /// The first line.
    pub fn first_line(&mut self) -> Option<Vec<u8>> {
        self.file.rewind().ok()?;
        let mut line = Vec::new();
        let limited = (&self.file).take(MAX_SCAN_BYTES);
        BufReader::with_capacity(FIRST_WINDOW_BYTES as usize, limited).read_until(b'\n', &mut line).ok()?;
        Some(line)
    }

    /// The bytes from `offset` to the end of the last whole line within reach.
    pub fn since(&mut self, offset: u64) -> Vec<u8> {
        let mut bytes = self.read(offset, self.length.min(offset.saturating_add(MAX_SCAN_BYTES)));
        // A line that is longer than one scan is skipped in pieces, none of which parses.
        if let Some(end) = memchr::memrchr(b'\n', &bytes) {
            bytes.truncate(end + 1);
        } else if (bytes.len() as u64) < MAX_SCAN_BYTES {
            bytes.clear();
        }
        bytes
    }

    /// Searches backward, and returns the first result that `read` gives for a line.
    pub fn find_last<T>(&mut self, mut read: impl FnMut(&[u8]) -> Option<T>) -> Option<T> {
        let (mut end, mut window) = (self.length, FIRST_WINDOW_BYTES);
        let floor = self.length.saturating_sub(MAX_SCAN_BYTES);
        loop {
            let start = end.saturating_sub(window).max(floor);
            let bytes = self.read(start, end);
            // Unless it begins the file, the first line is partial and waits for the next window.
            let whole_from = match start {
                0 => 0,
                _ => memchr::memchr(b'\n', &bytes).map_or(bytes.len(), |newline| newline + 1),
            };
            let mut line_end = bytes.len();
            let starts = memchr::memrchr_iter(b'\n', &bytes[whole_from..]).map(|at| whole_from + at + 1);
            for line_start in starts.chain([whole_from]) {
                if let Some(found) = read(&bytes[line_start..line_end]) {
                    return Some(found);
                }
                line_end = line_start;
            }
            if start == floor {
                return None;
            }
            (end, window) = (start + whole_from as u64, window * 4);
        }
    }

    pub(crate) fn read(&mut self, start: u64, end: u64) -> Vec<u8> {
        let mut bytes = vec![0; end.saturating_sub(start) as usize];
        let read = self.file.seek(SeekFrom::Start(start)).and_then(|_| self.file.read_exact(&mut bytes));
        if read.is_ok() { bytes } else { Vec::new() }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn transcript(text: &str) -> Transcript {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(text.as_bytes()).unwrap();
        Transcript { file, length: text.len() as u64 }
    }

    #[test]
    fn a_backward_search_sees_whole_lines_across_windows() {
        let wanted = format!("<{}>\n", "w".repeat(100_000));
        for filler in [0, 1, 32_767, 32_768, 200_000] {
            let text = format!("<first>\n{wanted}{}\n", "x".repeat(filler));
            let found = transcript(&text).find_last(|line| line.ends_with(b">\n").then(|| line.to_vec()));
            assert_eq!(found, Some(wanted.clone().into_bytes()), "{filler} bytes after it");
        }
    }

    #[test]
    fn a_backward_search_reaches_the_first_line_and_ends() {
        let text = format!("first\n{}", "other\n".repeat(50_000));
        assert_eq!(transcript(&text).find_last(|line| (line == b"first\n").then_some(1)), Some(1));
        assert_eq!(transcript(&text).find_last(|_| None::<()>), None);
    }

    #[test]
    fn a_torn_last_line_is_left_for_later() {
        assert_eq!(transcript("a\nb\ntor").since(2), b"b\n");
        assert_eq!(transcript("a\ntor").since(2), b"");
        assert_eq!(transcript("a\n").since(9), b"");
    }
}
