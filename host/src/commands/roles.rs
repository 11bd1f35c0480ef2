//! `subwarden roles`

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;
use subwarden_runtime::{Places, RuleChecker};

use super::sync_status::SyncStatus;
use super::{Status, print_json, syncing};
use crate::governance::edits;
use crate::governance::roles::{self, Survey};
use crate::open_host;
use crate::reports::diagnostics::{self, Diagnostic};

/// Keep each client's role files in line with one list of roles
#[derive(clap::Args)]
#[command(after_help = examples!("roles sync", "roles check"))]
pub struct Options {
    #[command(subcommand)]
    action: Action,
    /// The project [default: the one around the working folder]
    #[arg(long, value_name = "DIR", global = true)]
    project: Option<PathBuf>,
    /// Your own roles, which every project gets, in place of a project's
    #[arg(long, global = true, conflicts_with = "project")]
    user: bool,
    /// Only these clients [default: those whose folder of roles the project has, or else all]
    #[arg(long, value_delimiter = ',', global = true)]
    client: Vec<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Report role files that are stale or edited, and pinned models that are gone
    #[command(after_help = examples!("roles check --json"))]
    Check {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Write the role files. A project with no roles gets a starter
    #[command(after_help = examples!("roles sync --client codex", "roles sync --user"))]
    Sync(syncing::Options),
}

pub fn run(options: &Options) -> Result<Status> {
    let host = open_host(Places::of_user()?)?;
    let projects = if options.user { Vec::new() } else { super::projects(&host, options.project.as_slice())? };
    let project = projects.first().map(PathBuf::as_path);
    let config = host.config(project).strict()?;
    let checker = match project {
        Some(project) => RuleChecker::start(&host, project, &config)?,
        None => RuleChecker::start_for_user(&host, None, &config)?,
    };
    let root = project.unwrap_or(&host.places.home);
    let starting = matches!(options.action, Action::Sync(_));
    let Survey { review, writable, defines_roles } =
        roles::survey(&host, &checker, project, &config, &options.client, starting)?;
    match &options.action {
        Action::Sync(syncing) => {
            // These are the findings that a sync cannot fix.
            let left =
                review.findings.iter().filter(|finding| review.edits.iter().all(|edit| edit.path != finding.path));
            diagnostics::print(&mut anstream::stderr(), root, &left.cloned().collect::<Vec<_>>(), &[])?;
            let may_write = |path: &Path| writable.iter().any(|allowed| path.starts_with(allowed));
            let plans = match project {
                Some(project) => vec![(project.to_owned(), edits::validate(project, review, may_write)?)],
                None => edits::validate_absolute(review, may_write)?,
            };
            syncing::execute(&host, syncing, &plans)
        }
        Action::Check { json } => {
            let sync_status = SyncStatus::of(&review.findings, &review.problems, false);
            if *json {
                let findings: Vec<_> = review.findings.iter().map(|finding| Diagnostic::of(finding, None)).collect();
                let problems: Vec<_> = review
                    .problems
                    .iter()
                    .map(|problem| json!({ "path": problem.path, "cause": problem.cause }))
                    .collect();
                print_json(&json!({ "status": sync_status.name(), "findings": findings, "problems": problems }))?;
            } else {
                let mut out = anstream::stdout().lock();
                diagnostics::print(&mut out, root, &review.findings, &review.problems)?;
                let scope = match (defines_roles, project) {
                    (true, _) => "Roles checked",
                    (false, Some(_)) => "The project defines no roles, so only pinned models were checked",
                    (false, None) => "You have no list of roles, so only pinned models were checked",
                };
                writeln!(out, "{scope}: {}.", diagnostics::tally(&review.findings))?;
            }
            Ok(sync_status.into())
        }
    }
}
