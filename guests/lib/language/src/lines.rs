//! Normalises line endings, so that other code only has to handle line feeds.

use std::borrow::Cow;

/// Replaces each CRLF or bare CR with a line feed, and removes a leading byte order mark.
pub fn with_line_feeds(text: &str) -> Cow<'_, str> {
    let text = text.trim_start_matches('\u{feff}');
    let Some((first, rest)) = text.split_once('\r') else {
        return text.into();
    };
    let mut plain = String::with_capacity(text.len());
    plain.push_str(first);
    for line in rest.split('\r') {
        plain.push('\n');
        plain.push_str(line.strip_prefix('\n').unwrap_or(line));
    }
    plain.into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_line_end_becomes_one_line_feed() {
        assert_eq!(super::with_line_feeds("\u{feff}a\r\n\r\nb\r\rc\n\rd\r"), "a\n\nb\n\nc\n\nd\n");
    }
}
