//! The call into a running indexer.

use std::time::Instant;

use subwarden_engine::ComponentError;
use subwarden_sandbox::{Grant, Guest, Sandbox};
use subwarden_world::{Built, Environment, Sources, exports};

use crate::Component;
use crate::component::flatten;

pub struct Indexer(Guest<exports::Indexer>);

impl Indexer {
    pub fn start(sandbox: &Sandbox, component: &Component, grants: Vec<Grant>) -> Self {
        let guest = component.start(sandbox, exports::Indexer::bind);
        guest.grant(grants.into_iter().map(|grant| grant.without(component.narrowing.hidden.clone())).collect());
        Self(guest)
    }

    pub fn build(&self, sources: Sources, settings: String, deadline: Instant) -> Result<Built, ComponentError> {
        let environment = Environment { settings, state: None, folders: Vec::new() };
        let pending = self.0.call(move |store, indexer| indexer.build(store, &sources, &environment));
        flatten(pending.wait(deadline))
    }
}
