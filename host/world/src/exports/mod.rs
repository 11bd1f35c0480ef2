//! The exports of a running component, one type for each world. The methods are the WIT's functions.
//! Each returns an error if the sandbox stopped the call.

/// Looks up one interface of an instance, by its generated module.
macro_rules! load {
    ($($interface:ident)::+, $store:expr, $instance:expr) => {{
        let linked = $instance.instance_pre(&*$store);
        $($interface)::+::GuestIndices::new(&linked).and_then(|found| found.load(&mut *$store, $instance))
    }};
}

mod adapter;
mod audit;
mod policy;
mod rules;
mod unchanged;

pub use adapter::Adapter;
pub use audit::{Classifier, LogReader};
pub use policy::{Policy, Settlement};
pub use rules::RuleChecker;
pub use unchanged::{Built, ContractKeeper, Indexer, RoleKeeper};
use wasmtime::Store;
use wasmtime::component::Instance;

use crate::Failure;
use crate::versions::{Version, World};

/// The result of a function with which the component itself can report a failure.
pub type Fallible<T> = wasmtime::Result<Result<T, Failure>>;

/// A world's exports in one of the versions that have it.
enum Versioned<Old, New> {
    V0_1(Old),
    V0_2(New),
}

/// Whether an instance exports a world in version 0.2.
fn is_0_2<T>(world: World, store: &mut Store<T>, instance: &Instance) -> bool {
    world.exports(Version::V0_2).all(|name| instance.get_export_index(&mut *store, None, &name).is_some())
}
