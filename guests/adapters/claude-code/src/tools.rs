//! Identifies Claude Code's tools, and parses their arguments and results.

use serde::Deserialize;
use subwarden_sdk::json::Field;
use subwarden_sdk::v0_2::{ChangeKind, ErrorClass, FileChange, History, McpTool, ToolAction};

pub const ISOLATION_ADVICE: &str = "a `subagent_type` other than `fork`";

pub const DEFAULT_ROLE: &str = "general-purpose";

/// The tools with which a subagent hands in its report.
pub const REPORTING: [&str; 2] = ["SubagentHandback", "StructuredOutput"];

/// Returns how much of the conversation a subagent with this role inherits.
pub fn history(role: Option<&str>) -> History {
    if role.is_some_and(|role| role.trim().eq_ignore_ascii_case("fork")) { History::Full } else { History::Isolated }
}

#[derive(PartialEq)]
pub enum Tool {
    Agent,
    Workflow,
    SendMessage,
    TaskStop,
    /// Schedules a prompt for later delivery.
    Schedule,
    Skill,
    /// Manages agents that run in the cloud.
    RemoteTrigger,
    AskUserQuestion,
    Other,
}

impl Tool {
    pub fn named(name: &str) -> Self {
        match name {
            "Agent" | "Task" => Self::Agent,
            "Workflow" => Self::Workflow,
            "SendMessage" => Self::SendMessage,
            "TaskStop" => Self::TaskStop,
            "CronCreate" | "ScheduleWakeup" => Self::Schedule,
            "Skill" => Self::Skill,
            "RemoteTrigger" => Self::RemoteTrigger,
            "AskUserQuestion" => Self::AskUserQuestion,
            _ => Self::Other,
        }
    }
}

/// The arguments that we read, for all tools together.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Arguments<'a> {
    pub description: Field<'a>,
    pub prompt: Field<'a>,
    pub subagent_type: Field<'a>,
    pub model: Field<'a>,
    pub effort: Field<'a>,
    pub name: Field<'a>,
    pub to: Field<'a>,
    pub recipient_kind: Field<'a>,
    pub message: Field<'a>,
    pub task_id: Field<'a>,
    pub skill: Field<'a>,
    pub action: Field<'a>,
    command: Field<'a>,
    path: Field<'a>,
    pattern: Field<'a>,
    glob: Field<'a>,
    file_path: Field<'a>,
    notebook_path: Field<'a>,
    content: Field<'a>,
}

/// The result of a tool that starts or messages subagents.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Response<'a> {
    pub status: Field<'a>,
    pub agent_id: Field<'a>,
    pub success: Field<'a>,
}

pub fn action(name: &str, arguments: &Arguments) -> ToolAction {
    let file = || arguments.file_path.name().or(arguments.notebook_path.name());
    let change = |kind| ToolAction::Write(file().map(|path| FileChange { path, kind }).into_iter().collect());
    match name {
        "Bash" | "PowerShell" | "Monitor" => ToolAction::Shell(arguments.command.text().unwrap_or_default()),
        "Read" => ToolAction::Read(file().into_iter().collect()),
        "Grep" => ToolAction::search(arguments.path.name(), arguments.glob.name().as_deref()),
        "Glob" => ToolAction::search(arguments.path.name(), arguments.pattern.name().as_deref()),
        "Write" if arguments.content.name().is_none() => change(ChangeKind::WriteEmpty),
        "Write" => change(ChangeKind::Write),
        "Edit" | "MultiEdit" | "NotebookEdit" => change(ChangeKind::Edit),
        "TaskStop" | "TaskOutput" | "ListAgents" => ToolAction::Supervise,
        _ => McpTool::from_name(name).map_or(ToolAction::Other, ToolAction::Mcp),
    }
}

/// Classifies the error of a call that was rejected before any subagent started.
pub fn rejection(error: &str) -> ErrorClass {
    match error.to_lowercase() {
        // A hook's reason is free text, so its words say nothing about the cause.
        text if text.contains("hook") => ErrorClass::Other,
        text if text.contains("concurrent") => ErrorClass::NativeCap,
        _ => ErrorClass::of(error),
    }
}
