//! One module for each command, and what their output shares.

pub mod audit;
pub mod catalog;
pub mod compare;
pub mod completions;
pub mod config;
pub mod contract;
pub mod demo;
mod destination;
pub mod doctor;
pub mod explain;
pub mod generate;
pub mod hook;
pub mod install;
pub mod log;
pub mod man;
pub mod plugin;
mod query;
pub mod roles;
pub mod rules;
pub mod schema;
pub mod simulate;
pub mod status;
pub mod statusline;
pub mod stop;
mod sync_status;
mod syncing;
pub mod trust;
mod when;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Serialize;
use subwarden_runtime::Host;

use crate::terminal::{BAD, DOUBTFUL, GOOD, HEADING, QUIET, warn};

/// The result of a command that ran to completion.
pub enum Status {
    Fine,
    Findings,
    /// Part of the job could not be done, and the output says why.
    Failed,
}

impl Status {
    fn of(is_fine: bool) -> Self {
        if is_fine { Self::Fine } else { Self::Findings }
    }
}

/// The project around a folder, or around the working folder.
fn project_at(host: &Host, folder: Option<&Path>) -> Result<PathBuf> {
    let folder = std::path::absolute(folder.unwrap_or(".".as_ref()))?;
    ensure!(folder.is_dir(), "{} is not a folder", folder.display());
    Ok(host.places.project_of(&folder))
}

/// The folders as they were named, or else the project around the working folder.
fn projects(host: &Host, named: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let checked = |folder: &PathBuf| {
        ensure!(folder.is_dir(), "{} is not a folder", folder.display());
        Ok(std::path::absolute(folder)?.components().collect())
    };
    if named.is_empty() { Ok(vec![project_at(host, None)?]) } else { named.iter().map(checked).collect() }
}

/// A JSON object with its `schemaVersion` in front.
#[derive(Serialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Versioned<T> {
    schema_version: u32,
    #[serde(flatten)]
    result: T,
}

impl<T> Versioned<T> {
    fn of(result: T) -> Self {
        Self { schema_version: crate::SCHEMA_VERSION, result }
    }
}

fn write_json(out: &mut dyn Write, result: &impl Serialize) -> io::Result<()> {
    crate::reports::json::write_pretty(out, &Versioned::of(result))
}

/// Prints a command's result as one JSON object.
fn print_json(result: &impl Serialize) -> Result<()> {
    Ok(write_json(&mut io::stdout(), result)?)
}

fn ask(out: &mut impl Write) -> Result<bool> {
    ensure!(io::stdin().is_terminal(), "there is no terminal to ask on; to agree to the above, add --yes");
    confirm(out, "Let it do this?")
}

fn confirm(out: &mut impl Write, question: &str) -> Result<bool> {
    write!(out, "{question} [y/N] ")?;
    out.flush()?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(["y", "yes"].iter().any(|yes| answer.trim().eq_ignore_ascii_case(yes)))
}
