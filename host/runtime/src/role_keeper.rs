//! Calls into an adapter about its client's roles.

use std::time::Instant;

use subwarden_engine::ComponentError;
use subwarden_sandbox::{Guest, Sandbox, Store};
use subwarden_world::bindings::role_keeper::exports::subwarden::plugin::roles;
use subwarden_world::{Environment, InstalledRole, Role, RoleFile, bindings};

use crate::{Component, Roots};

pub struct RoleKeeper {
    guest: Guest<bindings::role_keeper::RoleKeeper>,
    environment: Environment,
    deadline: Instant,
}

impl RoleKeeper {
    pub(super) fn start(
        sandbox: &Sandbox,
        component: &Component,
        roots: Roots,
        settings: String,
        deadline: Instant,
    ) -> Self {
        let guest = component.start(sandbox, |store, instance| bindings::role_keeper::RoleKeeper::new(store, instance));
        let environment = Environment { settings, state: None, folders: component.grant(&guest, roots) };
        Self { guest, environment, deadline }
    }

    pub fn installed(&self) -> Result<Vec<InstalledRole>, ComponentError> {
        self.call(|store, roles, environment| roles.call_installed(store, environment))
    }

    pub fn models(&self) -> Result<Vec<String>, ComponentError> {
        self.call(|store, roles, environment| roles.call_models(store, environment))
    }

    pub fn is_alias(&self, model: String) -> Result<bool, ComponentError> {
        self.call(move |store, roles, _| roles.call_is_alias(store, &model))
    }

    pub fn render(&self, role: Role) -> Result<RoleFile, ComponentError> {
        self.call(move |store, roles, _| roles.call_render(store, &role))
    }

    fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Store, &roles::Guest, &Environment) -> wasmtime::Result<T> + Send + 'static,
    ) -> Result<T, ComponentError> {
        let environment = self.environment.clone();
        Ok(self
            .guest
            .call(move |store, world| call(store, world.subwarden_plugin_roles(), &environment))
            .wait(self.deadline)?)
    }
}
