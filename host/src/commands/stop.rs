//! `subwarden stop`

use std::io::{self, Write};

use anyhow::{Result, ensure};
use subwarden_amounts::counted;
use subwarden_engine::text::escape_line;
use subwarden_runtime::Places;
use subwarden_world::RunningSubagent;

use super::{Status, warn};
use crate::{live, open_host};

/// Wrap up a running subagent, from another terminal
///
/// From its next call on, its tools are denied and it is told to report. Its own subagents are stopped with it. The main
/// agent goes on.
#[derive(clap::Args)]
#[command(after_help = examples!("stop frontend_audit", "stop --all"))]
pub struct Options {
    /// The name of its task, or the start or the end of its id. It can be left out if only one is at work
    #[arg(value_name = "SUBAGENT", conflicts_with = "all", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    subagent: Option<String>,
    /// Every subagent that is at work
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    sessions: live::Sessions,
}

struct Running {
    client: String,
    session: String,
    subagent: RunningSubagent,
}

pub fn run(options: &Options) -> Result<Status> {
    let (host, mut running) = (open_host(Places::of_user()?)?, Vec::new());
    for (client, record) in options.sessions.read(&host, live::horizon())? {
        let session = record.session.clone();
        match live::spending(&host, record) {
            Ok(spending) => {
                running.extend(spending.into_iter().flat_map(|spending| spending.subagents).map(|subagent| Running {
                    client: client.clone(),
                    session: session.clone(),
                    subagent,
                }))
            }
            Err(error) => warn(&format!("the session {session} is left out: {error:#}")),
        }
    }
    let mut chosen: Vec<_> = running.iter().collect();
    if let Some(name) = options.subagent.as_deref().map(str::trim) {
        let is_exact = |it: &&Running| it.subagent.id == name || it.subagent.task_name.as_deref() == Some(name);
        match chosen.iter().any(is_exact) {
            true => chosen.retain(is_exact),
            false => chosen.retain(|it| it.subagent.id.starts_with(name) || it.subagent.id.ends_with(name)),
        }
        ensure!(!chosen.is_empty(), "no subagent at work is called {name}; to list them, run: subwarden status");
    }
    let titles = || chosen.iter().map(|it| it.title()).collect::<Vec<_>>().join(", ");
    ensure!(
        options.all || chosen.len() <= 1,
        "that could be {}: {}; give its id, or --all",
        counted(chosen.len() as u64, "subagent"),
        titles()
    );

    // A subagent is listed after the one that started it.
    for other in &running {
        let is_listed = |id| chosen.iter().any(|it| it.session == other.session && Some(&it.subagent.id) == id);
        chosen.extend(
            (is_listed(other.subagent.parent.as_ref()) && !is_listed(Some(&other.subagent.id))).then_some(other),
        );
    }
    let mut out = io::stdout().lock();
    for it in &chosen {
        live::stop(&host, &it.client, &it.session, &it.subagent)?;
        writeln!(
            out,
            "Stopping {}. Its next tool call is denied, and it is told to report.",
            escape_line(&it.title())
        )?;
    }
    if chosen.is_empty() {
        writeln!(out, "No subagent is at work.")?;
    }
    Ok(Status::Fine)
}

impl Running {
    fn title(&self) -> String {
        let RunningSubagent { id, task_name, role, .. } = &self.subagent;
        task_name.as_ref().or(role.as_ref()).map_or(id.clone(), |name| format!("{name} ({id})"))
    }
}
