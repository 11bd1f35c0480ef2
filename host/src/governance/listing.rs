//! Lists the project files that a manifest names. The walk uses all cores and skips ignored files.

use std::fs;
use std::path::Path;
use std::sync::mpsc;

use ignore::{DirEntry, WalkBuilder, WalkState};
use subwarden_runtime::RuleChecker;
use subwarden_world::{Listing, Problem};

use super::relative;

/// The files, and those among them that cannot be used.
pub fn of(project: &Path, checker: &RuleChecker) -> (Listing, Vec<Problem>) {
    let globs = &checker.files;
    let (sender, found) = mpsc::channel();
    let mut walk = WalkBuilder::new(project);
    // A global ignore file is one user's, and a check must give everyone the same result.
    walk.hidden(false).require_git(false).git_global(false).build_parallel().run(|| {
        let sender = sender.clone();
        Box::new(move |entry| {
            let Some(entry) = entry.ok().filter(|entry| entry.depth() > 0) else { return WalkState::Continue };
            let (name, path) =
                (entry.file_name().to_string_lossy(), || entry.path().strip_prefix(project).unwrap_or(entry.path()));
            if entry.file_type().is_some_and(|kind| kind.is_dir()) {
                let is_skipped = name.starts_with('.') && !globs.iter().any(|glob| glob.leads_through(path()));
                return if is_skipped { WalkState::Skip } else { WalkState::Continue };
            }
            if globs.iter().any(|glob| glob.may_name(&name) && glob.shows_file(path())) {
                // The receiver outlives the walk.
                let _ = sender.send(entry);
            }
            WalkState::Continue
        })
    });
    drop(sender);
    let mut entries: Vec<DirEntry> = found.into_iter().collect();
    entries.sort_by(|a, b| a.path().cmp(b.path()));

    let real_project = fs::canonicalize(project).unwrap_or_else(|_| project.to_owned());
    let (mut listing, mut problems) =
        (Listing { files: Vec::new(), links: Vec::new(), clients: checker.clients.clone() }, Vec::new());
    for entry in entries {
        let Some(path) = relative(entry.path(), project) else { continue };
        if entry.path_is_symlink() {
            match link_target(entry.path(), &real_project) {
                Ok(target) => listing.links.push((path.clone(), target)),
                Err(cause) => {
                    problems.push(Problem { path, cause });
                    continue;
                }
            }
        }
        listing.files.push(path);
    }
    (listing, problems)
}

fn link_target(link: &Path, real_project: &Path) -> Result<String, String> {
    let target = fs::canonicalize(link).map_err(|_| "it is a link to nothing")?;
    let inside = relative(&target, real_project)
        .ok_or_else(|| format!("it is a link that leads out of the project, to {}", target.display()))?;
    match fs::read_link(link).is_ok_and(|written| written.is_absolute()) {
        true => Err(format!("it is an absolute link, which is not followed; make it a relative one to {inside}")),
        false => Ok(inside),
    }
}
