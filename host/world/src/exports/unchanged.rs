//! The worlds that have only one version: `role-keeper`, `contract-keeper` and `indexer`.

use wasmtime::component::Instance;
use wasmtime::{AsContextMut, Store};

use super::Fallible;
use crate::bindings::v0_1::{contracts, index, roles};
use crate::convert::each;
use crate::{Environment, EventKind, Sources};

/// Its functions need no conversion, so the generated ones are called directly.
pub struct RoleKeeper(pub roles::Guest);

impl RoleKeeper {
    pub fn bind<T>(store: &mut Store<T>, instance: &Instance) -> wasmtime::Result<Self> {
        load!(roles, store, instance).map(Self)
    }
}

/// Its functions need no conversion, so the generated ones are called directly.
pub struct ContractKeeper(pub contracts::Guest);

impl ContractKeeper {
    pub fn bind<T>(store: &mut Store<T>, instance: &Instance) -> wasmtime::Result<Self> {
        load!(contracts, store, instance).map(Self)
    }
}

pub struct Indexer(index::Guest);

/// The WIT's `built`, with today's kinds of event.
pub struct Built {
    pub index: Vec<u8>,
    pub catalog: String,
    pub problems: Vec<String>,
    pub wanted: Vec<EventKind>,
}

impl Indexer {
    pub fn bind<T>(store: &mut Store<T>, instance: &Instance) -> wasmtime::Result<Self> {
        load!(index, store, instance).map(Self)
    }

    pub fn build(&self, store: impl AsContextMut, sources: &Sources, environment: &Environment) -> Fallible<Built> {
        let convert = |index::Built { index, catalog, problems, wanted }| Built {
            index,
            catalog,
            problems,
            wanted: each(wanted),
        };
        Ok(self.0.call_build(store, sources, environment)?.map(convert))
    }
}
