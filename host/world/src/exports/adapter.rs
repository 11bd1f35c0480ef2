//! The `adapter` world.

use wasmtime::component::Instance;
use wasmtime::{AsContextMut, Store};

use super::Versioned::{self, V0_1, V0_2};
use super::{Fallible, is_0_2};
use crate::bindings::{v0_1, v0_2};
use crate::convert::each;
use crate::versions::World;
use crate::{
    Check, Decoded, Diagnosis, Environment, HookCommand, HookConfig, InstallPlan, InstallRequest, Limits, Location,
    Outcome, PluginSkills, Profile, Prompt, Reply, Request, SettingsFile,
};

pub struct Adapter {
    hooks: Versioned<v0_1::hooks::Guest, v0_2::hooks::Guest>,
    setup: Versioned<v0_1::setup::Guest, v0_2::setup::Guest>,
}

impl Adapter {
    pub fn bind<T>(store: &mut Store<T>, instance: &Instance) -> wasmtime::Result<Self> {
        let (hooks, setup) = match is_0_2(World::Adapter, store, instance) {
            true => (V0_2(load!(v0_2::hooks, store, instance)?), V0_2(load!(v0_2::setup, store, instance)?)),
            false => (V0_1(load!(v0_1::hooks, store, instance)?), V0_1(load!(v0_1::setup, store, instance)?)),
        };
        Ok(Self { hooks, setup })
    }

    pub fn describe(&self, store: impl AsContextMut) -> wasmtime::Result<Profile> {
        match &self.hooks {
            V0_2(hooks) => hooks.call_describe(store),
            V0_1(hooks) => hooks.call_describe(store).map(Into::into),
        }
    }

    pub fn locate(&self, store: impl AsContextMut, request: &Request) -> Fallible<Option<Location>> {
        match &self.hooks {
            V0_2(hooks) => hooks.call_locate(store, request),
            V0_1(hooks) => Ok(hooks.call_locate(store, &request.clone().into())?.map(|found| found.map(Into::into))),
        }
    }

    pub fn decode(&self, store: impl AsContextMut, request: &Request, environment: &Environment) -> Fallible<Decoded> {
        match &self.hooks {
            V0_2(hooks) => hooks.call_decode(store, request, environment),
            V0_1(hooks) => Ok(hooks.call_decode(store, &request.clone().into(), environment)?.map(Into::into)),
        }
    }

    pub fn read_prompt(
        &self,
        store: impl AsContextMut,
        text: String,
        environment: &Environment,
    ) -> wasmtime::Result<Prompt> {
        match &self.hooks {
            V0_2(hooks) => hooks.call_read_prompt(store, &text, environment),
            V0_1(_) => Ok(Prompt::typed(text)),
        }
    }

    pub fn encode(
        &self,
        store: impl AsContextMut,
        request: &Request,
        environment: &Environment,
        outcome: Outcome,
    ) -> Fallible<Reply> {
        match &self.hooks {
            V0_2(hooks) => hooks.call_encode(store, request, environment, &outcome),
            V0_1(hooks) => {
                Ok(hooks.call_encode(store, &request.clone().into(), environment, &outcome.into())?.map(Into::into))
            }
        }
    }

    pub fn generate(
        &self,
        store: impl AsContextMut,
        command: HookCommand,
        fragment: bool,
    ) -> Fallible<Vec<HookConfig>> {
        match &self.setup {
            V0_2(setup) => setup.call_generate(store, &command, fragment),
            V0_1(setup) => Ok(setup.call_generate(store, &command.into(), fragment)?.map(|file| vec![file.into()])),
        }
    }

    pub fn check_config(&self, store: impl AsContextMut, environment: &Environment) -> Fallible<Vec<Check>> {
        match &self.setup {
            V0_2(setup) => setup.call_check_config(store, environment),
            V0_1(setup) => Ok(setup.call_check_config(store, environment)?.map(each)),
        }
    }

    pub fn install(
        &self,
        store: impl AsContextMut,
        request: InstallRequest,
        files: Vec<SettingsFile>,
    ) -> Fallible<InstallPlan> {
        match &self.setup {
            V0_2(setup) => setup.call_install(store, &request, &files),
            V0_1(setup) => Ok(setup.call_install(store, &request.into(), &each(files))?.map(Into::into)),
        }
    }

    pub fn install_managed(
        &self,
        store: impl AsContextMut,
        request: &InstallRequest,
        files: &[SettingsFile],
    ) -> Fallible<InstallPlan> {
        match &self.setup {
            V0_2(setup) => setup.call_install_managed(store, request, files),
            V0_1(_) => Ok(Err(crate::Failure::Other("an adapter needs WIT 0.2 to install managed hooks".into()))),
        }
    }

    pub fn plugin_skills(
        &self,
        store: impl AsContextMut,
        environment: &Environment,
    ) -> wasmtime::Result<Vec<PluginSkills>> {
        match &self.setup {
            V0_2(setup) => setup.call_find_plugin_skills(store, environment),
            V0_1(_) => Ok(Vec::new()),
        }
    }

    pub fn other_caller(&self, store: impl AsContextMut, request: &Request) -> wasmtime::Result<Option<String>> {
        match &self.hooks {
            V0_2(hooks) => hooks.call_other_caller(store, request),
            V0_1(_) => Ok(None),
        }
    }

    pub fn with_input(&self, store: impl AsContextMut, request: &Request, input: &String) -> Fallible<Option<Request>> {
        match &self.hooks {
            V0_2(hooks) => hooks.call_with_input(store, request, input),
            V0_1(_) => Ok(Ok(None)),
        }
    }

    pub fn add_status_line(
        &self,
        store: impl AsContextMut,
        command: &HookCommand,
        files: &[SettingsFile],
    ) -> Fallible<Option<InstallPlan>> {
        match &self.setup {
            V0_2(setup) => setup.call_add_status_line(store, command, files),
            V0_1(_) => Ok(Ok(None)),
        }
    }

    pub fn uninstall(
        &self,
        store: impl AsContextMut,
        memo: Option<&String>,
        files: Vec<SettingsFile>,
    ) -> Fallible<InstallPlan> {
        match &self.setup {
            V0_2(setup) => setup.call_uninstall(store, memo, &files),
            V0_1(setup) => Ok(setup.call_uninstall(store, memo, &each(files))?.map(Into::into)),
        }
    }

    pub fn diagnose(
        &self,
        store: impl AsContextMut,
        command: HookCommand,
        limits: Limits,
        environment: &Environment,
    ) -> Fallible<Diagnosis> {
        match &self.setup {
            V0_2(setup) => setup.call_diagnose(store, &command, limits, environment),
            V0_1(setup) => Ok(setup.call_diagnose(store, &command.into(), limits.into(), environment)?.map(Into::into)),
        }
    }
}
