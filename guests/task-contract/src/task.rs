//! One subagent's task, and the state that follows from what it has done.

use serde::{Deserialize, Serialize};
use subwarden_sdk::v0_2::ladder::Ladder;

use crate::contract::{Contract, Phase, source};
use crate::region::Region;

/// Bytes of a task's name in the name of an artifact, which the host limits to 100.
const MAX_SLUG_BYTES: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum TaskState {
    Implementing,
    Mutated,
    Stalled,
    Blocked,
    Done,
    Failed,
}

impl TaskState {
    pub fn name(self) -> &'static str {
        match self {
            Self::Implementing => "IMPLEMENTING",
            Self::Mutated => "MUTATED",
            Self::Stalled => "STALLED",
            Self::Blocked => "BLOCKED",
            Self::Done => "DONE",
            Self::Failed => "FAILED",
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lifecycle {
    #[default]
    Live,
    /// The task's lease has run out. Any activity of its subagent makes it live again.
    Lapsed,
    Ended,
}

/// How certain we are about which call started the subagent.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Link {
    /// The client named the call, or the subagent started without one.
    #[default]
    Certain,
    /// It was the only call that the subagent could have come from.
    Inferred,
    /// The call is not known yet.
    Open,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    /// The task's number in the session, starting from 1.
    pub number: u32,
    pub call: Option<String>,
    /// None until the subagent is seen.
    pub child: Option<String>,
    pub link: Link,
    pub name: Option<String>,
    pub role: Option<String>,
    /// The contract as it was at the time of the spawn.
    pub contract: Option<Contract>,
    pub life: Lifecycle,
    /// The time of the last activity, from which the lease runs.
    pub seen: u64,
    /// The paths that no other subagent may write. It is empty unless the task is live.
    pub claims: Vec<Region>,
    /// The state in which the task last ended.
    pub verdict: Option<TaskState>,
    pub progress: Progress,
    /// The subagent has been told its contract.
    pub briefed: bool,
    /// Its report was sent back in this turn.
    pub sent_back: bool,
    /// The state that the main agent was last told about.
    pub announced: Option<TaskState>,
    pub doubt_journalled: bool,
    /// The id of the message call that last restarted the subagent. The client may still reject that call.
    pub restarted_by: Option<String>,
    /// The fingerprint of the last message to it.
    pub last_message: Option<u64>,
    pub nudges: u32,
    /// The tokens that it has used. They are kept only if its contract limits them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<u64>,
    /// How far it has been wrapped up for its tokens.
    #[serde(skip_serializing_if = "Ladder::is_unused")]
    pub token_ladder: Ladder,
    /// How far it has been wrapped up for its reads.
    #[serde(skip_serializing_if = "Ladder::is_unused")]
    pub read_ladder: Ladder,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    pub restarts: u32,
    /// The number of calls that read, ran checks, or wrote no real content.
    pub calls: u32,
    pub extra_reads: Vec<String>,
    /// Fingerprints of the owned paths that it has read.
    pub own_reads: Vec<u32>,
    /// Calls that have not returned, so that one seen twice is charged once.
    pub open: Vec<OpenCall>,
    pub mutated: bool,
    /// It did something that may have written.
    pub maybe_wrote: bool,
    /// It asked to read beyond its budget.
    pub overran: bool,
    pub changed: Vec<String>,
    pub checks: Checks,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct OpenCall {
    pub id: u32,
    pub mutates: bool,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Checks {
    pub passed: u32,
    pub failed: u32,
    /// Checks whose result the client did not report.
    pub unknown: u32,
    pub last_passed: Option<bool>,
}

impl Progress {
    /// Returns whether none of the subagent's calls could have been a write.
    pub fn has_surely_not_written(&self) -> bool {
        !self.mutated && !self.maybe_wrote && !self.open.iter().any(|call| call.mutates)
    }
}

impl Task {
    pub fn is_live(&self) -> bool {
        self.life == Lifecycle::Live
    }

    /// Returns whether the task was spawned but has no subagent linked to it yet.
    pub fn is_awaited(&self) -> bool {
        self.is_live() && self.child.is_none()
    }

    pub fn phase(&self) -> Option<Phase> {
        self.contract.as_ref().map(|contract| contract.phase)
    }

    pub fn turns(&self) -> u32 {
        self.progress.restarts + 1
    }

    pub fn state(&self) -> TaskState {
        match (self.life, self.verdict) {
            (Lifecycle::Ended, Some(verdict)) => verdict,
            _ if self.is_stalled() => TaskState::Stalled,
            (Lifecycle::Ended | Lifecycle::Lapsed, _) => TaskState::Failed,
            (Lifecycle::Live, _) if self.progress.mutated => TaskState::Mutated,
            (Lifecycle::Live, _) => TaskState::Implementing,
        }
    }

    /// A task counts as stalled only when that is certain: a budget is spent, and no call could have written.
    pub fn is_stalled(&self) -> bool {
        let contract = self.contract.as_ref().filter(|contract| contract.bounds_reading());
        let Some(Contract { phase: Phase::Implementation, budgets, .. }) = contract else { return false };
        let turns_over = self.progress.restarts + u32::from(self.life == Lifecycle::Ended);
        let out_of_calls = self.progress.calls >= budgets.calls_before_write.max(1);
        self.progress.has_surely_not_written()
            && (self.progress.overran || out_of_calls || turns_over >= budgets.turns.max(1))
    }

    /// Returns what is left of each budget that still applies, under its name in BUDGET.
    pub fn budgets_left(&self) -> Vec<(&'static str, u32)> {
        let Some(contract @ Contract { phase, budgets, .. }) = &self.contract else { return Vec::new() };
        let progress = &self.progress;
        let extra_reads = ("extra_reads", budgets.extra_reads.saturating_sub(progress.extra_reads.len() as u32));
        let turns = ("turns", budgets.turns.saturating_sub(self.turns()));
        let tokens = budgets.tokens.map(|limit| limit.saturating_sub(self.tokens.unwrap_or(0)));
        let tokens = tokens.map(|left| ("tokens", left.try_into().unwrap_or(u32::MAX)));
        let mut left = match phase {
            _ if !contract.bounds_reading() => Vec::new(),
            Phase::Discovery => vec![("reads", budgets.reads.saturating_sub(progress.calls)), turns],
            Phase::Implementation if progress.has_surely_not_written() => {
                vec![
                    ("calls_before_write", budgets.calls_before_write.saturating_sub(progress.calls)),
                    extra_reads,
                    turns,
                ]
            }
            Phase::Implementation | Phase::Validation => vec![extra_reads],
        };
        left.extend(tokens);
        left
    }

    /// Returns how messages refer to the task.
    pub fn title(&self) -> String {
        match self.name.as_ref().or(self.child.as_ref()) {
            Some(name) => format!("subagent \"{name}\""),
            None => "a subagent that is starting".into(),
        }
    }

    /// Returns the prefix of the names of the task's artifacts.
    pub fn slug(&self) -> String {
        let key = source::key(self.name.as_deref().unwrap_or_default());
        let plain: String = key.chars().filter(char::is_ascii).take(MAX_SLUG_BYTES).collect();
        format!("{}-{}", self.number, Some(plain.trim_matches('_')).filter(|name| !name.is_empty()).unwrap_or("task"))
    }

    pub fn stop(&mut self, life: Lifecycle) {
        self.life = life;
        self.claims.clear();
    }
}
