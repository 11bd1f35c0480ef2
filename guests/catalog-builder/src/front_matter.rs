//! The YAML at the top of a `SKILL.md`.

use std::collections::BTreeMap;

use yaml_rust2::parser::{Event, Parser};

/// The top-level keys that hold one value, in lower case.
pub type Fields = BTreeMap<String, String>;

/// The fields, and the body after them.
pub fn parse(text: &str) -> Result<(Fields, &str), String> {
    let mut lines = text.trim_start().split_inclusive('\n');
    let opening = lines.next().filter(|line| line.trim_end() == "---").ok_or("it does not start with a `---` line")?;
    let rest = &text.trim_start()[opening.len()..];
    let length: usize = lines.take_while(|line| line.trim_end() != "---").map(str::len).sum();
    let (yaml, body) = rest.split_at(length);
    if body.is_empty() {
        return Err("its front matter has no closing `---` line".into());
    }
    let fields = scalars(yaml).or_else(|cause| scalars(&quote_prose(yaml)).map_err(|_| cause))?;
    Ok((fields, body))
}

/// Reads events and builds no tree, so that aliases cannot multiply and nesting cannot overflow the stack.
fn scalars(yaml: &str) -> Result<Fields, String> {
    let mut parser = Parser::new_from_str(yaml);
    let (mut fields, mut key, mut depth) = (Fields::new(), None, 0);
    loop {
        let (event, _) = parser.next_token().map_err(|error| {
            format!("its front matter is not YAML: {} (line {})", error.info(), error.marker().line() + 1)
        })?;
        match event {
            Event::StreamEnd => return Ok(fields),
            Event::MappingStart(..) | Event::SequenceStart(..) => depth += 1,
            Event::MappingEnd | Event::SequenceEnd => (depth, key) = (depth - 1, None),
            Event::Alias(_) => key = None,
            Event::Scalar(value, ..) if depth == 1 => match key.take() {
                Some(key) => drop(fields.insert(key, value)),
                None => key = Some(value.to_ascii_lowercase()),
            },
            _ => {}
        }
    }
}

/// Rewrites plain values as block scalars. Clients accept `description: Use when: …`, which YAML does not.
fn quote_prose(yaml: &str) -> String {
    let rewrite = |line: &str| match line.split_once(": ").map(|(key, value)| (key, value.trim())) {
        Some((key, value)) if !key.starts_with([' ', '\t', '#', '-']) && is_prose(key, value) => {
            format!("{key}: >-\n {value}\n")
        }
        _ => format!("{line}\n"),
    };
    yaml.lines().map(rewrite).collect()
}

fn is_prose(key: &str, value: &str) -> bool {
    let has_words_after = |closer| value[1..].contains(closer) && !value.ends_with(closer);
    match value.chars().next() {
        None | Some('|' | '>') => false,
        Some(quote @ ('"' | '\'')) => has_words_after(quote),
        // Other keys hold such things as `[file] [flags]`, and are not read anyway.
        Some('[') => has_words_after(']') || !matches!(key, "name" | "description") && value.ends_with(']'),
        Some('{') => has_words_after('}'),
        Some(_) => true,
    }
}
