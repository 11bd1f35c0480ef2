//! Who wrote a prompt. Copilot delivers its own notifications and scheduled prompts as the user's.

use subwarden_sdk::PromptOrigin;

const NOTIFICATION: &str = "<system_notification>";

pub fn origin(text: &str) -> PromptOrigin {
    match text.trim_start() {
        start if start.starts_with(NOTIFICATION) => PromptOrigin::Client,
        start if start.starts_with("[Scheduled prompt #") => PromptOrigin::Scheduled,
        _ => PromptOrigin::Human,
    }
}

/// What a notification says.
pub fn news(text: &str) -> Option<&str> {
    text.trim_start().strip_prefix(NOTIFICATION)
}
