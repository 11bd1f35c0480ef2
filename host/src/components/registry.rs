//! The installed components: the built-in ones, then those pinned in the user's `plugins.lock`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use subwarden_sandbox::Source;

use super::{AdapterRole, Component, EffectKind, Manifest};
use crate::config::Schema;

/// The bytes of each, their digest, and the manifest inside them as JSON.
const BUILT_INS: &[(&[u8], &str, &str)] = &include!(concat!(env!("OUT_DIR"), "/built_ins.rs"));

const LOCK_FILE: &str = "plugins.lock";
const LOCK_VERSION: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LockFile {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default, rename = "component")]
    pins: Vec<Pin>,
}

/// The manifest is part of the bytes, so the digest pins the grants too.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pin {
    /// Absolute, or from the folder of the lock file.
    path: PathBuf,
    sha256: String,
}

pub struct Registry {
    components: Vec<Component>,
    /// Why pinned components were left out.
    pub problems: Vec<String>,
}

impl Registry {
    /// # Errors
    /// Only if a built-in component is broken.
    pub fn load(config_folder: &Path) -> Result<Self> {
        let mut registry = Self { components: Vec::new(), problems: Vec::new() };
        for (bytes, digest, manifest) in BUILT_INS {
            registry.add(serde_json::from_str(manifest)?, Source::embedded(bytes, digest))?;
        }
        let lock_file = config_folder.join(LOCK_FILE);
        let pins = read_pins(&lock_file).unwrap_or_else(|error| {
            registry.problems.push(format!("{} is skipped: {error:#}", lock_file.display()));
            Vec::new()
        });
        for pin in pins {
            let path = config_folder.join(&pin.path);
            if let Err(error) =
                read_pinned(&path, &pin.sha256).and_then(|source| registry.add(Manifest::of(&source)?, source))
            {
                registry.problems.push(format!("{} is not loaded: {error:#}", path.display()));
            }
        }
        Ok(registry)
    }

    /// A component takes the place of an earlier one of the same name.
    fn add(&mut self, manifest: Manifest, source: Source) -> Result<()> {
        for Component { manifest: other, .. } in self.components.iter().filter(|other| other.name() != manifest.name) {
            let name = &other.name;
            ensure!(
                !(manifest.may(EffectKind::SetGate) && other.may(EffectKind::SetGate)),
                "only {name} may move the gate"
            );
            ensure!(manifest.indexer.is_none() || other.indexer.is_none(), "{name} already builds the index");
            ensure!(manifest.classifier.is_none() || other.classifier.is_none(), "{name} already builds the audit");
            if let (Some(ours), Some(theirs)) = (&manifest.adapter, &other.adapter) {
                ensure!(ours.client != theirs.client, "{name} already serves the client {}", ours.client);
            }
            if let (Some(ours), Some(theirs)) = (&manifest.settings, &other.settings) {
                ensure!(ours.section != theirs.section, "{name} already has the settings under [{}]", ours.section);
            }
        }
        let component = Component { manifest, source };
        match self.components.iter_mut().find(|other| other.name() == component.name()) {
            Some(replaced) => *replaced = component,
            None => self.components.push(component),
        }
        Ok(())
    }

    pub fn all(&self) -> &[Component] {
        &self.components
    }

    pub fn policies(&self) -> impl Iterator<Item = &Component> {
        self.components.iter().filter(|component| component.manifest.policy.is_some())
    }

    /// The indexer, and the policy that it serves.
    pub fn indexer(&self) -> Option<(&Component, &Component)> {
        self.components.iter().find_map(|indexer| {
            let served = &indexer.manifest.indexer.as_ref()?.serves;
            Some((
                indexer,
                self.policies().find(|policy| policy.name() == served && !policy.manifest.read.index.is_empty())?,
            ))
        })
    }

    pub fn gate_keeper(&self) -> Option<&Component> {
        self.policies().find(|policy| policy.manifest.may(EffectKind::SetGate))
    }

    /// # Errors
    /// If the built-in one was replaced by a component of another kind.
    pub fn classifier(&self) -> Result<&Component> {
        self.components
            .iter()
            .find(|component| component.manifest.classifier.is_some())
            .context("no classifier is installed")
    }

    pub fn clients(&self) -> impl Iterator<Item = (&Component, &AdapterRole)> {
        self.components.iter().filter_map(|component| Some((component, component.manifest.adapter.as_ref()?)))
    }

    /// # Errors
    /// If no adapter serves that client. The message lists those that are served.
    pub fn adapter(&self, client: &str) -> Result<(&Component, &AdapterRole)> {
        self.clients().find(|(_, role)| role.client.eq_ignore_ascii_case(client)).ok_or_else(|| {
            let known: Vec<_> = self.clients().map(|(_, role)| role.client.as_str()).collect();
            anyhow!("there is no adapter for the client {client:?}; there are: {}", known.join(", "))
        })
    }

    pub fn schemas(&self) -> impl Iterator<Item = &Schema> {
        self.components.iter().filter_map(|component| component.manifest.settings.as_ref())
    }
}

fn read_pins(path: &Path) -> Result<Vec<Pin>> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let text = match fs::read_to_string(path) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            return Ok(Vec::new());
        }
        read => read?,
    };
    match toml::from_str::<Versioned>(&text)?.version {
        LOCK_VERSION => Ok(toml::from_str::<LockFile>(&text)?.pins),
        other => bail!("it has version {other} and this Subwarden reads version {LOCK_VERSION}; upgrade Subwarden"),
    }
}

fn read_pinned(path: &Path, sha256: &str) -> Result<Source> {
    let source = Source::new(fs::read(path).context("cannot read it")?);
    ensure!(source.digest().eq_ignore_ascii_case(sha256), "its SHA-256 is {}, not the pinned one", source.digest());
    Ok(source)
}
