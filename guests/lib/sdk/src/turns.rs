//! Noticing a turn whose prompt never reached the hook, so that it does not inherit an earlier opt-in.

use serde::{Deserialize, Serialize};

use crate::{Actor, Event, EventBody, Extension, fingerprint};

/// An [`Event`] extension with no data: the root is at work on a prompt that the hook has not seen.
pub const PROMPT_MISSED: &str = "subwarden.prompt-missed";

/// Ids remembered. A call's hook may run after the next prompt's, but never long after.
const MAX_IDS: usize = 16;

impl Event {
    /// See [`PROMPT_MISSED`]. It goes before the payload's own event.
    pub fn prompt_missed() -> Self {
        let extension = Extension { name: PROMPT_MISSED.into(), data: "null".into() };
        Self { actor: Actor::Root, body: EventBody::Extension(extension) }
    }
}

/// Fingerprints of the ids that a client gave to the root's latest prompts, whoever wrote them.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SeenTurns(Vec<u64>);

impl SeenTurns {
    /// Enters the id that a prompt came with. Returns whether it is new.
    pub fn enter(&mut self, id: &str) -> bool {
        let id = fingerprint(id);
        let is_new = !self.0.contains(&id);
        if is_new {
            self.0.drain(..self.0.len().saturating_sub(MAX_IDS - 1));
            self.0.push(id);
        }
        is_new
    }

    /// Enters the id that the root works under. True, once, if no prompt came with it. With no id
    /// known there is nothing to compare, as in a state that an earlier release stored.
    pub fn reveals_missed_prompt(&mut self, id: &str) -> bool {
        let knows_any = !self.0.is_empty();
        self.enter(id) && knows_any
    }
}
