//! Reads source files in the same way on every platform.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use subwarden_language::with_line_feeds;
use unicode_normalization::UnicodeNormalization;

/// The most bytes read from one file. A skill's front matter is at the start, and packs are far smaller.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// Reads a file, normalises its line endings and accents, and removes a byte order mark. Returns `None`
/// if the file does not exist.
pub fn text(path: &Path) -> Result<Option<String>, String> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)) {
        Ok(_) => {}
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        Err(error) => return Err(format!("it cannot be read ({})", error.kind())),
    }
    // The limit may cut the last character in two.
    if str::from_utf8(&bytes).is_err_and(|error| error.error_len().is_some()) {
        return Err("it is not UTF-8; save it as UTF-8".into());
    }
    Ok(Some(composed(with_line_feeds(&String::from_utf8_lossy(&bytes)).into())))
}

/// Converts the text to Unicode NFC, because macOS may store an accent separately from its letter.
pub fn composed(text: String) -> String {
    if unicode_normalization::is_nfc(&text) { text } else { text.nfc().collect() }
}

/// Returns the sorted names in a folder, or an empty list if the folder cannot be read.
pub fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    names
}

pub fn skipped(file: &str, cause: &str) -> String {
    format!("{file} was skipped: {cause}")
}
