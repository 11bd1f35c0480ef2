//! One child's task, and the state that follows from what it has done.

use serde::{Deserialize, Serialize};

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
pub enum Life {
    #[default]
    Live,
    /// Its lease ran out. Any sign of the child brings it back.
    Lapsed,
    Ended,
}

/// How sure it is which call started the child.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Link {
    /// The client said so, or no call did.
    #[default]
    Certain,
    /// It was the only call that the child could have come from.
    Inferred,
    /// Not known yet.
    Open,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    /// Counts the session's tasks from 1.
    pub number: u32,
    pub call: Option<String>,
    /// None until the child is seen.
    pub child: Option<String>,
    pub link: Link,
    pub name: Option<String>,
    pub role: Option<String>,
    /// As it was at the spawn.
    pub contract: Option<Contract>,
    pub life: Life,
    /// The last sign of life, from which the lease runs.
    pub seen: u64,
    /// What nobody else may write. Empty unless it is live.
    pub claims: Vec<Region>,
    /// How it last ended.
    pub verdict: Option<TaskState>,
    pub progress: Progress,
    /// The child has its contract.
    pub briefed: bool,
    /// Its report was sent back in this turn.
    pub sent_back: bool,
    /// The state of which the main agent was last told.
    pub announced: Option<TaskState>,
    pub doubt_journalled: bool,
    /// The message that last restarted it, which the client may yet refuse.
    pub restarted_by: Option<String>,
    /// The fingerprint of the last message to it.
    pub last_message: Option<u64>,
    pub nudges: u32,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    pub restarts: u32,
    /// Calls that read, checked or wrote nothing of substance.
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
    /// The client did not say how they went.
    pub unknown: u32,
    pub last_passed: Option<bool>,
}

impl Progress {
    /// Nothing that it did could have been a write.
    pub fn has_surely_not_written(&self) -> bool {
        !self.mutated && !self.maybe_wrote && !self.open.iter().any(|call| call.mutates)
    }
}

impl Task {
    pub fn is_live(&self) -> bool {
        self.life == Life::Live
    }

    /// Spawned, with no child tied to it yet.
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
            (Life::Ended, Some(verdict)) => verdict,
            _ if self.is_stalled() => TaskState::Stalled,
            (Life::Ended | Life::Lapsed, _) => TaskState::Failed,
            (Life::Live, _) if self.progress.mutated => TaskState::Mutated,
            (Life::Live, _) => TaskState::Implementing,
        }
    }

    /// Only on proof: a budget is spent, and no call could have written.
    pub fn is_stalled(&self) -> bool {
        let Some(Contract { phase: Phase::Implementation, budgets, .. }) = &self.contract else { return false };
        let turns_over = self.progress.restarts + u32::from(self.life == Life::Ended);
        let out_of_calls = self.progress.calls >= budgets.calls_before_write.max(1);
        self.progress.has_surely_not_written()
            && (self.progress.overran || out_of_calls || turns_over >= budgets.turns.max(1))
    }

    /// The budgets that still bind it, by their names in BUDGET.
    pub fn budgets_left(&self) -> Vec<(&'static str, u32)> {
        let Some(Contract { phase, budgets, .. }) = &self.contract else { return Vec::new() };
        let progress = &self.progress;
        let extra_reads = ("extra_reads", budgets.extra_reads.saturating_sub(progress.extra_reads.len() as u32));
        let turns = ("turns", budgets.turns.saturating_sub(self.turns()));
        match phase {
            Phase::Discovery => vec![("reads", budgets.reads.saturating_sub(progress.calls)), turns],
            Phase::Implementation if progress.has_surely_not_written() => {
                vec![
                    ("calls_before_write", budgets.calls_before_write.saturating_sub(progress.calls)),
                    extra_reads,
                    turns,
                ]
            }
            Phase::Implementation | Phase::Validation => vec![extra_reads],
        }
    }

    /// For messages.
    pub fn title(&self) -> String {
        match self.name.as_ref().or(self.child.as_ref()) {
            Some(name) => format!("subagent \"{name}\""),
            None => "a subagent that is starting".into(),
        }
    }

    /// Starts the names of its artifacts.
    pub fn slug(&self) -> String {
        let key = source::key(self.name.as_deref().unwrap_or_default());
        let plain: String = key.chars().filter(char::is_ascii).take(MAX_SLUG_BYTES).collect();
        format!("{}-{}", self.number, Some(plain.trim_matches('_')).filter(|name| !name.is_empty()).unwrap_or("task"))
    }

    pub fn stop(&mut self, life: Life) {
        self.life = life;
        self.claims.clear();
    }
}
