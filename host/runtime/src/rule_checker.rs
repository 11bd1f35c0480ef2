//! Calls into a running rule checker.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use subwarden_config::Config;
use subwarden_config::manifest::RulesRole;
use subwarden_sandbox::{Glob, Guest, Store};
use subwarden_world::{
    Checked, ClientFiles, Environment, Failure, Instruction, Listing, Pin, Problem, Review, RoleBook, RoleFile, exports,
};

use crate::component::flatten;
use crate::{Component, Host, Roots};

pub struct RuleChecker<'h> {
    pub component: &'h Component,
    pub role: &'h RulesRole,
    /// The files of a project that are listed for it.
    pub files: Vec<Glob>,
    pub clients: Vec<ClientFiles>,
    guest: Guest<exports::RuleChecker>,
    environment: Environment,
}

impl<'h> RuleChecker<'h> {
    /// # Errors
    /// If no rule checker is installed.
    pub fn installed(host: &'h Host) -> Result<(&'h Component, &'h RulesRole)> {
        let mut components = host.registry.all().iter();
        components
            .find_map(|component| Some((component, component.manifest.rules.as_ref()?)))
            .context("no rule checker is installed")
    }

    /// Starts it with a project's files.
    ///
    /// # Errors
    /// If none is installed.
    pub fn start(host: &'h Host, project: &Path, config: &Config) -> Result<Self> {
        let (component, role) = Self::installed(host)?;
        let guest = component.start(&host.sandbox, exports::RuleChecker::bind);
        let roots = Roots {
            project: Some(project),
            configured: Some((config, &host.places.home)),
            instruction_files: Some(&host.registry),
            ..Roots::default()
        };
        let environment = Environment {
            settings: config.json_for(&component.manifest),
            state: None,
            folders: component.grant(&guest, roots),
        };
        let files = role.files.iter().cloned().chain(host.registry.instruction_files_for(component)).collect();
        Ok(Self { component, role, files, clients: host.registry.client_files().collect(), guest, environment })
    }

    /// Where the configured policy folder is, if it could be granted.
    pub fn policy_folder(&self) -> Option<&Path> {
        let mount = format!("/configured/{}", self.role.policy_setting);
        self.environment.folders.iter().find(|folder| folder.mount == mount).map(|folder| Path::new(&folder.host_path))
    }

    /// Whether the checker may write this file in the policy folder. It may write the files that it may read.
    pub fn may_publish(&self, path: &Path) -> bool {
        let globs = self.component.manifest.read.configured.get(&self.role.policy_setting);
        globs.is_some_and(|globs| globs.0.iter().any(|glob| glob.shows_file(path)))
    }

    pub fn describe(&self) -> Result<Vec<(String, String)>> {
        self.call(|store, rules, _| rules.describe(store).map(Ok))
    }

    pub fn check(&self, listing: Listing) -> Result<Checked> {
        self.call(move |store, rules, environment| rules.check(store, listing, environment))
    }

    pub fn sync(&self, listing: Listing) -> Result<Review> {
        self.call(move |store, rules, environment| rules.sync(store, listing, environment))
    }

    pub fn inventory(&self, listing: Listing) -> Result<(Vec<Instruction>, Vec<Problem>)> {
        self.call(move |store, rules, _| rules.inventory(store, listing).map(Ok))
    }

    pub fn publish(&self, version: String) -> Result<Review> {
        self.call(move |store, rules, environment| rules.publish(store, &version, environment))
    }

    pub fn read_roles(&self, clients: Vec<String>) -> Result<Result<RoleBook, Problem>> {
        self.call(move |store, rules, _| rules.read_roles(store, &clients).map(Ok))
    }

    pub fn review_roles(
        &self,
        rendered: Vec<RoleFile>,
        existing: Vec<(String, Vec<u8>)>,
        pins: Vec<Pin>,
    ) -> Result<Review> {
        self.call(move |store, rules, environment| rules.review_roles(store, &rendered, &existing, pins, environment))
    }

    fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Store, &exports::RuleChecker, &Environment) -> wasmtime::Result<Result<T, Failure>>
        + Send
        + 'static,
    ) -> Result<T> {
        let environment = self.environment.clone();
        let pending = self.guest.call(move |store, rules| call(store, rules, &environment));
        flatten(pending.wait(Host::command_deadline())).map_err(|error| anyhow!(error.for_user(self.component.name())))
    }
}
