//! Line endings. A file's are those of its first line.

/// The Markdown parser follows these only in part, so such a file cannot be judged or edited.
pub fn are_bare_cr(text: &str) -> bool {
    first(text) == "\r"
}

/// Gives `text`, which has LF line endings, those of `model`.
pub fn with_line_endings_of(model: &str, text: &str) -> String {
    if first(model) == "\r\n" { text.replace('\n', "\r\n") } else { text.into() }
}

fn first(text: &str) -> &str {
    let rest = text.trim_start_matches(|c| c != '\r' && c != '\n');
    ["\r\n", "\r"].into_iter().find(|ending| rest.starts_with(ending)).unwrap_or("\n")
}
