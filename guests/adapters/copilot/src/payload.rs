//! The JSON payload that a hook receives on standard input, in Copilot's camelCase dialect.

use serde::{Deserialize, Serialize};
use subwarden_sdk::json::Field;
use subwarden_sdk::v0_2::{EventKind, Failure, Request};

pub const WORKFLOW_TOOL: &str = "run_dynamic_workflow";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Payload<'a> {
    /// In a subagent's events, this is the subagent's own id or a meaningless one.
    pub session_id: Field<'a>,
    pub timestamp: Field<'a>,
    pub cwd: Field<'a>,
    transcript_path: Field<'a>,
    pub agent_id: Field<'a>,
    pub agent_type: Field<'a>,
    /// For a subagent that the main agent started, this is the main session's id.
    pub parent_agent_id: Field<'a>,
    pub source: Field<'a>,
    pub prompt: Field<'a>,
    pub message: Field<'a>,
    pub tool_name: Field<'a>,
    pub tool_args: Field<'a>,
    pub tool_result: Field<'a>,
    pub error: Field<'a>,
    pub response: Field<'a>,
    #[serde(rename = "stop_hook_active")]
    pub stop_hook_active: Field<'a>,
    #[serde(rename = "session_id")]
    foreign_session_id: Field<'a>,
    #[serde(rename = "agent_id")]
    foreign_agent_id: Field<'a>,
}

/// The events that we hook.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Hook {
    SessionStart,
    UserPromptSubmitted,
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,
    SubagentStart,
    SubagentStop,
    AgentStop,
    ErrorOccurred,
    Notification,
    PreCompact,
    SessionEnd,
}

impl Hook {
    /// Returns `None` for an event that we do not hook.
    pub fn of(request: &Request) -> Result<Option<Self>, Failure> {
        let name = request
            .event_name
            .as_deref()
            .ok_or_else(|| Failure::BadInput("Copilot's payloads do not name their event; pass --event".into()))?;
        Ok(serde_json::from_value(name.into()).ok())
    }
}

impl Payload<'_> {
    /// Parses the payload for `use_it`. Some versions send a tool's arguments as JSON inside a string.
    pub fn read<T>(request: &Request, use_it: impl FnOnce(&Payload) -> T) -> Result<T, Failure> {
        let payload: Payload = request.parse()?;
        let is_quoted = payload.tool_args.json().is_some_and(|json| json.starts_with("\"{"));
        let unquoted = is_quoted.then(|| payload.tool_args.text()).flatten().unwrap_or_default();
        Ok(use_it(&Payload { tool_args: serde_json::from_str(&unquoted).unwrap_or(payload.tool_args), ..payload }))
    }

    pub fn is_spawn(&self) -> bool {
        const TOOLS: [&str; 4] = ["task", "execution_subagent", "search_code_subagent", WORKFLOW_TOOL];
        self.tool_name.text().is_some_and(|tool| TOOLS.contains(&tool.as_str()))
    }

    /// VS Code also loads Copilot's hook files. Its payloads, like those of Copilot's second
    /// dialect, have snake_case ids or a date where the milliseconds should be.
    pub fn is_from_another_client(&self) -> bool {
        self.timestamp.text().is_some() || self.foreign_session_id.json().or(self.foreign_agent_id.json()).is_some()
    }

    /// Returns the best guess at the main session's id, and aliases under which the host may know the real one.
    pub fn root(&self) -> Result<(String, Vec<String>), Failure> {
        let own = self.session_id.required("sessionId")?;
        let Some(agent) = self.agent_id.name() else { return Ok((own, Vec::new())) };
        let by_transcript =
            self.transcript_path.name().and_then(|path| Some(path.rsplit(['/', '\\']).nth(1)?.to_owned()));
        let parent = self.parent_agent_id.name();
        let aliases = [agent].into_iter().chain(parent.clone()).collect();
        Ok((by_transcript.or(parent).unwrap_or(own), aliases))
    }

    pub fn kind(&self, hook: Hook) -> EventKind {
        match (hook, self.tool_name.text().as_deref()) {
            (Hook::SessionStart, _) => EventKind::SessionStarted,
            (Hook::UserPromptSubmitted, _) => EventKind::Prompt,
            (Hook::PreToolUse, _) if self.is_spawn() => EventKind::Spawn,
            (Hook::PreToolUse, Some("write_agent")) => EventKind::Message,
            (Hook::PreToolUse, _) => EventKind::ToolRequested,
            (Hook::PostToolUse | Hook::PostToolUseFailure, _) => EventKind::ToolFinished,
            (Hook::SubagentStart, _) => EventKind::ChildStarted,
            (Hook::SubagentStop | Hook::ErrorOccurred | Hook::Notification, _) => EventKind::ChildEnded,
            (Hook::AgentStop, _) => EventKind::TurnEnded,
            (Hook::PreCompact, _) => EventKind::Compaction,
            (Hook::SessionEnd, _) => EventKind::SessionEnded,
        }
    }
}
