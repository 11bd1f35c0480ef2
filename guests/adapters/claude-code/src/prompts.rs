//! Works out who wrote a prompt. Claude Code sends messages from subagents, other sessions and its scheduler
//! through the user's prompt hook, and no field tells them apart.

use subwarden_sdk::v0_2::{Ending, ErrorClass, PromptOrigin, fingerprint};

const NOTIFICATION: &str = "<task-notification>";
const SUMMARY: &str = "This session is being continued from a previous conversation";
const MESSAGES: [&str; 6] = [
    "<agent-message",
    "<teammate-message",
    "<cross-session-message",
    "<non-user-message",
    "<channel ",
    "Another Claude session sent a message",
];

pub fn origin(text: &str, scheduled: &[u64]) -> PromptOrigin {
    let start = text.trim_start();
    if start.starts_with(NOTIFICATION) || start.starts_with(SUMMARY) {
        PromptOrigin::Client
    } else if MESSAGES.iter().any(|tag| start.starts_with(tag)) {
        PromptOrigin::Agent
    } else if scheduled.contains(&fingerprint(text)) {
        PromptOrigin::Scheduled
    } else {
        PromptOrigin::Human
    }
}

/// A notice that a background task has ended. The task may be a shell command instead of a subagent.
pub struct Notification<'a> {
    pub task: &'a str,
    pub call: Option<&'a str>,
    pub ending: Ending,
}

pub fn notification(text: &str) -> Option<Notification<'_>> {
    // The subagent's own report follows the summary and could imitate fields, so only the text before it is trusted.
    let (head, rest) = text.trim_start().strip_prefix(NOTIFICATION)?.split_once("<summary>")?;
    let field = |name: &str| Some(head.split_once(&format!("<{name}>"))?.1.split_once('<')?.0.trim());
    let ending = match field("status")? {
        "completed" => Ending::unreported(),
        "failed" => {
            let summary = rest.split("</summary>").next()?;
            Ending::Failed(ErrorClass::of(summary.split_once("\" failed").map_or(summary, |(_, why)| why)))
        }
        "killed" => Ending::Cancelled,
        _ => return None,
    };
    Some(Notification { task: field("task-id")?, call: field("tool-use-id"), ending })
}
