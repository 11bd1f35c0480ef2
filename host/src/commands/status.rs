//! `subwarden status`

use std::collections::BTreeMap;
use std::io::Write;
use std::time::{Duration, SystemTime};

use anstyle::Style;
use anyhow::Result;
use serde::Serialize;
use subwarden_audit_document::grouped;
use subwarden_engine::text::escape_line;
use subwarden_runtime::{ContractKeeper, Places};
use subwarden_world::Standing;

use super::{DOUBTFUL, HEADING, QUIET, Status, print_json, warn};
use crate::audit::{self, AuditQuery};
use crate::open_host;
use crate::reports::table::Align::{Left, Right};
use crate::reports::table::{Table, name};

/// A session or a log that has not changed for this long is assumed to have no running subagent.
const MAX_SILENCE: Duration = Duration::from_secs(24 * 60 * 60);

/// Show the subagents at work: their state, budget, files and tokens so far
#[derive(clap::Args)]
#[command(after_help = examples!("status --client codex"))]
pub struct Options {
    /// Only sessions whose id starts with this
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only this client
    #[arg(long)]
    client: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    children: Vec<Child>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Child {
    client: String,
    session_id: String,
    project: Option<String>,
    thread_id: Option<String>,
    task_name: Option<String>,
    agent_role: Option<String>,
    phase: Option<String>,
    state: String,
    budgets_left: BTreeMap<String, u32>,
    owned_files: Vec<String>,
    /// The tokens that the client has logged so far.
    total_tokens: Option<u64>,
}

pub fn run(options: &Options) -> Result<Status> {
    let host = open_host(Places::of_user()?)?;
    let client =
        options.client.as_ref().map(|client| host.registry.adapter(client)).transpose()?.map(|(_, role)| &role.client);
    let (keeper, since) = (ContractKeeper::start(&host)?, SystemTime::now() - MAX_SILENCE);
    let (mut children, mut configs) = (Vec::new(), BTreeMap::new());
    for (theirs, record) in host.storage().sessions(Some(since)) {
        let is_selected = client.is_none_or(|client| *client == theirs)
            && options.session.as_ref().is_none_or(|id| record.session.starts_with(id));
        if !is_selected || !keeper.knows(&record) {
            continue;
        }
        let config = configs.entry(record.project.clone()).or_insert_with(|| host.config(record.project.as_deref()));
        let standings = keeper.standings(config, &record).unwrap_or_else(|error| {
            warn(&format!("the session {} is left out: {error:#}", record.session));
            Vec::new()
        });
        children.extend(standings.into_iter().map(
            |Standing { child, task, role, phase, state, budgets_left, owned }| Child {
                client: theirs.clone(),
                session_id: record.session.clone(),
                project: record.project.as_ref().map(|project| project.to_string_lossy().into()),
                thread_id: child,
                task_name: task,
                agent_role: role,
                phase,
                state,
                budgets_left: budgets_left.into_iter().collect(),
                owned_files: owned,
                total_tokens: None,
            },
        ));
    }
    if !children.is_empty() {
        let query = AuditQuery { changed_since: Some(since), ..AuditQuery::default() };
        let threads = audit::report(&host, &host.config(None), &query, false)?.0.threads;
        let tokens: BTreeMap<_, _> =
            threads.iter().map(|thread| ((&thread.client, &thread.thread_id), thread.total_tokens)).collect();
        for child in &mut children {
            child.total_tokens = child.thread_id.as_ref().and_then(|id| *tokens.get(&(&child.client, id))?);
        }
    }
    if options.json { print_json(&Report { children }) } else { print(&children) }?;
    Ok(Status::Fine)
}

fn print(children: &[Child]) -> Result<()> {
    let mut out = anstream::stdout().lock();
    for session in children.chunk_by(|a, b| a.session_id == b.session_id) {
        let title = [Some(&session[0].client), session[0].project.as_ref(), Some(&session[0].session_id)];
        writeln!(
            out,
            "{HEADING}{}{HEADING:#}",
            escape_line(&title.into_iter().flatten().cloned().collect::<Vec<_>>().join(" · "))
        )?;
        let plain = Style::new();
        let mut table =
            Table::new([(Left, plain), (Left, QUIET), (Left, DOUBTFUL), (Right, plain), (Left, plain), (Left, plain)]);
        table.add(["Task", "Phase", "State", "Tokens", "Budget left", "Owns"].map(String::from));
        for child in session {
            let label = child.task_name.as_ref().or(child.agent_role.as_ref()).or(child.thread_id.as_ref());
            let budgets: Vec<_> = child.budgets_left.iter().map(|(budget, left)| format!("{budget} {left}")).collect();
            table.add([
                name(label.map_or("(starting)", String::as_str)),
                name(child.phase.as_deref().unwrap_or("no contract")),
                name(&child.state),
                child.total_tokens.map_or("?".into(), grouped),
                escape_line(&budgets.join(", ")),
                escape_line(&child.owned_files.join(", ")),
            ]);
        }
        table.print(&mut out)?;
    }
    if children.is_empty() {
        writeln!(out, "No subagent is at work.")?;
    }
    Ok(())
}
