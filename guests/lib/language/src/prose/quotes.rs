//! Pairs quotation marks and backticks, telling them from apostrophes and inch marks.

use super::{Zone, edges, fence};
use crate::letters::joins_word;

/// The quotation or code span that opens at `at`.
pub fn quotation(text: &str, at: usize) -> Option<(usize, Zone)> {
    let mut rest = text[at..].chars();
    let (open, next) = (rest.next()?, rest.next()?);
    let close = match open {
        '`' => '`',
        '~' if next == '~' => '~',
        '"' | '“' | '„' | '”' => '"',
        '\'' | '‘' => '\'',
        '«' => '»',
        '「' => '」',
        '『' => '』',
        '《' => '》',
        _ => return None,
    };
    // After a letter or a digit it is an apostrophe or an inch mark.
    let follows_word = text[..at].chars().next_back().is_some_and(joins_word);
    if follows_word && matches!(open, '\'' | '‘' | '"' | '”') || open == '`' && is_apostrophe(text, at) {
        return None;
    }
    let run = match open {
        '`' | '~' | '"' => text[at..].chars().take(3).take_while(|&c| c == open).count(),
        _ => 1,
    };
    let zone = if open == '`' { Zone::CodeSpan } else { Zone::Quoted };
    let body = at + run * open.len_utf8();
    if open == '"' && run == 2 {
        return Some((body, zone));
    }
    // Three backticks or tildes that open within a line close on what looks like a new fence.
    let is_fence = run == 3 && open != '"';
    let closed = closer(text, body, open, close, run);
    match closed.and_then(|end| if !is_fence && fence::is_cut_by(text, at..end) { Err(end) } else { Ok(end) }) {
        Ok(end) => Some((end, zone)),
        Err(_) if close == '\'' => None,
        Err(_) if next.is_whitespace() && run == 1 => None,
        // Never closed: the quotation is taken to end with its sentence.
        Err(stop) => {
            let length = text[body..stop].find(['.', '?', '\n', '。', '？']);
            let end = length.map_or(stop, |length| body + length);
            // A forgotten backtick must not swallow the marker that ends the prompt.
            let is_stray = (open, run) == ('`', 1)
                && text[end..].chars().all(|c| c.is_whitespace() || matches!(c, '.' | '。'))
                && edges::before_last_markers(&text[body..end]).is_some();
            (!is_stray).then_some((end, zone))
        }
    }
}

/// Some keyboards make it easier to type don`t than don't.
fn is_apostrophe(text: &str, at: usize) -> bool {
    at > 0 && text.as_bytes()[at - 1].is_ascii_alphabetic() && text.as_bytes()[at + 1].is_ascii_alphabetic()
}

/// The end of the closing mark, or else where the search gave up. It gives up at the next opening
/// mark of the same kind, so that no byte is searched twice for one kind.
fn closer(text: &str, from: usize, open: char, close: char, run: usize) -> Result<usize, usize> {
    let bytes = text.as_bytes();
    let is_escaped = bytes[..from - open.len_utf8()].ends_with(b"\\");
    for at in from..bytes.len() {
        match bytes[at] {
            b'\n' => {
                let next = &text[at + 1..];
                let ends_paragraph = next.starts_with('\n') || next.starts_with("```");
                let is_short = matches!(close, '\'' | '`' | '~') && run < 3;
                if is_short && ends_paragraph {
                    return Err(at);
                }
                continue;
            }
            b'"' | b'\'' | b'`' | b'~' | 0xC2 | 0xE2 | 0xE3 => {}
            _ => continue,
        }
        let mut rest = text[at..].chars();
        let Some(mark) = rest.next() else { break };
        let end = at + mark.len_utf8();
        let kind = match mark {
            '“' | '”' | '„' => '"',
            '‘' | '’' => '\'',
            _ => mark,
        };
        if kind != close {
            if mark == open {
                return Err(at);
            }
            continue;
        }
        let before = bytes[at - 1];
        let precedes_word = rest.next().is_some_and(joins_word);
        match close {
            _ if run > 1 => {
                if bytes[at..].iter().take(run).filter(|&&byte| byte == bytes[from - 1]).count() == run {
                    return Ok(at + run);
                }
            }
            '"' if before == b'\\' && !is_escaped => {}
            '"' | '\'' if precedes_word && before.is_ascii_whitespace() => return Err(at),
            '\'' if precedes_word && before.is_ascii_alphanumeric() => {}
            _ => return Ok(end),
        }
    }
    Err(bytes.len())
}
