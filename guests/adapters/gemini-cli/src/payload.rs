//! The JSON payload that a hook receives on standard input.

use serde::{Deserialize, Serialize};
use subwarden_sdk::json::Field;
use subwarden_sdk::v0_2::{EventKind, Failure};

use crate::tools::{REPORT, SPAWN};

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Payload<'a> {
    hook_event_name: Field<'a>,
    /// In a subagent's calls too, this and the path are the main agent's.
    pub session_id: Field<'a>,
    pub transcript_path: Field<'a>,
    pub cwd: Field<'a>,
    pub timestamp: Field<'a>,
    pub source: Field<'a>,
    pub prompt: Field<'a>,
    pub prompt_response: Field<'a>,
    pub tool_name: Field<'a>,
    pub tool_input: Field<'a>,
    /// The arguments from before a policy rewrote them. The logs still have these.
    pub logged_input: Field<'a>,
    pub tool_response: Field<'a>,
    pub mcp_context: Field<'a>,
}

/// The events that we hook. `PreCompress` is not among them, because it fires before ordinary requests too.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Hook {
    SessionStart,
    BeforeAgent,
    BeforeTool,
    AfterTool,
    AfterAgent,
    SessionEnd,
}

impl Payload<'_> {
    /// Returns None for an event that we do not hook.
    pub fn hook(&self) -> Result<Option<Hook>, Failure> {
        self.hook_event_name.required("hook_event_name")?;
        Ok(self.hook_event_name.get())
    }

    pub fn tool(&self) -> String {
        self.tool_name.name().unwrap_or_default()
    }

    pub fn kind(&self, hook: Hook) -> EventKind {
        match (hook, self.tool().as_str()) {
            (Hook::SessionStart, _) => EventKind::SessionStarted,
            (Hook::BeforeAgent, _) => EventKind::Prompt,
            (Hook::BeforeTool, SPAWN) => EventKind::Spawn,
            (Hook::BeforeTool, REPORT) => EventKind::ChildEnded,
            (Hook::BeforeTool, _) => EventKind::ToolRequested,
            (Hook::AfterTool, _) => EventKind::ToolFinished,
            (Hook::AfterAgent, _) => EventKind::TurnEnded,
            (Hook::SessionEnd, _) => EventKind::SessionEnded,
        }
    }
}
