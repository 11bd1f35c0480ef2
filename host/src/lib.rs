//! The Subwarden host. It loads, confines, locks, stores, prints and writes. It knows no client and
//! no policy: those are components, built from `guests/` and run in `subwarden_sandbox`.

/// The end of a command's help, from command lines without the program's name.
macro_rules! examples {
    ($($arguments:literal),+) => {
        concat!("Example:", $("\n  subwarden ", $arguments),+)
    };
}

mod audit;
mod built_ins;
pub mod cli;
mod commands;
mod governance;
pub mod hook;
mod index;
mod live;
mod reports;
pub mod setup;
mod terminal;

pub use built_ins::{BUILT_INS, open_host};

/// The `schemaVersion` of all JSON that the commands print.
const SCHEMA_VERSION: u32 = 1;
