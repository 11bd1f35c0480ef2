//! The host's side of `wit/`. This is the only crate that knows that the WIT has versions.
//!
//! The types here are those of the newest version. [`exports`] calls a component in the version that
//! it was built against, and converts what goes in and what comes out.

mod bindings;
mod convert;
pub mod exports;
mod methods;
mod names;
mod note;
mod recent_calls;
mod record;
pub mod versions;

pub use bindings::v0_1::base::{Environment, Extension, Failure, Folder};
pub use bindings::v0_1::clients::Strength;
pub use bindings::v0_1::contracts::{Draft, Standing};
pub use bindings::v0_1::effects::{Artifact, Context, Denial, Explanation, Fact, GateMode, Notice, Rewrite};
pub use bindings::v0_1::events::{
    Actor, ChangeKind, Child, ChildEnd, ChildStart, Ending, FileChange, History, Message, ModelChoice, Recipient,
    Report, Route, ToolAction, ToolCall, TurnEnd,
};
pub use bindings::v0_1::index::{Source, Sources};
pub use bindings::v0_1::log_facts::Stop;
pub use bindings::v0_1::plans::{Edit, Finding, Problem, Review};
pub use bindings::v0_1::role_facts::{InstalledRole, Role, RoleFile};
pub use bindings::v0_2::audit::{Aftermath, Circumstances, Cue, Log, Script, Selection, SubagentLimits, Work};
pub use bindings::v0_2::clients::{Abilities, Capability, Control, Profile};
pub use bindings::v0_2::effects::{
    Effect, Gate, Objection, Outcome, Question, RoleAllowance, RunningSubagent, Spending, Spent, WrapUp,
};
pub use bindings::v0_2::events::{
    Answer, CallFacts, ConsentSign, Event, EventBody, EventKind, ModelPrice, ModelUsage, Prompt, PromptOrigin, Rates,
    Spawn, ThreadUsage, TokenCounts, TypedCommand,
};
pub use bindings::v0_2::hooks::{Decoded, Location, Reply, Request};
pub use bindings::v0_2::judge::{AgentCommand, BudgetMode, Session};
pub use bindings::v0_2::log_facts::{FileFacts, LeadIn, LoggedPrompt, Metering, Round, Step, StepBody, ThreadFacts};
pub use bindings::v0_2::logs::Cell;
pub use bindings::v0_2::rules::{Checked, ClientFiles, Instruction, Listing, Owner, Pin, RoleBook};
pub use bindings::v0_2::setup::{
    CapsMode, Check, CheckStatus, Diagnosis, HookCommand, HookConfig, InstallPlan, InstallRequest, Limits,
    PluginSkills, Scope, SettingsFile,
};
pub use exports::{Built, Settlement};
pub use names::{EffectKind, NamedKind};
pub use note::{Note, Verdict};
pub use record::{KnownPrices, SessionRecord, StateError, StoredGate};
