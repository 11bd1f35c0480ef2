//! `subwarden contract`

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use subwarden_amounts::counted;
use subwarden_engine::text::escape_control_chars;
use subwarden_runtime::places::visible_files;
use subwarden_runtime::{ContractKeeper, Places};
use subwarden_world::Draft;

use super::sync_status::SyncStatus;
use super::{Status, print_json};
use crate::open_host;
use crate::reports::diagnostics::{self, Diagnostic, shown};
use crate::setup::Change;

/// Write and check task contracts
#[derive(clap::Args)]
#[command(after_help = examples!("contract new parser", "contract check"))]
pub struct Options {
    #[command(subcommand)]
    action: Action,
    /// The project [default: the one around the working folder]
    #[arg(long, value_name = "DIR", global = true)]
    project: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write a contract with placeholders to fill in
    #[command(after_help = examples!("contract new survey --phase discovery"))]
    New {
        /// The task's name, which the spawn must have too
        name: String,
        /// discovery, implementation or validation
        #[arg(long, default_value = "implementation")]
        phase: String,
        /// Print it, and write nothing
        #[arg(long)]
        print: bool,
    },
    /// Check contracts, singly and against each other
    #[command(after_help = examples!("contract check .subwarden/contracts/parser.md"))]
    Check {
        /// The contracts [default: all of the project's]
        files: Vec<PathBuf>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Draft a contract for what is left of a task that failed, stalled or was blocked
    #[command(after_help = examples!("contract repair parser --print"))]
    Repair {
        /// The task's name [default: the latest such task]
        task: Option<String>,
        /// The start of the session's id [default: the project's latest with such a task]
        #[arg(long, value_name = "ID")]
        session: Option<String>,
        /// Print it, and write nothing
        #[arg(long)]
        print: bool,
    },
}

pub fn run(options: &Options) -> Result<Status> {
    let host = open_host(Places::of_user()?)?;
    let project = &super::projects(&host, options.project.as_slice())?[0];
    let (config, keeper) = (host.config(Some(project)).strict()?, ContractKeeper::start(&host)?);
    let folder = project.join(keeper.folder);
    match &options.action {
        Action::New { name, phase, print } => {
            output_draft(keeper.scaffold(name.clone(), phase.clone())?, &folder, project, *print)
        }
        Action::Repair { task, session, print } => {
            let is_selected = |id: &str, theirs: Option<&Path>| match session {
                Some(prefix) => id.starts_with(prefix),
                None => theirs.and_then(|theirs| fs::canonicalize(theirs).ok()) == fs::canonicalize(project).ok(),
            };
            let sessions = host.storage().sessions(None);
            let sessions = sessions
                .iter()
                .filter(|(_, record)| keeper.knows(record) && is_selected(&record.session, record.project.as_deref()));
            let mut drafts = sessions.map(|(_, record)| keeper.repair(task.clone(), &config, record));
            let Some(latest) = drafts.next() else {
                bail!("no stored session of {} has had a subagent", project.display())
            };
            output_draft(latest.or_else(|why| drafts.find_map(Result::ok).ok_or(why))?, &folder, project, *print)
        }
        Action::Check { files, json } => {
            let contracts = read(files, &folder, project)?;
            let (count, mut findings) = (contracts.len(), keeper.check(contracts.clone(), &config)?);
            for finding in &mut findings {
                let text = contracts
                    .iter()
                    .find(|(path, _)| *path == finding.path)
                    .and_then(|(_, bytes)| str::from_utf8(bytes).ok());
                finding.source_line = text
                    .zip(finding.line)
                    .and_then(|(text, line)| text.lines().nth(line.checked_sub(1)? as usize))
                    .map(str::to_owned);
            }
            let is_fine = SyncStatus::of(&findings, &[], false) == SyncStatus::Ok;
            if *json {
                let findings: Vec<_> = findings.iter().map(|finding| Diagnostic::of(finding, None)).collect();
                print_json(&json!({ "status": if is_fine { "ok" } else { "invalid" }, "findings": findings }))?;
            } else {
                let mut out = anstream::stdout().lock();
                diagnostics::print(&mut out, project, &findings, &[])?;
                writeln!(out, "{} checked: {}.", counted(count as u64, "contract"), diagnostics::tally(&findings))?;
            }
            Ok(Status::of(is_fine))
        }
    }
}

/// Reads the contracts, each with its path relative to the project.
fn read(named: &[PathBuf], folder: &Path, project: &Path) -> Result<Vec<(String, Vec<u8>)>> {
    let mut listed: Vec<_> = visible_files(folder).collect();
    listed.sort();
    let read = |path: &PathBuf| {
        let path = std::path::absolute(path)?;
        let stays = |folder: &Path| fs::canonicalize(&path).is_ok_and(|target| target.parent() == Some(folder));
        ensure!(
            !path.starts_with(folder) || !path.is_symlink() || stays(&fs::canonicalize(folder)?),
            "{} is a link out of its folder, which hooks do not follow, so it binds no task; make it a copy",
            path.display()
        );
        let text = Change::read(path.clone(), named.is_empty().then_some(project))?.before;
        let text = text.with_context(|| format!("{} does not exist", path.display()))?;
        Ok((path.strip_prefix(project).unwrap_or(&path).to_string_lossy().replace('\\', "/"), text.into_bytes()))
    };
    if named.is_empty() { &listed[..] } else { named }.iter().map(read).collect()
}

fn output_draft(Draft { file_name, text }: Draft, folder: &Path, project: &Path, print: bool) -> Result<Status> {
    let mut out = std::io::stdout().lock();
    if print {
        write!(out, "{}", escape_control_chars(&text))?;
        return Ok(Status::Fine);
    }
    ensure!(Path::new(&file_name).file_name() == Some(file_name.as_ref()), "{file_name:?} is not a plain file name");
    let mut change = Change::read(folder.join(&file_name), Some(project))?;
    let shown = shown(folder, &file_name);
    ensure!(change.before.is_none(), "{shown} exists, and was left alone; --print shows the draft");
    change.after = Some(text);
    change.apply()?;
    writeln!(out, "Wrote {shown}. Complete it, then run: subwarden contract check")?;
    Ok(Status::Fine)
}
