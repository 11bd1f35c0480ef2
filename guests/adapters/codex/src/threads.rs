//! Codex's other tools that put a model to work. They start or address threads that are not subagents of the session.

use subwarden_sdk::v0_2::{EventBody, EventKind, History, Message, ModelChoice, Recipient, Route, Spawn};

use crate::payload::Payload;
use crate::tools::Arguments;

#[derive(Clone, Copy)]
pub enum ThreadTool {
    Create,
    Fork,
    Message,
    /// Starts a subagent for each row of a file.
    Batch,
}

impl ThreadTool {
    /// Other MCP servers also have tools such as `create_thread`, so the prefix must be Codex's own.
    pub fn named(name: &str) -> Option<Self> {
        let is_own = name.trim_start_matches("mcp__").starts_with("codex_");
        let tools =
            [("create_thread", Self::Create), ("fork_thread", Self::Fork), ("send_message_to_thread", Self::Message)];
        let own = tools.into_iter().find(|(suffix, _)| is_own && name.ends_with(suffix)).map(|(_, tool)| tool);
        own.or(name.ends_with("spawn_agents_on_csv").then_some(Self::Batch))
    }

    pub fn kind(self) -> EventKind {
        if matches!(self, Self::Message) { EventKind::Message } else { EventKind::Spawn }
    }

    pub fn request(self, payload: &Payload) -> EventBody {
        let arguments: Arguments = payload.tool_input.get().unwrap_or_default();
        let (call, text) = (payload.call_id(), arguments.prompt.text());
        if let Self::Message = self {
            return EventBody::Message(Message {
                call,
                text,
                recipients: vec![Recipient { child: None, restarts: true }],
            });
        }
        EventBody::Spawn(Spawn {
            route: if matches!(self, Self::Batch) { Route::Workflow } else { Route::Direct },
            message: text,
            history: if matches!(self, Self::Fork) { History::Full } else { History::Isolated },
            isolation_advice: Some("`create_thread` in place of `fork_thread`".into()),
            requested: ModelChoice::named(arguments.model.name(), None),
            defaults: ModelChoice::named(payload.model.name(), None),
            ..Spawn::new(call, payload.tool_input.json())
        })
    }
}
