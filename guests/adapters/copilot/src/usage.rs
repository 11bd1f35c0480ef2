//! Finds out what each subagent has used. No payload says, so the counts come from the session's log.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use subwarden_sdk::transcript::{MAX_SCAN_BYTES, Transcript};
use subwarden_sdk::v0_2::Event;
use subwarden_sdk::v0_2::meter::{Cursor, Meter};

use crate::log::totals;
use crate::payload::{Hook, Payload};
use crate::{State, files};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Watch {
    /// The main agent's session, which a subagent's payloads do not always name.
    session: String,
    cursor: Cursor,
    /// By each subagent's id.
    meters: BTreeMap<String, Meter>,
}

pub fn events(hook: Hook, payload: &Payload, state: &mut State) -> Vec<Event> {
    let (agent, State { roster, usage, .. }) = (payload.agent_id.name(), state);
    let is_delegation = payload.is_spawn() || payload.tool_name.text().is_some_and(|tool| tool.ends_with("_agent"));
    let is_due = match hook {
        Hook::PreToolUse => is_delegation || agent.is_some(),
        Hook::PostToolUse => is_delegation,
        Hook::SubagentStart | Hook::SubagentStop | Hook::UserPromptSubmitted | Hook::AgentStop | Hook::SessionEnd => {
            true
        }
        _ => false,
    };
    if !is_due || roster.members.is_empty() && !is_delegation {
        return Vec::new();
    }
    let watch =
        usage.get_or_insert_with(|| Watch { session: payload.root().unwrap_or_default().0, ..Watch::default() });
    watch.meters.retain(|id, _| roster.member(id).is_some());
    match Transcript::open(&files::log_of(&watch.session)) {
        // With no subagent at work, a long stretch of the log holds only the main agent's records.
        Some(mut log)
            if agent.is_none()
                && log.end() > watch.cursor.offset() + MAX_SCAN_BYTES
                && !roster.members.iter().any(|member| member.is_running()) =>
        {
            watch.cursor = Cursor::at_end(&mut log);
        }
        Some(mut log) => watch.cursor.read(&mut log, |line| {
            if line.json.get("type").word() == "session.usage_record" {
                let [data, agent] = line.json.pick(["data", "agentId"]);
                let (used, agent) = (data.get("usage"), agent.word());
                if let Some(tokens) = totals::usage(used).filter(|_| roster.member(agent).is_some()) {
                    let model = subwarden_sdk::v0_2::logs::name(used.get("model"));
                    watch.meters.entry(agent.to_owned()).or_default().add(model.as_deref(), 1, tokens);
                }
            }
        }),
        None => agent
            .filter(|_| hook == Hook::PreToolUse)
            .into_iter()
            .for_each(|id| watch.meters.entry(id).or_default().miss(1)),
    }
    roster.members.iter().filter_map(|member| watch.meters.get_mut(&member.child.id)?.event(&member.child)).collect()
}
