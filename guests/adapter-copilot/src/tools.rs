//! Copilot's tools: what their arguments hold, and what a `task` call will really start.

use serde::Deserialize;
use subwarden_sdk::json::Field;
use subwarden_sdk::setup::HOME;
use subwarden_sdk::transcript::Transcript;
use subwarden_sdk::{
    ChangeKind, Effort, FileChange, History, McpTool, ModelChoice, Route, Spawn, ToolAction, patch, roles,
};

use crate::payload::Payload;

/// The arguments that matter, of whichever tool.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Arguments<'a> {
    name: Field<'a>,
    prompt: Field<'a>,
    agent_type: Field<'a>,
    model: Field<'a>,
    reasoning_effort: Field<'a>,
    pub message: Field<'a>,
    pub agent_id: Field<'a>,
    pub agent_ids: Field<'a>,
    pub scope: Field<'a>,
    command: Field<'a>,
    path: Field<'a>,
    pattern: Field<'a>,
    glob: Field<'a>,
    file_text: Field<'a>,
}

pub fn action(name: &str, input: Field) -> ToolAction {
    let arguments: Arguments = input.get().unwrap_or_default();
    let change =
        |kind| ToolAction::Write(arguments.path.name().map(|path| FileChange { path, kind }).into_iter().collect());
    match name {
        "bash" | "powershell" => ToolAction::Shell(arguments.command.text().unwrap_or_default()),
        "view" => ToolAction::Read(arguments.path.name().into_iter().collect()),
        "grep" | "rg" => ToolAction::search(arguments.path.name(), arguments.glob.name().as_deref()),
        "glob" => ToolAction::search(arguments.path.name(), arguments.pattern.name().as_deref()),
        "create" if arguments.file_text.name().is_none() => change(ChangeKind::WriteEmpty),
        "create" => change(ChangeKind::Write),
        "edit" => change(ChangeKind::Edit),
        // Its arguments are the patch itself, as a string.
        "apply_patch" => ToolAction::Write(patch::changes(&input.text().unwrap_or_default())),
        "read_agent" | "list_agents" => ToolAction::Supervise,
        // Only MCP tools have a hyphen. Servers' names often have more, and tools' seldom.
        _ => name.rsplit_once('-').map_or(ToolAction::Other, |(server, tool)| {
            ToolAction::Mcp(McpTool { server: server.into(), tool: tool.into() })
        }),
    }
}

pub fn spawn(payload: &Payload, call: String) -> Spawn {
    let arguments: Arguments = payload.tool_args.get().unwrap_or_default();
    let (role, model) = (arguments.agent_type.name(), arguments.model.name());
    let pinned = role
        .as_deref()
        .filter(|_| model.is_none())
        .and_then(|role| roles::pinned_in_markdown(&crate::roles::FOLDERS, role).model);
    Spawn {
        call,
        route: Route::Direct,
        task_name: arguments.name.name(),
        role,
        message: arguments.prompt.text(),
        history: History::Isolated,
        isolation_advice: None,
        model_from_role: pinned.is_some(),
        requested: ModelChoice {
            model: model.or(pinned),
            effort: arguments.reasoning_effort.name().as_deref().map(Effort::from_name),
        },
        // Each built-in role has an effort of its own, which nothing tells.
        defaults: ModelChoice {
            model: payload.session_id.name().and_then(|session| session_model(&session)),
            effort: None,
        },
        input: payload.tool_args.json().unwrap_or("{}").into(),
    }
}

/// No payload names a model, and the log may not be on disk yet in a session's first turn.
fn session_model(session: &str) -> Option<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Line {
        agent_id: Option<String>,
        data: Data,
    }
    #[derive(Deserialize)]
    struct Data {
        #[serde(alias = "newModel", alias = "selectedModel")]
        model: String,
    }
    const NAMING_LINES: [&str; 3] = ["assistant.message\"", "session.model_change\"", "session.start\""];
    Transcript::open(&format!("{HOME}/session-state/{session}/events.jsonl"))?.find_last(|line| {
        let kind = line.strip_prefix(b"{\"type\":\"")?;
        NAMING_LINES.iter().find(|name| kind.starts_with(name.as_bytes()))?;
        let line: Line = serde_json::from_slice(line).ok()?;
        line.agent_id.is_none().then_some(line.data.model)
    })
}
