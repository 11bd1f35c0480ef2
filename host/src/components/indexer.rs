//! The call into a running indexer.

use std::time::Instant;

use subwarden_sandbox::{Grant, Guest, Sandbox};

use super::{Component, Fault};
use crate::wit::{self, Built, Environment, Sources};

pub struct Indexer(Guest<wit::indexer::Indexer>);

impl Indexer {
    pub fn start(sandbox: &Sandbox, component: &Component, grants: Vec<Grant>) -> Self {
        let guest = component.start(sandbox, |store, instance| wit::indexer::Indexer::new(store, instance));
        guest.grant(grants);
        Self(guest)
    }

    pub fn build(&self, sources: Sources, settings: String, deadline: Instant) -> Result<Built, Fault> {
        let environment = Environment { settings, state: None, folders: Vec::new() };
        let pending =
            self.0.call(move |store, world| world.subwarden_plugin_index().call_build(store, &sources, &environment));
        Fault::flatten(pending.wait(deadline))
    }
}
