//! The host's side of `wit/`: the generated types, and the few plain types that the engine and the
//! store share.

pub mod bindings;
mod methods;
mod names;
mod note;
mod record;
pub mod versions;

pub use bindings::adapter::exports::subwarden::plugin::hooks::{Decoded, Location, Reply, Request};
pub use bindings::adapter::exports::subwarden::plugin::setup::{
    CapsMode, Check, CheckStatus, Diagnosis, HookCommand, HookConfig, InstallPlan, InstallRequest, Limits, Scope,
    SettingsFile,
};
pub use bindings::classifier::exports::subwarden::plugin::audit::{
    Aftermath, Circumstances, Cue, Log, Script, Selection,
};
pub use bindings::contract_keeper::exports::subwarden::plugin::contracts::{Draft, Standing};
pub use bindings::indexer::exports::subwarden::plugin::index::{Built, Source, Sources};
pub use bindings::log_reader::subwarden::plugin::log_facts::{FileFacts, LoggedPrompt, Step, StepBody};
pub use bindings::policy::exports::subwarden::plugin::judge::{Session, Settlement};
pub use bindings::policy::subwarden::plugin::base::{Environment, Extension, Failure, Folder};
pub use bindings::policy::subwarden::plugin::clients::{Capability, Control, Profile, Strength};
pub use bindings::policy::subwarden::plugin::effects::{
    Artifact, Context, Denial, Effect, Explanation, Fact, Gate, GateMode, Notice, Outcome, Rewrite,
};
pub use bindings::policy::subwarden::plugin::events::{
    Actor, ChangeKind, Child, ChildEnd, ChildStart, Ending, Event, EventBody, EventKind, FileChange, History, Message,
    ModelChoice, Prompt, PromptOrigin, Report, Route, Spawn, ToolAction, ToolCall,
};
pub use bindings::role_keeper::subwarden::plugin::role_facts::{InstalledRole, Role, RoleFile};
pub use bindings::rule_checker::exports::subwarden::plugin::rules::{Checked, Instruction, Listing, Pin, RoleBook};
pub use bindings::rule_checker::subwarden::plugin::plans::{Edit, Finding, Problem, Review};
pub use names::{EffectKind, NamedKind};
pub use note::{Note, Verdict};
pub use record::{SessionRecord, StateError, StoredGate};
