//! Context that waits for a call in which the client can deliver it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Context;

/// Bytes that are held for all agents together. The state is read on every hook call, so it stays small.
const MAX_BYTES: usize = 64 << 10;

/// The text for each agent. None stands for the main agent.
#[derive(Default, Serialize, Deserialize)]
pub struct HeldContext(BTreeMap<String, String>);

impl HeldContext {
    pub fn add<'a>(&mut self, agent: Option<&str>, contexts: impl IntoIterator<Item = &'a Context>) {
        for Context { text, .. } in contexts {
            // What is left over was for agents that never made another call.
            if self.0.values().map(String::len).sum::<usize>() + text.len() > MAX_BYTES {
                self.0.clear();
            }
            let held = self.0.entry(agent.unwrap_or_default().into()).or_default();
            if !held.contains(text) {
                held.extend([if held.is_empty() { "" } else { "\n" }, text]);
            }
        }
    }

    pub fn take(&mut self, agent: Option<&str>) -> Option<String> {
        self.0.remove(agent.unwrap_or_default())
    }
}
