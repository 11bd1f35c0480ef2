//! What every command starts from: the user's folders, the components and the sandbox.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use subwarden_config::{Config, Layer, project_files};
use subwarden_sandbox::Sandbox;
use subwarden_store::{Storage, Trust};

use crate::{BuiltIn, Places, Registry, project};

pub struct Host {
    pub places: Places,
    pub registry: Registry,
    pub sandbox: Sandbox,
    built_ins: &'static [BuiltIn],
}

impl Host {
    /// # Errors
    /// If a built-in component is broken. A problem with an added component is not an error:
    /// it is kept in the registry, and the rest work.
    pub fn new(built_ins: &'static [BuiltIn], places: Places) -> Result<Self> {
        Ok(Self {
            sandbox: Sandbox::new(Some(places.cache.clone())),
            registry: Registry::load(built_ins, &places)?,
            built_ins,
            places,
        })
    }

    /// The configuration that holds in a project.
    pub fn config(&self, project: Option<&Path>) -> Config {
        let trust = project.map_or(Ok(Trust::default()), |project| self.storage().trust_in(project));
        let trusted = trust.as_ref().ok().and_then(|trust| trust.settings.as_deref());
        let mut config =
            Config::load(self.registry.schemas(), &self.registry.machine, &self.places.config, project, trusted);
        config.ignored.extend(trust.err().map(|why| format!("{why:#}")));
        config
    }

    /// The defaults under the machine's file, which is all that holds for every user.
    pub fn machine_config(&self) -> Config {
        Config::of_machine(self.registry.schemas(), &self.registry.machine)
    }

    /// The price table that the settings name. A relative path starts at the machine's folder if the machine's file
    /// names it, and otherwise at the user's.
    pub fn prices_file(&self, config: &Config) -> Option<PathBuf> {
        let manifest = &self.registry.classifier().ok()?.manifest;
        let key = manifest.classifier.as_ref()?.prices_setting.as_ref()?;
        let setting = config.text_of(manifest, key)?.trim();
        let is_machines = config.layer_of(manifest, key) == Layer::Machine;
        (!setting.is_empty()).then(|| match Path::new(setting).strip_prefix("~") {
            Ok(in_home) => self.places.home.join(in_home),
            Err(_) if is_machines => self.places.machine.join(setting),
            Err(_) => self.places.config.join(setting),
        })
    }

    pub fn storage(&self) -> Storage<'_> {
        Storage(&self.places.state)
    }

    /// A copy of this host with the project's own components, or with the reason why they are not loaded. Returns None
    /// if the project has none.
    pub fn within(&self, project: &Path) -> Option<Self> {
        project.join(project_files::LOCK).symlink_metadata().ok()?;
        let mut registry = Registry::load(self.built_ins, &self.places).ok()?;
        let mut was_trusted = false;
        let mut add = || {
            const ADVICE: &str = "to review them, run: subwarden trust";
            let trusted = self.storage().trust_in(project)?.components;
            // A repository that was never trusted must not be able to block anything.
            was_trusted = trusted.is_some();
            let lock = project::read_text(project, project_files::LOCK)?.unwrap_or_default();
            let components = if trusted == Some(project_files::digest(&lock)) {
                project::components(project, &lock, &registry)?
            } else {
                let shared = self.storage().trust_in(&project::repository(project))?;
                ensure!(!shared.publishers.is_empty(), "you have not trusted them as they are now; {ADVICE}");
                was_trusted = true;
                let components = project::components(project, &lock, &registry)?;
                project::check_updates(&components, &shared, &registry).map_err(|why| anyhow!("{why}; {ADVICE}"))?;
                components
            };
            components.into_iter().try_for_each(|component| {
                if registry.has_own_copy_of(&component) { Ok(()) } else { registry.add(component) }
            })
        };
        if let Err(error) = add() {
            registry.is_incomplete |= was_trusted;
            registry.problems.push(format!("this project's components are not loaded: {error:#}"));
        }
        Some(Self { places: self.places.clone(), registry, sandbox: self.sandbox.clone(), built_ins: self.built_ins })
    }

    /// This host, with the components of the project around the working folder.
    pub fn within_working_project(self) -> Result<Self> {
        Ok(self.places.working_project()?.and_then(|project| self.within(&project)).unwrap_or(self))
    }

    /// Compiles the added components that have no code yet, which spares a hook the wait. The small
    /// ones go first, since a hook may be waiting for them. One that fails does not stop the others.
    pub fn compile_added(&self) -> Result<Vec<&str>> {
        let mut added: Vec<_> = self.registry.all().iter().filter(|component| component.pin.is_some()).collect();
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
    pub fn command_deadline() -> Instant {
        Instant::now() + Duration::from_secs(300)
    }
}
