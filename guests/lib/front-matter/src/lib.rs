//! Splits a Markdown file into its front matter and its body.
//!
//! The YAML is not parsed here. Clients accept front matter that is not valid YAML, so each caller
//! decides how strictly to read it.
//!
//! ```
//! let parts = subwarden_front_matter::split("---\nname: helm\n---\n# Helm\n").unwrap();
//! assert_eq!(parts.yaml, "name: helm\n");
//! assert_eq!(parts.body, Some("# Helm\n"));
//! ```

/// The two parts of a file that starts with a `---` line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parts<'a> {
    /// The lines after the opening `---`, up to the closing one or the end of the file.
    pub yaml: &'a str,
    /// Everything after the closing `---` line, or `None` if there is no such line.
    pub body: Option<&'a str>,
}

/// Returns `None` unless the first line is `---`. The caller removes a byte order mark first.
pub fn split(text: &str) -> Option<Parts<'_>> {
    let is_delimiter = |line: &&str| line.trim_end() == "---";
    let mut lines = text.split_inclusive('\n');
    let rest = &text[lines.next().filter(is_delimiter)?.len()..];
    let (yaml, rest) = rest.split_at(lines.take_while(|line| !is_delimiter(line)).map(str::len).sum());
    let body = rest.split_inclusive('\n').next().map(|closing| &rest[closing.len()..]);
    Some(Parts { yaml, body })
}

#[cfg(test)]
mod tests {
    use super::{Parts, split};

    #[test]
    fn the_first_delimiter_after_the_opening_one_ends_the_front_matter() {
        for (text, yaml, body) in [
            ("---\na: b\n---\nc\n---\n", "a: b\n", Some("c\n---\n")),
            ("--- \r\na: b\r\n---\t\r\nc", "a: b\r\n", Some("c")),
            ("---\n---", "", Some("")),
            ("---\na: b\n ---\n----\n", "a: b\n ---\n----\n", None),
            ("---", "", None),
        ] {
            assert_eq!(split(text), Some(Parts { yaml, body }), "{text:?}");
        }
    }

    #[test]
    fn front_matter_must_start_on_the_first_line() {
        for text in ["", "# Title\n---\na: b\n---\n", "\n---\na: b\n---\n", "----\n"] {
            assert_eq!(split(text), None, "{text:?}");
        }
    }
}
