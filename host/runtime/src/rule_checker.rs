//! Calls into a running rule checker.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use subwarden_config::Config;
use subwarden_config::manifest::{AdapterRole, RulesRole};
use subwarden_sandbox::{Glob, Guest, Store};
use subwarden_world::{
    Checked, ClientFiles, Environment, Failure, Instruction, Listing, Owner, Pin, Problem, Review, RoleBook, RoleFile,
    exports,
};

use crate::component::flatten;
use crate::{Component, Host, Roots};

pub struct RuleChecker<'h> {
    pub component: &'h Component,
    pub role: &'h RulesRole,
    /// Whose files it was started with.
    pub owner: Owner,
    /// The files of a project that are listed for it.
    pub files: Vec<Glob>,
    pub clients: Vec<ClientFiles>,
    pub exempt_roles: Vec<String>,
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
        let roots = Roots {
            project: Some(project),
            configured: Some((config, &host.places.home)),
            instruction_files: Some(&host.registry),
            ..Roots::default()
        };
        let checker = Self::start_with(host, roots, config)?;
        let files = checker.role.files.iter().cloned().chain(host.registry.instruction_files_for(checker.component));
        Ok(Self { files: files.collect(), clients: host.registry.client_files().collect(), ..checker })
    }

    /// Starts it with the user's list of roles, and with the home of `client` in place of a project.
    ///
    /// # Errors
    /// If none is installed, or it may not read the user's files.
    pub fn start_for_user(host: &'h Host, client: Option<&AdapterRole>, config: &Config) -> Result<Self> {
        let (component, _) = Self::installed(host)?;
        ensure!(component.manifest.read.user_instruction_files, "{} may not read your own files", component.name());
        let home = client.map(|client| host.places.client_home(&client.home));
        let files = client.map(|client| client.instructions.user_files.clone()).unwrap_or_default();
        let roots = Roots {
            user_instructions: home.as_deref().map(|home| (home, &files[..])),
            user_roles: Some(&host.places.config),
            ..Roots::default()
        };
        let checker = Self::start_with(host, roots, config)?;
        let folders = client.map(|AdapterRole { instructions, roles, .. }| ClientFiles {
            startup: Vec::new(),
            entry_points: Vec::new(),
            follows_imports: instructions.follows_imports,
            role_folders: roles.iter().flat_map(|roles| roles.client_home.clone()).collect(),
            command_folders: instructions.commands.client_home.clone(),
        });
        // A team's policy folder is not granted here, and the user's files carry no copy of a policy.
        let mut config = config.clone();
        config.set_text(&component.manifest, &checker.role.policy_setting, "");
        let environment = Environment { settings: config.json_for(&component.manifest), ..checker.environment };
        Ok(Self { owner: Owner::User, files, clients: folders.into_iter().collect(), environment, ..checker })
    }

    fn start_with(host: &'h Host, roots: Roots, config: &Config) -> Result<Self> {
        let (component, role) = Self::installed(host)?;
        let guest = component.start(&host.sandbox, exports::RuleChecker::bind);
        let folders = component.grant(&guest, roots);
        let environment = Environment { settings: config.json_for(&component.manifest), state: None, folders };
        let exempt_roles = config.exempt_roles().map(|(.., roles)| roles.to_vec()).unwrap_or_default();
        let (files, clients) = Default::default();
        Ok(Self { component, role, owner: Owner::Project, files, clients, exempt_roles, guest, environment })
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
        let owner = self.owner;
        self.call(move |store, rules, _| rules.read_roles(store, owner, &clients).map(Ok))
    }

    pub fn review_roles(
        &self,
        rendered: Vec<RoleFile>,
        existing: Vec<(String, Vec<u8>)>,
        pins: Vec<Pin>,
    ) -> Result<Review> {
        let owner = self.owner;
        self.call(move |store, rules, environment| {
            rules.review_roles(store, owner, &rendered, &existing, pins, environment)
        })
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
