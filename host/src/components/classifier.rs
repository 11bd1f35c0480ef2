//! Calls into a running classifier.

use subwarden_sandbox::Guest;

use super::{Component, Fault};
use crate::Host;
use crate::wit::{self, Circumstances, Environment, Log, Script, Selection};

/// Files per call, so that each call is short whatever their number.
const FILES_PER_CALL: usize = 64;

pub struct Classifier<'h> {
    pub component: &'h Component,
    guest: Guest<wit::classifier::Classifier>,
}

impl<'h> Classifier<'h> {
    /// It is given no files.
    ///
    /// # Errors
    /// If none is installed.
    pub fn start(host: &'h Host) -> anyhow::Result<Self> {
        let component = host.registry.classifier()?;
        let guest = component.start(&host.sandbox, |store, instance| wit::classifier::Classifier::new(store, instance));
        Ok(Self { component, guest })
    }

    pub fn add(&self, logs: Vec<Log>) -> Result<(), Fault> {
        let pending = self.guest.call_in_steps(move |store, world, steps| {
            logs.chunks(FILES_PER_CALL).try_for_each(|logs| {
                steps.next()?;
                world.subwarden_plugin_audit().call_add(&mut *store, logs)
            })
        });
        Ok(pending.wait(Host::unhurried())?)
    }

    pub fn report(&self, selection: Selection, known: Circumstances, settings: String) -> Result<String, Fault> {
        let environment = Environment { settings, state: None, folders: Vec::new() };
        let pending = self.guest.call(move |store, world| {
            world.subwarden_plugin_audit().call_report(store, &selection, &known, &environment)
        });
        Fault::flatten(pending.wait(Host::unhurried()))
    }

    pub fn scripts(&self, selection: Selection) -> Result<Vec<Script>, Fault> {
        let pending =
            self.guest.call(move |store, world| world.subwarden_plugin_audit().call_scripts(store, &selection));
        Fault::flatten(pending.wait(Host::unhurried()))
    }
}
