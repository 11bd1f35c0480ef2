//! Detects and preserves line endings. The first line decides which ending a file uses.

/// The Markdown parser does not fully support bare CR endings, so such a file cannot be checked or edited.
pub fn are_bare_cr(text: &str) -> bool {
    first_ending(text) == "\r"
}

/// Converts the LF line endings in `text` to the ones that `original` uses.
pub fn with_line_endings_of(original: &str, text: &str) -> String {
    if first_ending(original) == "\r\n" { text.replace('\n', "\r\n") } else { text.into() }
}

fn first_ending(text: &str) -> &str {
    let rest = text.trim_start_matches(|c| c != '\r' && c != '\n');
    ["\r\n", "\r"].into_iter().find(|ending| rest.starts_with(ending)).unwrap_or("\n")
}
