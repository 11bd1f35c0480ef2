//! Checking a component's edits against its manifest and the disk, before any is written.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use subwarden_config::project_files::stays_inside;
use subwarden_world::{Edit, Review};

use crate::setup::Change;

pub struct Planned {
    /// The file's path, relative to the root.
    pub path: String,
    pub summary: String,
    pub needs_consent: bool,
    pub change: Change,
}

/// As [`validate`], for edits to the user's files, whose paths are absolute. Each folder gets a plan of its own.
///
/// # Errors
/// As [`validate`].
pub fn validate_absolute(review: Review, may_write: impl Fn(&Path) -> bool) -> Result<Vec<(PathBuf, Vec<Planned>)>> {
    ensure_no_problems(Path::new(""), &review)?;
    let plan = |edit: Edit| {
        let file = PathBuf::from(&edit.path);
        let (folder, name) = file.parent().zip(file.file_name()).context("the plan changes no file")?;
        let edits = vec![Edit { path: name.to_string_lossy().into(), ..edit }];
        let is_plain = folder.components().all(|part| part != Component::ParentDir);
        let review = Review { findings: Vec::new(), problems: Vec::new(), edits };
        Ok((folder.to_owned(), validate(folder, review, |_| is_plain && may_write(&file))?))
    };
    review.edits.into_iter().map(plan).collect()
}

fn ensure_no_problems(root: &Path, review: &Review) -> Result<()> {
    let problems: Vec<_> = review
        .problems
        .iter()
        .map(|problem| format!("{}: {}", root.join(&problem.path).display(), problem.cause))
        .collect();
    ensure!(problems.is_empty(), "{}\nNothing was written.", problems.join("\n"));
    Ok(())
}

/// # Errors
/// If the review has problems, or if an edit is to a file that `may_write` rejects, that is outside `root`, or that has
/// changed since the plan was made.
pub fn validate(root: &Path, review: Review, may_write: impl Fn(&Path) -> bool) -> Result<Vec<Planned>> {
    ensure_no_problems(root, &review)?;
    let plan = |Edit { path, before, after, summary, needs_consent }| {
        ensure!(
            stays_inside(path.as_ref()) && may_write(Path::new(&path)),
            "the plan changes {path:?}, which its manifest does not allow"
        );
        let mut change = Change::read(root.join(&path), Some(root).filter(|root| root.exists()))?;
        ensure!(
            change.before.as_deref().map(str::as_bytes) == before.as_deref(),
            "{} is not what the plan was made from: it has just changed, or is a link to a file that may not be read",
            change.path.display()
        );
        change.after = after.map(String::from_utf8).transpose().context("the plan is not UTF-8")?;
        Ok(Planned { path, summary, needs_consent, change })
    };
    review
        .edits
        .into_iter()
        .map(plan)
        .collect::<Result<_>>()
        .map_err(|error| anyhow::anyhow!("{error:#}\nNothing was written."))
}
