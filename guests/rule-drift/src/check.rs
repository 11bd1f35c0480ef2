//! Compares a project with the policy.

use std::path::Path;

use crate::block::{self, Block, State};
use crate::bundle::{self, COPY_FOLDER};
use crate::project::{Document, Roles};
use crate::report::{BLOCK_EDITED, BLOCK_ORPHANED, BLOCK_OUTDATED, POLICY_INCOMPLETE, POLICY_MISSING};
use crate::source::{self, Lines};
use crate::targets::{Target, Targets};
use crate::wording::Loaded;
use crate::{Finding, PolicyBundle, Project, Report, Severity, legacy, wording};

const RUN_SYNC: &str = "Run `subwarden rules sync`.";
const RUN_SYNC_APPLY: &str =
    "Run `subwarden rules sync --apply`. Without that flag, a sync changes only what Subwarden manages.";

/// Bytes of a file that are checked when a session starts, since the user is waiting. Clients truncate
/// a larger file or warn about its size.
const MAX_QUICK_BYTES: usize = 64 << 10;

pub fn check(project: &Project, bundle: &PolicyBundle) -> Report {
    let mut findings = Vec::new();
    let (mut files_checked, roles) = (0, project.roles());
    let targets = Targets::scan(project, bundle, |document| {
        files_checked += 1;
        findings.extend(legacy::findings(document, &roles));
    });
    let is_adopted = targets.is_adopted();
    for (path, target) in &targets.files {
        let lines = Lines::of(target.text.as_deref().unwrap_or_default());
        let drifted = |block: &Block| Some(lines.locate(drift_finding(path, block, bundle)?, block.span.clone()));
        findings.extend(target.blocks.iter().filter_map(drifted));
        findings.extend(missing_block_finding(path, target, is_adopted));
    }
    findings.sort_by(|a, b| (&a.path, a.line, a.columns).cmp(&(&b.path, b.line, b.columns)));
    Report { policy_version: bundle.version().into(), findings, problems: targets.problems, files_checked }
}

fn missing_block_finding(path: &str, target: &Target, is_adopted: bool) -> Option<Finding> {
    if !target.blocks.is_empty() {
        return None;
    }
    let (state, fix) = match target.text {
        Some(_) => ("has no managed block", RUN_SYNC_APPLY),
        None => ("does not exist", RUN_SYNC),
    };
    if path.starts_with(COPY_FOLDER) {
        is_adopted.then(|| POLICY_INCOMPLETE.finding(path, format!("this policy file {state}"), fix))
    } else {
        Some(POLICY_MISSING.finding(path, format!("the delegation policy is missing: this file {state}"), fix))
    }
}

fn drift_finding(path: &str, block: &Block, bundle: &PolicyBundle) -> Option<Finding> {
    let (found, wanted) = (&block.policy_version, bundle.version());
    let Some(body) = bundle.body_for(path) else {
        return Some(BLOCK_ORPHANED.finding(path, format!("policy {wanted} no longer has this file"), RUN_SYNC));
    };
    Some(match block.state(wanted, body) {
        State::Current => return None,
        State::Edited => BLOCK_EDITED.finding(
            path,
            "this managed block was edited",
            "Move your own text outside the markers, then run `subwarden rules sync --apply`.",
        ),
        State::Outdated if found == wanted => {
            BLOCK_OUTDATED.finding(path, format!("policy {wanted} has changed since this block was written"), RUN_SYNC)
        }
        State::Outdated => {
            BLOCK_OUTDATED.finding(path, format!("this block contains policy {found}, not {wanted}"), RUN_SYNC)
        }
    })
}

/// Returns one short warning if one of these files is stale. Only [`check`] reports unreadable files.
pub fn quick_check(root: &Path, files: &[String], team_version: Option<&str>) -> Option<String> {
    files.iter().find_map(|path| {
        let text = source::read(root, path).ok()??;
        let (line, error) = first_issue(path, &text, team_version)?;
        Some(format!("{path}:{line} {error}. Run `subwarden rules check`."))
    })
}

fn first_issue(path: &str, text: &str, team_version: Option<&str>) -> Option<(u32, &'static str)> {
    let blocks = block::find(text).unwrap_or_default();
    for block in &blocks {
        if block.is_edited() {
            return Some((Lines::of(text).number(block.span.start), "has an edited delegation policy"));
        } else if team_version
            .map_or_else(|| bundle::is_older_built_in(&block.policy_version), |wanted| wanted != block.policy_version)
        {
            return Some((Lines::of(text).number(block.span.start), "has an outdated delegation policy"));
        }
    }
    // Skip the built-in block. It has no stale rules, and is often the file's only text about delegation.
    let own_text = match blocks.as_slice() {
        [block] if block.policy_version == PolicyBundle::built_in().version() => {
            [&text[..block.span.start], &text[block.span.end..]]
        }
        _ => [text, ""],
    };
    if !own_text.into_iter().any(wording::may_mention_delegation) {
        return None;
    }
    let text = text[..text.floor_char_boundary(MAX_QUICK_BYTES)].into();
    let findings = legacy::findings(&Document { loaded: Loaded::Always, path: path.into(), text }, &Roles::default());
    // This warning comes in every session, so it is only for a sure finding. The exempt roles are not known here.
    let is_sure = |finding: &&Finding| finding.severity == Severity::Error;
    Some((findings.iter().find(is_sure)?.line?, "has a stale rule about subagents"))
}
