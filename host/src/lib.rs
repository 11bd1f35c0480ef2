//! The Subwarden host. It loads, confines, locks, stores, prints and writes. It knows no client and
//! no policy: those are components, built from `guests/` and run in `subwarden_sandbox`.

/// The end of a command's help, from command lines without the program's name.
macro_rules! examples {
    ($($arguments:literal),+) => {
        concat!("Example:", $("\n  subwarden ", $arguments),+)
    };
}

mod audit;
mod bounded;
pub mod cli;
mod commands;
pub mod components;
pub mod config;
mod files;
mod governance;
pub mod hook;
mod host;
mod index;
mod places;
mod project;
mod reports;
pub mod setup;
pub mod storage;
mod terminal;
mod text;
mod version;
pub mod wit;

pub use host::Host;
pub use places::Places;

/// The `schemaVersion` of all JSON that the commands print.
const SCHEMA_VERSION: u32 = 1;
