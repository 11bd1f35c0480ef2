//! What a replay found.

use jiff::Timestamp;
use serde::Serialize;
use subwarden_audit_document::Remark;
use subwarden_engine::HookResults;
use subwarden_world::{Note, Notice};

#[derive(Default, Serialize)]
pub struct Simulation {
    pub summary: Tally,
    pub spawns: Vec<Replayed>,
    pub cuts: Vec<Cut>,
    pub warnings: Vec<Remark>,
    pub skipped: Vec<Remark>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tally {
    pub spawns: u32,
    pub allowed: u32,
    pub warned: u32,
    pub denied: u32,
    pub unknown: u32,
    /// The tokens that the subagents of denied spawns used. This is not a saving, since the main agent would have done
    /// some of the work.
    pub denied_child_tokens: u64,
    /// Denied spawns whose subagents' tokens are not in the logs.
    pub denied_without_tokens: u32,
    /// Denied spawns that the model could have fixed and made again. They save nothing.
    pub correctable: u32,
    /// The part of `denied_child_tokens` whose denials were final.
    pub final_child_tokens: u64,
}

/// A subagent that would have reached a limit.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Cut {
    pub client: String,
    pub session_id: String,
    pub thread_id: String,
    pub task_name: Option<String>,
    pub agent_role: Option<String>,
    /// Its tokens when its first call would have been denied.
    pub tokens_at_limit: u64,
    pub total_tokens: u64,
    #[serde(flatten)]
    pub decision: Decision,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Replayed {
    pub client: String,
    pub session_id: String,
    pub project: Option<String>,
    pub time: Timestamp,
    pub call_id: String,
    pub task_name: Option<String>,
    pub agent_role: Option<String>,
    pub thread_ids: Vec<String>,
    pub total_tokens: Option<u64>,
    pub denied_at_the_time: bool,
    #[serde(flatten)]
    pub decision: Decision,
}

#[derive(Serialize)]
pub struct Decision {
    pub verdict: Verdict,
    pub rule: Option<String>,
    pub reason: Option<String>,
    pub correctable: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Allowed,
    /// A policy objects, and is set only to warn or observe.
    Warned,
    Denied,
    Unknown,
}

impl Decision {
    pub fn new(verdict: Verdict, rule: Option<&str>, reason: &str) -> Self {
        Self { verdict, rule: rule.map(str::to_owned), reason: Some(reason.to_owned()), correctable: false }
    }

    pub fn of(results: &HookResults) -> Self {
        match (&results.outcome.denial, &results.first_objection) {
            (Some(denial), _) => {
                let is_its_note =
                    |note: &&Note| note.verdict == subwarden_world::Verdict::Deny && note.rule == denial.rule;
                let reason = results.notes.iter().find(is_its_note).and_then(|note| note.message.clone());
                Self {
                    verdict: Verdict::Denied,
                    rule: Some(denial.rule.clone()),
                    reason,
                    correctable: denial.correctable,
                }
            }
            (None, Some(Notice { rule, text })) => Self {
                verdict: Verdict::Warned,
                rule: Some(rule.clone()),
                reason: (!text.is_empty()).then(|| text.clone()),
                correctable: false,
            },
            (None, None) => Self { verdict: Verdict::Allowed, rule: None, reason: None, correctable: false },
        }
    }
}

impl Simulation {
    pub fn add(&mut self, spawn: Replayed) {
        let tally = &mut self.summary;
        tally.spawns += 1;
        match spawn.decision.verdict {
            Verdict::Allowed => tally.allowed += 1,
            Verdict::Warned => tally.warned += 1,
            Verdict::Unknown => tally.unknown += 1,
            Verdict::Denied => {
                tally.denied += 1;
                tally.denied_child_tokens = tally.denied_child_tokens.saturating_add(spawn.total_tokens.unwrap_or(0));
                tally.correctable += u32::from(spawn.decision.correctable);
                let final_tokens = spawn.total_tokens.filter(|_| !spawn.decision.correctable);
                tally.final_child_tokens = tally.final_child_tokens.saturating_add(final_tokens.unwrap_or(0));
                tally.denied_without_tokens += u32::from(spawn.total_tokens.is_none());
            }
        }
        self.spawns.push(spawn);
    }
}
