//! The trait that a classifier implements, and its link to the `classifier` world.

use std::cell::RefCell;
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::bindings::classifier::exports::subwarden::plugin0_2_0::audit::Guest;
pub use super::bindings::classifier::exports::subwarden::plugin0_2_0::audit::{
    Aftermath, Circumstances, Cue, Log, Script, Selection, SubagentLimits, Work,
};
use crate::{Environment, Failure};

/// Turns the facts of many files into one audit.
pub trait Classifier {
    /// The section of the configuration that the manifest declares, with its defaults filled in.
    type Settings: DeserializeOwned;

    /// The audit document, in one part or several. Their lists are joined, and the last part gives everything else.
    fn report(
        logs: Vec<Log>,
        selection: Selection,
        known: Circumstances,
        settings: Self::Settings,
    ) -> impl Iterator<Item = impl Serialize> + 'static;

    /// The selected sessions that asked for subagents, as events.
    fn scripts(logs: Vec<Log>, selection: &Selection) -> Vec<Script>;
}

#[doc(hidden)]
pub struct ExportedClassifier<C>(PhantomData<C>);

type Parts = Box<dyn Iterator<Item = serde_json::Result<String>>>;

thread_local! {
    static LOGS: RefCell<Vec<Log>> = const { RefCell::new(Vec::new()) };
    static PARTS: RefCell<Option<Parts>> = const { RefCell::new(None) };
}

impl<C: Classifier + 'static> Guest for ExportedClassifier<C> {
    fn add(logs: Vec<Log>) {
        LOGS.with_borrow_mut(|all| all.extend(logs));
    }

    fn report(selection: Selection, known: Circumstances, environment: Environment) -> Result<String, Failure> {
        let parts = C::report(LOGS.take(), selection, known, environment.settings()?);
        PARTS.set(Some(Box::new(parts.map(|part| serde_json::to_string(&part)))));
        Self::more()?.ok_or_else(|| Failure::Other("the audit has no part".into()))
    }

    fn more() -> Result<Option<String>, Failure> {
        let part = PARTS.with_borrow_mut(|parts| parts.as_mut()?.next());
        part.transpose().map_err(|error| Failure::Other(error.to_string()))
    }

    fn scripts(selection: Selection) -> Result<Vec<Script>, Failure> {
        Ok(C::scripts(LOGS.take(), &selection))
    }
}
