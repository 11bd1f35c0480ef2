//! `subwarden statusline`

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Result, anyhow};
use subwarden_runtime::{Adapter, Host, Places};
use subwarden_world::{Request, SessionRecord, Spending};

use super::Status;
use crate::hook::input;
use crate::reports::status;
use crate::{live, open_host};

/// Sessions that have been silent for longer are left out, since a status line is drawn every few seconds.
const MAX_SILENCE: Duration = Duration::from_secs(15 * 60);

/// Print one line about the subagents at work, for a client's status line or for tmux
///
/// It covers all sessions, unless a client passes its payload on standard input.
#[derive(clap::Args)]
#[command(after_help = examples!("statusline"))]
pub struct Options {
    /// The client whose status line this is. Only the session that its payload names is shown
    #[arg(long)]
    client: Option<String>,
    /// Marks the command as ours in a client's configuration, and does nothing else
    #[arg(long, value_name = "OWNER")]
    managed_by: Option<String>,
}

pub fn run(options: &Options) -> Result<Status> {
    let host = open_host(Places::of_user()?)?;
    host.sandbox.leave_cleanup_to_exit();
    host.sandbox.defer_compiling();
    let sessions: Vec<Spending> = match options.client.as_deref().filter(|_| !io::stdin().is_terminal()) {
        Some(client) => own_session(&host, client)?
            .map(|record| live::spending(&host, record))
            .transpose()?
            .flatten()
            .into_iter()
            .collect(),
        None => {
            let recent = host.storage().sessions(Some(SystemTime::now() - MAX_SILENCE));
            let all = recent.into_iter().filter_map(|(_, record)| live::spending(&host, record).ok()?);
            all.filter(|spending| !spending.subagents.is_empty()).collect()
        }
    };
    writeln!(io::stdout(), "{}", status::line(&sessions))?;
    Ok(Status::Fine)
}

fn own_session(host: &Host, client: &str) -> Result<Option<SessionRecord>> {
    let adapter = Adapter::start(host, client, Host::command_deadline())?;
    let request =
        Request { payload: input::read().map_err(|why| anyhow!(why))?, event_name: Some("statusline".into()) };
    let located =
        adapter.locate(&Arc::new(request)).map_err(|error| anyhow!(error.for_user(adapter.component.name())))?;
    Ok(located.and_then(|(location, _)| host.storage().session(adapter.client, &location.session)))
}
