//! Noticing a turn whose prompt never reached the hook, so that it does not inherit an earlier opt-in.

use serde::{Deserialize, Serialize};

use crate::fingerprint;

/// How many ids are remembered. A call's hook may run after the next prompt's hook, but never long after.
const MAX_IDS: usize = 16;

/// Fingerprints of the ids that a client gave to the main agent's latest prompts, whoever wrote them.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SeenTurns(Vec<u64>);

impl SeenTurns {
    /// Records the id that a prompt came with. Returns whether it is new.
    pub fn enter(&mut self, id: &str) -> bool {
        let id = fingerprint(id);
        let is_new = !self.0.contains(&id);
        if is_new {
            self.0.drain(..self.0.len().saturating_sub(MAX_IDS - 1));
            self.0.push(id);
        }
        is_new
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Records the id that the main agent works under. Returns true, once, if no prompt came with that id. Returns
    /// false if no ids are known yet, as in a state that an earlier release stored.
    pub fn reveals_missed_prompt(&mut self, id: &str) -> bool {
        let knows_any = !self.is_empty();
        self.enter(id) && knows_any
    }
}
