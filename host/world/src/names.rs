//! The names that the WIT's cases have in manifests, in the journal and in JSON output.

use serde::{Deserialize, Serialize};

use crate::{Check, CheckStatus, Effect, EventKind, GateMode};

/// How manifests and the journal spell an [`EventKind`].
#[derive(Serialize, Deserialize)]
#[serde(remote = "EventKind", rename_all = "kebab-case")]
enum EventKindSpelling {
    SessionStarted,
    SessionEnded,
    Prompt,
    TurnEnded,
    Compaction,
    Spawn,
    Message,
    CallRejected,
    ChildStarted,
    ChildEnded,
    ToolRequested,
    ToolFinished,
    Extension,
    PromptMissed,
    FinalMessage,
    Answer,
    Usage,
    StopRequested,
    StatusRequested,
}

/// An [`EventKind`] that is read and written under its name in the WIT.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct NamedKind(#[serde(with = "EventKindSpelling")] pub EventKind);

impl std::fmt::Display for NamedKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

impl CheckStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Warning => "warning",
            Self::Failure => "failure",
        }
    }
}

impl Serialize for Check {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { id, status, message, remedy } = self;
        serde_json::json!({ "id": id, "status": status.name(), "message": message, "remedy": remedy })
            .serialize(serializer)
    }
}

/// How state files and JSON output spell a [`GateMode`].
#[derive(Serialize, Deserialize)]
#[serde(remote = "GateMode", rename_all = "lowercase")]
pub(crate) enum GateModeSpelling {
    Off,
    Requested,
    Required,
}

/// The kinds of [`Effect`], under the names by which a manifest declares them.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EffectKind {
    AddContext,
    Warn,
    RewriteInput,
    Deny,
    SendBack,
    ReplaceReport,
    SaveArtifact,
    Journal,
    SetGate,
    Explain,
    Extension,
    Ask,
    Halt,
    Status,
}

impl EffectKind {
    pub fn of(effect: &Effect) -> Self {
        match effect {
            Effect::AddContext(_) => Self::AddContext,
            Effect::Warn(_) => Self::Warn,
            Effect::RewriteInput(_) => Self::RewriteInput,
            Effect::Deny(_) => Self::Deny,
            Effect::SendBack(_) => Self::SendBack,
            Effect::ReplaceReport(_) => Self::ReplaceReport,
            Effect::SaveArtifact(_) => Self::SaveArtifact,
            Effect::Journal(_) | Effect::WouldDeny(_) => Self::Journal,
            Effect::SetGate(_) => Self::SetGate,
            Effect::Explain(_) => Self::Explain,
            Effect::Extension(_) => Self::Extension,
            Effect::Ask(_) => Self::Ask,
            Effect::Halt(_) => Self::Halt,
            Effect::Status(_) => Self::Status,
        }
    }
}

impl std::fmt::Display for EffectKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(formatter)
    }
}
