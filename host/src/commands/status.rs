//! `subwarden status`

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anyhow::Result;
use subwarden_runtime::{ContractKeeper, Host, Places};

use super::{Status, Versioned, print_json, warn};
use crate::audit::{self, AuditQuery};
use crate::reports::status::{self, Report};
use crate::{live, open_host};

const REFRESH: Duration = Duration::from_secs(1);

/// Moves the cursor to the top, and clears the screen from there.
const CLEAR: &str = "\x1b[H\x1b[J";

/// Show the subagents at work: their models, tokens, calls, time, budgets and files
#[derive(clap::Args)]
#[command(after_help = examples!("status --client codex"))]
pub struct Options {
    #[command(flatten)]
    sessions: live::Sessions,
    /// Go on showing them as they change, until you press Ctrl-C
    #[arg(long)]
    watch: bool,
    /// Print JSON. With --watch, each change is one line
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Result<Status> {
    let host = open_host(Places::of_user()?)?;
    let keeper = ContractKeeper::start(&host)?;
    if options.watch {
        return watch(&host, &keeper, options);
    }
    let mut report = gather(&host, &keeper, options)?;
    add_logged_tokens(&host, &mut report)?;
    match options.json {
        true => print_json(&report)?,
        false => status::print(&mut anstream::stdout().lock(), &report)?,
    }
    Ok(Status::Fine)
}

fn watch(host: &Host, keeper: &ContractKeeper, options: &Options) -> Result<Status> {
    let (is_screen, mut shown) = (io::stdout().is_terminal() && !options.json, Vec::new());
    loop {
        let (report, mut frame) = (gather(host, keeper, options)?, Vec::new());
        match options.json {
            true => serde_json::to_writer(&mut frame, &Versioned::of(report))?,
            false => status::print(&mut frame, &report)?,
        }
        if frame != shown {
            // The stream for styles would strip this where colours are off.
            write!(io::stdout(), "{}", if is_screen { CLEAR } else { "" })?;
            anstream::stdout().write_all(&[&frame[..], b"\n"].concat())?;
            shown = frame;
        }
        std::thread::sleep(REFRESH);
    }
}

fn gather(host: &Host, keeper: &ContractKeeper, options: &Options) -> Result<Report> {
    let (mut report, mut configs) = (Report::default(), BTreeMap::new());
    for (client, record) in options.sessions.read(host, live::horizon())? {
        let (id, project) = (record.session.clone(), record.project.clone());
        let config = configs.entry(project.clone()).or_insert_with(|| host.config(project.as_deref()));
        let standings = if keeper.knows(&record) { keeper.standings(config, &record) } else { Ok(Vec::new()) };
        match standings.and_then(|standings| Ok((standings, live::spending(host, record)?))) {
            Ok((standings, spending)) => {
                let project = project.map(|project| project.to_string_lossy().into());
                report.add(status::Place { client, session_id: id, project }, standings, spending);
            }
            Err(error) => warn(&format!("the session {id} is left out: {error:#}")),
        }
    }
    Ok(report)
}

/// The logs can be a request ahead of the last hook call.
fn add_logged_tokens(host: &Host, report: &mut Report) -> Result<()> {
    if report.children.is_empty() {
        return Ok(());
    }
    let query = AuditQuery { changed_since: Some(live::horizon()), ..AuditQuery::default() };
    let threads = audit::report(host, &host.config(None), &query, false)?.0.threads;
    let tokens: BTreeMap<_, _> =
        threads.iter().map(|thread| ((&thread.client, &thread.thread_id), thread.total_tokens)).collect();
    for child in &mut report.children {
        let logged = child.thread_id.as_ref().and_then(|id| *tokens.get(&(&child.place.client, id))?);
        child.used.total_tokens = child.used.total_tokens.max(logged);
    }
    Ok(())
}
