//! Remembers a client's own cap on subagents, so that its settings are not parsed for every prompt.

use serde::{Deserialize, Serialize};

/// A client reads its cap when it starts, so reset this to the default at the start of a session.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NativeCap {
    #[default]
    Unread,
    Read(Option<u32>),
}

impl NativeCap {
    pub fn get(&mut self, read: impl FnOnce() -> Option<u32>) -> Option<u32> {
        let cap = if let Self::Read(cap) = *self { cap } else { read().filter(|&cap| cap > 0) };
        *self = Self::Read(cap);
        cap
    }
}
