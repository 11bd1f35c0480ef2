//! Encodes an outcome as Codex's reply.
//!
//! Codex ignores the whole reply, even a denial, if it has a field that the event does not accept.

use serde_json::json;
use subwarden_sdk::json::without_nulls;
use subwarden_sdk::v0_2::{Failure, Outcome};

use crate::payload::{Hook, Payload};
use crate::state::State;

pub fn reply(payload: &Payload, outcome: &Outcome, state: &mut State) -> Result<Option<String>, Failure> {
    let Some(hook) = payload.hook()? else { return Ok(None) };
    if hook == Hook::PreToolUse {
        state.settle(&payload.call_id(), outcome.denial.is_some());
    }
    // A report that is sent back continues the same turn.
    if let Some(member) = outcome.send_back.as_ref().and_then(|_| state.roster.member(&payload.agent_id.name()?)) {
        (member.ending, member.extra.ended_turn) = (None, None);
    }
    let takes_context = matches!(
        hook,
        Hook::SessionStart | Hook::UserPromptSubmit | Hook::PreToolUse | Hook::PostToolUse | Hook::SubagentStart
    );
    // Codex accepts rewritten input only together with "allow". It still asks the user for approval as usual.
    let decision = outcome.denial.as_ref().map(|_| "deny").or(outcome.rewrite.as_ref().map(|_| "allow"));
    let mut specific = without_nulls(json!({
        "permissionDecision": decision,
        "permissionDecisionReason": outcome.denial.as_ref().map(|denial| &denial.reason),
        "updatedInput": outcome.rewritten_input(),
        "additionalContext": outcome.context_text().filter(|_| takes_context),
    }));
    if let Some(specific) = &mut specific {
        specific["hookEventName"] = json!(hook);
    }
    let reply = without_nulls(json!({
        "systemMessage": outcome.user_text(),
        "decision": outcome.send_back.as_ref().map(|_| "block"),
        "reason": outcome.send_back.as_ref().map(|instruction| &instruction.text),
        "hookSpecificOutput": specific,
    }));
    Ok(reply.map(|reply| reply.to_string()))
}
