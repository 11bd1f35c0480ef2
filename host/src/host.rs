//! What every command starts from: the user's folders, the components and the sandbox.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use subwarden_sandbox::Sandbox;

use crate::Places;
use crate::components::Registry;
use crate::config::Config;

pub struct Host {
    pub places: Places,
    pub registry: Registry,
    pub sandbox: Sandbox,
}

impl Host {
    /// # Errors
    /// If wasmtime does not support this machine. Trouble with added components is not an error:
    /// it is kept in the registry, and the rest work.
    pub fn new(places: Places) -> Result<Self> {
        Ok(Self {
            sandbox: Sandbox::new(Some(places.cache.clone()))?,
            registry: Registry::load(&places.config)?,
            places,
        })
    }

    /// The configuration that holds in a project.
    pub fn config(&self, project: Option<&Path>) -> Config {
        Config::load(self.registry.schemas(), &self.places.config, project)
    }

    /// When to stop waiting for components in a command that no client is timing.
    pub(crate) fn unhurried() -> Instant {
        Instant::now() + Duration::from_secs(300)
    }
}
