//! Expands a shell word: removes its quotes, and substitutes known variables and braces.

use crate::paths::expand_braces;
use crate::region::MAX_PATH_BYTES;

#[derive(Clone, Default)]
pub struct Word {
    /// The word's text, without the parts that are known only at run time.
    pub text: String,
    pub is_partly_unknown: bool,
}

impl Word {
    pub fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_partly_unknown: false }
    }

    pub fn unknown() -> Self {
        Self { text: String::new(), is_partly_unknown: true }
    }

    pub fn known(&self) -> Option<&str> {
        (!self.is_partly_unknown).then_some(&self.text)
    }

    pub fn is(&self, text: &str) -> bool {
        self.known() == Some(text)
    }
}

pub struct Expansion {
    pub words: Vec<Word>,
    /// The word runs a command to get its value.
    pub substitutes: bool,
    /// The word continues past a space or an operator. In `echo a=1 b[; rm c`, the parser mistakes the bracket
    /// for a subscript and includes all that follows in it.
    pub overruns: bool,
}

pub fn expand(raw: &str, variables: &[(String, Word)]) -> Expansion {
    let mut word = Word { text: String::new(), is_partly_unknown: raw.starts_with("<(") || raw.starts_with(">(") };
    let (mut substitutes, mut has_braces, mut quote) = (word.is_partly_unknown, false, None);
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
                // Before a letter, a backslash is far more often a Windows separator than an escape.
                let escapes =
                    if quote.is_some() { "$`\"\\\n".contains(next) } else { is_first || !next.is_alphanumeric() };
                word.text.extend((!escapes).then_some('\\').into_iter().chain((next != '\n').then_some(next)));
            }
            ('`', _) => (word.is_partly_unknown, substitutes) = (true, true),
            ('$', None) if rest.starts_with(['\'', '"']) => {}
            ('$', _) if rest.starts_with('(') => {
                word.is_partly_unknown = true;
                substitutes |= !rest.starts_with("((");
            }
            ('$', _) if rest.starts_with(|next: char| next.is_alphanumeric() || "_{@*#?!$".contains(next)) => {
                let (name, after) = variable_name(rest);
                rest = after;
                match variables.iter().rfind(|(known, _)| known == name).and_then(|(_, value)| value.known()) {
                    // Limit the length, because variables that include each other could double at every step.
                    Some(value) if word.text.len() + value.len() <= MAX_PATH_BYTES => word.text += value,
                    _ => word.is_partly_unknown = true,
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

/// Returns the name after a `$`, and the text that follows. The name is empty if the expansion is not a plain variable.
fn variable_name(text: &str) -> (&str, &str) {
    let split = |text: &'_ str| text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    let Some(braced) = text.strip_prefix('{') else { return text.split_at(split(text)) };
    let (name, after) = braced.split_at(split(braced));
    after.strip_prefix('}').map_or(("", text), |after| (name, after))
}
