//! Explains parse errors that are caused by look-alike characters.
//!
//! Text from a web page or a word processor often contains characters that only look like ASCII spaces
//! and quotation marks. The parser's own error does not help, because the writer cannot see the difference.

/// The most lines that an error lists, which is enough to show that the problem repeats.
const MAX_LINES_NAMED: usize = 5;

/// Parses `text`. If look-alikes are the only problem, returns an error that names them instead of the parser's.
pub fn parse<T, E>(text: &str, parse: impl Fn(&str) -> Result<T, E>, error: impl FnOnce(String) -> E) -> Result<T, E> {
    parse(text).map_err(|original| {
        // Try spaces alone first: a curly apostrophe is valid inside a string, where a straight one might end it.
        let is_the_cause = |plain: &fn(char) -> Option<char>| {
            let fixed: String = text.chars().map(|c| plain(c).unwrap_or(c)).collect();
            fixed != text && parse(&fixed).is_ok()
        };
        let kinds = [plain_space, plain_quote, |c| plain_space(c).or(plain_quote(c))];
        kinds.into_iter().find(is_the_cause).map_or(original, |plain| error(describe(text, plain)))
    })
}

fn plain_space(c: char) -> Option<char> {
    (c.is_whitespace() && !c.is_ascii()).then_some(' ')
}

fn plain_quote(c: char) -> Option<char> {
    match c {
        '“' | '”' | '„' => Some('"'),
        '‘' | '’' => Some('\''),
        _ => None,
    }
}

fn describe(text: &str, plain: fn(char) -> Option<char>) -> String {
    let found = |(number, line): (usize, &str)| {
        let lookalike = line.chars().find(|&c| plain(c).is_some())?;
        let name = match lookalike {
            '\u{a0}' | '\u{202f}' => "a non-breaking space",
            _ if lookalike.is_whitespace() => "a typographic space",
            _ => "a curly quotation mark",
        };
        Some(format!("line {number} has {name} (U+{:04X})", u32::from(lookalike)))
    };
    let lines: Vec<_> = (1..).zip(text.lines()).filter_map(found).take(MAX_LINES_NAMED).collect();
    format!("{}; type the plain character instead", lines.join(", "))
}

#[cfg(test)]
mod tests {
    /// Parses lines of the form `key = 'value'` and returns the error, if any.
    fn parse_error(text: &str) -> Option<String> {
        let is_valid = |line: &str| line.starts_with("key = '") && line.matches('\'').count() == 2;
        let strict = |text: &str| text.lines().all(is_valid).then_some(()).ok_or("malformed".to_owned());
        super::parse(text, strict, |cause| cause).err()
    }

    #[test]
    fn a_look_alike_is_reported_only_when_it_is_the_cause() {
        assert_eq!(parse_error("key = 'it’s\u{a0}fine'"), None);
        assert_eq!(parse_error("key\u{a0}: 'a'").unwrap(), "malformed");
        for (text, cause) in [
            ("key = 'it’s'\nkey =\u{a0}'a'", "line 2 has a non-breaking space (U+00A0)"),
            ("key = '\u{a0}'\nkey = ‘a’", "line 2 has a curly quotation mark (U+2018)"),
            (
                "key\u{3000}= 'a'\r\nkey = ‘a’",
                "line 1 has a typographic space (U+3000), line 2 has a curly quotation mark (U+2018)",
            ),
        ] {
            assert_eq!(parse_error(text).unwrap(), format!("{cause}; type the plain character instead"));
        }
    }
}
