//! Reads the little that routing needs from text which looks pasted.

/// Bytes read of each piece. An error is named near the start of its report.
const MAX_BYTES: usize = 2 << 10;

/// The fewest words with which a person opens a line. A log or a statement has a sign or a label sooner.
const MIN_TYPED_WORDS: usize = 4;

const ERROR_SIGNS: [&str; 17] = [
    "Error:",
    "error:",
    "error[",
    ": error ",
    "ERROR",
    "ERR!",
    "Exception:",
    "Exception in ",
    "Traceback (",
    "Uncaught ",
    "panicked at",
    "FAILED",
    "Failed to ",
    "ENOENT",
    "Internal Server Error",
    "command not found",
    "is not defined",
];

/// Whether the text has a log's line about an error. Code that only handles errors does not.
pub fn reports_error(text: &str) -> bool {
    let mut lines = text[..text.floor_char_boundary(MAX_BYTES)].lines();
    lines.any(|line| ERROR_SIGNS.iter().any(|sign| line.contains(sign)) && !line.trim_end().ends_with([';', '{', ',']))
}

/// The length of the sentence before the code in a line such as "The build hangs after this: run();", or else 0.
pub fn typed_opening(line: &str) -> usize {
    let length = line.find(['(', '{', '[', '"', '=', ';', ':', '`', '<', '\n']).unwrap_or(0);
    let is_prose =
        line.starts_with(char::is_alphabetic) && line[..length].split_whitespace().count() >= MIN_TYPED_WORDS;
    if is_prose && length <= MAX_BYTES { length } else { 0 }
}
