//! Short ways to build and read the generated types.

use serde_json::Value;

use crate::{
    Capability, Check, CheckStatus, Context, Control, Denial, Effect, Effort, ErrorClass, Explanation, Fact, GateMode,
    McpTool, ModelChoice, Notice, Outcome, Prompt, PromptOrigin, SessionSource, Strength, ToolAction,
};

impl Effect {
    /// A final refusal.
    pub fn deny(rule: &str, reason: impl Into<String>) -> Self {
        Self::Deny(Denial { rule: rule.into(), reason: reason.into(), correctable: false, user_message: None })
    }

    /// An instruction for the model.
    pub fn instruct(rule: &str, text: impl Into<String>) -> Self {
        Self::AddContext(Context { rule: rule.into(), text: text.into(), hint: false })
    }

    /// A message for the user.
    pub fn warn(rule: &str, text: impl Into<String>) -> Self {
        Self::Warn(Notice { rule: rule.into(), text: text.into() })
    }

    /// A step of reasoning for `subwarden explain`, with fields for its JSON.
    pub fn explain(rule: &str, text: impl Into<String>, fields: Option<Value>) -> Self {
        Self::Explain(Explanation { rule: rule.into(), text: text.into(), fields: fields.map(|json| json.to_string()) })
    }
}

impl Fact {
    /// A journal line. `fields` is a JSON object.
    pub fn new(event: &str, rule: &str, fields: &Value) -> Self {
        Self { event: event.into(), rule: rule.into(), fields: fields.to_string() }
    }
}

impl Outcome {
    /// All that the model should read, as one text.
    pub fn context_text(&self) -> Option<String> {
        let texts: Vec<&str> = self.contexts.iter().map(|context| context.text.as_str()).collect();
        (!texts.is_empty()).then(|| texts.join("\n"))
    }

    /// The call's new arguments.
    pub fn rewritten_input(&self) -> Option<Value> {
        serde_json::from_str(&self.rewrite.as_ref()?.input).ok()
    }

    /// All that the user should read, as one text.
    pub fn user_text(&self) -> Option<String> {
        let denial = self.denial.as_ref().and_then(|denial| denial.user_message.as_deref());
        let texts: Vec<&str> =
            denial.into_iter().chain(self.warnings.iter().map(|notice| notice.text.as_str())).collect();
        (!texts.is_empty()).then(|| texts.join("\n"))
    }
}

impl Effort {
    /// Reads a level as clients spell it, in any case. A level that is new to us counts as the dearest.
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

impl Capability {
    /// A statement about one control. An empty note is none.
    pub fn new(control: Control, strength: Strength, note: &str) -> Self {
        Self { control, strength, note: (!note.is_empty()).then(|| note.into()) }
    }
}

impl Check {
    /// A check that found all well.
    pub fn ok(id: &str, message: impl Into<String>) -> Self {
        Self { id: id.into(), status: CheckStatus::Ok, message: message.into(), remedy: None }
    }

    /// A check that found something to look at.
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
    /// Sorts an error message by the words that clients and model servers use.
    pub fn of(message: &str) -> Self {
        let message = message.to_lowercase().replace('_', " ");
        let has = |words: &[&str]| words.iter().any(|word| message.contains(word));
        let refused = has(&[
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
        } else if refused && has(&["reasoning effort", "reasoning.effort"]) {
            Self::UnsupportedEffort
        } else if refused && has(&["model"]) {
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
