//! Identifies Codex's tools, and parses their arguments and results.

use std::collections::BTreeMap;

use serde::Deserialize;
use subwarden_sdk::json::Field;
use subwarden_sdk::patch;
use subwarden_sdk::v0_2::{ErrorClass, History, McpTool, ToolAction};

const V1_NAMESPACE: &str = "multi_agent_v1";

pub enum Tool {
    Spawn {
        named_as_v1: bool,
    },
    Message {
        starts_turn: bool,
    },
    /// Reports the status of subagents.
    Status,
    /// Stops a subagent.
    Cancel,
    Shell,
    Patch,
    ViewImage,
    Mcp(McpTool),
    Other,
}

impl Tool {
    /// Agent tools are matched by suffix, because Codex prefixes them with a namespace that the user can rename.
    pub fn named(name: &str) -> Self {
        let is = |suffixes: &[&str]| suffixes.iter().any(|suffix| name.ends_with(suffix));
        if let Some(tool) = McpTool::from_name(name) {
            return Self::Mcp(tool);
        }
        match name {
            "Bash" => Self::Shell,
            "apply_patch" => Self::Patch,
            "view_image" => Self::ViewImage,
            _ if is(&["spawn_agent"]) => {
                Self::Spawn { named_as_v1: name == "spawn_agent" || name.starts_with(V1_NAMESPACE) }
            }
            _ if is(&["followup_task", "send_input"]) => Self::Message { starts_turn: true },
            _ if is(&["send_message"]) => Self::Message { starts_turn: false },
            _ if is(&["wait_agent", "list_agents"]) => Self::Status,
            _ if is(&["interrupt_agent", "close_agent"]) => Self::Cancel,
            _ => Self::Other,
        }
    }

    pub fn is_about_subagents(&self) -> bool {
        matches!(self, Self::Spawn { .. } | Self::Message { .. } | Self::Status | Self::Cancel)
    }

    pub fn action(self, arguments: &Arguments) -> ToolAction {
        let command = || arguments.command.text().unwrap_or_default();
        match self {
            Self::Shell => ToolAction::Shell(command()),
            Self::Patch => ToolAction::Write(patch::changes(&command())),
            Self::ViewImage => ToolAction::Read(arguments.path.text().into_iter().collect()),
            Self::Mcp(tool) => ToolAction::Mcp(tool),
            Self::Status | Self::Cancel => ToolAction::Supervise,
            Self::Spawn { .. } | Self::Message { .. } | Self::Other => ToolAction::Other,
        }
    }
}

/// The arguments that we read, for all tools together.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Arguments<'a> {
    command: Field<'a>,
    path: Field<'a>,
    message: Field<'a>,
    items: Field<'a>,
    pub prompt: Field<'a>,
    pub service_tier: Field<'a>,
    pub target: Field<'a>,
    pub task_name: Field<'a>,
    pub agent_type: Field<'a>,
    pub model: Field<'a>,
    pub reasoning_effort: Field<'a>,
    pub fork_turns: Field<'a>,
    fork_context: Field<'a>,
}

impl Arguments<'_> {
    /// Returns whether a spawn has none of the arguments that v2 added.
    pub fn is_v1(&self) -> bool {
        self.task_name.json().is_none() && self.fork_turns.json().is_none()
    }

    pub fn v1_history(&self) -> History {
        match self.fork_context.json() {
            None | Some("false") => History::Isolated,
            Some(_) => History::Full,
        }
    }

    /// Only `none` isolates a subagent. Codex accepts a number of turns but copies all of them, so a numbered
    /// fork inherits the whole conversation.
    pub fn v2_history(&self, turns: Option<u32>) -> History {
        let asked = self.fork_turns.text().unwrap_or_default();
        match (asked.trim().parse::<u32>(), turns) {
            _ if asked.trim().eq_ignore_ascii_case("none") => History::Isolated,
            (Ok(asked), Some(turns)) => History::Turns(asked.max(turns)),
            _ => History::Full,
        }
    }

    /// The text for the subagent, unless the model's backend encrypted it.
    pub fn readable_message(&self) -> Option<String> {
        #[derive(Deserialize)]
        struct Item {
            text: Option<String>,
        }
        let items = || {
            Some(self.items.get::<Vec<Item>>()?.into_iter().filter_map(|item| item.text).collect::<Vec<_>>().join("\n"))
        };
        self.message.text().or_else(items).filter(|text| !text.starts_with("gAAAAA"))
    }
}

/// The result of an agent tool. Codex sends it as JSON inside a string.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct AgentResult {
    /// The id of the subagent that a v1 spawn started.
    agent_id: Option<String>,
    /// The path of the subagent that a v2 spawn started.
    task_name: Option<String>,
    /// From v1 `wait_agent`.
    status: BTreeMap<String, Status>,
    /// From v2 `list_agents`.
    agents: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    agent_name: String,
    agent_status: Status,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Status {
    Errored { errored: String },
    Other(serde::de::IgnoredAny),
}

impl AgentResult {
    pub fn parse(text: &str) -> Self {
        serde_json::from_str(text).unwrap_or_default()
    }

    pub fn of(response: Field) -> Self {
        Self::parse(response.text().as_deref().or(response.json()).unwrap_or_default())
    }

    /// The id or path of the subagent that a spawn started.
    pub fn spawned(self) -> Option<String> {
        self.agent_id.or(self.task_name)
    }

    /// Returns the id or path of each subagent that is reported as failed, with the cause.
    pub fn failures(self) -> impl Iterator<Item = (String, ErrorClass)> {
        let listed = self.agents.into_iter().map(|agent| (agent.agent_name, agent.agent_status));
        self.status.into_iter().chain(listed).filter_map(|(address, status)| match status {
            Status::Errored { errored } => Some((address, ErrorClass::of(&errored))),
            Status::Other(_) => None,
        })
    }
}
