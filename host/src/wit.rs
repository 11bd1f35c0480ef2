//! The host's side of `wit/`, and the names that its cases have in manifests and in the journal.

use serde::{Deserialize, Serialize};

pub mod policy {
    wasmtime::component::bindgen!({
        path: "../wit",
        world: "policy",
        additional_derives: [PartialEq, serde::Serialize, serde::Deserialize],
    });
}

pub mod adapter {
    wasmtime::component::bindgen!({
        path: "../wit",
        world: "adapter",
        with: {
            "subwarden:plugin/base": super::policy::subwarden::plugin::base,
            "subwarden:plugin/clients": super::policy::subwarden::plugin::clients,
            "subwarden:plugin/effects": super::policy::subwarden::plugin::effects,
            "subwarden:plugin/events": super::policy::subwarden::plugin::events,
        },
    });
}

pub mod log_reader {
    wasmtime::component::bindgen!({
        path: "../wit",
        world: "log-reader",
        additional_derives: [serde::Serialize, serde::Deserialize],
        with: {
            "subwarden:plugin/base": super::policy::subwarden::plugin::base,
            "subwarden:plugin/effects": super::policy::subwarden::plugin::effects,
            "subwarden:plugin/events": super::policy::subwarden::plugin::events,
        },
    });
}

pub mod classifier {
    wasmtime::component::bindgen!({
        path: "../wit",
        world: "classifier",
        with: {
            "subwarden:plugin/base": super::policy::subwarden::plugin::base,
            "subwarden:plugin/effects": super::policy::subwarden::plugin::effects,
            "subwarden:plugin/events": super::policy::subwarden::plugin::events,
            "subwarden:plugin/log-facts": super::log_reader::subwarden::plugin::log_facts,
        },
    });
}

pub mod role_keeper {
    wasmtime::component::bindgen!({
        path: "../wit",
        world: "role-keeper",
        with: {
            "subwarden:plugin/base": super::policy::subwarden::plugin::base,
        },
    });
}

pub mod indexer {
    wasmtime::component::bindgen!({
        path: "../wit",
        world: "indexer",
        with: {
            "subwarden:plugin/base": super::policy::subwarden::plugin::base,
            "subwarden:plugin/events": super::policy::subwarden::plugin::events,
            "subwarden:plugin/role-facts": super::role_keeper::subwarden::plugin::role_facts,
        },
    });
}

pub mod rule_checker {
    wasmtime::component::bindgen!({
        path: "../wit",
        world: "rule-checker",
        with: {
            "subwarden:plugin/base": super::policy::subwarden::plugin::base,
            "subwarden:plugin/role-facts": super::role_keeper::subwarden::plugin::role_facts,
        },
    });
}

pub mod contract_keeper {
    wasmtime::component::bindgen!({
        path: "../wit",
        world: "contract-keeper",
        with: {
            "subwarden:plugin/base": super::policy::subwarden::plugin::base,
            "subwarden:plugin/plans": super::rule_checker::subwarden::plugin::plans,
        },
    });
}

pub use adapter::exports::subwarden::plugin::hooks::{Decoded, Location, Reply, Request};
pub use adapter::exports::subwarden::plugin::setup::{
    CapsMode, Check, CheckStatus, Diagnosis, HookCommand, HookConfig, InstallPlan, InstallRequest, Limits, Scope,
    SettingsFile,
};
pub use classifier::exports::subwarden::plugin::audit::{Aftermath, Circumstances, Cue, Log, Script, Selection};
pub use contract_keeper::exports::subwarden::plugin::contracts::{Draft, Standing};
pub use indexer::exports::subwarden::plugin::index::{Built, Source, Sources};
pub use log_reader::subwarden::plugin::log_facts::{FileFacts, LoggedPrompt, StepBody};
pub use policy::exports::subwarden::plugin::judge::{Session, Settlement};
pub use policy::subwarden::plugin::base::{Environment, Extension, Failure, Folder};
pub use policy::subwarden::plugin::clients::{Capability, Control, Profile, Strength};
pub use policy::subwarden::plugin::effects::{
    Artifact, Context, Denial, Effect, Explanation, Fact, Gate, GateMode, Notice, Outcome, Rewrite,
};
pub use policy::subwarden::plugin::events::{
    Actor, ChangeKind, Child, ChildEnd, ChildStart, Ending, Event, EventBody, EventKind, FileChange, History, Message,
    ModelChoice, Prompt, PromptOrigin, Report, Route, Spawn, ToolAction, ToolCall,
};
pub use role_keeper::subwarden::plugin::role_facts::{InstalledRole, Role, RoleFile};
pub use rule_checker::exports::subwarden::plugin::rules::{Checked, Instruction, Listing, Pin, RoleBook};
pub use rule_checker::subwarden::plugin::plans::{Edit, Finding, Problem, Review};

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

impl Event {
    pub fn kind(&self) -> EventKind {
        match self.body {
            EventBody::SessionStarted(_) => EventKind::SessionStarted,
            EventBody::SessionEnded => EventKind::SessionEnded,
            EventBody::Prompt(_) => EventKind::Prompt,
            EventBody::TurnEnded(_) => EventKind::TurnEnded,
            EventBody::Compaction(_) => EventKind::Compaction,
            EventBody::Spawn(_) => EventKind::Spawn,
            EventBody::Message(_) => EventKind::Message,
            EventBody::CallRejected(_) => EventKind::CallRejected,
            EventBody::ChildStarted(_) => EventKind::ChildStarted,
            EventBody::ChildEnded(_) => EventKind::ChildEnded,
            EventBody::ToolRequested(_) => EventKind::ToolRequested,
            EventBody::ToolFinished(_) => EventKind::ToolFinished,
            EventBody::Extension(_) => EventKind::Extension,
        }
    }

    /// The prompt, if this is one that a human wrote.
    pub fn human_prompt(&self) -> Option<&Prompt> {
        match &self.body {
            EventBody::Prompt(prompt) if prompt.origin == PromptOrigin::Human => Some(prompt),
            _ => None,
        }
    }

    /// Whether an adapter says that the root is at work on a prompt that never reached us.
    pub fn is_missed_prompt(&self) -> bool {
        matches!(&self.body, EventBody::Extension(extension) if extension.name == "subwarden.prompt-missed")
    }

    /// The call that is waiting for a verdict, if this is one.
    pub fn pending_call(&self) -> Option<&str> {
        match &self.body {
            EventBody::Spawn(Spawn { call, .. })
            | EventBody::Message(Message { call, .. })
            | EventBody::ToolRequested(ToolCall { call, .. }) => Some(call),
            _ => None,
        }
    }

    pub fn has_pending_report(&self) -> bool {
        matches!(&self.body, EventBody::ChildEnded(ChildEnd { ending: Ending::Completed(report), .. }) if report.pending)
    }
}

impl Prompt {
    /// One by which a human starts a turn.
    pub fn typed(text: String) -> Self {
        Self { text, origin: PromptOrigin::Human, starts_turn: true, asks_for_children: false }
    }
}

impl Profile {
    /// For a prompt that is judged outside any client.
    pub fn of_no_client() -> Self {
        Self {
            capabilities: Vec::new(),
            max_context_bytes: u32::MAX,
            isolation_advice: None,
            instruction_files: Vec::new(),
            extensions: Vec::new(),
        }
    }
}

impl Gate {
    /// The gate of a turn whose prompt could not be judged.
    pub fn unread() -> Self {
        Self::closed("prompt-not-read")
    }

    pub fn closed(reason: &str) -> Self {
        Self { mode: GateMode::Off, children: None, history: false, workflow: false, reason: reason.into() }
    }
}

#[expect(clippy::derivable_impls, reason = "the type is generated")]
impl Default for Selection {
    fn default() -> Self {
        Self { since: None, until: None, projects: Vec::new(), session: None }
    }
}

#[expect(clippy::derivable_impls, reason = "the type is generated")]
impl Default for Outcome {
    fn default() -> Self {
        Self {
            denial: None,
            contexts: Vec::new(),
            warnings: Vec::new(),
            rewrite: None,
            send_back: None,
            replacement: None,
            extensions: Vec::new(),
        }
    }
}
