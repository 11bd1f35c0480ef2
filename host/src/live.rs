//! Asks the policies about running sessions, and passes on the user's wish to stop a subagent.

use std::time::{Duration, SystemTime};

use anyhow::{Result, anyhow, bail};
use subwarden_engine::HookResults;
use subwarden_runtime::{Host, Roots};
use subwarden_world::{Actor, Child, Event, EventBody, Profile, RunningSubagent, SessionRecord, Spending};

/// A session or a log that has not changed for this long is assumed to have no running subagent.
const MAX_SILENCE: Duration = Duration::from_secs(24 * 60 * 60);

/// The options that pick sessions.
#[derive(clap::Args, Default)]
pub struct Sessions {
    /// Only sessions whose id starts with this
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only this client
    #[arg(long)]
    client: Option<String>,
}

impl Sessions {
    /// Each with its client, the latest first.
    ///
    /// # Errors
    /// If the client is unknown.
    pub fn read(&self, host: &Host, since: SystemTime) -> Result<Vec<(String, SessionRecord)>> {
        let client = self.client.as_ref().map(|client| host.registry.adapter(client)).transpose()?;
        let mut sessions = host.storage().sessions(Some(since));
        sessions.retain(|(theirs, record)| {
            client.is_none_or(|(_, role)| role.client == *theirs)
                && self.session.as_ref().is_none_or(|id| record.session.starts_with(id))
        });
        Ok(sessions)
    }
}

/// The time before which no session is taken to be running.
pub fn horizon() -> SystemTime {
    SystemTime::now() - MAX_SILENCE
}

/// What a session's subagents have used. None if no policy keeps count.
///
/// # Errors
/// If a policy fails.
pub fn spending(host: &Host, mut record: SessionRecord) -> Result<Option<Spending>> {
    Ok(evaluate(host, &mut record, Event { actor: Actor::Root, body: EventBody::StatusRequested })?.spending)
}

/// # Errors
/// If a policy fails, or the session cannot be saved.
pub fn stop(host: &Host, client: &str, session: &str, subagent: &RunningSubagent) -> Result<()> {
    let mut stored = host.storage().open(client, session);
    let (id, parent, role) = (subagent.id.clone(), subagent.parent.clone(), subagent.role.clone());
    let actor = Actor::Child(Child { id, call: None, parent, depth: 1, role });
    evaluate(host, &mut stored.record, Event { actor, body: EventBody::StopRequested })?;
    stored.save().map_err(|why| anyhow!(why))
}

fn evaluate(host: &Host, record: &mut SessionRecord, event: Event) -> Result<HookResults> {
    let project = record.project.clone();
    let project_host = project.as_deref().and_then(|project| host.within(project));
    let host = project_host.as_ref().unwrap_or(host);
    let (config, profile, mut results) =
        (host.config(project.as_deref()), Profile::of_no_client(), HookResults::default());
    let context = host.context(&config, &profile, Roots::default(), Host::command_deadline());
    host.engine().evaluate(&context, event, record, &mut results);
    if let Some(error) = results.errors.first() {
        bail!("{}", error.message);
    }
    Ok(results)
}
