//! Matches tool names against regular expressions that the builder has already compiled.
//!
//! `regex-automata` builds the automaton, but the router runs it with the short loop below. The crate's
//! own search would add its code to a component that every hook call loads, and would validate each
//! automaton again on every tool call.

use serde::{Deserialize, Serialize};

/// A deterministic automaton that starts in state 0.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct NamePattern {
    /// The table column for each byte value. Bytes beyond the end of this list use its last column.
    pub columns: Vec<u8>,
    pub width: u8,
    /// The transition table, with one row of `width` next states for each state.
    pub next: Vec<u16>,
    pub accepts: Vec<bool>,
}

impl NamePattern {
    /// Whether the whole name matches.
    pub fn matches(&self, name: &str) -> bool {
        let end = name.bytes().try_fold(0, |state: usize, byte| {
            let column = self.columns.get(usize::from(byte)).or(self.columns.last())?;
            self.next.get(state * usize::from(self.width) + usize::from(*column)).map(|&next| next.into())
        });
        end.and_then(|state| self.accepts.get(state)) == Some(&true)
    }
}
