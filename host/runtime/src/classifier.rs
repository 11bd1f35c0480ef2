//! Calls into a running classifier.

use subwarden_engine::ComponentError;
use subwarden_sandbox::Guest;
use subwarden_world::{Circumstances, Environment, Log, Script, Selection, bindings};

use crate::component::{flatten, sandbox_error};
use crate::{Component, Host};

/// Files per call, so that each call is short whatever their number.
const FILES_PER_CALL: usize = 64;

pub struct Classifier<'h> {
    pub component: &'h Component,
    guest: Guest<bindings::classifier::Classifier>,
}

impl<'h> Classifier<'h> {
    /// It is given no files.
    ///
    /// # Errors
    /// If none is installed.
    pub fn start(host: &'h Host) -> anyhow::Result<Self> {
        let component = host.registry.classifier()?;
        let guest =
            component.start(&host.sandbox, |store, instance| bindings::classifier::Classifier::new(store, instance));
        Ok(Self { component, guest })
    }

    pub fn add(&self, logs: Vec<Log>) -> Result<(), ComponentError> {
        let pending = self.guest.call_in_steps(move |store, world, steps| {
            logs.chunks(FILES_PER_CALL).try_for_each(|logs| {
                steps.next()?;
                world.subwarden_plugin_audit().call_add(&mut *store, logs)
            })
        });
        pending.wait(Host::command_deadline()).map_err(sandbox_error)
    }

    pub fn report(
        &self,
        selection: Selection,
        known: Circumstances,
        settings: String,
    ) -> Result<String, ComponentError> {
        let environment = Environment { settings, state: None, folders: Vec::new() };
        let pending = self.guest.call(move |store, world| {
            world.subwarden_plugin_audit().call_report(store, &selection, &known, &environment)
        });
        flatten(pending.wait(Host::command_deadline()))
    }

    pub fn scripts(&self, selection: Selection) -> Result<Vec<Script>, ComponentError> {
        let pending =
            self.guest.call(move |store, world| world.subwarden_plugin_audit().call_scripts(store, &selection));
        flatten(pending.wait(Host::command_deadline()))
    }
}
