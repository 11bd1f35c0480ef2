//! Counts a subagent's tool calls, and how often it repeats one with nothing written in between.

use serde::{Deserialize, Serialize};
use subwarden_sdk::v0_2::{CallFacts, ToolAction, ToolCall, fingerprint};

/// How many different calls are remembered.
const MAX_REMEMBERED: usize = 16;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Calls {
    pub count: u32,
    /// Fingerprints of the latest calls' ids, so that a call that reaches the hook twice is counted once.
    ids: Vec<u32>,
    /// The fingerprint of each recent call, and how often it has been made since the last write.
    since_write: Vec<(u32, u32)>,
    /// How often it had made the call at which it was found to be repeating itself.
    pub stuck_at: u32,
}

impl Calls {
    pub fn has_counted(&self, id: &str, facts: CallFacts) -> bool {
        self.ids.contains(&id_of(id, facts))
    }

    /// How often this call has been made since the last write.
    pub fn repeats_of(&self, tool: &ToolCall) -> u32 {
        let content = content_of(tool);
        self.since_write.iter().find(|(other, _)| *other == content).map_or(0, |&(_, times)| times)
    }

    /// `tool` is None for a spawn or a message.
    pub fn add(&mut self, id: &str, facts: CallFacts, tool: Option<&ToolCall>) {
        self.count = self.count.saturating_add(1);
        push(&mut self.ids, id_of(id, facts));
        let Some(tool) = tool else { return };
        let content = content_of(tool);
        let earlier = self.since_write.extract_if(.., |(other, _)| *other == content).next();
        // A command or a server's tool may write. One that is being repeated is taken to change nothing more.
        let has_written = match tool.action {
            ToolAction::Write(_) => earlier.is_none_or(|(_, times)| times == 0),
            ToolAction::Shell(_) | ToolAction::Mcp(_) => earlier.is_none(),
            _ => false,
        };
        self.since_write.iter_mut().filter(|_| has_written).for_each(|(_, times)| *times = 0);
        push(&mut self.since_write, (content, earlier.map_or(1, |(_, times)| times.saturating_add(1))));
    }
}

fn push<T>(list: &mut Vec<T>, item: T) {
    list.drain(..list.len().saturating_sub(MAX_REMEMBERED - 1));
    list.push(item);
}

/// A client without ids gives equal calls one id, so only the batch tells a repeat from a second delivery.
fn id_of(id: &str, facts: CallFacts) -> u32 {
    fingerprint(&format!("{id} {:?}", facts.batch)) as u32
}

/// A command's other arguments, such as its description, can differ each time.
fn content_of(tool: &ToolCall) -> u32 {
    let arguments = if let ToolAction::Shell(command) = &tool.action { command } else { &tool.input };
    (fingerprint(&tool.name) ^ fingerprint(arguments)) as u32
}
