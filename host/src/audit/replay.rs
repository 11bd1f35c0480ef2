//! Replays past sessions through the installed policies, on temporary state.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;
use subwarden_audit_document::Remark;
use subwarden_engine::HookResults;
use subwarden_runtime::{Adapter, Engine, Host, Roots};
use subwarden_world::{Actor, Aftermath, ChildStart, Cue, EventBody, Note, Notice, Profile, Script, SessionRecord};

#[derive(Default, Serialize)]
pub struct Simulation {
    pub summary: Tally,
    pub spawns: Vec<Replayed>,
    pub warnings: Vec<Remark>,
    pub skipped: Vec<Remark>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tally {
    pub spawns: u32,
    pub allowed: u32,
    pub warned: u32,
    pub denied: u32,
    pub unknown: u32,
    /// The tokens that the subagents of denied spawns used. This is not a saving, since the main agent would have done
    /// some of the work.
    pub denied_child_tokens: u64,
    /// Denied spawns whose subagents' tokens are not in the logs.
    pub denied_without_tokens: u32,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Replayed {
    pub client: String,
    pub session_id: String,
    pub project: Option<String>,
    pub time: Timestamp,
    pub call_id: String,
    pub task_name: Option<String>,
    pub agent_role: Option<String>,
    pub thread_ids: Vec<String>,
    pub total_tokens: Option<u64>,
    pub denied_at_the_time: bool,
    #[serde(flatten)]
    pub decision: Decision,
}

#[derive(Serialize)]
pub struct Decision {
    pub verdict: Verdict,
    pub rule: Option<String>,
    pub reason: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Allowed,
    /// A policy objects, and is set only to warn or observe.
    Warned,
    Denied,
    Unknown,
}

/// # Errors
/// If an adapter cannot say what its client does.
pub fn all(host: &Host, scripts: Vec<Script>) -> Result<Simulation> {
    let (mut simulation, mut profiles, mut engine) = (Simulation::default(), HashMap::new(), host.engine());
    for script in scripts {
        if !profiles.contains_key(&script.client) {
            profiles.insert(
                script.client.clone(),
                Adapter::start(host, &script.client, Host::command_deadline())?.describe()?,
            );
        }
        let profile = &profiles[&script.client];
        if !replay_script(host, &mut engine, script, profile, &mut simulation) {
            engine = host.engine();
        }
    }
    Ok(simulation)
}

/// Replays one session. Returns false if a policy failed, because the engine can no longer use that policy.
fn replay_script(
    host: &Host,
    engine: &mut Engine,
    script: Script,
    profile: &Profile,
    simulation: &mut Simulation,
) -> bool {
    let Script { client, session, project, cues } = script;
    let folder = project.as_deref().map(Path::new).filter(|folder| folder.is_absolute() && folder.is_dir());
    let config = host.config(folder.map(|folder| host.places.project_of(folder)).as_deref());
    let mut record = SessionRecord::new(&session);
    // The policies see no events from the subagents of denied spawns.
    let (mut never_started, mut failure) = (HashSet::new(), None);
    for Cue { at, event, aftermath } in cues {
        let now = at.try_into().ok().and_then(|at| Timestamp::from_millisecond(at).ok()).unwrap_or_default();
        let is_start = matches!(event.body, EventBody::ChildStarted(_));
        let spawn = match &event.body {
            EventBody::Spawn(spawn) => Some((spawn.call.clone(), spawn.task_name.clone(), spawn.role.clone())),
            EventBody::ChildStarted(ChildStart { child, .. }) => Some((child.id.clone(), None, child.role.clone())),
            _ => None,
        };
        let decision = if matches!(&event.actor, Actor::Child(child) if never_started.contains(&child.id)) {
            Decision::new(
                Verdict::Denied,
                Some("parent-denied"),
                "The subagent that asked for it would not have started.",
            )
        } else {
            // The project's files may have changed since the session, so the policies get none.
            let mut context = host.context(&config, profile, Roots::default(), Host::command_deadline());
            context.now = at;
            let mut results = HookResults::default();
            engine.evaluate(&context, event, &mut record, &mut results);
            failure = failure.or(results.errors.first().map(|error| error.message.clone()));
            let lacking = aftermath.as_ref().and_then(|aftermath| aftermath.lacking.as_ref()).or(failure.as_ref());
            match lacking {
                _ if is_start => Decision::new(
                    Verdict::Allowed,
                    Some("no-call"),
                    "A skill started it, with no call that a hook could deny.",
                ),
                Some(why) => Decision::new(Verdict::Unknown, None, why),
                None => Decision::of(&results),
            }
        };
        if let Some(((call, task_name, role), Aftermath { children, tokens, was_denied, .. })) = spawn.zip(aftermath) {
            never_started.extend(children.iter().filter(|_| decision.verdict == Verdict::Denied).cloned());
            simulation.add(Replayed {
                client: client.clone(),
                session_id: session.clone(),
                project: project.clone(),
                time: now,
                call_id: call,
                task_name,
                agent_role: role,
                thread_ids: children,
                total_tokens: tokens,
                denied_at_the_time: was_denied,
                decision,
            });
        }
    }
    failure.is_none()
}

impl Decision {
    fn new(verdict: Verdict, rule: Option<&str>, reason: &str) -> Self {
        Self { verdict, rule: rule.map(str::to_owned), reason: Some(reason.to_owned()) }
    }

    fn of(results: &HookResults) -> Self {
        match (&results.outcome.denial, &results.first_objection) {
            (Some(denial), _) => {
                let is_its_note =
                    |note: &&Note| note.verdict == subwarden_world::Verdict::Deny && note.rule == denial.rule;
                let reason = results.notes.iter().find(is_its_note).and_then(|note| note.message.clone());
                Self { verdict: Verdict::Denied, rule: Some(denial.rule.clone()), reason }
            }
            (None, Some(Notice { rule, text })) => Self {
                verdict: Verdict::Warned,
                rule: Some(rule.clone()),
                reason: (!text.is_empty()).then(|| text.clone()),
            },
            (None, None) => Self { verdict: Verdict::Allowed, rule: None, reason: None },
        }
    }
}

impl Simulation {
    fn add(&mut self, spawn: Replayed) {
        let tally = &mut self.summary;
        tally.spawns += 1;
        match spawn.decision.verdict {
            Verdict::Allowed => tally.allowed += 1,
            Verdict::Warned => tally.warned += 1,
            Verdict::Unknown => tally.unknown += 1,
            Verdict::Denied => {
                tally.denied += 1;
                tally.denied_child_tokens = tally.denied_child_tokens.saturating_add(spawn.total_tokens.unwrap_or(0));
                tally.denied_without_tokens += u32::from(spawn.total_tokens.is_none());
            }
        }
        self.spawns.push(spawn);
    }
}
