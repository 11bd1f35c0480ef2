//! One agent's part of an audit.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Cost, ModelUsage, Tags};

#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub struct Thread {
    pub thread_id: String,
    pub parent_thread_id: Option<String>,
    /// The id of the session that the thread belongs to.
    pub session_id: String,
    pub client: String,
    pub project: Option<String>,
    pub agent_path: Option<String>,
    pub agent_role: Option<String>,
    pub task_name: Option<String>,
    pub category: Category,
    pub depth: u32,
    pub model: Option<String>,
    pub reasoning_effort: Option<String>,
    pub requested_model: Option<String>,
    pub requested_effort: Option<String>,
    pub status: Status,
    pub error_class: Option<ErrorClass>,
    /// The id of the task's first attempt.
    pub delegation_task_id: Option<String>,
    pub attempt: Option<u32>,
    pub retry_of: Option<String>,
    /// The evidence from which `retry_of` was inferred, since no client records retries.
    pub retry_inferred_from: Option<RetryEvidence>,
    /// `all`, `none`, a number or `unknown`, for a subagent.
    pub fork_turns: Option<String>,
    /// The session that the user forked this one from.
    pub forked_from: Option<String>,
    /// The gate's mode at the time of the spawn. It is null if the prompt is not in the logs.
    pub activation_mode: Option<ActivationMode>,
    pub input_tokens: Option<u64>,
    pub cached_input_tokens: Option<u64>,
    pub cache_write_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub total_tokens: Option<u64>,
    /// An estimate for the tokens that have a price. It is null without a price table, and if no token has one.
    pub estimated_cost: Option<Cost>,
    /// The tokens of the models that the price table lacks.
    pub unpriced_tokens: u64,
    /// The client's own count, where the log has it.
    pub premium_requests: Option<f64>,
    /// The thread's tokens, each under the model that answered its request.
    pub models: Box<[ModelUsage]>,
    /// Why the counts may not be the thread's own.
    pub tokens_uncertain: Option<String>,
    pub requests: Option<u32>,
    pub turns: u32,
    pub tool_calls: u32,
    pub mutations: u32,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    /// The summed duration of the thread's turns, without the pauses between them.
    pub wall_clock_ms: u64,
    /// The rule ids of the thread's findings.
    pub findings: Vec<String>,
    pub file: String,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub tags: Tags,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Category {
    Root,
    Subagent,
    HostGuardianReview,
    HostInternalOther,
    #[default]
    #[serde(other)]
    Unknown,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Completed,
    Failed,
    Cancelled,
    #[default]
    #[serde(other)]
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ErrorClass {
    UnsupportedModel,
    UnsupportedEffort,
    NativeCap,
    #[serde(other)]
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum RetryEvidence {
    /// The description is the same, or the name is the same apart from words like `retry`.
    TaskName,
    /// Nearly the same task message.
    TaskText,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ActivationMode {
    Off,
    Requested,
    Required,
}

impl Thread {
    /// Returns a short name for the thread, for people to read.
    pub fn label(&self) -> String {
        let path = self.agent_path.as_deref().and_then(|path| path.rsplit('/').next());
        // Use the end of the id, because time-ordered ids all start alike.
        let tail = &self.thread_id[self.thread_id.floor_char_boundary(self.thread_id.len().saturating_sub(6))..];
        match (self.task_name.as_deref().or(path), self.category) {
            (Some(name), _) => name.into(),
            (None, Category::Root) => "main agent".into(),
            (None, Category::Subagent) => format!("{} {tail}", self.agent_role.as_deref().unwrap_or("subagent")),
            (None, Category::HostGuardianReview) => "guardian review".into(),
            (None, Category::HostInternalOther) => "client's own work".into(),
            (None, Category::Unknown) => "unknown thread".into(),
        }
    }
}
