//! The JSON payload that the bridge sends: the arguments of one plugin call or event, and what OpenCode leaves out.

use serde::Deserialize;
use subwarden_sdk::json::Field;
use subwarden_sdk::v0_2::{EventKind, Failure};

use crate::tools::SPAWN;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Payload<'a> {
    hook: Field<'a>,
    /// A subagent is a session of its own.
    #[serde(rename = "sessionID")]
    pub session: Field<'a>,
    /// The sessions above it, its parent first.
    ancestors: Field<'a>,
    pub directory: Field<'a>,
    pub input: Field<'a>,
    pub output: Field<'a>,
    /// The content of an event.
    pub properties: Field<'a>,
    /// For a prompt, the command that the user typed, and whether the session was at work.
    pub command: Field<'a>,
    pub busy: Field<'a>,
    /// For a session that goes idle, what its model wrote last.
    pub last_text: Field<'a>,
    /// The call comes from a subtask command, and not from a model.
    pub is_subtask: Field<'a>,
    pub resubmitted: Field<'a>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub enum Hook {
    #[serde(rename = "session.created")]
    Created,
    /// The bridge sends this before the first call of a session that it did not see created.
    #[serde(rename = "session.resumed")]
    Resumed,
    #[serde(rename = "chat.message")]
    Prompt,
    #[serde(rename = "tool.execute.before")]
    BeforeTool,
    /// The bridge sends this before `AfterTool`, while a subagent's report can still be sent back.
    #[serde(rename = "task.report")]
    Report,
    #[serde(rename = "tool.execute.after")]
    AfterTool,
    /// A call has failed, or has started its subagent.
    #[serde(rename = "message.part.updated")]
    CallChanged,
    /// A subagent's request is complete.
    #[serde(rename = "message.updated")]
    Responded,
    #[serde(rename = "session.error")]
    Error,
    #[serde(rename = "session.idle")]
    Idle,
    #[serde(rename = "session.compacted")]
    Compacted,
}

impl Payload<'_> {
    /// Returns None for a call that we do not know.
    pub fn hook(&self) -> Result<Option<Hook>, Failure> {
        self.hook.required("hook")?;
        Ok(self.hook.get())
    }

    pub fn ancestors(&self) -> Vec<String> {
        self.ancestors.get().unwrap_or_default()
    }

    /// The id of the subagent whose session this is. None for the main agent.
    pub fn subagent(&self) -> Option<String> {
        self.session.name().filter(|_| !self.ancestors().is_empty())
    }

    pub fn kind(&self, hook: Hook) -> EventKind {
        match (hook, self.subagent()) {
            (Hook::Created | Hook::Resumed, None) => EventKind::SessionStarted,
            (Hook::Prompt, None) => EventKind::Prompt,
            (Hook::Created | Hook::Resumed | Hook::Prompt, Some(_)) => EventKind::ChildStarted,
            (Hook::BeforeTool, _) if self.input.lazy().get("tool").word() == SPAWN => EventKind::Spawn,
            (Hook::BeforeTool, _) => EventKind::ToolRequested,
            (Hook::AfterTool | Hook::CallChanged, _) => EventKind::ToolFinished,
            (Hook::Responded, _) => EventKind::Usage,
            (Hook::Error | Hook::Idle, None) => EventKind::TurnEnded,
            (Hook::Report, _) | (Hook::Error | Hook::Idle, Some(_)) => EventKind::ChildEnded,
            (Hook::Compacted, _) => EventKind::Compaction,
        }
    }
}
