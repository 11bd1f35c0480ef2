//! Write a Subwarden component in Rust: a [`Policy`] or an [`Adapter`] with its [`Setup`], in plain Rust that can be
//! unit-tested natively. The types come from `wit/`, which documents each of them.
//!
//! ```
//! use subwarden_sdk::{Call, Effect, EventBody, Failure, Nothing, Policy};
//!
//! pub struct NoReviewers;
//!
//! impl Policy for NoReviewers {
//!     type Settings = Nothing;
//!     type State = Nothing;
//!
//!     fn decide(call: &Call<Nothing>, _: &Nothing) -> Result<Vec<Effect>, Failure> {
//!         Ok(match &call.event.body {
//!             EventBody::Spawn(spawn) if spawn.role.as_deref() == Some("reviewer") => {
//!                 vec![Effect::deny("no-reviewers", "Review it yourself.")]
//!             }
//!             _ => vec![],
//!         })
//!     }
//! }
//! ```
//!
//! [`export_policy!`] or [`export_adapter!`] then makes the crate a component.
//!
//! The items at the top of this crate are for WIT 0.1, which will never change. Import from [`v0_2`] instead to
//! ask the user, to halt a subagent or to see token usage.

mod adapter;
pub mod audit;
mod constructors;
pub mod contracts;
mod effects;
mod ids;
pub mod index;
pub mod json;
pub mod logs;
pub mod mode;
pub mod patch;
mod policy;
pub mod roles;
pub mod roster;
pub mod rules;
mod session;
pub mod setup;
mod shell;
mod state;
pub mod tiers;
pub mod transcript;
pub mod turns;
pub mod v0_2;

#[doc(hidden)]
pub mod bindings;

pub use adapter::{Adapter, Decoding, Setup};
pub use bindings::adapter::exports::subwarden::plugin::hooks::{Location, Request};
pub use bindings::adapter::exports::subwarden::plugin::setup::{
    CapsMode, Check, CheckStatus, Diagnosis, HookCommand, HookConfig, InstallPlan, InstallRequest, Limits, Scope,
    SettingsFile,
};
pub use bindings::policy::exports::subwarden::plugin::judge::Session;
pub use bindings::policy::subwarden::plugin::base::{Environment, Extension, Failure, Folder};
pub use bindings::policy::subwarden::plugin::clients::{Capability, Control, Profile, Strength};
pub use bindings::policy::subwarden::plugin::effects::{
    Artifact, Context, Denial, Effect, Explanation, Fact, Gate, GateMode, Notice, Outcome, Rewrite,
};
pub use bindings::policy::subwarden::plugin::events::{
    Actor, ChangeKind, Child, ChildEnd, ChildStart, CompactionStage, Effort, Ending, ErrorClass, Event, EventBody,
    EventKind, FileChange, History, McpTool, Message, ModelChoice, Prompt, PromptOrigin, Recipient, Rejection, Report,
    Route, SessionSource, Spawn, ToolAction, ToolCall, ToolResult, TurnEnd,
};
pub use ids::{fingerprint, fresh_id};
pub use policy::{Call, Policy, Records};
pub use state::Nothing;

#[doc(hidden)]
pub use {adapter::ExportedAdapter, policy::ExportedPolicy};

/// A [`Profile`] extension: the file, as a JSON string, that the client loads from the working folder
/// and from all above it, but only while none of them holds one of its `instruction_files`.
pub const FALLBACK_INSTRUCTIONS: &str = "subwarden.fallback-instructions";

/// Embeds a manifest, by its path from the calling file, where the host looks for it.
#[macro_export]
macro_rules! embed_manifest {
    ($path:literal) => {
        #[cfg(target_family = "wasm")]
        #[unsafe(link_section = "subwarden-manifest")]
        #[used]
        static MANIFEST: [u8; include_bytes!($path).len()] = *include_bytes!($path);
    };
}

/// Links a type to the exports of one world.
#[doc(hidden)]
#[macro_export]
macro_rules! export_world {
    ($($version:ident)?; $world:ident::$export:ident, $exported:ty) => {
        #[cfg(target_family = "wasm")]
        const _: () = {
            type Exported = $exported;
            $crate$(::$version)?::bindings::$world::$export!(Exported with_types_in $crate$(::$version)?::bindings::$world);
        };
    };
    ($world:ident::$export:ident, $exported:ty) => {
        $crate::export_world!(; $world::$export, $exported);
    };
}

/// Makes the crate a policy component: `export_policy!(MyPolicy, "../manifest.toml");`
#[macro_export]
macro_rules! export_policy {
    ($policy:ty $(, $manifest:literal)?) => {
        $($crate::embed_manifest!($manifest);)?
        $crate::export_world!(policy::export_policy_world, $crate::ExportedPolicy<$policy>);
    };
}

/// Makes the crate an adapter component: `export_adapter!(MyAdapter, "../manifest.toml");`
#[macro_export]
macro_rules! export_adapter {
    ($adapter:ty, $manifest:literal) => {
        $crate::embed_manifest!($manifest);
        $crate::export_world!(adapter::export_adapter_world, $crate::ExportedAdapter<$adapter>);
    };
}

/// Lets an adapter read its client's logs too: `export_log_reader!(MyReader);`
#[macro_export]
macro_rules! export_log_reader {
    ($reader:ty) => {
        $crate::export_world!(log_reader::export_log_reader_world, $crate::logs::ExportedReader<$reader>);
    };
}

/// Lets an adapter list and write its client's roles too: `export_role_keeper!(MyAdapter);`
#[macro_export]
macro_rules! export_role_keeper {
    ($keeper:ty) => {
        $crate::export_world!(role_keeper::export_role_keeper_world, $crate::roles::ExportedKeeper<$keeper>);
    };
}

/// Makes the crate a classifier component: `export_classifier!(MyClassifier, "../manifest.toml");`
#[macro_export]
macro_rules! export_classifier {
    ($classifier:ty, $manifest:literal) => {
        $crate::embed_manifest!($manifest);
        $crate::export_world!(classifier::export_classifier_world, $crate::audit::ExportedClassifier<$classifier>);
    };
}

/// Makes the crate an indexer component: `export_indexer!(MyIndexer, "../manifest.toml");`
#[macro_export]
macro_rules! export_indexer {
    ($indexer:ty, $manifest:literal) => {
        $crate::embed_manifest!($manifest);
        $crate::export_world!(indexer::export_indexer_world, $crate::index::ExportedIndexer<$indexer>);
    };
}

/// Lets a component serve `rules` and `roles`: `export_rule_checker!(MyChecker);`
#[macro_export]
macro_rules! export_rule_checker {
    ($checker:ty) => {
        $crate::export_world!(rule_checker::export_rule_checker_world, $checker);
    };
}

/// Lets a policy serve `contract` and `status`: `export_contract_keeper!(MyPolicy);`
#[macro_export]
macro_rules! export_contract_keeper {
    ($keeper:ty) => {
        $crate::export_world!(contract_keeper::export_contract_keeper_world, $keeper);
    };
}
