//! Every decision about an event is made here. [`PolicyEngine::evaluate`] asks each policy to decide,
//! validates the answers, merges them into one outcome, and lets each policy commit its state.
//!
//! The engine reads no files and no clock, and knows no sandbox. It reaches policies through the
//! [`Policy`] trait, so its tests use plain Rust policies.

mod engine;
mod error;
mod evaluation;
mod fail_closed;
mod fallback;
mod policy;
mod results;
#[cfg(test)]
mod tests;
pub mod text;
mod trace;
mod validation;

pub use engine::{EvalContext, PolicyEngine, Rewritten, SharedSettings};
pub use error::{ComponentError, HookError, SandboxCause};
pub use fail_closed::{FailureRules, PendingWork, is_caused_by_failure};
pub use policy::{Declaration, Policy, PolicyInput, Response};
pub use results::HookResults;
pub use trace::{PolicyTrace, TRACE_EVENT};

/// The name that the host uses for its own messages and journal entries.
pub const HOST: &str = "host";
