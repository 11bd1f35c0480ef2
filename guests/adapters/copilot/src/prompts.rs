//! Works out who wrote a prompt. Copilot delivers its own notifications and scheduled prompts as user prompts.

use subwarden_sdk::v0_2::PromptOrigin;

const NOTIFICATION: &str = "<system_notification>";
/// How autopilot tells the model to go on.
const AUTOPILOT: &str = "You have not yet marked the task as complete using the task_complete tool.";

pub fn origin(text: &str) -> PromptOrigin {
    match text.trim_start() {
        start if start.starts_with(NOTIFICATION) || start.starts_with(AUTOPILOT) => PromptOrigin::Client,
        start if start.starts_with("[Scheduled prompt #") => PromptOrigin::Scheduled,
        _ => PromptOrigin::Human,
    }
}

/// Returns the text of a notification, or `None` if the prompt is not one.
pub fn notification(text: &str) -> Option<&str> {
    text.trim_start().strip_prefix(NOTIFICATION)
}
