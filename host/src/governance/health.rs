//! The `doctor` checks of a project's rules and roles. Stale files do not weaken the gate, so these checks only warn.

use std::path::Path;

use anyhow::Result;
use subwarden_config::Config;
use subwarden_runtime::{Host, RuleChecker};
use subwarden_world::{Check, CheckStatus, Finding, Problem};

use super::roles;

/// The prefix of the rules about wording. The other rules of `rules check` are about the policy's copies.
const WORDING_RULES: &str = "legacy-";

/// # Errors
/// If a component fails.
pub fn checks(host: &Host, project: &Path, config: &Config) -> Result<Vec<Check>> {
    let checker = RuleChecker::start(host, project, config)?;
    let rules = super::check(&checker, project)?;
    let roles = roles::survey(host, &checker, project, config, &[], false)?.review;
    let (wording, copies): (Vec<_>, Vec<_>) =
        rules.review.findings.into_iter().partition(|finding| finding.rule.starts_with(WORDING_RULES));
    let version = match copies.is_empty() {
        true => format!("The project carries the delegation policy {}.", rules.policy_version),
        false => "The project has not adopted a delegation policy; `subwarden rules sync` would add one.".into(),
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

fn verdict(id: &str, findings: &[Finding], problems: &[Problem], if_fine: &str, command: &str) -> Check {
    let errors = findings.iter().filter(|finding| finding.is_error).map(|finding| (&finding.path, &finding.message));
    let mut faults = problems.iter().map(|problem| (&problem.path, &problem.cause)).chain(errors);
    let Some((path, first)) = faults.next() else {
        return Check { id: id.into(), status: CheckStatus::Ok, message: if_fine.into(), remedy: None };
    };
    let message = match faults.count() {
        0 => format!("{path}: {first}."),
        more => format!("{path}: {first}, and {more} more."),
    };
    Check { id: id.into(), status: CheckStatus::Warning, message, remedy: Some(format!("subwarden {command} check")) }
}
