//! Reads text files, and converts byte offsets to lines and columns.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::path::Path;

use crate::{Finding, Problem, endings, markdown};

/// The largest file read. It is far more than a client loads, and small enough to parse in the sandbox's memory.
const MAX_FILE_BYTES: u64 = 2 << 20;

/// Each finding includes its source line. Longer lines are left out, so that the report's size stays linear.
const MAX_SHOWN_LINE_BYTES: usize = 4096;

/// Returns the file's text, or `None` if the file does not exist.
pub fn read(root: &Path, path: &str) -> Result<Option<String>, Problem> {
    let mut bytes = Vec::new();
    let read = File::open(root.join(path)).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    match read {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(Problem::new(path, explain(&error))),
        Ok(length) if length as u64 > MAX_FILE_BYTES => {
            Err(Problem::new(path, format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20)))
        }
        Ok(_) => decode(bytes).map(Some).map_err(|cause| Problem::new(path, cause)),
    }
}

fn decode(bytes: Vec<u8>) -> Result<String, String> {
    let text = String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
        format!("line {line} is not UTF-8; save the file as UTF-8")
    })?;
    if endings::are_bare_cr(&text) {
        return Err("line 1 ends in a bare carriage return; save the file with LF or CRLF line endings".into());
    }
    Ok(text)
}

fn explain(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::PermissionDenied => {
            "it is unreadable, or it is a symlink to a file that rule-drift may not read".into()
        }
        _ => format!("it cannot be read: {error}"),
    }
}

pub struct Lines<'a>(Vec<(usize, &'a str)>);

impl<'a> Lines<'a> {
    pub fn of(text: &'a str) -> Self {
        Self(markdown::lines(text).collect())
    }

    /// Returns the number of the line that contains a byte offset, counting from 1.
    pub fn number(&self, offset: usize) -> u32 {
        self.0.partition_point(|(start, _)| *start <= offset).max(1) as u32
    }

    /// Points a finding at the part of `span` that is on its first line.
    pub fn locate(&self, finding: Finding, span: Range<usize>) -> Finding {
        let number = self.number(span.start);
        let finding = Finding { line: Some(number), ..finding };
        let shown = self.0.get(number as usize - 1).filter(|(_, line)| line.len() <= MAX_SHOWN_LINE_BYTES);
        let Some((start, line)) = shown else { return finding };
        let line = line.trim_end_matches(['\r', '\n']);
        let column = |offset: usize| line.char_indices().take_while(|(at, _)| start + at < offset).count() as u32 + 1;
        Finding { columns: Some((column(span.start), column(span.end))), source_line: Some(line.into()), ..finding }
    }
}
