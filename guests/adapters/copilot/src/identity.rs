//! Telling calls apart, and recognising them again, with no call id.
//!
//! The calls of one batch share a timestamp, so two calls with the same arguments look exactly like
//! one call delivered to two copies of our hook. How often the turn's prompt arrived says how many
//! copies there are.

use serde::{Deserialize, Serialize};
use subwarden_sdk::fingerprint;

use crate::payload::Payload;

/// Distinct calls remembered. Repeats only come within one batch.
const MAX_REMEMBERED: usize = 64;

#[derive(Default, Serialize, Deserialize)]
pub struct Deliveries {
    /// The latest prompt that started a turn, and how often it arrived.
    prompt: (u64, u32),
    /// Each call, and how often it has arrived.
    calls: Vec<(u64, u32)>,
}

/// The same for every delivery of a payload.
fn stamp(payload: &Payload, content: Option<&str>) -> u64 {
    let parts = [payload.timestamp.json(), payload.agent_id.json(), payload.tool_name.json()];
    fingerprint(&parts.map(Option::unwrap_or_default).join(" ")) ^ fingerprint(content.unwrap_or_default())
}

impl Deliveries {
    /// Counts a human's prompt, and says whether this is its first delivery.
    pub fn is_new_prompt(&mut self, payload: &Payload) -> bool {
        let stamp = stamp(payload, payload.prompt.json());
        let is_new = self.prompt.0 != stamp || payload.timestamp.json().is_none();
        self.prompt = (stamp, if is_new { 1 } else { self.prompt.1 + 1 });
        if is_new {
            self.calls.clear();
        }
        is_new
    }

    /// Counts a spawn or a message, and returns its id.
    pub fn count_call(&mut self, payload: &Payload) -> String {
        let stamp = stamp(payload, payload.tool_args.json());
        match self.calls.iter_mut().find(|(seen, _)| *seen == stamp) {
            Some((_, arrivals)) => *arrivals += 1,
            None => {
                self.calls.drain(..self.calls.len().saturating_sub(MAX_REMEMBERED - 1));
                self.calls.push((stamp, 1));
            }
        }
        self.call_id(payload)
    }

    /// The id of a call as it was last counted.
    pub fn call_id(&self, payload: &Payload) -> String {
        let stamp = stamp(payload, payload.tool_args.json());
        let arrivals = self.calls.iter().find(|(seen, _)| *seen == stamp).map_or(1, |(_, arrivals)| *arrivals);
        format!("{stamp:016x}-{}", arrivals.div_ceil(self.prompt.1.max(1)))
    }
}

/// What later payloads repeat of a call.
#[derive(Serialize, Deserialize)]
pub struct Marks {
    pub arguments: u64,
    pub name: Option<String>,
    /// The length and fingerprint of the child's task.
    task: (usize, u64),
}

impl Marks {
    pub fn new(payload: &Payload, name: Option<String>, task: Option<&str>) -> Self {
        let task = task.unwrap_or_default().trim();
        Self { arguments: Self::of_arguments(payload), name, task: (task.len(), fingerprint(task)) }
    }

    pub fn of_arguments(payload: &Payload) -> u64 {
        fingerprint(payload.tool_args.json().unwrap_or_default())
    }

    /// A child's first prompt is its task, after any context that hooks put before it. Returns how
    /// long the match is, since one task can be the end of another.
    pub fn match_in(&self, prompt: &str) -> Option<usize> {
        let (prompt, (length, task)) = (prompt.trim_end(), self.task);
        (fingerprint(prompt.get(prompt.len().checked_sub(length)?..)?) == task).then_some(length)
    }
}
