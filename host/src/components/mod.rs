//! Components as the host sees them: what they declare, which are installed, and calls into them.

mod adapter;
mod classifier;
mod log_reader;
mod manifest;
mod policy;
mod registry;

use std::path::Path;

use subwarden_sandbox::{Grant, Guest, Links, Source};

pub use adapter::Adapter;
pub use classifier::Classifier;
pub use log_reader::{LogReader, LogStream, Reading};
pub use manifest::{AdapterRole, ClientHome, EffectKind, Manifest};
pub use policy::{Policy, Question};
pub use registry::Registry;

use crate::wit::{Failure, Folder};

/// A component that is built in, or that the user pinned.
pub struct Component {
    pub manifest: Manifest,
    pub source: Source,
}

/// Why a component gave no answer. The message reads on from the component's name.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Sandbox(#[from] subwarden_sandbox::Error),
    #[error("{}", match .0 {
        Failure::BadInput(why) => format!("refused its input: {why}"),
        Failure::BadSettings(why) => format!("refused its settings: {why}"),
        Failure::BadState(_) => "could not read its stored state".to_owned(),
        Failure::Other(why) => format!("failed: {why}"),
    })]
    Own(Failure),
    #[error("keeps passing its deadline, and is left out for the rest of this turn")]
    KeepsHanging,
    #[error("broke its contract: {0}")]
    Contract(String),
}

impl Fault {
    pub fn is_bad_state(&self) -> bool {
        matches!(self, Self::Own(Failure::BadState(_)))
    }

    /// Joins the two ways in which a call can fail.
    pub fn flatten<T>(answer: Result<Result<T, Failure>, subwarden_sandbox::Error>) -> Result<T, Self> {
        answer?.map_err(Self::Own)
    }
}

/// The real folders behind the scopes that a manifest can ask for.
#[derive(Clone, Copy, Default)]
pub struct Roots<'a> {
    pub project: Option<&'a Path>,
    pub client_home: Option<&'a Path>,
}

impl Component {
    pub fn name(&self) -> &str {
        &self.manifest.name
    }

    /// Grants a running guest what the manifest asks for, as far as it exists here.
    fn grant<B: 'static>(&self, guest: &Guest<B>, roots: Roots) -> Vec<Folder> {
        let read = &self.manifest.read;
        let (folders, grants): (Vec<_>, Vec<_>) = [
            ("/project", roots.project, &read.project, Links::Confined),
            ("/client", roots.client_home, &read.client_home, Links::Followed),
        ]
        .into_iter()
        .filter_map(|(mount, root, globs, links)| {
            let root = root.filter(|_| !globs.is_empty())?;
            let folder = Folder { mount: mount.into(), host_path: root.to_string_lossy().into() };
            Some((folder, Grant::new(mount, root, globs.clone(), links)))
        })
        .unzip();
        if !grants.is_empty() {
            guest.grant(grants);
        }
        folders
    }
}
