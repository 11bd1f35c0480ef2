//! Finds out what each subagent has used. No payload says, so the counts come from the subagents' logs.

use std::fs;

use serde::{Deserialize, Serialize};
use subwarden_sdk::transcript::Transcript;
use subwarden_sdk::v0_2::Event;
use subwarden_sdk::v0_2::meter::Meter;

use crate::log::live::LiveLog;
use crate::payload::{Hook, Payload};
use crate::tools::Tool;
use crate::{State, files};

/// The log is written up to one request late, so it is read at so many of the main agent's hooks after a subagent's end.
const READS_AFTER_END: u8 = 8;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Watch {
    /// How many batches of calls the subagent has completed.
    pub batches: u64,
    /// The folder of its workflow's run, if its log is there.
    run: Option<String>,
    log: LiveLog,
    meter: Meter,
    /// At how many of the main agent's hooks its log has been read since it ended.
    reads_since_end: u8,
}

/// Reads the logs of all subagents, because they may share a limit.
pub fn events(hook: Hook, payload: &Payload, state: &mut State) -> Vec<Event> {
    let (agent, State { roster, usage, .. }) = (payload.agent_id.name(), state);
    if let Some(watch) = agent.as_ref().map(|id| usage.entry(id.clone()).or_default()) {
        (watch.batches, watch.reads_since_end) = (watch.batches + u64::from(hook == Hook::PostToolBatch), 0);
    }
    let is_due = match hook {
        Hook::PreToolUse | Hook::PostToolUse if agent.is_none() => payload.tool() != Tool::Other,
        Hook::PreToolUse | Hook::SubagentStop | Hook::UserPromptSubmit | Hook::Stop | Hook::SessionEnd => true,
        _ => false,
    };
    if !is_due {
        return Vec::new();
    }
    usage.retain(|id, _| roster.member(id).is_some());
    let (folder, mut events) = (files::subagents_folder(payload.transcript_path), Vec::new());
    for member in &roster.members {
        let id = &member.child.id;
        let Some(watch) = usage.get_mut(id).filter(|watch| watch.reads_since_end < READS_AFTER_END) else { continue };
        match folder.as_deref().and_then(|folder| watch.open(folder, id)) {
            Some(mut transcript) => watch.log.read(&mut transcript, &mut watch.meter),
            None if hook == Hook::PreToolUse && agent.as_ref() == Some(id) => watch.meter.miss(folder.is_some().into()),
            None => {}
        }
        watch.reads_since_end += u8::from(agent.is_none() && !member.is_running());
        events.extend(watch.meter.event(&member.child));
    }
    events
}

impl Watch {
    fn open(&mut self, folder: &str, id: &str) -> Option<Transcript> {
        let in_run = |run: &str| Transcript::open(&format!("{folder}/workflows/{run}/agent-{id}.jsonl"));
        if let Some(run) = &self.run {
            return in_run(run);
        }
        Transcript::open(&format!("{folder}/agent-{id}.jsonl")).or_else(|| {
            let mut runs = fs::read_dir(format!("{folder}/workflows"))
                .ok()?
                .filter_map(|run| run.ok()?.file_name().into_string().ok());
            let (transcript, run) = runs.find_map(|run| Some((in_run(&run)?, run)))?;
            self.run = Some(run);
            Some(transcript)
        })
    }
}
