//! Reading source files the same way on every platform.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use subwarden_catalog::with_line_feeds;
use unicode_normalization::UnicodeNormalization;

/// Bytes read of one file. A skill's front matter comes first, and no pack comes near this.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// The text, with line feeds only, composed accents and no byte order mark. None if there is no such file.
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

/// The text with each accent joined to its letter, which macOS does not always do.
pub fn composed(text: String) -> String {
    if unicode_normalization::is_nfc(&text) { text } else { text.nfc().collect() }
}

/// The names in a folder, sorted. A folder that cannot be listed has none.
pub fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    names
}

pub fn skipped(file: &str, cause: &str) -> String {
    format!("{file} was skipped: {cause}")
}
