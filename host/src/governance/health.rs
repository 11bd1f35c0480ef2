//! The `doctor` checks of a project's and the user's rules and roles. Stale files do not weaken the gate, so these checks only warn.

use std::path::Path;

use anyhow::Result;
use subwarden_config::Config;
use subwarden_runtime::{Host, RuleChecker};
use subwarden_world::{Check, CheckStatus, Finding, Problem};

use super::{WORDING_RULES, roles};

/// # Errors
/// If a component fails.
pub fn checks(host: &Host, project: &Path, config: &Config) -> Result<Vec<Check>> {
    let checker = RuleChecker::start(host, project, config)?;
    let rules = super::check(&checker, project)?;
    let mut roles = roles::survey(host, &checker, Some(project), config, &[], false)?.review;
    // The user's own roles have a check of their own.
    roles.findings.retain(|finding| Path::new(&finding.path).is_relative());
    let (wording, copies): (Vec<_>, Vec<_>) =
        rules.review.findings.into_iter().partition(|finding| finding.rule.starts_with(WORDING_RULES));
    let version = match copies.is_empty() {
        true => format!("The project carries the delegation policy {}.", rules.policy_version),
        false => "The project has not adopted a delegation policy; `subwarden rules sync` would add one.".into(),
    };
    let verdict = |id, findings: &[Finding], problems, if_fine: &str, command| {
        let errors = findings.iter().filter(|finding| finding.is_error);
        let fine = || Check { id: String::from(id), status: CheckStatus::Ok, message: if_fine.into(), remedy: None };
        warning(id, errors, problems, &format!("subwarden {command} check")).unwrap_or_else(fine)
    };
    Ok(vec![
        verdict(
            "legacy_subagent_policy_detected",
            &wording,
            &rules.review.problems,
            "No rule invites delegation unasked.",
            "rules",
        ),
        verdict("shared_agent_rules_version", &copies, &rules.review.problems, &version, "rules"),
        verdict("portable_agent_profile_drift", &roles.findings, &roles.problems, "No role file is stale.", "roles"),
    ])
}

/// The warnings about the user's own files, which apply in every project.
///
/// # Errors
/// If a component fails.
pub fn user_checks(host: &Host, config: &Config) -> Result<Vec<Check>> {
    if !RuleChecker::installed(host).is_ok_and(|(checker, _)| checker.manifest.read.user_instruction_files) {
        return Ok(Vec::new());
    }
    let mut stale = Vec::new();
    for (home, checked) in super::check_user(host, config)? {
        let errors = checked.review.findings.into_iter().filter(|finding| finding.is_error);
        stale.extend(errors.map(|finding| Finding { path: home.join(&finding.path).display().to_string(), ..finding }));
    }
    let roles =
        roles::survey(host, &RuleChecker::start_for_user(host, None, config)?, None, config, &[], false)?.review;
    let checks = [
        warning("legacy_user_policy_detected", stale.iter(), &[], "subwarden rules check --user"),
        // Nobody reviews the user's roles, so a pin that cannot be checked is worth a warning too.
        warning("user_agent_profile_drift", roles.findings.iter(), &roles.problems, "subwarden roles check --user"),
    ];
    Ok(checks.into_iter().flatten().collect())
}

fn warning<'a>(
    id: &str,
    findings: impl Iterator<Item = &'a Finding>,
    problems: &'a [Problem],
    remedy: &str,
) -> Option<Check> {
    let findings = findings.map(|finding| (&finding.path, &finding.message));
    let mut faults = problems.iter().map(|problem| (&problem.path, &problem.cause)).chain(findings);
    let (path, first) = faults.next()?;
    let message = match faults.count() {
        0 => format!("{path}: {first}."),
        more => format!("{path}: {first}, and {more} more."),
    };
    Some(Check { id: id.into(), status: CheckStatus::Warning, message, remedy: Some(remedy.into()) })
}
