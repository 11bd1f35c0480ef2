//! Checks contract files before any of them is used.

use crate::contract::source::{decode, key_of_file};
use crate::contract::{Contract, Field, Phase, Problem, Tag, parse};
use crate::labels::says_none;
use crate::paths::{ROOT, file_name, is_absolute};
use crate::region::Region;
use crate::settings::{Mode, RequiredFields, Settings};

use super::repair::original_of;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Severity {
    /// A spawn with this contract would be denied, or would not be bound to it.
    Error,
    Warning,
}

#[derive(Debug, PartialEq)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    pub path: String,
    pub line: Option<u32>,
    pub message: String,
}

/// A file that has been checked, for comparison with later ones.
struct Checked<'a> {
    path: &'a str,
    key: String,
    contract: Option<Contract>,
}

/// Returns findings in the order of the files. A file that no task could bind to gets one warning.
pub fn check(files: &[(String, Vec<u8>)], settings: &Settings) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut earlier: Vec<Checked> = Vec::new();
    for (path, bytes) in files {
        let mut add = |severity, Problem { rule, line, message }| {
            findings.push(Finding { rule, severity, path: path.clone(), line, message })
        };
        let Some(key) = key_of_file(file_name(path)) else {
            if !file_name(path).to_lowercase().starts_with("readme") {
                let message = "No task binds to this file: a contract is named <task name>.md.".into();
                add(Severity::Warning, Problem { rule: "not-a-contract", line: None, message });
            }
            continue;
        };
        if let Some(other) = earlier.iter().find(|other| other.key == key) {
            let message = format!("The task name {key} also binds to {}, so neither file is used.", other.path);
            add(Severity::Error, Problem { rule: "ambiguous-name", line: None, message });
        }
        let parsed = decode(bytes)
            .map(parse)
            .map_err(|problem| vec![problem])
            .and_then(|draft| Ok((draft.contract(settings, Tag::opening(file_name(path)))?, draft)));
        let contract = match parsed {
            Ok((contract, draft)) => {
                // A repair runs after the task that it fixes, so the two may share files.
                for other in earlier.iter().filter(|other| original_of(&other.key) != original_of(&key)) {
                    if let Some(message) = overlap(&contract, other, settings) {
                        add(Severity::Error, Problem { rule: "own-overlap", line: draft.line_of(Field::Own), message });
                    }
                }
                for (rule, field, what) in warnings(&contract, settings) {
                    add(
                        Severity::Warning,
                        Problem { rule, line: draft.line_of(field), message: format!("{} {what}.", field.name()) },
                    );
                }
                Some(contract)
            }
            Err(problems) => {
                problems.into_iter().for_each(|problem| add(Severity::Error, problem));
                None
            }
        };
        earlier.push(Checked { path, key, contract });
    }
    findings
}

fn overlap(contract: &Contract, other: &Checked, settings: &Settings) -> Option<String> {
    let theirs = &other.contract.as_ref()?.own;
    let is_exclusive = |region: &&Region| !settings.is_shared(region, None);
    contract.own.iter().filter(is_exclusive).find_map(|owned| {
        let shared = theirs.iter().filter(is_exclusive).find(|theirs| theirs.overlaps(owned))?;
        Some(format!(
            "OWN has {}, which overlaps {} in {}: the two cannot run at once.",
            owned.path, shared.path, other.path
        ))
    })
}

fn warnings(contract: &Contract, settings: &Settings) -> impl Iterator<Item = (&'static str, Field, &'static str)> {
    let (phase, budgets) = (contract.phase, contract.budgets);
    let is_full = settings.fields == RequiredFields::All;
    let length = |field| contract.text(field).chars().count();
    let is_everything = |path: &str| [ROOT, "*", "**", "**/*"].contains(&path);
    let cannot_start = match phase {
        Phase::Discovery => budgets.reads == 0 || budgets.turns == 0,
        Phase::Implementation => budgets.calls_before_write == 0 || budgets.turns == 0,
        Phase::Validation => false,
    };
    let is_decidable = contract.text(Field::Exit).contains(|c: char| c.is_ascii_digit() || "`/".contains(c));
    [
        (
            is_full && length(Field::OutOfScope) + length(Field::MustNot) < length(Field::InScope),
            ("thin-negative-space", Field::OutOfScope, "and MUST NOT together say less than IN SCOPE"),
        ),
        (
            contract.own.iter().any(|owned| is_everything(&owned.path)),
            ("owns-everything", Field::Own, "is the whole project, so no other subagent can write"),
        ),
        (
            contract.own.iter().any(|owned| is_absolute(&owned.path)),
            ("absolute-path", Field::Own, "has an absolute path, which holds on one machine only"),
        ),
        (
            phase != Phase::Discovery
                && contract.bounds_reading()
                && says_none(contract.text(Field::MayRead))
                && contract.readable.is_empty(),
            ("no-read-list", Field::MayRead, "names nothing, so every read outside OWN counts against the budget"),
        ),
        (
            phase == Phase::Implementation && contract.readable.iter().any(|readable| is_everything(&readable.path)),
            ("unbounded-reading", Field::MayRead, "is the whole project; explore in a discovery task first"),
        ),
        (cannot_start, ("zero-budget", Field::Budget, "leaves the subagent nothing to start with")),
        (
            phase != Phase::Discovery && length(Field::Exit) > 0 && !is_decidable,
            ("vague-exit", Field::Exit, "names no `command`, file or number to decide it by"),
        ),
        (
            settings.mode == Mode::Observe,
            (
                "not-briefed",
                Field::Phase,
                "has budgets, states and a report form that no subagent is told while contracts.mode is \"observe\"",
            ),
        ),
    ]
    .into_iter()
    .filter_map(|(applies, warning)| applies.then_some(warning))
}
