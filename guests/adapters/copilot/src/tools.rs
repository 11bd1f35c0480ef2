//! Parses the arguments of Copilot's tools.

use serde::Deserialize;
use subwarden_sdk::json::Field;
use subwarden_sdk::patch;
use subwarden_sdk::v0_2::{ChangeKind, FileChange, McpTool, ToolAction};

/// The arguments that we read, for all tools together.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Arguments<'a> {
    pub name: Field<'a>,
    pub prompt: Field<'a>,
    pub agent_type: Field<'a>,
    pub model: Field<'a>,
    pub reasoning_effort: Field<'a>,
    pub message: Field<'a>,
    pub question: Field<'a>,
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
        // Only MCP tools have a hyphen. Split at the last one, since server names often contain hyphens and
        // tool names seldom do.
        _ => name.rsplit_once('-').map_or(ToolAction::Other, |(server, tool)| {
            ToolAction::Mcp(McpTool { server: server.into(), tool: tool.into() })
        }),
    }
}
