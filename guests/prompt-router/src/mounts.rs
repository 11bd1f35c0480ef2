//! The folders that the host grants.

use std::path::PathBuf;

use subwarden_catalog::Index;
use subwarden_sdk::v0_2::Folder;

pub struct Mounts<'a>(&'a [Folder]);

/// A granted folder.
pub struct Mount<'a> {
    /// The path at which the component reads the folder.
    pub path: PathBuf,
    /// The folder's path on the user's machine, for use in messages.
    pub host_path: &'a str,
}

impl<'a> Mounts<'a> {
    pub fn new(folders: &'a [Folder]) -> Self {
        Self(folders)
    }

    pub fn index(&self) -> Option<Index> {
        Index::open(&self.find("/index")?.path.join("catalog"))
    }

    /// The project folder. The component can list its file names but cannot read the files.
    pub fn project(&self) -> Option<Mount<'a>> {
        self.find("/project")
    }

    /// The working folder and its ancestors, nearest first.
    pub fn upward(&self) -> impl Iterator<Item = Mount<'a>> {
        (0..).map_while(|level: u32| self.find(&format!("/upward/{level}")))
    }

    pub fn fallback(&self) -> Option<Mount<'a>> {
        self.find("/configured/fallback_root")
    }

    fn find(&self, mount: &str) -> Option<Mount<'a>> {
        self.0.iter().find(|folder| folder.mount == mount).map(Mount::of)
    }
}

impl<'a> Mount<'a> {
    fn of(folder: &'a Folder) -> Self {
        // Native tests have no mounts, so they read the host path directly.
        let path = if cfg!(target_family = "wasm") { &folder.mount } else { &folder.host_path };
        Self { path: path.into(), host_path: &folder.host_path }
    }
}
