//! The SDK for WIT 0.2. It has the same shape as the top of the crate, so moving a policy or an adapter
//! over starts with changing its imports from `subwarden_sdk` to `subwarden_sdk::v0_2`.
//!
//! ```
//! use subwarden_sdk::v0_2::{Call, Effect, EventBody, Failure, Nothing, Policy};
//!
//! pub struct AskForReviewers;
//!
//! impl Policy for AskForReviewers {
//!     type Settings = Nothing;
//!     type State = Nothing;
//!
//!     fn decide(call: &Call<Nothing>, _: &Nothing) -> Result<Vec<Effect>, Failure> {
//!         Ok(match &call.event.body {
//!             EventBody::Spawn(spawn) if spawn.role.as_deref() == Some("reviewer") => {
//!                 vec![Effect::ask("reviewer", "Start a reviewer?", "Review it yourself.")]
//!             }
//!             _ => vec![],
//!         })
//!     }
//! }
//! ```
//!
//! Helpers that are the same in both versions, such as [`crate::json`] and [`crate::setup`], stay at the top.

#![expect(clippy::duplicate_mod, reason = "the same source serves the types of both versions")]

mod adapter;
pub mod audit;
mod constructors;
#[path = "../effects.rs"]
mod effects;
mod held_context;
pub mod ladder;
pub mod logs;
mod mentions;
pub mod meter;
#[path = "../mode.rs"]
pub mod mode;
mod native_cap;
#[path = "../policy.rs"]
mod policy;
pub mod questions;
#[path = "../roster.rs"]
pub mod roster;
pub mod rules;
pub mod skills;
mod tokens;

#[doc(hidden)]
pub mod bindings;

pub use adapter::{Adapter, Decoding};
pub use bindings::adapter::exports::subwarden::plugin0_2_0::hooks::Location;
pub use bindings::adapter::exports::subwarden::plugin0_2_0::setup::PluginSkills;
pub use bindings::judge::{AgentCommand, BudgetMode, Session};
pub use bindings::policy::subwarden::plugin0_2_0::clients::{Abilities, Capability, Control, Profile};
pub use bindings::policy::subwarden::plugin0_2_0::effects::{
    Effect, Gate, Objection, Outcome, Question, RoleAllowance, RunningSubagent, Spending, Spent, WrapUp,
};
pub use bindings::policy::subwarden::plugin0_2_0::events::{
    Answer, CallFacts, ClientMode, ConsentSign, Event, EventBody, EventKind, ModelPrice, ModelUsage, Prompt,
    PromptOrigin, Rates, Spawn, ThreadUsage, TokenCounts, TypedCommand,
};
pub use held_context::HeldContext;
pub use native_cap::NativeCap;
pub use policy::{Call, Policy, Records};
#[doc(hidden)]
pub use {adapter::ExportedAdapter, policy::ExportedPolicy};

pub use crate::{
    Actor, Artifact, CapsMode, ChangeKind, Check, CheckStatus, Child, ChildEnd, ChildStart, CompactionStage, Context,
    Denial, Diagnosis, Effort, Ending, Environment, ErrorClass, Explanation, Extension, Fact, Failure, FileChange,
    Folder, GateMode, History, HookCommand, HookConfig, InstallPlan, InstallRequest, Limits, McpTool, Message,
    ModelChoice, Nothing, Notice, Recipient, Rejection, Report, Request, Rewrite, Route, Scope, SessionSource,
    SettingsFile, Setup, Strength, ToolAction, ToolCall, ToolResult, TurnEnd, export_adapter_0_2 as export_adapter,
    export_classifier_0_2 as export_classifier, export_log_reader_0_2 as export_log_reader,
    export_policy_0_2 as export_policy, export_row_reader_0_2 as export_row_reader,
    export_rule_checker_0_2 as export_rule_checker, fingerprint, fresh_id,
};

/// Makes the crate a policy component: `v0_2::export_policy!(MyPolicy, "../manifest.toml");`
#[macro_export]
macro_rules! export_policy_0_2 {
    ($policy:ty $(, $manifest:literal)?) => {
        $($crate::embed_manifest!($manifest);)?
        $crate::export_world!(v0_2; policy::export_policy_world_0_2, $crate::v0_2::ExportedPolicy<$policy>);
    };
}

/// Makes the crate an adapter component: `v0_2::export_adapter!(MyAdapter, "../manifest.toml");`
#[macro_export]
macro_rules! export_adapter_0_2 {
    ($adapter:ty $(, $manifest:literal)?) => {
        $($crate::embed_manifest!($manifest);)?
        $crate::export_world!(v0_2; adapter::export_adapter_world_0_2, $crate::v0_2::ExportedAdapter<$adapter>);
    };
}

/// Lets an adapter read its client's logs too: `v0_2::export_log_reader!(MyReader);`
#[macro_export]
macro_rules! export_log_reader_0_2 {
    ($reader:ty) => {
        $crate::export_world!(v0_2; log_reader::export_log_reader_world_0_2, $crate::v0_2::logs::ExportedReader<$reader>);
    };
}

/// The same for a log that is a database: `v0_2::export_row_reader!(MyReader);`
#[macro_export]
macro_rules! export_row_reader_0_2 {
    ($reader:ty) => {
        $crate::export_world!(v0_2; log_reader::export_log_reader_world_0_2, $crate::v0_2::logs::ExportedRowReader<$reader>);
    };
}

/// Makes the crate a classifier component: `v0_2::export_classifier!(MyClassifier, "../manifest.toml");`
#[macro_export]
macro_rules! export_classifier_0_2 {
    ($classifier:ty, $manifest:literal) => {
        $crate::embed_manifest!($manifest);
        $crate::export_world!(v0_2; classifier::export_classifier_world_0_2, $crate::v0_2::audit::ExportedClassifier<$classifier>);
    };
}

/// Lets a component serve `rules` and `roles`: `v0_2::export_rule_checker!(MyChecker);`
#[macro_export]
macro_rules! export_rule_checker_0_2 {
    ($checker:ty) => {
        $crate::export_world!(v0_2; rule_checker::export_rule_checker_world_0_2, $checker);
    };
}
