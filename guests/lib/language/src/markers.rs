//! The typed markers: `+agents`, `+history`, `+workflow`, `+tokens=` and `+cost=`.

use subwarden_amounts::{amount, tokens};

use crate::letters::{joins_word, starts_with_folded};

/// No request is smaller, so a smaller total is the start of a longer one, such as "2 million".
const MIN_TOKENS: u64 = 1000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Marker {
    Agents(Option<u32>),
    SessionOn,
    SessionOff,
    BadValue,
    History,
    Workflow,
    /// None if its value is not an amount.
    Tokens(Option<u64>),
    Cost(Option<f64>),
}

/// The marker that stands as a word of its own at `at`, and its end.
pub fn parse(text: &str, at: usize) -> Option<(Marker, usize)> {
    let name = text[at..].strip_prefix(['+', '!', '＋', '！'])?;
    let (marker, rest) = [
        ("agents", Marker::Agents(None)),
        ("history", Marker::History),
        ("workflow", Marker::Workflow),
        ("tokens=", Marker::Tokens(None)),
        ("cost=", Marker::Cost(None)),
    ]
    .into_iter()
    .find(|(word, _)| starts_with_folded(name.as_bytes(), word))
    .map(|(word, marker)| (marker, &name[word.len()..]))?;
    if text[..at].ends_with(|c| joins_word(c) || matches!(c, '+' | '!' | '/' | '\\' | '=' | '&' | '#' | '$' | '@')) {
        return None;
    }
    if matches!(marker, Marker::Tokens(_) | Marker::Cost(_)) {
        return total(marker, text, rest);
    }
    if marker == Marker::Agents(None)
        && let Some((marker, rest)) = spaced_value(rest)
    {
        return Some((marker, text.len() - rest.len()));
    }
    let (marker, rest) = match rest.strip_prefix(['=', '＝']) {
        Some(value) if marker == Marker::Agents(None) => {
            let length = value_length(value);
            (with_value(&value[..length]), &value[length..])
        }
        _ if continues_word(rest) => return None,
        _ => (marker, rest),
    };
    Some((marker, text.len() - rest.len()))
}

/// Reads the value of a turn's total. One that does not start with a digit is code, such as `+cost=price`.
fn total(marker: Marker, text: &str, rest: &str) -> Option<(Marker, usize)> {
    let value = rest.trim_start_matches(['$', '€', '£']);
    value.trim_start_matches(['-', '.']).starts_with(|c: char| c.is_ascii_digit()).then_some(())?;
    let length = value.find(|c: char| !c.is_ascii_alphanumeric() && !"-.,_".contains(c)).unwrap_or(value.len());
    let typed = value[..length].trim_end_matches(['.', ',', '-']);
    let marker = match marker {
        Marker::Tokens(_) => Marker::Tokens(tokens(typed).filter(|&tokens| tokens >= MIN_TOKENS)),
        _ => Marker::Cost(amount(typed)),
    };
    Some((marker, text.len() - value.len() + typed.len()))
}

/// Reads " = 4". Code is spaced the same way, so the value must be valid and end the expression.
fn spaced_value(rest: &str) -> Option<(Marker, &str)> {
    let value = [" = ", " =", "= "].into_iter().find_map(|equals| rest.strip_prefix(equals))?;
    let (value, rest) = value.split_at(value_length(value));
    let goes_on =
        [";", "(", "[", "_", "*", "/", " * ", " + ", " / ", " #", " //"].iter().any(|code| rest.starts_with(code));
    Some((with_value(value), rest)).filter(|&(marker, _)| marker != Marker::BadValue && !goes_on)
}

/// Whether `line` opens with "+agents = 4", which is also how a diff adds a setting.
pub fn opens_as_setting(line: &str) -> bool {
    starts_with_folded(line.as_bytes(), "+agents") && spaced_value(&line["+agents".len()..]).is_some()
}

/// Whether the marker's letters run on into a longer word, a file name or an expression.
fn continues_word(rest: &str) -> bool {
    let mut rest = rest.chars();
    match rest.next() {
        Some('.' | '-' | '_' | '\'' | '’') => rest.next().is_some_and(joins_word),
        Some('?') => rest.next() == Some('.'),
        Some(next) => joins_word(next) || matches!(next, '/' | '\\' | '[' | '=' | '@'),
        None => false,
    }
}

/// A value takes in "-1" and "2.5", so that they are reported and not half read.
fn value_length(value: &str) -> usize {
    let end = value.find(|c| !joins_word(c) && c != '-' && c != '.').unwrap_or(value.len());
    value[..end].trim_end_matches(['.', '-']).len()
}

fn with_value(value: &str) -> Marker {
    match number(value) {
        Some(0) => Marker::SessionOff,
        Some(count) => Marker::Agents(Some(count)),
        None if value.eq_ignore_ascii_case("off") => Marker::SessionOff,
        None if value.eq_ignore_ascii_case("session") => Marker::SessionOn,
        None => Marker::BadValue,
    }
}

/// Reads ASCII or full-width digits, saturating.
pub fn number(digits: &str) -> Option<u32> {
    if digits.is_empty() {
        return None;
    }
    digits.chars().try_fold(0u32, |total, digit| {
        let digit = match digit {
            '０'..='９' => digit as u32 - '０' as u32,
            _ => digit.to_digit(10)?,
        };
        Some(total.saturating_mul(10).saturating_add(digit))
    })
}
