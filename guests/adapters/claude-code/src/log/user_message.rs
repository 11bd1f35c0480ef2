//! Classifies records that have the user role. Claude Code also uses that role for text that the user did not write.

use subwarden_sdk::v0_2::PromptOrigin;
use subwarden_sdk::v0_2::logs::Json;

use crate::prompts;

const INTERRUPTION: &str = "[Request interrupted by user";
/// Tags of messages that only add context and start no work.
const CONTEXT_ONLY_TAGS: [&str; 4] = ["<bash-", "<local-command-", "<system-reminder>", "<user-prompt-submit-hook>"];

pub enum UserMessage {
    /// A prompt, as the user typed it.
    Human(String),
    /// A message from a notification, another agent or a schedule.
    Automated,
    Interruption,
    ContextOnly,
}

/// Returns the text of a message, whose content is either a string or a list of blocks.
pub fn text_of(content: Json) -> String {
    let blocks = || content.items().filter_map(|block| block.get("text").text()).collect::<Vec<_>>().join("\n");
    content.text().unwrap_or_else(blocks)
}

pub fn classify(text: String, turn_origin: &str) -> UserMessage {
    let start = text.trim_start();
    if start.starts_with(INTERRUPTION) {
        UserMessage::Interruption
    } else if CONTEXT_ONLY_TAGS.iter().any(|tag| start.starts_with(tag)) {
        UserMessage::ContextOnly
    } else if !["", "human", "sdk"].contains(&turn_origin) || prompts::origin(start, &[]) != PromptOrigin::Human {
        UserMessage::Automated
    } else {
        UserMessage::Human(as_typed(start).unwrap_or(text))
    }
}

/// A slash command is logged in tags, and reaches a hook as `/name arguments`.
fn as_typed(text: &str) -> Option<String> {
    let tagged = |tag: &str| Some(text.split_once(&format!("<{tag}>"))?.1.rsplit_once(&format!("</{tag}>"))?.0);
    text.starts_with("<command-").then_some(())?;
    Some(format!("{} {}", tagged("command-name")?, tagged("command-args").unwrap_or_default()))
}
