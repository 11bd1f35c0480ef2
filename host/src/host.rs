//! What every command starts from: the user's folders, the components and the sandbox.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use subwarden_sandbox::Sandbox;

use crate::components::Registry;
use crate::config::Config;
use crate::storage::{Storage, Trust};
use crate::{Places, project};

pub struct Host {
    pub places: Places,
    pub registry: Registry,
    pub sandbox: Sandbox,
}

impl Host {
    /// # Errors
    /// If a built-in component is broken. Trouble with added components is not an error:
    /// it is kept in the registry, and the rest work.
    pub fn new(places: Places) -> Result<Self> {
        Ok(Self {
            sandbox: Sandbox::new(Some(places.cache.clone())),
            registry: Registry::load(&places.config)?,
            places,
        })
    }

    /// The configuration that holds in a project.
    pub fn config(&self, project: Option<&Path>) -> Config {
        let trust = project.map_or(Ok(Trust::default()), |project| self.storage().trust_in(project));
        let trusted = trust.as_ref().ok().and_then(|trust| trust.settings.as_deref());
        let mut config = Config::load(self.registry.schemas(), &self.places.config, project, trusted);
        config.ignored.extend(trust.err().map(|why| format!("{why:#}")));
        config
    }

    pub fn storage(&self) -> Storage<'_> {
        Storage(&self.places.state)
    }

    /// This host with a project's own components too, or with why they are left out. None if it has none.
    pub fn within(&self, project: &Path) -> Option<Self> {
        project.join(project::LOCK).symlink_metadata().ok()?;
        let mut registry = Registry::load(&self.places.config).ok()?;
        let mut add = || {
            let lock = project::read_text(project, project::LOCK)?.unwrap_or_default();
            let is_trusted = self.storage().trust_in(project)?.components == Some(project::digest(&lock));
            ensure!(is_trusted, "you have not trusted them as they are now; to review them, run: subwarden trust");
            project::components(project, &lock, &registry)?
                .into_iter()
                .try_for_each(|component| registry.add(component))
        };
        if let Err(error) = add() {
            registry.problems.push(format!("this project's components are not loaded: {error:#}"));
        }
        Some(Self { places: self.places.clone(), registry, sandbox: self.sandbox.clone() })
    }

    /// Compiles the added components that have no code yet, which spares a hook the wait. The small
    /// ones go first, since a hook may be waiting for them. One that fails does not stop the others.
    pub(crate) fn compile_added(&self) -> Result<Vec<&str>> {
        let mut added: Vec<_> = self.registry.all().iter().filter(|component| component.pinned_at.is_some()).collect();
        added.sort_by_key(|component| component.source.bytes().len());
        let results: Vec<_> = added
            .into_iter()
            .map(|component| match self.sandbox.load(&component.source) {
                Ok(()) => Ok(component.name()),
                Err(error) => Err(anyhow!("{} {error}", component.name())),
            })
            .collect();
        results.into_iter().collect()
    }

    /// When to stop waiting for components in a command that no client is timing.
    pub(crate) fn unhurried() -> Instant {
        Instant::now() + Duration::from_secs(300)
    }
}
