//! Decides whether a path may be read, and opens it without a race between the check and the use.

use std::fs::File;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::ambient_authority;
use cap_std::fs::{Dir, Metadata, OpenOptions};

use super::Glob;

/// Read access to the regular files of one folder that match some globs. All else in the folder
/// looks as if it were not there.
#[derive(Debug)]
pub struct Grant {
    mount: String,
    root: PathBuf,
    globs: Vec<Glob>,
    /// Files that can be listed, and not opened.
    names: Vec<Glob>,
    /// Files that look absent whatever else matches them.
    hidden: Vec<Exclusion>,
    links: Links,
    /// Opened on first use, since most calls read nothing.
    handle: OnceLock<Dir>,
}

/// Files that a [`Grant`] does not show.
#[derive(Debug, Clone)]
pub struct Exclusion {
    /// What is hidden, as [`Glob::hides_file`] matches it.
    pub glob: Glob,
    /// The files among those that are not hidden after all.
    pub exceptions: Vec<Glob>,
}

/// What becomes of symbolic links under a grant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Links {
    /// A link counts as its target, which must itself be granted. For folders that strangers fill,
    /// such as a cloned repository.
    Confined,
    /// A link with a granted name is followed wherever it leads. For the user's own settings,
    /// which dotfile managers link into place.
    Followed,
}

/// A file or folder that a grant shows.
pub(super) struct Found {
    /// Relative to the grant's root, with no `..`.
    pub(super) path: PathBuf,
    pub(super) metadata: Metadata,
}

impl Grant {
    /// Shows the files of `root` that match `globs` to the component, under `mount`.
    pub fn new(mount: impl Into<String>, root: impl Into<PathBuf>, globs: Vec<Glob>, links: Links) -> Self {
        Self {
            mount: mount.into(),
            root: root.into(),
            globs,
            names: Vec::new(),
            hidden: Vec::new(),
            links,
            handle: OnceLock::new(),
        }
    }

    /// Also shows the names, sizes and times of the files that match `names`, and not their content.
    pub fn with_names(self, names: Vec<Glob>) -> Self {
        Self { names, ..self }
    }

    /// Makes the files that match `hidden` look absent.
    pub fn without(self, hidden: Vec<Exclusion>) -> Self {
        Self { hidden, ..self }
    }

    pub(super) fn mount(&self) -> &str {
        &self.mount
    }

    /// The path by which the component knows a file.
    pub(super) fn mounted(&self, path: &Path) -> String {
        path.iter().fold(self.mount.clone(), |mounted, name| format!("{mounted}/{}", name.display()))
    }

    /// Whether `find` failed only because a path that would be shown does not exist.
    pub(super) fn is_merely_missing(&self, asked: &Path) -> bool {
        normalise(asked).is_some_and(|path| {
            (self.shows_file(&path) || self.shows_folder(&path)) && self.root.join(path).symlink_metadata().is_err()
        })
    }

    fn shows_file(&self, path: &Path) -> bool {
        self.globs.iter().chain(&self.names).any(|glob| glob.shows_file(path)) && !self.hides(path)
    }

    fn hides(&self, path: &Path) -> bool {
        self.hidden.iter().any(|Exclusion { glob, exceptions }| {
            glob.hides_file(path) && !exceptions.iter().any(|exception| exception.shows_file(path))
        })
    }

    fn shows_folder(&self, path: &Path) -> bool {
        path.as_os_str().is_empty() || self.globs.iter().chain(&self.names).any(|glob| glob.leads_through(path))
    }

    pub(super) fn find(&self, asked: &Path) -> io::Result<Found> {
        // Folding `..` before touching the disk keeps `secret/../a` from revealing `secret`.
        let asked = normalise(asked).ok_or(io::ErrorKind::NotFound)?;
        // A link under a hidden name is hidden too, wherever it leads.
        let is_hidden = self.hides(&asked);
        let (path, metadata) = match self.links {
            Links::Confined => {
                let root = self.handle()?;
                let resolved = root.canonicalize(Path::new(".").join(asked))?;
                let metadata = root.symlink_metadata(Path::new(".").join(&resolved))?;
                (normalise(&resolved).ok_or(io::ErrorKind::NotFound)?, metadata)
            }
            Links::Followed => {
                let metadata = std::fs::metadata(self.root.join(&asked))?;
                (asked, Metadata::from_just_metadata(metadata))
            }
        };
        let shown = if metadata.is_dir() {
            self.shows_folder(&path)
        } else {
            metadata.is_file() && !is_hidden && self.shows_file(&path)
        };
        if shown { Ok(Found { path, metadata }) } else { Err(io::ErrorKind::NotFound.into()) }
    }

    pub(super) fn open(&self, found: &Found) -> io::Result<File> {
        if !self.globs.iter().any(|glob| glob.shows_file(&found.path)) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let mut options = OpenOptions::new();
        // The open does not block, in case the file has just been replaced with a pipe.
        options.read(true).nonblock(true);
        let file = match (self.links, found.path.parent(), found.path.file_name()) {
            (Links::Confined, Some(folder), Some(name)) => {
                self.open_folder(folder)?.open_with(name, options.follow(FollowSymlinks::No))?
            }
            (Links::Confined, ..) => return Err(io::ErrorKind::NotFound.into()),
            (Links::Followed, ..) => {
                cap_std::fs::File::open_ambient_with(self.root.join(&found.path), &options, ambient_authority())?
            }
        };
        if !file.metadata()?.is_file() {
            return Err(io::ErrorKind::NotFound.into());
        }
        Ok(file.into_std())
    }

    /// Every name in a folder that `find` returned. The caller passes each through `find`.
    pub(super) fn names_in(
        &self,
        folder: &Path,
    ) -> io::Result<impl Iterator<Item = io::Result<String>> + Send + use<>> {
        let entries = self.open_folder(folder)?.entries()?;
        Ok(entries.filter_map(|entry| entry.map(|entry| entry.file_name().into_string().ok()).transpose()))
    }

    fn open_folder(&self, folder: &Path) -> io::Result<Dir> {
        if self.links == Links::Followed {
            return Dir::open_ambient_dir(self.root.join(folder), ambient_authority());
        }
        // The path had no links when it was matched, so a link that appears now was swapped in and is not followed.
        let root = self.handle()?.try_clone()?;
        folder.iter().try_fold(root, |parent, name| parent.open_dir_nofollow(name))
    }

    fn handle(&self) -> io::Result<&Dir> {
        match self.handle.get() {
            Some(root) => Ok(root),
            None => Dir::open_ambient_dir(&self.root, ambient_authority()).map(|root| self.handle.get_or_init(|| root)),
        }
    }
}

/// Drops `.` and folds `..`. None if the path is absolute or climbs out.
pub(super) fn normalise(path: &Path) -> Option<PathBuf> {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            // On Windows a colon would name a drive or a hidden stream.
            Component::Normal(name) if cfg!(windows) && name.as_encoded_bytes().contains(&b':') => return None,
            Component::Normal(name) => plain.push(name),
            Component::CurDir => {}
            Component::ParentDir if plain.pop() => {}
            _ => return None,
        }
    }
    Some(plain)
}
