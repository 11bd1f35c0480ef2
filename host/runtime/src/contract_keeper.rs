//! Calls into the policy that keeps task contracts, from the commands.

use anyhow::{Context, Result, anyhow};
use subwarden_config::Config;
use subwarden_sandbox::{Guest, Store};
use subwarden_world::{Draft, Environment, Failure, Finding, SessionRecord, Standing, exports};

use crate::component::flatten;
use crate::{Component, Host};

pub struct ContractKeeper<'h> {
    component: &'h Component,
    /// Where a project keeps its contracts.
    pub folder: &'h str,
    guest: Guest<exports::ContractKeeper>,
}

impl<'h> ContractKeeper<'h> {
    /// Starts the component without file access.
    ///
    /// # Errors
    /// If none is installed.
    pub fn start(host: &'h Host) -> Result<Self> {
        let mut policies = host.registry.policies();
        let keeper = policies.find_map(|component| Some((component, component.manifest.contracts.as_ref()?)));
        let (component, role) = keeper.context("no policy keeps task contracts")?;
        let guest = component.start(&host.sandbox, exports::ContractKeeper::bind);
        Ok(Self { component, folder: &role.folder, guest })
    }

    /// Whether the policy has stored state in this session.
    pub fn knows(&self, session: &SessionRecord) -> bool {
        session.has_state_of(self.component.name())
    }

    pub fn scaffold(&self, name: String, phase: String) -> Result<Draft> {
        self.call(move |store, keeper| keeper.0.call_scaffold(store, &name, &phase))
    }

    pub fn check(&self, files: Vec<(String, Vec<u8>)>, config: &Config) -> Result<Vec<Finding>> {
        let environment = self.environment(config, None);
        self.call(move |store, keeper| keeper.0.call_check(store, &files, &environment))
    }

    pub fn repair(&self, task: Option<String>, config: &Config, session: &SessionRecord) -> Result<Draft> {
        let environment = self.environment(config, Some(session));
        self.call(move |store, keeper| keeper.0.call_repair(store, task.as_deref(), &environment))
    }

    pub fn standings(&self, config: &Config, session: &SessionRecord) -> Result<Vec<Standing>> {
        let (now, environment) =
            (jiff::Timestamp::now().as_millisecond().unsigned_abs(), self.environment(config, Some(session)));
        self.call(move |store, keeper| keeper.0.call_standings(store, now, &environment))
    }

    fn environment(&self, config: &Config, session: Option<&SessionRecord>) -> Environment {
        let state = session.and_then(|session| session.state_of(self.component.name()));
        Environment { settings: config.json_for(&self.component.manifest), state, folders: Vec::new() }
    }

    fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Store, &exports::ContractKeeper) -> wasmtime::Result<Result<T, Failure>> + Send + 'static,
    ) -> Result<T> {
        let pending = self.guest.call(call);
        flatten(pending.wait(Host::command_deadline())).map_err(|error| anyhow!(error.for_user(self.component.name())))
    }
}
