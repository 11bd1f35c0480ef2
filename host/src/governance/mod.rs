//! The files that govern an agent: finding them for the rule checker, and applying its plans.

pub mod edits;
pub mod health;
mod listing;
pub mod roles;

use std::path::{Path, PathBuf};

use anyhow::Result;
use subwarden_config::Config;
use subwarden_runtime::{Host, RuleChecker};
use subwarden_world::{Checked, Instruction, Problem, Review};

/// The prefix of the rules about wording. The other rules of `rules check` are about the policy's copies.
const WORDING_RULES: &str = "legacy-";

/// # Errors
/// If the rule checker fails. A file that cannot be read is among the problems.
pub fn check(checker: &RuleChecker, project: &Path) -> Result<Checked> {
    let (listing, mut problems) = listing::of(project, checker);
    let mut checked = checker.check(listing)?;
    // The checker sees a link out of the project as a missing file, so its findings about that file are wrong.
    checked.review.findings.retain(|finding| problems.iter().all(|problem| problem.path != finding.path));
    checked.review.problems.append(&mut problems);
    Ok(checked)
}

/// Checks the wording of the user's own files, in the home folder of each client that has one.
///
/// # Errors
/// As [`check`].
pub fn check_user(host: &Host, config: &Config) -> Result<Vec<(PathBuf, Checked)>> {
    let homes = host.registry.clients().map(|(_, client)| (client, host.places.client_home(&client.home)));
    let in_use = homes.filter(|(client, home)| !client.instructions.user_files.is_empty() && home.is_dir());
    let check_home = |(client, home): (_, PathBuf)| {
        let mut checked = check(&RuleChecker::start_for_user(host, Some(client), config)?, &home)?;
        checked.review.findings.retain(|finding| finding.rule.starts_with(WORDING_RULES));
        Ok((home, checked))
    };
    in_use.map(check_home).collect()
}

/// # Errors
/// As [`check`].
pub fn plan_sync(checker: &RuleChecker, project: &Path) -> Result<Review> {
    let (listing, mut problems) = listing::of(project, checker);
    let mut review = checker.sync(listing)?;
    review.problems.append(&mut problems);
    Ok(review)
}

/// # Errors
/// As [`check`].
pub fn inventory(checker: &RuleChecker, project: &Path) -> Result<(Vec<Instruction>, Vec<Problem>)> {
    let (listing, unlisted) = listing::of(project, checker);
    let (instructions, unread) = checker.inventory(listing)?;
    Ok((instructions, [unread, unlisted].concat()))
}

/// A path from a project's root as components spell it. None if it is not below it, or not Unicode.
fn relative(path: &Path, root: &Path) -> Option<String> {
    Some(path.strip_prefix(root).ok()?.iter().map(|part| part.to_str()).collect::<Option<Vec<_>>>()?.join("/"))
}
