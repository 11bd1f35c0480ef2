//! The JSON payload that a hook receives on standard input.

use serde::{Deserialize, Serialize};
use subwarden_sdk::json::Field;
use subwarden_sdk::v0_2::{EventKind, Failure};

use crate::tools::Tool;

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Payload<'a> {
    hook_event_name: Field<'a>,
    session_id: Field<'a>,
    timestamp: Field<'a>,
    cursor_version: Field<'a>,
    permission_mode: Field<'a>,
    pub prompt_id: Field<'a>,
    pub cwd: Field<'a>,
    /// The main agent's transcript, even in a subagent's events.
    pub transcript_path: Field<'a>,
    /// The model of the calling thread.
    pub model: Field<'a>,
    pub effort: Field<'a>,
    pub agent_id: Field<'a>,
    pub agent_type: Field<'a>,
    pub source: Field<'a>,
    pub prompt: Field<'a>,
    pub tool_name: Field<'a>,
    tool_use_id: Field<'a>,
    pub tool_input: Field<'a>,
    pub tool_response: Field<'a>,
    pub tool_calls: Field<'a>,
    pub error: Field<'a>,
    pub is_interrupt: Field<'a>,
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
    PostToolUseFailure,
    PostToolBatch,
    SubagentStart,
    SubagentStop,
    TeammateIdle,
    Stop,
    StopFailure,
    PreCompact,
    PostCompact,
    SessionEnd,
}

impl Payload<'_> {
    /// Copilot and VS Code also run Claude Code's hook files, and send similar payloads. Unlike Claude Code's,
    /// theirs have a timestamp and no prompt id.
    pub fn is_from_another_client(&self) -> bool {
        self.timestamp.json().is_some() && self.prompt_id.json().is_none() || self.cursor_version.json().is_some()
    }

    /// The editor that sent a payload of another client. Copilot's own program gives its calls no id.
    pub fn editor(&self) -> Option<&'static str> {
        let is_vs_code = self.is_from_another_client() && self.tool_use_id.json().is_some();
        self.cursor_version.json().map(|_| "Cursor").or(is_vs_code.then_some("VS Code"))
    }

    /// Returns `None` for an event that we do not hook.
    pub fn hook(&self) -> Result<Option<Hook>, Failure> {
        self.hook_event_name.required("hook_event_name").map(|_| self.hook_event_name.get())
    }

    pub fn session(&self) -> Result<String, Failure> {
        self.session_id.required("session_id")
    }

    /// Whether an "ask" is known to reach the user, or to deny the call if nobody is there. A hook's question is shown
    /// even in the modes that skip other prompts. In `dontAsk` the user wants none.
    pub fn shows_permission_prompts(&self) -> bool {
        const MODES: [&str; 6] = ["default", "manual", "acceptEdits", "plan", "auto", "bypassPermissions"];
        self.permission_mode.name().is_some_and(|mode| MODES.contains(&mode.as_str()))
    }

    pub fn is_in_plan_mode(&self) -> bool {
        self.permission_mode.name().is_some_and(|mode| mode == "plan")
    }

    /// Claude Code always sends a call id. If it is ever missing, a fresh id keeps two calls from looking like one.
    pub fn call_id(&self) -> String {
        self.tool_use_id.name().unwrap_or_else(subwarden_sdk::v0_2::fresh_id)
    }

    pub fn tool(&self) -> Tool {
        Tool::named(&self.tool_name.text().unwrap_or_default())
    }

    pub fn kind(&self, hook: Hook) -> EventKind {
        match (hook, self.tool()) {
            (Hook::SessionStart, _) => EventKind::SessionStarted,
            (Hook::UserPromptSubmit, _) => EventKind::Prompt,
            (Hook::PreToolUse, Tool::Agent | Tool::Workflow) => EventKind::Spawn,
            (Hook::PreToolUse, Tool::SendMessage) => EventKind::Message,
            (Hook::PreToolUse, _) => EventKind::ToolRequested,
            (Hook::PostToolUse | Hook::PostToolUseFailure | Hook::PostToolBatch, _) => EventKind::ToolFinished,
            (Hook::SubagentStart, _) => EventKind::ChildStarted,
            (Hook::SubagentStop | Hook::TeammateIdle, _) => EventKind::ChildEnded,
            (Hook::Stop | Hook::StopFailure, _) => EventKind::TurnEnded,
            (Hook::PreCompact | Hook::PostCompact, _) => EventKind::Compaction,
            (Hook::SessionEnd, _) => EventKind::SessionEnded,
        }
    }
}
