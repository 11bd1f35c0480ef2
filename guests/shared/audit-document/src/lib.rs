//! The JSON document of an audit. A classifier writes it, and the host prints it and reads it back
//! for `compare`. `docs/audit.md` explains each field. Fields may be added, and never taken away.

use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub struct Audit {
    pub summary: Summary,
    pub kpis: Kpis,
    /// The threads, oldest session first. Each thread comes before those that it started.
    pub threads: Vec<Thread>,
    pub findings: Vec<Finding>,
    pub days: Vec<Day>,
    pub warnings: Vec<Remark>,
    pub skipped: Vec<Remark>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub struct Summary {
    pub root_threads: u32,
    pub subagents: u32,
    pub guardian_reviews: u32,
    pub internal_threads: u32,
    pub root_turns: u32,
    pub spawn_calls: u32,
    pub failed_spawns: u32,
    pub rejected_spawns: u32,
    pub denied_spawns: u32,
    pub retry_spawns: u32,
    pub full_history_spawns: u32,
    pub nested_spawns: u32,
    pub spawns_without_opt_in: u32,
    /// Subagents that a call started, but whose logs were not among the inputs.
    pub missing_children: u32,
    pub uncertain_threads: u32,
    /// Threads whose logs have no token counts, so they add nothing to the totals.
    pub uncounted_threads: u32,
    pub max_depth: u32,
    pub root_total_tokens: u64,
    pub subagent_total_tokens: u64,
    pub guardian_total_tokens: u64,
    pub internal_total_tokens: u64,
    pub input_tokens: u64,
    pub cached_input_tokens: u64,
    pub output_tokens: u64,
    pub total_tokens: u64,
    pub subagent_to_root_token_ratio: Option<f64>,
    /// The time in which any thread of a session was running, summed over sessions.
    pub wall_clock_ms: u64,
}

/// A rate is null where there is nothing to divide by.
#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub struct Kpis {
    pub subagents_per_root_turn: Option<f64>,
    pub successful_subagent_rate: Option<f64>,
    pub failed_spawn_rate: Option<f64>,
    pub retry_rate: Option<f64>,
    pub full_history_spawn_rate: Option<f64>,
    pub nested_delegation_rate: Option<f64>,
    pub subagent_to_root_token_ratio: Option<f64>,
    pub subagent_cached_input_ratio: Option<f64>,
    /// Always null in an audit, because it takes a second run of the same task to measure. `compare` shows it.
    pub subagent_wall_clock_saved_ms: Option<i64>,
    /// The subagents' summed running time minus the elapsed time, which is what running in parallel saved.
    pub subagent_overlap_ms: u64,
    pub host_guardian_review_count: u32,
}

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
    pub output_tokens: Option<u64>,
    pub total_tokens: Option<u64>,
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

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    /// The rule id in kebab-case, such as `no-opt-in`.
    pub rule: String,
    /// What the rule finds, in a few words.
    pub title: String,
    pub session_id: String,
    pub thread_id: String,
    pub message: String,
    /// The number of tokens involved, if the finding has one.
    pub tokens: Option<u64>,
}

/// Total tokens on one day in the user's time zone.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Day {
    pub date: Date,
    pub root: u64,
    pub subagent: u64,
    pub guardian: u64,
    pub internal: u64,
}

/// A note about one input file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Remark {
    pub path: String,
    pub reason: String,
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

/// Formats a number with commas between its thousands.
pub fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

/// Formats a number with its noun, such as `1 turn` or `2 turns`.
pub fn counted(number: u64, noun: &str) -> String {
    match (number, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{} {stem}ies", grouped(number)),
        (_, None) => format!("{} {noun}s", grouped(number)),
    }
}
