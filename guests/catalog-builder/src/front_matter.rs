//! Parses the YAML front matter of a `SKILL.md`.

use std::collections::BTreeMap;

use serde_saphyr::granit_parser::{Event, Parser};
use subwarden_front_matter::{Parts, split};

/// The top-level fields that have a scalar value, by their lower-case keys.
pub type Fields = BTreeMap<String, String>;

/// Returns the fields and the body that follows them.
pub fn parse(text: &str) -> Result<(Fields, &str), String> {
    let Parts { yaml, body } = split(text.trim_start()).ok_or("it does not start with a `---` line")?;
    let body = body.ok_or("its front matter has no closing `---` line")?;
    // YAML forbids control characters, but a stray one from a bad paste should not hide the skill.
    let yaml = yaml.replace(|c: char| c.is_control() && !c.is_whitespace(), " ");
    let fields = scalars(&yaml).or_else(|cause| scalars(&quote_plain_values(&yaml)).map_err(|_| cause))?;
    Ok((fields, body))
}

/// Reads events and builds no tree, so that aliases cannot multiply and nesting cannot overflow the stack.
fn scalars(yaml: &str) -> Result<Fields, String> {
    let (mut fields, mut key, mut depth) = (Fields::new(), None, 0);
    for event in Parser::new_from_str(yaml) {
        let (event, span) = event.map_err(|error| {
            format!("its front matter is not YAML: {} (line {})", error.info(), error.marker().line() + 1)
        })?;
        match event {
            Event::MappingStart { .. } | Event::SequenceStart { .. } => depth += 1,
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => (depth, key) = (depth - 1, None),
            Event::Alias { .. } => key = None,
            Event::Scalar { value, .. } if depth == 1 => match key.take() {
                // The parser reports a missing value as `~`, although the source has no such text.
                Some(key) if span.is_empty() => drop(fields.insert(key, String::new())),
                Some(key) => drop(fields.insert(key, value.into_owned())),
                None => key = Some(value.to_ascii_lowercase()),
            },
            _ => {}
        }
    }
    Ok(fields)
}

/// Rewrites plain values as block scalars. Clients accept `description: Use when: …`, which YAML does not.
fn quote_plain_values(yaml: &str) -> String {
    let rewrite = |line: &str| match line.split_once(": ").map(|(key, value)| (key, value.trim())) {
        Some((key, value)) if !key.starts_with([' ', '\t', '#', '-']) && is_plain_text(key, value) => {
            format!("{key}: >-\n {value}\n")
        }
        _ => format!("{line}\n"),
    };
    yaml.lines().map(rewrite).collect()
}

fn is_plain_text(key: &str, value: &str) -> bool {
    let has_words_after = |closer| value[1..].contains(closer) && !value.ends_with(closer);
    match value.chars().next() {
        None | Some('|' | '>') => false,
        Some(quote @ ('"' | '\'')) => has_words_after(quote),
        // Other keys have values such as `[file] [flags]`. They are never read, so quoting them is harmless.
        Some('[') => has_words_after(']') || !matches!(key, "name" | "description") && value.ends_with(']'),
        Some('{') => has_words_after('}'),
        Some(_) => true,
    }
}
