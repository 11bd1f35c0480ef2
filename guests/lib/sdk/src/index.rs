//! The trait that an indexer implements, and its link to the `indexer` world.

use std::marker::PhantomData;

use serde::de::DeserializeOwned;

use crate::Failure;
pub use crate::bindings::indexer::exports::subwarden::plugin::index::{Built, Source, Sources};
use crate::bindings::indexer::exports::subwarden::plugin::index::{Environment, Guest};

/// Compiles, once, what a policy would otherwise parse on every call.
pub trait Indexer {
    /// The settings of the policy that it serves.
    type Settings: DeserializeOwned;

    fn build(sources: Sources, settings: Self::Settings) -> Built;
}

#[doc(hidden)]
pub struct ExportedIndexer<I>(PhantomData<I>);

impl<I: Indexer> Guest for ExportedIndexer<I> {
    fn build(sources: Sources, environment: Environment) -> Result<Built, Failure> {
        Ok(I::build(sources, environment.settings()?))
    }
}
