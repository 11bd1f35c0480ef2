//! Turns a document's stale wording into findings.

use std::collections::BTreeSet;

use serde::Deserialize;
use toml::Spanned;

use crate::project::Document;
use crate::report::{LEGACY_AUTOMATIC, LEGACY_DEFAULT, LEGACY_LIBERAL, LEGACY_SAVINGS};
use crate::source::Lines;
use crate::wording::{self, Claim, Language, Mention, Stance};
use crate::{Finding, markdown};

const SUPPRESSION: &str = "<!-- subwarden:ignore";

pub fn findings(document: &Document) -> Vec<Finding> {
    let lines = Lines::of(&document.text);
    let claims = mentions(document).into_iter().filter_map(|mention| match mention.stance {
        Stance::Legacy(claim, language) => Some(lines.locate(finding(&document.path, claim, language), mention.span)),
        _ => None,
    });
    claims.collect()
}

/// Returns the document's sentences about delegation. A suppressed sentence is marked as harmless.
pub fn mentions(document: &Document) -> Vec<Mention> {
    let text = &document.text;
    let mut mentions =
        if document.path.ends_with(".toml") { toml_mentions(text) } else { wording::mentions(text, document.is_role) };
    if text.contains(SUPPRESSION) {
        let (lines, suppressed) = (Lines::of(text), suppressed_lines(text));
        for mention in &mut mentions {
            if suppressed.range(lines.number(mention.span.start)..=lines.number(mention.span.end - 1)).next().is_some()
            {
                mention.stance = Stance::Harmless;
            }
        }
    }
    mentions
}

/// A suppression comment applies to its own line. If it is alone on that line, it also applies to the
/// next line that is not blank.
fn suppressed_lines(text: &str) -> BTreeSet<u32> {
    let mut suppressed = BTreeSet::new();
    let mut pending = false;
    for (number, (_, line)) in (1..).zip(markdown::lines(text)).filter(|(_, (_, line))| !line.trim().is_empty()) {
        if pending || line.contains(SUPPRESSION) {
            suppressed.insert(number);
        }
        let line = line.trim().trim_start_matches(['#', '>', ' ']);
        pending = line.starts_with(SUPPRESSION) && line.ends_with("-->");
    }
    suppressed
}

#[derive(Default, Deserialize)]
struct TomlRole {
    description: Option<Spanned<String>>,
    developer_instructions: Option<Spanned<String>>,
}

/// Reads the strings without unescaping them, so that offsets in them match offsets in the file.
fn toml_mentions(text: &str) -> Vec<Mention> {
    // Ignore a file that does not parse, because the client cannot load it either.
    let role: TomlRole = toml::from_str(text).unwrap_or_default();
    let mut all = Vec::new();
    for (value, is_description) in [(role.description, true), (role.developer_instructions, false)] {
        let Some(span) = value.map(|value| value.span()) else { continue };
        let opened = text[span.clone()].trim_start_matches(['"', '\'']);
        let start = span.end - opened.len();
        let prose = opened.trim_end_matches(['"', '\'']).replace("\\n", " \n");
        let found =
            if is_description { wording::mentions_in_description(&prose) } else { wording::mentions(&prose, false) };
        all.extend(
            found.into_iter().map(|found| Mention { span: start + found.span.start..start + found.span.end, ..found }),
        );
    }
    all
}

fn finding(path: &str, claim: Claim, language: Language) -> Finding {
    let (rule, message) = match claim {
        Claim::Liberal => (LEGACY_LIBERAL, "this encourages liberal use of subagents, which are opt-in"),
        Claim::Default => (LEGACY_DEFAULT, "this makes delegation the default, though subagents are opt-in"),
        Claim::Automatic => (LEGACY_AUTOMATIC, "this starts subagents without the user's request"),
        Claim::SavesTokens => (LEGACY_SAVINGS, "this says that subagents save tokens, though each one adds overhead"),
    };
    rule.finding(path, message, rewrite(claim, language))
}

pub fn rewrite(claim: Claim, language: Language) -> &'static str {
    let name = match claim {
        Claim::Liberal => "liberal",
        Claim::Default => "default",
        Claim::Automatic => "automatic",
        Claim::SavesTokens => "saves-tokens",
    };
    language.note(name).expect("the English file has every rewrite")
}
