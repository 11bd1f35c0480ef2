//! Turns a document's stale wording into findings.

use std::collections::BTreeSet;

use serde::Deserialize;
use toml::Spanned;

use crate::project::{Document, Roles, role_name};
use crate::report::{LEGACY_AUTOMATIC, LEGACY_DEFAULT, LEGACY_LIBERAL, LEGACY_ORDER, LEGACY_SAVINGS};
use crate::source::Lines;
use crate::wording::{self, Claim, Language, Loaded, Mention, Stance};
use crate::{Finding, Severity, markdown};

const SUPPRESSION: &str = "<!-- subwarden:ignore";

pub fn findings(document: &Document, roles: &Roles) -> Vec<Finding> {
    let (lines, path) = (Lines::of(&document.text), &document.path);
    let mut last_order = None;
    let found = mentions(document, roles).into_iter().filter_map(|mention| {
        let is_allowed = !mention.roles.is_empty() && mention.roles.iter().all(|role| roles.exempt.contains(role));
        let line = lines.number(mention.span.start);
        let finding = match mention.stance {
            Stance::Legacy { claim: Claim::Default | Claim::Automatic, .. } | Stance::StandingOrder if is_allowed => {
                None
            }
            Stance::Legacy { claim, language, is_sure } => Some(claim_finding(path, claim, language, is_sure)),
            Stance::StandingOrder if last_order.replace(line) != Some(line) => {
                Some(order_finding(path, &mention.roles))
            }
            _ => None,
        };
        Some(lines.locate(finding?, mention.span))
    });
    found.collect()
}

/// Returns the document's sentences about delegation. A suppressed sentence is marked as harmless.
pub fn mentions(document: &Document, roles: &Roles) -> Vec<Mention> {
    let text = &document.text;
    let mut mentions = match document.path.ends_with(".toml") {
        true => toml_mentions(document, roles),
        false => wording::mentions(text, document.loaded, &roles.installed),
    };
    if document.loaded == Loaded::AsRole {
        let own_name = role_name(&document.path);
        mentions.iter_mut().filter(|found| found.roles.is_empty()).for_each(|found| found.roles.push(own_name.clone()));
    }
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

/// A role or a command.
#[derive(Default, Deserialize)]
struct TomlFile {
    description: Option<Spanned<String>>,
    #[serde(alias = "prompt")]
    developer_instructions: Option<Spanned<String>>,
}

/// Reads the strings without unescaping them, so that offsets in them match offsets in the file.
fn toml_mentions(Document { text, loaded, .. }: &Document, roles: &Roles) -> Vec<Mention> {
    // Ignore a file that does not parse, because the client cannot load it either.
    let role: TomlFile = toml::from_str(text).unwrap_or_default();
    let mut all = Vec::new();
    for (value, is_description) in [(role.description, *loaded == Loaded::AsRole), (role.developer_instructions, false)]
    {
        let Some(span) = value.map(|value| value.span()) else { continue };
        let opened = text[span.clone()].trim_start_matches(['"', '\'']);
        let start = span.end - opened.len();
        let prose = opened.trim_end_matches(['"', '\'']).replace("\\n", " \n");
        let found = if is_description {
            wording::mentions_in_description(&prose)
        } else {
            wording::mentions(&prose, Loaded::OnDemand, &roles.installed)
        };
        all.extend(
            found.into_iter().map(|found| Mention { span: start + found.span.start..start + found.span.end, ..found }),
        );
    }
    all
}

fn order_finding(path: &str, roles: &[String]) -> Finding {
    let reword = "Reword it so that it applies only when the user asks for subagents";
    let (what, fix) = match roles.first() {
        Some(role) => (format!("the role {role}"), format!("{reword}, or add \"{role}\" to `budget.exempt_roles`.")),
        None => ("a subagent".into(), format!("{reword}.")),
    };
    LEGACY_ORDER.finding(path, format!("this orders {what}, which the gate denies unless the user asks"), fix)
}

fn claim_finding(path: &str, claim: Claim, language: Language, is_sure: bool) -> Finding {
    let (rule, message) = match claim {
        Claim::Liberal => (LEGACY_LIBERAL, "this encourages liberal use of subagents, which are opt-in"),
        Claim::Default => (LEGACY_DEFAULT, "this makes delegation the default, though subagents are opt-in"),
        Claim::Automatic => (LEGACY_AUTOMATIC, "this starts subagents without the user's request"),
        Claim::SparesContext => (LEGACY_SAVINGS, "this hands work to subagents to spare the main context, unasked"),
        Claim::SavesTokens => (LEGACY_SAVINGS, "this says that subagents save tokens, though each one adds overhead"),
    };
    let severity = if is_sure { Severity::Error } else { Severity::Warning };
    Finding { severity, ..rule.finding(path, message, rewrite(claim, language)) }
}

pub fn rewrite(claim: Claim, language: Language) -> &'static str {
    let name = match claim {
        Claim::Liberal => "liberal",
        Claim::Default | Claim::SparesContext => "default",
        Claim::Automatic => "automatic",
        Claim::SavesTokens => "saves-tokens",
    };
    language.note(name).expect("the English file has every rewrite")
}
