//! The policy's state for one session. It is parsed and written on every call of a subagent, so all of it is
//! bounded. Claims are granted only here, and never on files that another task has claimed.

use serde::{Deserialize, Serialize};
use subwarden_sdk::v0_2::fingerprint;

use crate::region::Region;
use crate::task::{Lifecycle, Task};

/// How many live tasks are kept. Clients run about 20 subagents at once. Beyond this, the longest idle task is dropped.
const MAX_LIVE: usize = 48;

/// How many finished tasks are kept for a restart, a repair or a recap.
const MAX_FINISHED: usize = 8;

/// Bytes of all claims that come from writes: several hundred files.
const MAX_CLAIM_BYTES: usize = 24 << 10;

/// Bytes that a claim adds to the state, apart from its path.
const CLAIM_OVERHEAD: usize = 12;

/// How many spawns and messages are remembered. A duplicate delivery comes soon after the first, so a few are enough.
const MAX_SEEN: usize = 32;

/// The host stores this in the session record, so raise that record's version if older releases would misread a
/// change here.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    /// The tasks, oldest first.
    pub(crate) tasks: Vec<Task>,
    numbered: u32,
    seen: Vec<u32>,
    pub(crate) dispatches: SpawnCounts,
    /// The main agent has been told how to write a contract.
    pub(crate) taught: bool,
    /// The main agent's conversation was compacted, and it has not had a recap of its tasks since.
    pub(crate) recap_due: bool,
}

/// The spawns of one turn, by kind.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct SpawnCounts {
    pub turn: u32,
    pub preparing: u32,
    pub executing: u32,
}

/// Returns a 32-bit hash, which is enough to tell a few dozen items apart.
pub fn short_hash(text: &str) -> u32 {
    let whole = fingerprint(text);
    (whole ^ (whole >> 32)) as u32
}

/// Appends, dropping the oldest beyond `most`.
pub fn push_bounded<T>(items: &mut Vec<T>, item: T, most: usize) {
    items.drain(..items.len().saturating_sub(most - 1));
    items.push(item);
}

impl Ledger {
    pub(crate) fn has_seen(&self, call: &str) -> bool {
        self.seen.contains(&short_hash(call))
    }

    pub(crate) fn see(&mut self, call: &str) {
        push_bounded(&mut self.seen, short_hash(call), MAX_SEEN);
    }

    pub(crate) fn add(&mut self, task: Task) -> usize {
        self.numbered += 1;
        self.tasks.push(Task { number: self.numbered, ..task });
        self.tasks.len() - 1
    }

    pub(crate) fn task_of(&self, child: &str) -> Option<usize> {
        self.tasks.iter().rposition(|task| task.child.as_deref() == Some(child))
    }

    pub(crate) fn started_by(&self, call: &str) -> Option<usize> {
        self.tasks.iter().rposition(|task| task.call.as_deref() == Some(call))
    }

    pub(crate) fn expire(&mut self, now: u64, lease: u64) {
        for task in self.tasks.iter_mut().filter(|task| task.is_live() && now.saturating_sub(task.seen) >= lease) {
            task.stop(Lifecycle::Lapsed);
        }
    }

    /// Returns the tasks that hold any claim, except the one at `own`.
    pub(crate) fn other_claimants(&self, own: Option<usize>) -> impl Iterator<Item = &Task> + Clone {
        let others = self.tasks.iter().enumerate().filter(move |(at, _)| Some(*at) != own);
        others.map(|(_, task)| task).filter(|task| !task.claims.is_empty())
    }

    pub(crate) fn claim(&mut self, at: usize, region: Region) {
        let has_it = self.tasks[at].claims.iter().any(|claim| claim.covers(&region) && (claim.deep || !region.deep));
        if !has_it
            && !self.other_claimants(Some(at)).flat_map(|other| &other.claims).any(|claim| claim.overlaps(&region))
        {
            self.tasks[at].claims.push(region);
        }
    }

    /// Marks a task as live, and claims those of its OWN paths that are free.
    pub(crate) fn activate(&mut self, at: usize, now: u64) {
        let task = &mut self.tasks[at];
        (task.life, task.seen) = (Lifecycle::Live, now);
        for region in task.contract.as_ref().map(|contract| contract.own.clone()).unwrap_or_default() {
            self.claim(at, region);
        }
    }

    /// Drops tasks and claims until the state is within its limits. Returns how many claims of live tasks were dropped.
    pub(crate) fn trim(&mut self) -> usize {
        let mut dropped = 0;
        for (live, most) in [(true, MAX_LIVE), (false, MAX_FINISHED)] {
            while self.tasks.iter().filter(|task| task.is_live() == live).count() > most {
                let candidates = self.tasks.iter().enumerate().filter(|(_, task)| task.is_live() == live);
                let Some((at, _)) = candidates.min_by_key(|(_, task)| (task.contract.is_some(), task.seen)) else {
                    break;
                };
                dropped += self.tasks.remove(at).claims.len();
            }
        }
        let size = |claim: &Region| if claim.deep { 0 } else { claim.path.len() + CLAIM_OVERHEAD };
        let held = |task: &Task| task.claims.iter().map(size).sum::<usize>();
        let mut excess = self.tasks.iter().map(held).sum::<usize>().saturating_sub(MAX_CLAIM_BYTES);
        while excess > 0 {
            let Some(largest) = self.tasks.iter_mut().max_by_key(|task| held(task)) else { break };
            let Some(oldest) = largest.claims.iter().position(|claim| !claim.deep) else { break };
            excess = excess.saturating_sub(size(&largest.claims.remove(oldest)));
            dropped += 1;
        }
        dropped
    }
}
