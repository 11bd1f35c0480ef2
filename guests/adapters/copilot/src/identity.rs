//! Derives ids for calls, because Copilot's payloads have none.
//!
//! The calls of one batch share a timestamp, so two calls with the same arguments look exactly like one call
//! that was delivered to two copies of our hook. The number of times that the turn's prompt arrived tells how
//! many copies there are.

use serde::{Deserialize, Serialize};
use subwarden_sdk::v0_2::fingerprint;

use crate::payload::Payload;

/// How many distinct calls are remembered. Repeats come only within one batch, so a few are enough.
const MAX_REMEMBERED: usize = 64;

#[derive(Default, Serialize, Deserialize)]
pub struct Deliveries {
    /// The fingerprint of the latest prompt that started a turn, and how often it arrived.
    prompt: (u64, u32),
    /// The fingerprint of each call, and how often it has arrived.
    calls: Vec<(u64, u32)>,
}

/// Returns a fingerprint that is the same for every delivery of a payload.
fn delivery_key(payload: &Payload, content: Option<&str>) -> u64 {
    let parts = [payload.timestamp.json(), payload.agent_id.json(), payload.tool_name.json()];
    fingerprint(&parts.map(Option::unwrap_or_default).join(" ")) ^ fingerprint(content.unwrap_or_default())
}

impl Deliveries {
    /// Counts a user's prompt, and returns whether this is its first delivery.
    pub fn is_new_prompt(&mut self, payload: &Payload) -> bool {
        let delivery_key = delivery_key(payload, payload.prompt.json());
        let is_new = self.prompt.0 != delivery_key || payload.timestamp.json().is_none();
        self.prompt = (delivery_key, if is_new { 1 } else { self.prompt.1 + 1 });
        if is_new {
            self.calls.clear();
        }
        is_new
    }

    pub fn has_seen_prompt(&self) -> bool {
        self.prompt.1 > 0
    }

    /// Counts a spawn or a message, and returns its id.
    pub fn count_call(&mut self, payload: &Payload) -> String {
        let delivery_key = delivery_key(payload, payload.tool_args.json());
        match self.calls.iter_mut().find(|(seen, _)| *seen == delivery_key) {
            Some((_, arrivals)) => *arrivals += 1,
            None => {
                self.calls.drain(..self.calls.len().saturating_sub(MAX_REMEMBERED - 1));
                self.calls.push((delivery_key, 1));
            }
        }
        self.call_id(payload)
    }

    /// Returns the id that `count_call` last gave this call.
    pub fn call_id(&self, payload: &Payload) -> String {
        let delivery_key = delivery_key(payload, payload.tool_args.json());
        let arrivals = self.calls.iter().find(|(seen, _)| *seen == delivery_key).map_or(1, |(_, arrivals)| *arrivals);
        format!("{delivery_key:016x}-{}", arrivals.div_ceil(self.prompt.1.max(1)))
    }
}

/// The parts of a call that later payloads repeat, by which they are matched to it.
#[derive(Serialize, Deserialize)]
pub struct CallSignature {
    pub arguments: u64,
    pub name: Option<String>,
    /// The length and fingerprint of the subagent's task.
    task: (usize, u64),
    /// If the user was asked about the call, the timestamp of its batch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asked_at: Option<u64>,
}

impl CallSignature {
    pub fn new(payload: &Payload, name: Option<String>, task: Option<&str>) -> Self {
        let task = task.unwrap_or_default().trim();
        Self { arguments: Self::of_arguments(payload), name, task: (task.len(), fingerprint(task)), asked_at: None }
    }

    pub fn of_arguments(payload: &Payload) -> u64 {
        fingerprint(payload.tool_args.json().unwrap_or_default())
    }

    /// Checks whether a subagent's first prompt ends with this call's task; hooks may have put context before
    /// it. Returns the length of the match, because one task can be a suffix of another.
    pub fn match_in(&self, prompt: &str) -> Option<usize> {
        let (prompt, (length, task)) = (prompt.trim_end(), self.task);
        (fingerprint(prompt.get(prompt.len().checked_sub(length)?..)?) == task).then_some(length)
    }
}
