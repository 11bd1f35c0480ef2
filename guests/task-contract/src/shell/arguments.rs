//! Splits a program's arguments into options and operands.

use super::words::Word;

pub struct Arguments {
    /// Each option with its dashes, and with its value if it takes one. `-rn` counts as two options.
    options: Vec<(String, Option<Word>)>,
    pub operands: Vec<Word>,
    /// How many operands came before `--`.
    pub divider: Option<usize>,
}

/// Returns whether the space-separated list `names` contains `name`.
pub fn is_listed(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|listed| listed == name)
}

impl Arguments {
    /// `valued` lists the options that take a value.
    pub fn parse(words: &[Word], valued: &str) -> Self {
        let mut parsed = Self { options: Vec::new(), operands: Vec::new(), divider: None };
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let part = |text: &str| Word { text: text.into(), is_partly_unknown: word.is_partly_unknown };
            if parsed.divider.is_some() || !word.text.starts_with('-') || word.text == "-" {
                parsed.operands.push(word.clone());
            } else if word.text == "--" {
                parsed.divider = Some(parsed.operands.len());
            } else if word.text.starts_with("--") || is_listed(valued, &word.text) {
                parsed.options.push(match word.text.split_once('=') {
                    Some((name, value)) => (name.into(), Some(part(value))),
                    None => (word.text.clone(), is_listed(valued, &word.text).then(|| words.next().cloned()).flatten()),
                });
            } else {
                for (at, letter) in word.text.char_indices().skip(1) {
                    let (name, rest) = (format!("-{letter}"), &word.text[at + letter.len_utf8()..]);
                    if is_listed(valued, &name) {
                        parsed
                            .options
                            .push((name, if rest.is_empty() { words.next().cloned() } else { Some(part(rest)) }));
                        break;
                    }
                    parsed.options.push((name, None));
                }
            }
        }
        parsed
    }

    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, _)| is_listed(names, name))
    }

    pub fn has_only(&self, names: &str) -> bool {
        self.options.iter().all(|(name, _)| is_listed(names, name))
    }

    pub fn value(&self, names: &str) -> Option<&Word> {
        self.values(names).next()
    }

    pub fn values<'a>(&'a self, names: &str) -> impl Iterator<Item = &'a Word> {
        self.options.iter().filter(move |(name, _)| is_listed(names, name)).filter_map(|(_, value)| value.as_ref())
    }

    /// Returns the operands without the script or pattern. That is the first operand, unless one of `options` gives it.
    pub fn after_script(&self, options: &str) -> &[Word] {
        self.operands.get(usize::from(!self.has(options))..).unwrap_or_default()
    }
}

/// Returns the words from the first operand on, which are the command that a wrapper runs.
pub fn skip_options<'w>(mut words: &'w [Word], valued: &str) -> &'w [Word] {
    while let Some((first, rest)) = words.split_first().filter(|(first, _)| first.text.starts_with(['-', '+'])) {
        words = rest.get(usize::from(is_listed(valued, &first.text))..).unwrap_or_default();
    }
    words
}
