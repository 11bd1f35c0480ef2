//! Lists the files that a rule checker is to read. The walk uses all cores, and in a project it skips ignored files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc;
use std::{fs, thread};

use ignore::gitignore::Gitignore;
use ignore::{WalkBuilder, WalkState};
use subwarden_runtime::RuleChecker;
use subwarden_sandbox::Glob;
use subwarden_world::{Listing, Owner, Problem};

use super::relative;

/// The files, and those among them that cannot be used.
pub fn of(root: &Path, checker: &RuleChecker) -> (Listing, Vec<Problem>) {
    let (wanted, is_project) = (&Wanted::new(&checker.files), checker.owner == Owner::Project);
    let (mut paths, tracked) = thread::scope(|scope| {
        let tracked = is_project.then(|| thread::Builder::new().spawn_scoped(scope, || tracked(root, wanted)));
        (walk(root, wanted, is_project), tracked.and_then(|thread| thread.ok()?.join().ok()))
    });
    // Every clone has the tracked files, so clients read them even if `.gitignore` matches them.
    let skipped: Vec<_> = tracked.into_iter().flatten().filter(|file| !paths.contains(file)).collect();
    paths.extend(skipped.into_iter().filter(|file| file.symlink_metadata().is_ok() && !is_kept_out(file)));

    let real_root = fs::canonicalize(root).unwrap_or_else(|_| root.to_owned());
    let (clients, exempt_roles) = (checker.clients.clone(), checker.exempt_roles.clone());
    let (mut listing, mut problems) =
        (Listing { files: Vec::new(), links: Vec::new(), clients, exempt_roles }, Vec::new());
    for file in paths {
        let Some(path) = relative(&file, root) else { continue };
        // Dotfile managers link the user's files from elsewhere, so there a link counts as a file.
        if is_project && file.is_symlink() {
            match link_target(&file, &real_root) {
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

/// The globs of the files to list.
struct Wanted<'a> {
    globs: &'a [Glob],
    /// Most globs end alike, as in `*.md`, and each file's name is tried against every one of these.
    endings: Vec<&'a Glob>,
}

impl<'a> Wanted<'a> {
    fn new(globs: &'a [Glob]) -> Self {
        let mut endings: Vec<&Glob> = Vec::new();
        for glob in globs {
            endings.extend(endings.iter().all(|other| !other.ends_like(glob)).then_some(glob));
        }
        Self { globs, endings }
    }

    fn has<'p>(&self, name: &str, path: impl FnOnce() -> &'p Path) -> bool {
        self.endings.iter().any(|glob| glob.may_name(name)) && {
            let path = path();
            let text = path.to_string_lossy();
            self.globs.iter().any(|glob| glob.may_show(&text) && glob.shows_file(path))
        }
    }
}

fn walk(root: &Path, wanted: &Wanted, is_project: bool) -> BTreeSet<PathBuf> {
    let (sender, found) = mpsc::channel();
    let mut walk = WalkBuilder::new(root);
    walk.standard_filters(is_project).follow_links(!is_project);
    // A global ignore file is one user's, and a check must give everyone the same result.
    walk.hidden(false).require_git(false).git_global(false).build_parallel().run(|| {
        let sender = sender.clone();
        Box::new(move |entry| {
            let Some(entry) = entry.ok().filter(|entry| entry.depth() > 0) else { return WalkState::Continue };
            let (name, path) =
                (entry.file_name().to_string_lossy(), || entry.path().strip_prefix(root).unwrap_or(entry.path()));
            if entry.file_type().is_some_and(|kind| kind.is_dir()) {
                // A project's globs lead through all of its plain folders.
                let is_entered =
                    is_project && !name.starts_with('.') || wanted.globs.iter().any(|glob| glob.leads_through(path()));
                return if is_entered { WalkState::Continue } else { WalkState::Skip };
            }
            if wanted.has(&name, path) {
                // The receiver outlives the walk.
                let _ = sender.send(entry.into_path());
            }
            WalkState::Continue
        })
    });
    drop(sender);
    found.into_iter().collect()
}

/// Git's own test for ignored files is not used, because it would stat every file in the repository.
fn tracked(project: &Path, wanted: &Wanted) -> Vec<PathBuf> {
    let mut git = Command::new("git");
    // A repository's own settings could otherwise name a program for git to run.
    git.args(["-c", "core.fsmonitor=false", "ls-files", "-z", "--cached"]);
    let listed = git.current_dir(project).output().map(|output| output.stdout).unwrap_or_default();
    let is_wanted = |path: &&str| wanted.has(path.rsplit('/').next().unwrap_or(path), || Path::new(path));
    String::from_utf8_lossy(&listed).split_terminator('\0').filter(is_wanted).map(|path| project.join(path)).collect()
}

/// Whether an `.ignore` file above it matches the file.
fn is_kept_out(file: &Path) -> bool {
    let mut folders = file.ancestors().skip(1);
    folders.any(|folder| Gitignore::new(folder.join(".ignore")).0.matched_path_or_any_parents(file, false).is_ignore())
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
