//! `subwarden simulate`

use std::io::{self, Write};

use anyhow::Result;

use super::{Status, print_json, query, warn};
use crate::reports::simulation;
use crate::reports::terminal::{self, Extent};

/// Replay past sessions through the installed policies, and show what they would have denied
///
/// It only reads the logs, and stores nothing.
#[derive(clap::Args)]
#[command(after_help = examples!("simulate --since 7d"))]
pub struct Options {
    #[command(flatten)]
    logs: query::Options,
    /// Also run this component, which need not be installed. It sees what the logs hold
    #[arg(long, value_name = "FILE")]
    plugin: Vec<std::path::PathBuf>,
    /// List every session
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Result<Status> {
    let (host, config) = query::host_with(&options.plugin)?;
    let (simulation, coverage) = crate::audit::simulate(&host, &config, &options.logs.query()?)?;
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
