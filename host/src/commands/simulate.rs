//! `subwarden simulate`

use std::io::{self, Write};

use anyhow::Result;

use super::{Status, print_json, query, warn};
use crate::audit::suggestion::Suggestion;
use crate::reports::terminal::{self, Extent};
use crate::reports::{simulation, suggestion};

/// Replay past sessions through the installed policies, and show what they would have denied
///
/// It only reads the logs, and stores nothing.
#[derive(clap::Args)]
#[command(after_help = examples!("simulate --since 7d", "simulate --suggest"))]
pub struct Options {
    #[command(flatten)]
    logs: query::Options,
    /// Also run this component, which need not be installed. It sees what the logs hold
    #[arg(long, value_name = "FILE")]
    plugin: Vec<std::path::PathBuf>,
    /// Show what your subagents have used, and propose limits from that
    #[arg(long, conflicts_with = "plugin")]
    suggest: bool,
    /// List every session and subagent
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Result<Status> {
    let (host, config) = query::host_with(&options.plugin)?;
    let query = options.logs.query(&host, &config)?;
    if options.suggest {
        let (audit, coverage) = crate::audit::report(&host, &config, &query, false)?;
        if coverage.logs.is_empty() {
            options.logs.explain_emptiness(&coverage)?;
        }
        match (Suggestion::of(&audit, &config), options.json) {
            (proposed, true) => print_json(&proposed)?,
            (proposed, false) => suggestion::print(&mut anstream::stdout().lock(), &proposed, options.all)?,
        }
        return Ok(Status::Fine);
    }
    let (simulation, coverage) = crate::audit::simulate(&host, &config, &query)?;
    if coverage.logs.is_empty() {
        options.logs.explain_emptiness(&coverage)?;
    } else if simulation.spawns.is_empty() && options.logs.narrows() {
        warn("no spawn in the logs matches the options");
    }
    if options.json {
        print_json(&simulation)?;
    } else {
        let mut out = io::BufWriter::new(anstream::stdout().lock());
        simulation::print(&mut out, &simulation, options.all)?;
        let extent = if options.all { Extent::ALL } else { Extent::BRIEF };
        terminal::print_remarks(&mut out, &simulation.warnings, &simulation.skipped, extent)?;
        out.flush()?;
    }
    Ok(Status::Fine)
}
