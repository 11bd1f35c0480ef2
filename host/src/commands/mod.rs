//! One module for each command, and what their output shares.

pub mod demo;
pub mod doctor;
pub mod explain;
pub mod generate;
pub mod hook;
pub mod install;
pub mod log;

use std::io::Write;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use serde::Serialize;

use crate::text::inert;

/// How a command that ran to its end went.
pub enum Status {
    Fine,
    Findings,
}

const HEADING: Style = Style::new().bold();
const QUIET: Style = Style::new().dimmed();
const GOOD: Style = AnsiColor::Green.on_default();
const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
const BAD: Style = AnsiColor::Red.on_default().bold();

/// Prints a command's result as one JSON object, with its `schemaVersion`.
fn print_json(result: &impl Serialize) -> Result<()> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Versioned<T> {
        schema_version: u32,
        #[serde(flatten)]
        result: T,
    }
    let json = serde_json::to_string_pretty(&Versioned { schema_version: crate::SCHEMA_VERSION, result })?;
    Ok(writeln!(std::io::stdout(), "{json}")?)
}

fn warn(message: &str) {
    eprintln!("subwarden: {}", inert(message));
}
