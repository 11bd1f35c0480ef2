//! Recognises, line by line, what was pasted rather than typed: logs, diffs, code and data.

use crate::letters::starts_with_folded;

/// Labels that open a log record or a turn of a transcript, before a colon or in brackets.
const LABELS: [&str; 22] = [
    "assistant",
    "debug",
    "err",
    "error",
    "fail",
    "fatal",
    "hook",
    "human",
    "info",
    "log",
    "notice",
    "panic",
    "stderr",
    "stdout",
    "system",
    "tool",
    "trace",
    "user",
    "utente",
    "verbose",
    "warn",
    "warning",
];

/// A pasted file brings its byte order mark along.
pub fn unindented(line: &str) -> &str {
    line.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

/// The length of the list bullet that opens `line`, with its space.
pub fn bullet(line: &str) -> Option<usize> {
    let digits = line.bytes().take(3).take_while(u8::is_ascii_digit).count();
    let mut rest = line[digits..].chars();
    let mark = rest.next()?;
    let is_mark = match digits {
        0 => matches!(mark, '-' | '*' | '+' | '•' | '–'),
        _ => matches!(mark, '.' | ')' | '、'),
    };
    let spaced = mark == '、' || rest.next().is_some_and(char::is_whitespace);
    (is_mark && spaced).then_some(digits + mark.len_utf8())
}

pub fn opens_diff(line: &str) -> bool {
    let opens = |head| starts_with_folded(line.as_bytes(), head);
    opens("diff --") || opens("@@ ") || opens("--- a/") || opens("+++ ")
}

pub fn continues_diff(line: &str) -> bool {
    line.starts_with([' ', '+', '-', '\\', '@']) || starts_with_folded(line.as_bytes(), "index ")
}

/// Whether a trimmed line has the shape of a log record, a shell line or a line of source.
pub fn is_machine_text(line: &str) -> bool {
    let bytes = line.as_bytes();
    match bytes {
        [b'$', b' ', ..] | [b'/', b'/' | b'*', ..] | [b'|', .., b'|'] => true,
        [b'{', b'"' | b' ', .., b'}' | b','] | [b'[', b'{' | b'"', .., b']' | b','] => true,
        [.., b'{'] | [.., b')' | b']' | b'}', b';'] => true,
        [b'[', ..] => is_log_start(line),
        [b'n' | b'N', ..] if starts_with_folded(bytes, "npm ") && has_label(&bytes[4..], b"!") => true,
        [0xE2, ..] => line.starts_with(['⎿', '⏺', '●', '│', '└', '├', '❯', '›']),
        _ => is_timestamp(bytes) || has_label(bytes, b":[") || is_source(line) || is_exception(bytes),
    }
}

/// Whether a line opens with the bracket of a log record or of a turn in a transcript.
pub fn is_log_start(line: &str) -> bool {
    line.strip_prefix('[').is_some_and(|rest| {
        is_timestamp(rest.as_bytes())
            || has_label(rest.as_bytes(), b"]:")
            || starts_with_folded(rest.as_bytes(), "scheduled prompt")
    })
}

/// Whether a line starts like a statement or a search hit.
pub fn is_source(line: &str) -> bool {
    is_record(line.as_bytes()) || is_statement(line)
}

/// Whether `word` says how severe a log record is.
pub fn is_level(word: &str) -> bool {
    ["debug", "err", "error", "fail", "fatal", "info", "notice", "panic", "trace", "warn", "warning"]
        .iter()
        .any(|level| word.eq_ignore_ascii_case(level))
}

/// The length of an opening "Warning:" or "TypeError:", which people type as well as paste.
pub fn headline(line: &str) -> Option<usize> {
    let (label, _) = line.split_once(':')?;
    (is_level(label) || is_exception(line.as_bytes())).then_some(label.len() + 1)
}

/// Whether a line could be part of a diff that was pasted without its header.
pub fn is_change(line: &str) -> bool {
    continues_diff(line) && !line.trim().is_empty() && bullet(line.trim_start()).is_none()
}

/// The headline of a stack trace: `RuntimeError: …`, `java.io.IOException: …`.
fn is_exception(bytes: &[u8]) -> bool {
    let length = bytes.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'.').count();
    let ends = |kind: &str| length.checked_sub(kind.len()).is_some_and(|at| starts_with_folded(&bytes[at..], kind));
    bytes.get(length) == Some(&b':') && ["error", "exception", "warning"].into_iter().any(ends)
}

/// A declaration (`const name = value`) or a `return …;`.
fn is_statement(line: &str) -> bool {
    let after = |keyword: &str| starts_with_folded(line.as_bytes(), keyword).then(|| &line.as_bytes()[keyword.len()..]);
    ["const ", "let ", "let mut ", "var ", "val "].into_iter().filter_map(after).any(is_record)
        || line.ends_with(';') && after("return ").is_some()
}

fn is_timestamp(bytes: &[u8]) -> bool {
    let fits = |shape: &[u8]| {
        bytes.len() >= shape.len()
            && shape.iter().zip(bytes).all(|(want, byte)| match want {
                b'0' => byte.is_ascii_digit(),
                b'-' => matches!(byte, b'-' | b'/'),
                b'T' => matches!(byte, b' ' | b'T' | b't'),
                _ => want == byte,
            })
    };
    fits(b"0000-00-00T00") || fits(b"00:00:00")
}

fn has_label(bytes: &[u8], closers: &[u8]) -> bool {
    let length = bytes.iter().take(10).take_while(|b| b.is_ascii_alphabetic()).count();
    let is_one_of = |labels: &[&str]| labels.iter().any(|label| bytes[..length].eq_ignore_ascii_case(label.as_bytes()));
    match &bytes[length..] {
        [b' ', b' ' | b'[', ..] => is_one_of(&LABELS),
        // The other levels also start ordinary sentences.
        [b' ', ..] => is_one_of(&["info", "warn"]),
        [next, ..] => closers.contains(next) && is_one_of(&LABELS),
        [] => false,
    }
}

/// A search hit (`src/a.rs:12:`) or an assignment (`name = value`).
fn is_record(bytes: &[u8]) -> bool {
    let in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'/' | b'-');
    let length = bytes.iter().take_while(in_name).count();
    match &bytes[length..] {
        [b':', rest @ ..] if bytes[..length].contains(&b'.') => {
            let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
            digits > 0 && rest.get(digits) == Some(&b':')
        }
        [b' ', b'=', b' ', ..] => length > 0,
        _ => false,
    }
}
