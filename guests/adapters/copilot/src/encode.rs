//! Encodes an outcome as Copilot's reply.
//!
//! The fields are at the top level, because Copilot ignores a nested denial. The reply never says "allow",
//! which would skip the user's own permission prompt.

use serde_json::json;
use subwarden_sdk::json::without_nulls;
use subwarden_sdk::v0_2::Outcome;

use crate::State;
use crate::payload::{Hook, Payload};

pub fn reply(hook: Hook, payload: &Payload, outcome: &Outcome, state: &mut State) -> Option<String> {
    if hook == Hook::PreToolUse {
        let call = state.deliveries.call_id(payload);
        state.roster.settle(&call, outcome.denial.is_some());
        if let Some(open) = state.roster.call(&call).filter(|_| outcome.question.is_some()) {
            open.extra.asked_at = payload.timestamp.get();
        }
    }
    if let Some(member) = outcome.send_back.as_ref().and_then(|_| state.roster.member(&payload.agent_id.name()?)) {
        member.ending = None;
    }
    let takes_context = matches!(
        hook,
        Hook::SessionStart | Hook::UserPromptSubmitted | Hook::PreToolUse | Hook::PostToolUse | Hook::SubagentStart
    );
    let denial = outcome.denial.as_ref().map(|denial| ("deny", &denial.reason));
    let (decision, reason) = denial.or(outcome.question.as_ref().map(|question| ("ask", &question.text))).unzip();
    let reply = without_nulls(json!({
        "permissionDecision": decision,
        "permissionDecisionReason": reason,
        "modifiedArgs": outcome.rewritten_input(),
        "additionalContext": outcome.context_text().filter(|_| takes_context),
        "decision": outcome.send_back.as_ref().map(|_| "block"),
        "reason": outcome.send_back.as_ref().map(|instruction| &instruction.text),
        "modifiedResponse": outcome.replacement.as_ref().map(|summary| &summary.text),
    }));
    // A progress line before the reply is the only thing that Copilot shows the user.
    match outcome.user_text() {
        Some(message) => Some(format!(
            "{}\n{}",
            json!({ "type": "progress", "message": message }),
            reply.unwrap_or_else(|| json!({}))
        )),
        None => reply.map(|reply| reply.to_string()),
    }
}
