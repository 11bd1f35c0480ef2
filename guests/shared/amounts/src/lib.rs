//! Amounts as people type and read them.

/// Reads a number of tokens above 0, such as `500k`, `1.5M` or `250,000`.
pub fn tokens(text: &str) -> Option<u64> {
    let (digits, factor) = match text.strip_suffix(['k', 'K']) {
        Some(digits) => (digits, 1e3),
        None => text.strip_suffix(['m', 'M']).map_or((text, 1.0), |digits| (digits, 1e6)),
    };
    // Without a suffix, a point may separate thousands, so it is not guessed at.
    (factor > 1.0 || !digits.contains('.')).then_some(())?;
    Some((amount(digits)? * factor).round() as u64).filter(|&tokens| tokens > 0)
}

/// Reads a number above 0. A comma counts only between thousands, because in many languages "1,5" is one and a half.
pub fn amount(text: &str) -> Option<f64> {
    let whole = text.split('.').next()?;
    let is_plain = text.bytes().all(|byte| byte.is_ascii_digit() || b".,_".contains(&byte));
    (is_plain && !whole.starts_with("0,") && whole.split(',').skip(1).all(|group| group.len() == 3)).then_some(())?;
    text.replace([',', '_'], "").parse().ok().filter(|amount: &f64| amount.is_finite() && *amount > 0.0)
}

/// Formats a number with commas between its thousands.
pub fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

/// Formats a number in a few characters, such as `950`, `48k` or `1.2M`. It rounds down.
pub fn abbreviated(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        1000..1_000_000 => format!("{}k", number / 1000),
        _ => format!("{}.{}M", grouped(number / 1_000_000), number / 100_000 % 10),
    }
}

/// Formats a number with its noun, such as `1 turn` or `2 turns`.
pub fn counted(number: u64, noun: &str) -> String {
    match (number, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{} {stem}ies", grouped(number)),
        (_, None) => format!("{} {noun}s", grouped(number)),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn tokens_are_read_only_where_there_is_no_doubt() {
        for (text, tokens) in [("500k", 500_000), ("1.5M", 1_500_000), ("250,000", 250_000), ("2_000", 2000), ("7", 7)]
        {
            assert_eq!(super::tokens(text), Some(tokens), "{text}");
        }
        for text in ["", "0", "-5", "1,5m", "0,500k", "500.000", "1e6", "5kb", "k", "inf"] {
            assert_eq!(super::tokens(text), None, "{text}");
        }
    }
}
