//! Expands a signal, written as plain words or as a simple regular expression, into the phrases that it matches.

use std::collections::BTreeMap;

use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind, Look, Repetition};
use subwarden_catalog::{Kind, MAX_PARTS, Phrase, Signal, phrase};

/// The most phrases that one part may expand to. Each becomes an entry in the table that every prompt reads.
const MAX_EXPANSIONS: usize = 1024;

/// The most characters in a class such as `[sz]`, because each one is expanded separately.
const MAX_CLASS: usize = 32;

/// Lists of alternatives that signals use as `{name}`.
pub type WordLists = BTreeMap<String, String>;

pub fn compile_all(kind: Kind, sources: &[String], lists: &WordLists) -> Result<Vec<Signal>, String> {
    sources.iter().map(|source| compile(kind, source, lists)).collect()
}

pub fn compile(kind: Kind, source: &str, lists: &WordLists) -> Result<Signal, String> {
    let mut pattern = source.to_owned();
    if source.contains('{') {
        pattern =
            lists.iter().fold(pattern, |text, (name, list)| text.replace(&format!("{{{name}}}"), &format!("({list})")));
    }
    let any_order = pattern.contains(" & ");
    let parts = parts(&pattern, any_order).and_then(|parts| match parts.len() {
        0 => Err("it has no words".into()),
        2.. if kind == Kind::OtherSense => {
            Err("an entry of `other_senses` must be one phrase, without `.*` or `&`".into())
        }
        1..=MAX_PARTS => Ok(parts),
        _ => Err(format!("it has more than {MAX_PARTS} parts")),
    });
    Ok(Signal { kind, parts: parts.map_err(|cause| format!("signal `{source}`: {cause}"))?, any_order, weight: 0 })
}

fn parts(pattern: &str, any_order: bool) -> Result<Vec<Vec<Phrase>>, String> {
    if !pattern.contains(['(', '|', '\\', '[', '{', '*', '?', '^', '$']) {
        // The signal is plain words, so `+` and `.` have no special meaning.
        return pattern.split(" & ").map(|words| phrases(&[words.into()])).collect();
    }
    let mut parts = Vec::new();
    for side in pattern.split(" & ") {
        let hir = ParserBuilder::new().unicode(false).utf8(false).build().parse(&side.replace("(?i)", ""));
        let hir = hir.map_err(|error| syntax_error(&error))?;
        let items = if let HirKind::Concat(items) = hir.kind() { items } else { std::slice::from_ref(&hir) };
        if any_order && items.iter().any(is_gap) {
            return Err("`.*` and `&` cannot be mixed".into());
        }
        for part in items.split(is_gap).filter(|part| !part.is_empty()) {
            parts.push(phrases(&sequence(part)?)?);
        }
    }
    Ok(parts)
}

pub fn syntax_error(error: &regex_syntax::Error) -> String {
    match error {
        regex_syntax::Error::Parse(error) => error.kind().to_string(),
        regex_syntax::Error::Translate(error) => error.kind().to_string(),
        _ => "it is not a regular expression".into(),
    }
}

fn phrases(expansions: &[String]) -> Result<Vec<Phrase>, String> {
    let mut phrases: Vec<_> = expansions.iter().map(|expansion| phrase(expansion)).collect();
    phrases.sort();
    phrases.dedup();
    if phrases.iter().any(Vec::is_empty) { Err("it could match without any word".into()) } else { Ok(phrases) }
}

fn is_gap(hir: &Hir) -> bool {
    matches!(hir.kind(), HirKind::Repetition(Repetition { max, sub, .. })
        if max.is_none_or(|max| max > 1) && class_contains(sub, b' ') && class_contains(sub, b'a'))
}

fn class_contains(hir: &Hir, byte: u8) -> bool {
    matches!(hir.kind(), HirKind::Class(Class::Bytes(class))
        if class.iter().any(|range| (range.start()..=range.end()).contains(&byte)))
}

fn sequence(items: &[Hir]) -> Result<Vec<String>, String> {
    items.iter().try_fold(vec![String::new()], |starts, item| {
        let ends = expansions(item)?;
        if starts.len() * ends.len() > MAX_EXPANSIONS {
            return Err(format!("it expands to more than {MAX_EXPANSIONS} phrases; split it into several signals"));
        }
        Ok(starts.iter().flat_map(|start| ends.iter().map(move |end| format!("{start}{end}"))).collect())
    })
}

fn expansions(hir: &Hir) -> Result<Vec<String>, String> {
    let one = |text: &str| Ok(vec![text.to_owned()]);
    match hir.kind() {
        HirKind::Literal(literal) => one(&String::from_utf8_lossy(&literal.0)),
        HirKind::Look(Look::Start | Look::End) => one(","),
        HirKind::Empty | HirKind::Look(_) => one(""),
        HirKind::Capture(group) => expansions(&group.sub),
        HirKind::Concat(items) => sequence(items),
        HirKind::Alternation(items) => Ok(items.iter().map(expansions).collect::<Result<Vec<_>, _>>()?.concat()),
        HirKind::Class(_) if class_contains(hir, b' ') => one(" "),
        HirKind::Class(class) => characters(class),
        HirKind::Repetition(_) if is_gap(hir) => Err("`.*` cannot be used inside a group or with `|`".into()),
        HirKind::Repetition(Repetition { min, max, sub, .. }) => {
            let mut expansions = match max {
                Some(1) => expansions(sub)?,
                _ if class_contains(sub, b' ') => vec![" ".into()],
                // Ignore an ending such as `\w*`, because stemming already covers the common endings.
                _ if class_contains(sub, b'a') => vec![String::new()],
                _ if class_contains(sub, b'0') => vec!["0".into()],
                _ => return Err("only `.`, `\\s`, `\\w` and `\\d` can be repeated".into()),
            };
            expansions.extend((*min == 0).then(String::new));
            Ok(expansions)
        }
    }
}

fn characters(class: &Class) -> Result<Vec<String>, String> {
    let characters: Vec<char> = match class {
        Class::Bytes(class) => class.iter().flat_map(|range| range.start()..=range.end()).map(char::from).collect(),
        Class::Unicode(class) => class.iter().flat_map(|range| range.start()..=range.end()).collect(),
    };
    if characters.len() > MAX_CLASS {
        return Err(format!("a character class may contain at most {MAX_CLASS} characters"));
    }
    Ok(characters.into_iter().map(String::from).collect())
}
