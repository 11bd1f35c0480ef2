//! What the policy remembers of a session. It is parsed and written on every call of a child, so
//! all of it is bounded. Claims are only granted here, and never where another task holds one.

use serde::{Deserialize, Serialize};
use subwarden_sdk::fingerprint;

use crate::region::Region;
use crate::task::{Life, Task};

/// Live tasks. Clients run about 20 children at once; past this, the longest silent one goes.
const MAX_LIVE: usize = 48;

/// Tasks that are over, kept for a restart, a repair or a recap.
const MAX_OVER: usize = 8;

/// Bytes of all claims that come from writes: several hundred files.
const MAX_CLAIM_BYTES: usize = 24 << 10;

/// What a claim adds to the state beside its path.
const CLAIM_OVERHEAD: usize = 12;

/// Spawns and messages remembered. A second delivery follows the first closely.
const MAX_SEEN: usize = 32;

/// Stored inside the host's session record, whose version must go up if older releases would misread this.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    /// Oldest first.
    pub(crate) tasks: Vec<Task>,
    numbered: u32,
    seen: Vec<u32>,
    pub(crate) dispatches: Dispatches,
    /// The main agent has been told how to write a contract.
    pub(crate) taught: bool,
    /// The main agent's conversation was summarised, and it has not been told where things stand.
    pub(crate) recap_due: bool,
}

/// The spawns of one turn, by kind.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Dispatches {
    pub turn: u32,
    pub preparing: u32,
    pub executing: u32,
}

/// Half a fingerprint, which is plenty among a few dozen.
pub fn mark(text: &str) -> u32 {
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
        self.seen.contains(&mark(call))
    }

    pub(crate) fn see(&mut self, call: &str) {
        push_bounded(&mut self.seen, mark(call), MAX_SEEN);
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
            task.stop(Life::Lapsed);
        }
    }

    /// The tasks that hold anything, except the one at `own`.
    pub(crate) fn rivals(&self, own: Option<usize>) -> impl Iterator<Item = &Task> + Clone {
        let others = self.tasks.iter().enumerate().filter(move |(at, _)| Some(*at) != own);
        others.map(|(_, task)| task).filter(|task| !task.claims.is_empty())
    }

    pub(crate) fn claim(&mut self, at: usize, region: Region) {
        let has_it = self.tasks[at].claims.iter().any(|claim| claim.covers(&region) && (claim.deep || !region.deep));
        if !has_it && !self.rivals(Some(at)).flat_map(|rival| &rival.claims).any(|claim| claim.overlaps(&region)) {
            self.tasks[at].claims.push(region);
        }
    }

    /// Makes a task live, with as much of its OWN as is free.
    pub(crate) fn revive(&mut self, at: usize, now: u64) {
        let task = &mut self.tasks[at];
        (task.life, task.seen) = (Life::Live, now);
        for region in task.contract.as_ref().map(|contract| contract.own.clone()).unwrap_or_default() {
            self.claim(at, region);
        }
    }

    /// Restores the bounds. Returns how many claims of live children had to go.
    pub(crate) fn trim(&mut self) -> usize {
        let mut dropped = 0;
        for (live, most) in [(true, MAX_LIVE), (false, MAX_OVER)] {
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
