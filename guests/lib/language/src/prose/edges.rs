//! The two ends of a prompt, where people put markers and tags whatever the line looks like.

use super::blocks;
use crate::{consent, markers};

/// Bytes in a tag: enough for "Pasted text #12 +1400 lines" or the title of a note.
const MAX_TAG: usize = 48;

/// Words with which a program complains of the text that follows: "unknown option +agents".
const COMPLAINTS: [&str; 11] = [
    "found",
    "got",
    "ignored",
    "ignoring",
    "invalid",
    "received",
    "unexpected",
    "unknown",
    "unrecognised",
    "unrecognized",
    "unsupported",
];

/// Whether `line` opens with a marker that stands apart from any code after it.
pub fn opens_with_marker(line: &str) -> bool {
    markers::parse(line, 0).is_some_and(|(_, end)| {
        let rest = line[end..].trim_start_matches([',', '.', ':']);
        !rest.starts_with(['(', ';']) && !rest.trim_start().starts_with(['{', '[', '=', '?'])
    })
}

/// What comes before the markers that end `text`, if any do.
pub fn before_last_markers(text: &str) -> Option<&str> {
    let mut rest = text.trim_end().trim_end_matches(['.', '!', '。']);
    let mut found = None;
    while let Some(at) = rest.rfind(['+', '!', '＋', '！'])
        && markers::parse(rest, at).is_some_and(|(_, end)| end == rest.len())
        && rest[..at].ends_with(|c: char| c.is_whitespace() || !c.is_ascii())
    {
        rest = rest[..at].trim_end();
        found = Some(rest);
    }
    found
}

/// Where the user's words start, in a line that looks like a log or code but is signed with a marker.
pub fn signed_prose(line: &str) -> Option<usize> {
    let before = before_last_markers(line)?;
    let last_words = || before.split_whitespace().rev().take(3);
    let mut clause = last_words().take_while(|word| !word.ends_with([',', '.', '?', '!']));
    if before.ends_with(':') || clause.any(|word| COMPLAINTS.iter().any(|known| word.eq_ignore_ascii_case(known))) {
        return None;
    }
    // After code, only a run of plain words tells a marker from an operand.
    let is_plain = |word: &str| word.trim_end_matches([',', '.', '?', '!']).chars().all(char::is_alphabetic);
    blocks::headline(line).or_else(|| (blocks::is_source(line) && last_words().all(is_plain)).then_some(0))
}

/// The length of the bracketed tags that open `text`, as in "[Image #1] [PROJ-123] ".
pub fn tags(text: &str) -> usize {
    let mut rest = text;
    while let Some(length) = tag(rest) {
        rest = rest[length..].trim_start();
    }
    text.len() - rest.len()
}

fn tag(text: &str) -> Option<usize> {
    let depth = text.bytes().take(2).take_while(|&byte| byte == b'[').count();
    let close = text.bytes().take(MAX_TAG).position(|byte| byte == b']').filter(|_| depth > 0)?;
    let name = &text[depth..close];
    let rest = text[close..].strip_prefix(&"]]"[..depth])?;
    // "[never]" and "[+agents]" belong to the sentence, and "[a](b)" is a link.
    let is_meant = consent::bears_on_consent(name);
    let is_data =
        name.contains(['\n', '"', '{', '`', '<']) || may_be_log(name) || blocks::is_log_start(&text[..=close]);
    (!is_meant && !is_data && !rest.starts_with(['(', ':', ';', ','])).then_some(close + depth)
}

/// Whether a tag holds a time or a level. That is too weak a sign to set the whole line aside.
fn may_be_log(name: &str) -> bool {
    name.trim_start().starts_with(|c: char| c.is_ascii_digit()) && name.contains([':', '.', '/', '-'])
        || name.split([' ', ':', '/']).any(blocks::is_level)
}
