//! Finds the installed components, starts them in the sandbox with their settings and files, and calls them.

mod adapter;
mod cautions;
mod classifier;
mod component;
mod contract_keeper;
pub mod database;
mod grants;
mod host;
mod indexer;
pub mod inspection;
pub mod lock;
mod log_reader;
pub mod narrowing;
pub mod places;
mod policy;
pub mod project;
pub mod publishers;
mod registry;
mod role_keeper;
mod rule_checker;

pub use adapter::Adapter;
pub use classifier::Classifier;
pub use component::{Component, MAX_COMPONENT_BYTES};
pub use contract_keeper::ContractKeeper;
pub use grants::{Roots, Upward, configured_folder};
pub use host::Host;
pub use indexer::Indexer;
pub use log_reader::{LogReader, LogStream, Reading};
pub use places::Places;
pub use policy::{Context, Engine, SandboxedPolicy};
pub use registry::{BuiltIn, Registry};
pub use role_keeper::RoleKeeper;
pub use rule_checker::RuleChecker;
