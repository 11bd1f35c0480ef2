//! Builds an audit from the facts that adapters read in session logs. It has no client-specific code.
//!
//! `merge` makes one record for each thread, `forest` links them into sessions, and `select` picks those that
//! the user asked about. Then `parts` builds the audit, or `script` builds the events for a replay.

mod findings;
mod forest;
mod limits;
mod link;
mod merge;
mod parts;
mod report;
mod retries;
mod script;
mod select;
mod spans;
mod totals;
mod usage;

use serde::{Deserialize, Serialize};
use subwarden_sdk::v0_2::audit::{Circumstances, Classifier, Log, Script, Selection};

use forest::Forest;

subwarden_sdk::v0_2::export_classifier!(RolloutClassifier, "../manifest.toml");

pub struct RolloutClassifier;

#[derive(Deserialize)]
pub struct Settings {
    stall_tool_calls: u32,
    stall_turns: u32,
    short_wait_ms: u64,
    max_short_waits: u32,
    large_request_tokens: u64,
    max_report_characters: u32,
}

impl Classifier for RolloutClassifier {
    type Settings = Settings;

    fn report(
        logs: Vec<Log>,
        selection: Selection,
        known: Circumstances,
        settings: Settings,
    ) -> impl Iterator<Item = impl Serialize> + 'static {
        parts::Parts::new(Forest::build(logs), selection, known, settings)
    }

    fn scripts(logs: Vec<Log>, selection: &Selection) -> Vec<Script> {
        let forest = Forest::build(logs);
        let sessions = forest.sessions.iter().filter(|session| select::is_selected(&forest, session, selection));
        sessions.filter_map(|session| script::of(&forest, session, selection)).collect()
    }
}
