//! The JSON payload that a hook receives on standard input.

use serde::{Deserialize, Serialize};
use subwarden_sdk::json::Field;
use subwarden_sdk::v0_2::{EventKind, Failure};

use crate::threads::ThreadTool;
use crate::tools::Tool;

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Payload<'a> {
    hook_event_name: Field<'a>,
    session_id: Field<'a>,
    pub turn_id: Field<'a>,
    pub cwd: Field<'a>,
    pub model: Field<'a>,
    /// The acting thread's rollout, except in `SubagentStop`, where it is the parent's.
    pub transcript_path: Field<'a>,
    pub agent_transcript_path: Field<'a>,
    pub agent_id: Field<'a>,
    pub agent_type: Field<'a>,
    pub source: Field<'a>,
    pub prompt: Field<'a>,
    pub tool_name: Field<'a>,
    tool_use_id: Field<'a>,
    pub tool_input: Field<'a>,
    pub tool_response: Field<'a>,
    pub last_assistant_message: Field<'a>,
    pub stop_hook_active: Field<'a>,
}

/// The events that we hook.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Hook {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    SubagentStart,
    SubagentStop,
    Stop,
    Interrupt,
    PreCompact,
    PostCompact,
    SessionEnd,
}

impl Payload<'_> {
    /// Returns `None` for an event that we do not hook.
    pub fn hook(&self) -> Result<Option<Hook>, Failure> {
        self.hook_event_name.required("hook_event_name").map(|_| self.hook_event_name.get())
    }

    pub fn session(&self) -> Result<String, Failure> {
        self.session_id.required("session_id")
    }

    /// Codex always sends a call id. If it is ever missing, a fresh id keeps two calls from looking like one.
    pub fn call_id(&self) -> String {
        self.tool_use_id.name().unwrap_or_else(subwarden_sdk::v0_2::fresh_id)
    }

    pub fn tool(&self) -> Tool {
        Tool::named(&self.tool_name.text().unwrap_or_default())
    }

    pub fn thread_tool(&self) -> Option<ThreadTool> {
        ThreadTool::named(&self.tool_name.text()?)
    }

    pub fn kind(&self) -> Result<Option<EventKind>, Failure> {
        Ok(self.hook()?.map(|hook| match hook {
            Hook::SessionStart => EventKind::SessionStarted,
            Hook::UserPromptSubmit => EventKind::Prompt,
            Hook::PreToolUse => match self.tool() {
                Tool::Spawn { .. } => EventKind::Spawn,
                Tool::Message { .. } => EventKind::Message,
                _ => self.thread_tool().map_or(EventKind::ToolRequested, ThreadTool::kind),
            },
            Hook::PostToolUse => EventKind::ToolFinished,
            Hook::SubagentStart => EventKind::ChildStarted,
            Hook::SubagentStop => EventKind::ChildEnded,
            Hook::Stop | Hook::Interrupt => EventKind::TurnEnded,
            Hook::PreCompact | Hook::PostCompact => EventKind::Compaction,
            Hook::SessionEnd => EventKind::SessionEnded,
        }))
    }

    /// The thread of `codex exec review` has no `agent_id`, so it can be recognised only by its rollout's file name.
    pub fn is_internal_thread(&self) -> bool {
        let (Some(session), Some(path)) = (self.session_id.text(), self.transcript_path.text()) else {
            return false;
        };
        let thread = path.strip_suffix(".jsonl").and_then(|stem| stem.get(stem.len().checked_sub(UUID_LENGTH)?..));
        is_uuid(&session) && thread.is_some_and(|thread| is_uuid(thread) && thread != session)
    }
}

const UUID_LENGTH: usize = 36;

fn is_uuid(text: &str) -> bool {
    text.len() == UUID_LENGTH && text.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}
