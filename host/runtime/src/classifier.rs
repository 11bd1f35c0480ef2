//! Calls into a running classifier.

use subwarden_engine::ComponentError;
use subwarden_sandbox::Guest;
use subwarden_world::{Circumstances, Environment, Log, Script, Selection, exports};

use crate::component::{flatten, sandbox_error};
use crate::{Component, Host};

/// Files per call, so that each call is short whatever their number.
const FILES_PER_CALL: usize = 64;

pub struct Classifier<'h> {
    pub component: &'h Component,
    guest: Guest<exports::Classifier>,
}

impl<'h> Classifier<'h> {
    /// Starts the component without file access.
    ///
    /// # Errors
    /// If none is installed.
    pub fn start(host: &'h Host) -> anyhow::Result<Self> {
        let component = host.registry.classifier()?;
        let guest = component.start(&host.sandbox, exports::Classifier::bind);
        Ok(Self { component, guest })
    }

    pub fn add(&self, logs: impl Iterator<Item = Log>) -> Result<(), ComponentError> {
        let mut logs = logs.peekable();
        while logs.peek().is_some() {
            let batch = logs.by_ref().take(FILES_PER_CALL).collect();
            let pending = self.guest.call(move |store, classifier| classifier.add(store, batch));
            pending.wait(Host::command_deadline()).map_err(sandbox_error)?;
        }
        Ok(())
    }

    /// The audit document or its first part.
    pub fn report(
        &self,
        selection: Selection,
        known: Circumstances,
        settings: String,
    ) -> Result<String, ComponentError> {
        let environment = Environment { settings, state: None, folders: Vec::new() };
        let pending =
            self.guest.call(move |store, classifier| classifier.report(store, selection, known, &environment));
        flatten(pending.wait(Host::command_deadline()))
    }

    /// The next part of the audit document.
    pub fn more(&self) -> Result<Option<String>, ComponentError> {
        flatten(self.guest.call(|store, classifier| classifier.more(store)).wait(Host::command_deadline()))
    }

    pub fn scripts(&self, selection: Selection) -> Result<Vec<Script>, ComponentError> {
        let pending = self.guest.call(move |store, classifier| classifier.scripts(store, selection));
        flatten(pending.wait(Host::command_deadline()))
    }
}
