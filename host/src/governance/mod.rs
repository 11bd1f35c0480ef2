//! The files that govern an agent: finding them for the rule checker, and applying its plans.

pub mod edits;
pub mod health;
mod listing;
pub mod roles;

use std::path::Path;

use anyhow::Result;
use subwarden_runtime::RuleChecker;
use subwarden_world::{Checked, Instruction, Problem, Review};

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
