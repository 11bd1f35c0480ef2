//! Calls into an adapter about its client's roles.

use std::time::Instant;

use subwarden_engine::ComponentError;
use subwarden_sandbox::{Guest, Sandbox, Store};
use subwarden_world::{Environment, InstalledRole, Role, RoleFile, exports};

use crate::component::sandbox_error;
use crate::{Component, Roots};

pub struct RoleKeeper {
    guest: Guest<exports::RoleKeeper>,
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
        let guest = component.start(sandbox, exports::RoleKeeper::bind);
        let environment = Environment { settings, state: None, folders: component.grant(&guest, roots) };
        Self { guest, environment, deadline }
    }

    pub fn installed(&self) -> Result<Vec<InstalledRole>, ComponentError> {
        self.call(|store, keeper, environment| keeper.0.call_installed(store, environment))
    }

    pub fn models(&self) -> Result<Vec<String>, ComponentError> {
        self.call(|store, keeper, environment| keeper.0.call_models(store, environment))
    }

    pub fn is_alias(&self, model: String) -> Result<bool, ComponentError> {
        self.call(move |store, keeper, _| keeper.0.call_is_alias(store, &model))
    }

    pub fn render(&self, role: Role) -> Result<RoleFile, ComponentError> {
        self.call(move |store, keeper, _| keeper.0.call_render(store, &role))
    }

    fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Store, &exports::RoleKeeper, &Environment) -> wasmtime::Result<T> + Send + 'static,
    ) -> Result<T, ComponentError> {
        let environment = self.environment.clone();
        let pending = self.guest.call(move |store, keeper| call(store, keeper, &environment));
        pending.wait(self.deadline).map_err(sandbox_error)
    }
}
