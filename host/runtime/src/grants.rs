//! Turning the scopes that a manifest asks for into files that a guest can read.

use std::path::{Path, PathBuf};

use subwarden_config::Config;
use subwarden_sandbox::{Glob, Grant, Guest, Links};
use subwarden_world::Folder;

use crate::{Component, Registry};

/// Folders granted from the working folder upward.
const MAX_UPWARD: usize = 32;

/// The user's list of roles, in Subwarden's configuration folder.
const USER_ROLES: &str = "roles.y*ml";

/// The real folders behind the scopes that a manifest can ask for.
#[derive(Clone, Copy, Default)]
pub struct Roots<'a> {
    pub project: Option<&'a Path>,
    pub client_home: Option<&'a Path>,
    /// The user's home folder.
    pub home: Option<&'a Path>,
    /// The client's managed folder.
    pub managed: Option<&'a Path>,
    /// The working folder, if it is below the project's root.
    pub working: Option<&'a Path>,
    pub index: Option<&'a Path>,
    /// The working folder and those above it. This is set only when a session starts.
    pub upward: Option<Upward<'a>>,
    /// The settings that name folders, and the home folder that `~` stands for in them.
    pub configured: Option<(&'a Config, &'a Path)>,
    /// The registry whose adapters name the project's instruction files.
    pub instruction_files: Option<&'a Registry>,
    /// A client's home that is checked in place of a project, with its instruction files.
    pub user_instructions: Option<(&'a Path, &'a [Glob])>,
    /// The folder that holds the user's list of roles.
    pub user_roles: Option<&'a Path>,
}

#[derive(Clone, Copy)]
pub struct Upward<'a> {
    pub cwd: &'a Path,
    pub home: &'a Path,
    /// The client's own instruction files, which decide whether it loads others.
    pub instruction_files: &'a [String],
}

impl Component {
    /// Grants a running guest what the manifest asks for, as far as it exists here.
    pub(crate) fn grant<B: 'static>(&self, guest: &Guest<B>, roots: Roots) -> Vec<Folder> {
        let read = &self.manifest.read;
        let (mut folders, mut grants) = (Vec::new(), Vec::new());
        let mut grant = |mount: &str, root: &Path, globs: &[Glob], names: &[Glob], links| {
            if !globs.is_empty() || !names.is_empty() {
                folders.push(Folder { mount: mount.into(), host_path: root.to_string_lossy().into() });
                let grant = Grant::new(mount, root, globs.into(), links).with_names(names.into());
                grants.push(grant.without(self.narrowing.hidden.clone()));
            }
        };
        if let Some(root) = roots.project {
            let instructions = roots.instruction_files.map(|registry| registry.instruction_files_for(self));
            let globs: Vec<_> = read.project.iter().cloned().chain(instructions.into_iter().flatten()).collect();
            grant("/project", root, &globs, &read.project_names, Links::Confined);
        }
        if let Some((root, files)) = roots.user_instructions.filter(|_| read.user_instruction_files) {
            grant("/project", root, &[&read.project, files].concat(), &[], Links::Followed);
        }
        if let Some(root) = roots.user_roles.filter(|_| read.user_instruction_files) {
            grant("/user", root, USER_ROLES.parse().ok().as_slice(), &[], Links::Followed);
        }
        roots.client_home.into_iter().for_each(|root| grant("/client", root, &read.client_home, &[], Links::Followed));
        roots.home.into_iter().for_each(|root| grant("/home", root, &read.home, &[], Links::Followed));
        roots.managed.into_iter().for_each(|root| grant("/managed", root, &read.managed, &[], Links::Followed));
        roots.working.into_iter().for_each(|root| grant("/working", root, &read.working, &[], Links::Confined));
        roots.index.into_iter().for_each(|root| grant("/index", root, &read.index, &[], Links::Followed));
        if let Some(upward) = roots.upward.filter(|_| !read.upward.is_empty()) {
            for (level, folder) in upward.folders().enumerate() {
                // In the home folder a dot-folder holds the user's settings, not a project's instructions.
                let own =
                    upward.instruction_files.iter().filter(|name| folder != upward.home || !name.starts_with('.'));
                let globs: Vec<_> =
                    read.upward.iter().cloned().chain(own.filter_map(|name| name.parse().ok())).collect();
                let is_projects = roots.project.is_some_and(|project| folder.starts_with(project));
                grant(
                    &format!("/upward/{level}"),
                    folder,
                    &globs,
                    &[],
                    if is_projects { Links::Confined } else { Links::Followed },
                );
            }
        }
        for (key, globs) in &read.configured {
            if let Some((folder, links)) = roots
                .configured
                .and_then(|(config, home)| configured_folder(config.text_of(&self.manifest, key)?, home, roots.project))
            {
                grant(&format!("/configured/{key}"), &folder, &globs.0, &[], links);
            }
        }
        if !grants.is_empty() {
            guest.grant(grants);
        }
        folders
    }
}

impl<'a> Upward<'a> {
    /// The folders from the working folder up to the home folder. Shared folders such as `/tmp` are left out, because
    /// anybody could put instructions there.
    fn folders(self) -> impl Iterator<Item = &'a Path> {
        let within_home = self.cwd.ancestors().position(|folder| folder == self.home).map(|level| level + 1);
        self.cwd.ancestors().take(within_home.unwrap_or(MAX_UPWARD).min(MAX_UPWARD)).filter(|folder| !is_shared(folder))
    }
}

#[cfg(unix)]
fn is_shared(folder: &Path) -> bool {
    const STICKY_AND_OPEN: u32 = 0o1002;
    folder
        .metadata()
        .is_ok_and(|folder| std::os::unix::fs::MetadataExt::mode(&folder) & STICKY_AND_OPEN == STICKY_AND_OPEN)
}

#[cfg(not(unix))]
fn is_shared(_: &Path) -> bool {
    false
}

/// Resolves a folder setting. A project may have chosen a relative folder, so links may not lead out of the project.
pub fn configured_folder(text: &str, home: &Path, project: Option<&Path>) -> Option<(PathBuf, Links)> {
    let path = Path::new(text.trim());
    match path.strip_prefix("~") {
        _ if text.trim().is_empty() => None,
        Ok(in_home) => Some((home.join(in_home), Links::Followed)),
        Err(_) if path.is_absolute() => Some((path.to_owned(), Links::Followed)),
        Err(_) => {
            let folder = crate::places::resolve_links(&project?.join(path)).ok()?;
            folder.starts_with(project?.canonicalize().ok()?).then_some((folder, Links::Confined))
        }
    }
}
