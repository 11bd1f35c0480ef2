//! The trait that a classifier implements, and its link to the `classifier` world.

use std::cell::RefCell;
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Failure;
pub use crate::bindings::classifier::exports::subwarden::plugin::audit::{
    Aftermath, Circumstances, Cue, Log, Script, Selection,
};
use crate::bindings::classifier::exports::subwarden::plugin::audit::{Environment, Guest};

/// Turns the facts of many files into one audit.
pub trait Classifier {
    /// The section of the configuration that the manifest declares, with its defaults filled in.
    type Settings: DeserializeOwned;

    /// The audit document.
    fn report(
        logs: Vec<Log>,
        selection: &Selection,
        known: &Circumstances,
        settings: &Self::Settings,
    ) -> impl Serialize;

    /// The selected sessions that asked for subagents, as events.
    fn scripts(logs: Vec<Log>, selection: &Selection) -> Vec<Script>;
}

#[doc(hidden)]
pub struct ExportedClassifier<C>(PhantomData<C>);

thread_local! {
    static LOGS: RefCell<Vec<Log>> = const { RefCell::new(Vec::new()) };
}

impl<C: Classifier> Guest for ExportedClassifier<C> {
    fn add(logs: Vec<Log>) {
        LOGS.with_borrow_mut(|all| all.extend(logs));
    }

    fn report(selection: Selection, known: Circumstances, environment: Environment) -> Result<String, Failure> {
        let settings = environment.settings()?;
        let report = C::report(LOGS.take(), &selection, &known, &settings);
        serde_json::to_string(&report).map_err(|error| Failure::Other(error.to_string()))
    }

    fn scripts(selection: Selection) -> Result<Vec<Script>, Failure> {
        Ok(C::scripts(LOGS.take(), &selection))
    }
}
