//! The JSON document of an audit. A classifier writes it, and the host prints it and reads it back
//! for `compare`. `docs/audit.md` explains each field. Fields may be added, and never taken away.

mod group;
mod thread;
mod usage;

use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

pub use group::{Group, GroupKey};
pub use thread::{ActivationMode, Category, ErrorClass, RetryEvidence, Status, Thread};
pub use usage::{Cost, DayUsage, ModelUsage, Usage};

/// The user's labels from `--tag`. All rows share one map, which lasts as long as the program.
pub type Tags = Option<&'static BTreeMap<String, String>>;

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
    /// The keys of `--by`.
    #[serde(skip_deserializing)]
    pub grouped_by: Vec<GroupKey>,
    #[serde(skip_deserializing)]
    pub groups: Vec<Group>,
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
    pub cache_write_tokens: u64,
    pub output_tokens: u64,
    pub total_tokens: u64,
    /// An estimate for the tokens that have a price. It is null without a price table, and if no token has one.
    pub estimated_cost: Option<Cost>,
    pub subagent_estimated_cost: Option<Cost>,
    /// The tokens of the models that the price table lacks. They are not in the estimate.
    pub unpriced_tokens: u64,
    pub unpriced_models: Vec<String>,
    /// The client's own count, where a log has it.
    pub premium_requests: Option<f64>,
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

impl Audit {
    /// Adds the next part of a document that arrives in parts.
    pub fn append(&mut self, part: Self) {
        (self.summary, self.kpis) = (part.summary, part.kpis);
        self.threads.extend(part.threads);
        self.findings.extend(part.findings);
        self.days.extend(part.days);
        self.warnings.extend(part.warnings);
        self.skipped.extend(part.skipped);
    }

    /// The threads of each session, oldest session first.
    pub fn sessions(&self) -> impl Iterator<Item = &[Thread]> {
        self.threads.chunk_by(|a, b| (&a.session_id, &a.client) == (&b.session_id, &b.client))
    }
}

impl Summary {
    /// Whether the audit had a price table, and tokens to price.
    pub fn has_prices(&self) -> bool {
        self.estimated_cost.is_some() || self.unpriced_tokens > 0
    }
}
