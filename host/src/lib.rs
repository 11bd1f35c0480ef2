//! The Subwarden host. It loads, confines, locks, stores, prints and writes. It knows no client and
//! no policy: those are components, built from `guests/` and run in `subwarden_sandbox`.

mod audit;
pub mod cli;
mod commands;
pub mod components;
pub mod config;
mod governance;
pub mod hook;
mod host;
mod index;
mod places;
mod project;
mod reports;
pub mod setup;
pub mod storage;
mod text;
pub mod wit;

pub use host::Host;
pub use places::Places;

/// The `schemaVersion` of all JSON that the commands print.
const SCHEMA_VERSION: u32 = 1;
