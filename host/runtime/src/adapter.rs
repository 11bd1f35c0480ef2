//! Calls into a running adapter.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use subwarden_config::Config;
use subwarden_config::manifest::AdapterRole;
use subwarden_engine::ComponentError;
use subwarden_sandbox::{Guest, Sandbox, Store};
use subwarden_world::{
    Check, Decoded, Diagnosis, Environment, Failure, Folder, HookCommand, HookConfig, InstallPlan, InstallRequest,
    Limits, Location, Outcome, PluginSkills, Profile, Prompt, Reply, Request, SettingsFile, exports,
};

use crate::component::flatten;
use crate::{Component, Host, RoleKeeper, Roots};

pub struct Adapter<'h> {
    pub component: &'h Component,
    pub role: &'h AdapterRole,
    pub client: &'h str,
    /// The client's home folder.
    pub home: PathBuf,
    user_home: &'h Path,
    sandbox: &'h Sandbox,
    guest: Guest<exports::Adapter>,
    project: Option<PathBuf>,
    folders: Vec<Folder>,
    settings: String,
    deadline: Instant,
}

impl<'h> Adapter<'h> {
    /// Starts the client's adapter. It can read no files until [`Self::grant_access`].
    ///
    /// # Errors
    /// If no adapter serves the client.
    pub fn start(host: &'h Host, client: &str, deadline: Instant) -> Result<Self> {
        let (component, role) = host.registry.adapter(client)?;
        Ok(Self {
            guest: component.start(&host.sandbox, exports::Adapter::bind),
            sandbox: &host.sandbox,
            user_home: &host.places.home,
            project: None,
            role,
            client: &role.client,
            home: host.places.client_home(&role.home),
            folders: Vec::new(),
            settings: "{}".into(),
            component,
            deadline,
        })
    }

    /// Gives the adapter its files and settings, which depend on the session that it located.
    pub fn grant_access(&mut self, project: Option<&Path>, config: &Config) {
        self.project = project.map(Path::to_owned);
        self.folders = self.component.grant(&self.guest, self.roots());
        self.settings = config.json_for(&self.component.manifest);
    }

    /// As [`Self::grant_access`], with the further files that decide whether the client runs its hooks.
    pub fn grant_setup_access(&mut self, project: Option<&Path>, config: &Config) {
        self.project = project.map(Path::to_owned);
        let working = std::env::current_dir().ok().filter(|cwd| project.is_some_and(|project| project != cwd));
        let roots = Roots { managed: self.managed_folder(), working: working.as_deref(), ..self.roots() };
        self.folders = self.component.grant(&self.guest, roots);
        self.settings = config.json_for(&self.component.manifest);
    }

    /// Where the client reads an administrator's settings on this machine.
    pub fn managed_folder(&self) -> Option<&'h Path> {
        self.role.managed.as_ref().map(|folder| Path::new(folder.on(std::env::consts::OS)))
    }

    /// Starts the adapter of one client, or of all, in a project.
    ///
    /// # Errors
    /// If no adapter serves the client.
    pub fn start_all(
        host: &'h Host,
        client: Option<&str>,
        project: Option<&Path>,
        config: &Config,
    ) -> Result<Vec<Self>> {
        let all = host.registry.clients().map(|(_, role)| role.client.as_str());
        let start = |client| {
            let mut adapter = Self::start(host, client, Host::command_deadline())?;
            adapter.grant_access(project, config);
            Ok(adapter)
        };
        client.map_or_else(|| all.map(start).collect(), |client| Ok(vec![start(client)?]))
    }

    /// None if the adapter does not know its client's roles.
    pub fn roles(&self) -> Option<RoleKeeper> {
        let start =
            |_| RoleKeeper::start(self.sandbox, self.component, self.roots(), self.settings.clone(), self.deadline);
        self.role.roles.as_ref().map(start)
    }

    fn roots(&self) -> Roots<'_> {
        Roots {
            project: self.project.as_deref(),
            client_home: Some(&self.home),
            home: Some(self.user_home),
            ..Roots::default()
        }
    }

    /// Finds the call's session. It also fetches the profile, which saves a round trip to the guest's thread.
    pub fn locate(&self, request: &Arc<Request>) -> Result<Option<(Location, Profile)>, ComponentError> {
        let request = Arc::clone(request);
        self.call(move |store, adapter| {
            let profile = adapter.describe(&mut *store)?;
            Ok(adapter.locate(store, &request)?.map(|found| found.map(|location| (location, profile))))
        })
    }

    /// The name of the other program that sent a payload for which [`Self::locate`] found no session.
    pub fn other_caller(&self, request: &Arc<Request>) -> Result<Option<String>, ComponentError> {
        let request = Arc::clone(request);
        self.call(move |store, adapter| adapter.other_caller(store, &request).map(Ok))
    }

    /// The payload with other arguments for its call. None if the adapter cannot make one.
    pub fn with_input(&self, request: &Arc<Request>, input: String) -> Result<Option<Request>, ComponentError> {
        let request = Arc::clone(request);
        self.call(move |store, adapter| adapter.with_input(store, &request, &input))
    }

    pub fn describe(&self) -> Result<Profile, ComponentError> {
        self.call(|store, adapter| adapter.describe(store).map(Ok))
    }

    pub fn decode(&self, request: &Arc<Request>, state: Option<String>) -> Result<Decoded, ComponentError> {
        let (request, environment) = (Arc::clone(request), self.environment(state));
        self.call(move |store, adapter| adapter.decode(store, &request, &environment))
    }

    /// Reads typed text as the hook would, with the client's mentions and commands.
    pub fn read_prompt(&self, text: String) -> Result<Prompt, ComponentError> {
        let environment = self.environment(None);
        self.call(move |store, adapter| adapter.read_prompt(store, text, &environment).map(Ok))
    }

    pub fn encode(
        &self,
        request: &Arc<Request>,
        state: Option<String>,
        outcome: Outcome,
    ) -> Result<Reply, ComponentError> {
        let (request, environment) = (Arc::clone(request), self.environment(state));
        self.call(move |store, adapter| adapter.encode(store, &request, &environment, outcome))
    }

    pub fn generate(&self, command: HookCommand, fragment: bool) -> Result<Vec<HookConfig>, ComponentError> {
        self.call(move |store, adapter| adapter.generate(store, command, fragment))
    }

    pub fn plugin_skills(&self) -> Result<Vec<PluginSkills>, ComponentError> {
        let environment = self.environment(None);
        self.call(move |store, adapter| adapter.plugin_skills(store, &environment).map(Ok))
    }

    pub fn check_config(&self) -> Result<Vec<Check>, ComponentError> {
        let environment = self.environment(None);
        self.call(move |store, adapter| adapter.check_config(store, &environment))
    }

    pub fn install(&self, request: InstallRequest, files: Vec<SettingsFile>) -> Result<InstallPlan, ComponentError> {
        self.call(move |store, adapter| adapter.install(store, request, files))
    }

    pub fn install_managed(
        &self,
        request: InstallRequest,
        files: Vec<SettingsFile>,
    ) -> Result<InstallPlan, ComponentError> {
        self.call(move |store, adapter| adapter.install_managed(store, &request, &files))
    }

    pub fn add_status_line(
        &self,
        command: HookCommand,
        files: Vec<SettingsFile>,
    ) -> Result<Option<InstallPlan>, ComponentError> {
        self.call(move |store, adapter| adapter.add_status_line(store, &command, &files))
    }

    pub fn uninstall(&self, memo: Option<String>, files: Vec<SettingsFile>) -> Result<InstallPlan, ComponentError> {
        self.call(move |store, adapter| adapter.uninstall(store, memo.as_ref(), files))
    }

    pub fn diagnose(&self, command: HookCommand, limits: Limits) -> Result<Diagnosis, ComponentError> {
        let environment = self.environment(None);
        self.call(move |store, adapter| adapter.diagnose(store, command, limits, &environment))
    }

    fn environment(&self, state: Option<String>) -> Environment {
        Environment { settings: self.settings.clone(), state, folders: self.folders.clone() }
    }

    fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Store, &exports::Adapter) -> wasmtime::Result<Result<T, Failure>> + Send + 'static,
    ) -> Result<T, ComponentError> {
        flatten(self.guest.call(call).wait(self.deadline))
    }
}
