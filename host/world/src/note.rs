//! The part of a journal entry that the engine writes.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The fields that the host fills in. A component's fact cannot set them.
const OWN_FIELDS: [&str; 10] =
    ["schemaVersion", "time", "client", "session", "turn", "event", "verdict", "component", "rule", "message"];

/// What happened, apart from when and where.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Note {
    pub event: String,
    pub verdict: Verdict,
    pub component: String,
    pub rule: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(flatten)]
    pub fields: Map<String, Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// A call was denied
    Deny,
    /// The user was asked whether a call may run
    Ask,
    /// A call or a report was changed, or a report sent back
    Change,
    /// The user was told something
    Warn,
    /// The model was told something
    Advise,
    /// A fact, such as a subagent that started or ended
    Note,
    /// A component, a file or the input failed
    Error,
}

impl Note {
    pub fn new(event: impl ToString, verdict: Verdict, component: &str, rule: &str) -> Self {
        Self {
            event: event.to_string(),
            verdict,
            component: component.into(),
            rule: rule.into(),
            message: None,
            fields: Map::new(),
        }
    }

    pub fn with_message(self, message: &str) -> Self {
        Self { message: Some(message.into()), ..self }
    }

    pub fn with_fields(mut self, fields: Map<String, Value>) -> Self {
        self.fields.extend(fields.into_iter().filter(|(name, _)| !OWN_FIELDS.contains(&name.as_str())));
        self
    }
}
