//! `subwarden catalog`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use subwarden_engine::text::escape_control_chars;
use subwarden_runtime::{Adapter, Host, Places};

use super::{Status, project_at, warn};
use crate::index::{IndexRequest, IndexScope};
use crate::open_host;
use crate::setup::Change;

const FILE: &str = ".subwarden/catalog.json";

/// Write or check the list of a project's skills and MCP cards, for teams that commit it
///
/// The hook needs neither: it keeps its own index current.
#[derive(clap::Args)]
#[command(after_help = examples!("catalog build", "catalog check"))]
pub struct Options {
    /// What to do with the file
    action: Action,
    /// The project [default: the one around the working folder]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Only the skill folders of this client [default: those of all]
    #[arg(long)]
    client: Option<String>,
    /// List what the hook uses on this machine, with your own skills and packs
    #[arg(long)]
    user: bool,
    /// The file, or - for standard output [default: .subwarden/catalog.json in the project]
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Action {
    /// Write it
    Build,
    /// Exit with 1 if it is out of date, or a source is broken
    Check,
}

pub fn run(options: &Options) -> Result<Status> {
    let host = open_host(Places::of_user()?)?;
    let project = project_at(&host, options.project.as_deref())?;
    let config = host.config(Some(&project)).strict()?;
    let adapters = Adapter::start_all(&host, options.client.as_deref(), Some(&project), &config)?;
    let adapters: Vec<_> = adapters.iter().collect();
    let request = IndexRequest {
        host: &host,
        config: &config,
        project: Some(&project),
        adapters: &adapters,
        deadline: Host::command_deadline(),
    };
    let built = request.build(if options.user { IndexScope::InUse } else { IndexScope::Project })?;
    built.problems.iter().for_each(|problem| warn(problem));
    let has_no_problems = built.problems.is_empty();

    let mut out = std::io::stdout().lock();
    let mut change = match &options.output {
        Some(path) if super::destination::is_stdout(path) => {
            out.write_all(built.catalog.as_bytes())?;
            return Ok(Status::of(has_no_problems));
        }
        Some(path) => Change::read(std::path::absolute(path)?, None)?,
        None => Change::read(project.join(FILE), Some(&project))?,
    };
    // A checkout may have converted its line endings.
    let is_current = change
        .before
        .as_ref()
        .is_some_and(|text| text.trim_start_matches('\u{feff}').lines().eq(built.catalog.lines()));
    change.after = Some(built.catalog);
    let path = change.path.display();
    match options.action {
        _ if is_current => writeln!(out, "{path} is up to date.")?,
        Action::Build => {
            change.apply()?;
            writeln!(out, "Wrote {path}.")?;
        }
        Action::Check => writeln!(
            out,
            "{}{path} is out of date. Run: subwarden catalog build",
            escape_control_chars(&change.diff().replace('\r', ""))
        )?,
    }
    Ok(Status::of(has_no_problems && (is_current || options.action == Action::Build)))
}
