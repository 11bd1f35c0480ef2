//! Who wrote a record in the user's role. The client files much else there.

use subwarden_sdk::PromptOrigin;
use subwarden_sdk::logs::Json;

use crate::prompts;

const INTERRUPTION: &str = "[Request interrupted by user";
const RELAYED: &str = "Another Claude session sent a message:";
/// What is only kept as context, and starts no work.
const ASIDES: [&str; 4] = ["<bash-", "<local-command-", "<system-reminder>", "<user-prompt-submit-hook>"];

pub enum Speech {
    /// As it was typed.
    Human(String),
    /// A notification, another agent or a schedule.
    Machine,
    Interruption,
    Aside,
}

/// The text blocks of a message, or the message where it is plain text.
pub fn text_of(content: Json) -> String {
    let blocks = || content.items().filter_map(|block| block.get("text").text()).collect::<Vec<_>>().join("\n");
    content.text().unwrap_or_else(blocks)
}

pub fn classify(text: String, turn_origin: &str) -> Speech {
    let start = text.trim_start();
    if start.starts_with(INTERRUPTION) {
        Speech::Interruption
    } else if ASIDES.iter().any(|tag| start.starts_with(tag)) {
        Speech::Aside
    } else if !["", "human", "sdk"].contains(&turn_origin)
        || start.starts_with(RELAYED)
        || prompts::origin(start, &[]) != PromptOrigin::Human
    {
        Speech::Machine
    } else {
        Speech::Human(as_typed(start).unwrap_or(text))
    }
}

/// A slash command is logged in tags, and reaches a hook as `/name arguments`.
fn as_typed(text: &str) -> Option<String> {
    let tagged = |tag: &str| Some(text.split_once(&format!("<{tag}>"))?.1.rsplit_once(&format!("</{tag}>"))?.0);
    text.starts_with("<command-").then_some(())?;
    Some(format!("{} {}", tagged("command-name")?, tagged("command-args").unwrap_or_default()))
}
