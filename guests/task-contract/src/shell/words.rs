//! The value of a word once its quotes are gone.

use crate::paths::expand_braces;
use crate::region::MAX_PATH_BYTES;

#[derive(Clone, Default)]
pub struct Word {
    /// Without the parts that only running the command would tell.
    pub text: String,
    pub has_gaps: bool,
}

impl Word {
    pub fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), has_gaps: false }
    }

    pub fn unknown() -> Self {
        Self { text: String::new(), has_gaps: true }
    }

    pub fn known(&self) -> Option<&str> {
        (!self.has_gaps).then_some(&self.text)
    }

    pub fn is(&self, text: &str) -> bool {
        self.known() == Some(text)
    }
}

pub struct Expansion {
    pub words: Vec<Word>,
    /// It runs a command to get its value.
    pub substitutes: bool,
    /// It goes on past a space or an operator. In `echo a=1 b[; rm c` the parser takes the bracket
    /// for a subscript, and all that follows for part of it.
    pub overruns: bool,
}

pub fn expand(raw: &str, variables: &[(String, Word)]) -> Expansion {
    let mut word = Word { text: String::new(), has_gaps: raw.starts_with("<(") || raw.starts_with(">(") };
    let (mut substitutes, mut has_braces, mut quote) = (word.has_gaps, false, None);
    let (mut brackets, mut overruns) = (0_usize, false);
    let mut rest = raw;
    while let Some(c) = rest.chars().next() {
        let is_first = rest.len() == raw.len();
        rest = &rest[c.len_utf8()..];
        match (c, quote) {
            ('\'' | '"', None) => quote = Some(c),
            (_, Some(open)) if c == open => quote = None,
            (_, Some('\'')) => word.text.push(c),
            ('\\', _) => {
                let Some(next) = rest.chars().next() else { break };
                rest = &rest[next.len_utf8()..];
                // Before a letter it is far more often a Windows separator than an escape.
                let escapes =
                    if quote.is_some() { "$`\"\\\n".contains(next) } else { is_first || !next.is_alphanumeric() };
                word.text.extend((!escapes).then_some('\\').into_iter().chain((next != '\n').then_some(next)));
            }
            ('`', _) => (word.has_gaps, substitutes) = (true, true),
            ('$', None) if rest.starts_with(['\'', '"']) => {}
            ('$', _) if rest.starts_with('(') => {
                word.has_gaps = true;
                substitutes |= !rest.starts_with("((");
            }
            ('$', _) if rest.starts_with(|next: char| next.is_alphanumeric() || "_{@*#?!$".contains(next)) => {
                let (name, after) = variable_name(rest);
                rest = after;
                match variables.iter().rfind(|(known, _)| known == name).and_then(|(_, value)| value.known()) {
                    // Values that are put into each other would otherwise double at every step.
                    Some(value) if word.text.len() + value.len() <= MAX_PATH_BYTES => word.text += value,
                    _ => word.has_gaps = true,
                }
            }
            _ => {
                match c {
                    _ if quote.is_some() => {}
                    '{' => has_braces = true,
                    '[' if brackets > 0 || !substitutes => brackets += 1,
                    ']' => brackets = brackets.saturating_sub(1),
                    _ => overruns |= brackets > 0 && " \t\n;&|<>".contains(c),
                }
                word.text.push(c);
            }
        }
    }
    let words = match word.known().filter(|text| has_braces && text.len() <= MAX_PATH_BYTES).map(expand_braces) {
        Some(Some(alternatives)) => alternatives.into_iter().map(Word::plain).collect(),
        Some(None) => vec![Word::unknown()],
        None => vec![word],
    };
    Expansion { words, substitutes, overruns }
}

/// Whether text in which quotes protect nothing, such as a here-document, has a command substitution.
pub fn runs_command(text: &str) -> bool {
    let mut rest = text.as_bytes();
    loop {
        rest = match rest {
            [] => return false,
            [b'\\', _, after @ ..] | [b'$', b'(', b'(', after @ ..] => after,
            [b'`', ..] | [b'$', b'(', ..] => return true,
            [_, after @ ..] => after,
        };
    }
}

/// The name after a `$`, and what follows it. The name is empty if the expansion does more.
fn variable_name(text: &str) -> (&str, &str) {
    let split = |text: &'_ str| text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    let Some(braced) = text.strip_prefix('{') else { return text.split_at(split(text)) };
    let (name, after) = braced.split_at(split(braced));
    after.strip_prefix('}').map_or(("", text), |after| (name, after))
}
