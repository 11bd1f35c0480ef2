//! Short ways to build and read the generated types.

use serde_json::{Value, json};

use crate::{
    Check, CheckStatus, Child, Effect, Effort, Ending, ErrorClass, Fact, GateMode, McpTool, ModelChoice, Prompt,
    PromptOrigin, Report, SessionSource, ToolAction,
};

impl Effect {
    /// Records that the policy would have denied the call. It needs the manifest's `journal` effect.
    pub fn would_deny(rule: &str, problem: impl Into<String>) -> Self {
        Self::Journal(Fact::new("would_deny", rule, &json!({ "problem": problem.into() })))
    }
}

impl Ending {
    /// A subagent finished, and it is too late to do anything about its report.
    pub fn unreported() -> Self {
        Self::Completed(Report { text: None, pending: false, resubmitted: false })
    }
}

impl Child {
    /// A subagent for which no other details are known yet.
    pub fn new(id: &str, role: Option<String>) -> Self {
        Self { id: id.into(), call: None, parent: None, depth: 1, role }
    }
}

impl Fact {
    /// A journal line. `fields` is a JSON object.
    pub fn new(event: &str, rule: &str, fields: &Value) -> Self {
        Self { event: event.into(), rule: rule.into(), fields: fields.to_string() }
    }
}

impl Effort {
    /// Reads a level as clients spell it, in any case. A level that is new to us counts as the most expensive.
    pub fn from_name(name: &str) -> Self {
        match name.trim().to_ascii_lowercase().as_str() {
            "none" | "minimal" => Self::Minimal,
            "low" => Self::Low,
            "medium" => Self::Medium,
            "high" => Self::High,
            "xhigh" => Self::Xhigh,
            _ => Self::Max,
        }
    }

    /// The level as clients spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Minimal => "minimal",
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::Xhigh => "xhigh",
            Self::Max => "max",
        }
    }
}

impl ModelChoice {
    /// Neither a model nor an effort.
    pub const UNNAMED: Self = Self { model: None, effort: None };

    /// With the effort as clients spell it.
    pub fn named(model: Option<String>, effort: Option<String>) -> Self {
        Self { model, effort: effort.as_deref().map(Effort::from_name) }
    }
}

impl GateMode {
    /// The mode as the journal and the configuration spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Requested => "requested",
            Self::Required => "required",
        }
    }
}

impl Check {
    /// A check that passed.
    pub fn ok(id: &str, message: impl Into<String>) -> Self {
        Self { id: id.into(), status: CheckStatus::Ok, message: message.into(), remedy: None }
    }

    /// A check that found a problem worth a warning.
    pub fn warning(id: &str, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { status: CheckStatus::Warning, remedy: Some(remedy.into()), ..Self::ok(id, message) }
    }

    /// A check that found the gate off.
    pub fn failure(id: &str, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { status: CheckStatus::Failure, ..Self::warning(id, message, remedy) }
    }
}

impl Prompt {
    /// What the human typed.
    pub fn human(text: String, starts_turn: bool) -> Self {
        Self { text, origin: PromptOrigin::Human, starts_turn, asks_for_children: false }
    }

    /// What anyone else wrote.
    pub fn written_by(origin: PromptOrigin, text: String) -> Self {
        Self { text, origin, starts_turn: false, asks_for_children: false }
    }
}

impl ErrorClass {
    /// Classifies an error message by the words that clients and model servers use.
    pub fn of(message: &str) -> Self {
        let message = message.to_lowercase().replace('_', " ");
        let has = |words: &[&str]| words.iter().any(|word| message.contains(word));
        let is_rejected = has(&[
            "not supported",
            "unsupported",
            "unknown model",
            "not found",
            "not available",
            "unavailable",
            "does not exist",
            "may not exist",
            "invalid",
            "deprecated",
            "retired",
        ]);
        if has(&["failed to parse", "agent type", "agent path", "agent name"]) && !has(&["model not found"]) {
            // These list the valid arguments or quote a name, which may well include "model".
            Self::Other
        } else if is_rejected && has(&["reasoning effort", "reasoning.effort"]) {
            Self::UnsupportedEffort
        } else if is_rejected && has(&["model"]) {
            Self::UnsupportedModel
        } else {
            Self::Other
        }
    }
}

impl SessionSource {
    /// Reads a source as clients spell it.
    pub fn from_name(name: &str) -> Self {
        match name {
            "resume" => Self::Resumed,
            "fork" => Self::Forked,
            "compact" => Self::Compacted,
            _ => Self::Fresh,
        }
    }
}

impl McpTool {
    /// Reads a name of the form `mcp__server__tool`.
    pub fn from_name(name: &str) -> Option<Self> {
        let (server, tool) = name.strip_prefix("mcp__")?.split_once("__")?;
        Some(Self { server: server.into(), tool: tool.into() })
    }
}

impl ToolAction {
    /// A search under `path` of the files that match `glob`, whose plain leading folders narrow it.
    pub fn search(path: Option<String>, glob: Option<&str>) -> Self {
        // With no slash it matches at any depth, and after `!` it excludes.
        let parts = glob.filter(|glob| glob.contains('/') && !glob.starts_with('!')).map(|glob| glob.split('/'));
        let plain: Vec<_> =
            parts.into_iter().flatten().take_while(|part| !part.contains(['*', '?', '[', '{', ','])).collect();
        Self::Search(match (path, plain.join("/")) {
            (path, folder) if folder.is_empty() => path,
            (Some(path), folder) if !folder.starts_with('/') => Some(format!("{path}/{folder}")),
            (_, folder) => Some(folder),
        })
    }
}
