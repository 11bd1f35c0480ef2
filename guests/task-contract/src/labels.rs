//! Parses `NAME: value` lines in contracts and reports, whatever Markdown a model puts around them.

/// Bytes before the colon. No field's name is longer than this, even with its Markdown.
const MAX_LABEL_BYTES: usize = 64;

const DECORATION: [char; 6] = ['*', '_', '`', '"', ' ', '\t'];

pub struct Labelled<'a> {
    /// In lower case, with `_` between its words.
    pub name: String,
    pub value: &'a str,
}

/// Parses one line. A heading counts as a label with no value.
pub fn labelled(line: &str) -> Option<Labelled<'_>> {
    let line = line.trim_start_matches('\u{feff}').trim();
    let is_heading = line.starts_with('#') || (line.starts_with("**") && line.ends_with("**"));
    let rest = without_bullet(line.trim_start_matches(['#', '>', ' ']));
    let (label, value) = rest.split_once([':', '：']).or(is_heading.then_some((rest, "")))?;
    if label.len() > MAX_LABEL_BYTES {
        return None;
    }
    // In `**OWN:** a`, the emphasis closes after the colon. In `OWN: **/*.rs` there is none.
    let opening = &label[..label.len() - label.trim_start_matches(['*', '_', '`']).len()];
    let value = if label.trim_end().ends_with(opening) { value } else { value.strip_prefix(opening).unwrap_or(value) };
    let words: Vec<_> = label.trim_matches(DECORATION).split([' ', '_', '-']).filter(|word| !word.is_empty()).collect();
    Some(Labelled { name: words.join("_").to_lowercase(), value: value.trim() })
}

/// The line without a leading `-`, `*`, `•` or `1.`.
pub fn without_bullet(line: &str) -> &str {
    let line = line.trim();
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if unnumbered.len() < line.len() {
        unnumbered.strip_prefix(['.', ')'])
    } else {
        line.strip_prefix(['-', '*', '+', '•'])
    };
    rest.filter(|rest| rest.starts_with(char::is_whitespace)).map_or(line, str::trim_start)
}

pub fn is_fence(line: &str) -> bool {
    ["```", "~~~", "---"].iter().any(|fence| line.trim_start().starts_with(fence))
}

/// Returns whether a value is a way of saying that the field is empty, such as "none" or "n/a".
pub fn says_none(value: &str) -> bool {
    let value = value.trim_matches(|c: char| c.is_whitespace() || "()[]`-—。".contains(c));
    let word = value.split([' ', ',', ';']).next().unwrap_or(value).trim_end_matches('.');
    let is_aside =
        value[word.len()..].trim_start_matches('.').trim_start().chars().next().is_none_or(|c| "(,;-—".contains(c));
    value.is_empty()
        || (is_aside && ["none", "nothing", "n/a", "无"].iter().any(|none| word.eq_ignore_ascii_case(none)))
}
