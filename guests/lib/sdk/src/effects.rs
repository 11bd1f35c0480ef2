//! Short ways to build effects and to read an outcome. This file is compiled once for each WIT version.

use serde_json::Value;

use super::{Capability, Context, Control, Denial, Effect, Explanation, Notice, Outcome, Strength};

impl Effect {
    /// A final denial.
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

impl Capability {
    /// A statement about one control. An empty note is treated as no note.
    pub fn new(control: Control, strength: Strength, note: &str) -> Self {
        Self { control, strength, note: (!note.is_empty()).then(|| note.into()) }
    }
}
