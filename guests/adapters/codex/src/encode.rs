//! From an outcome to Codex's reply.
//!
//! Codex ignores a whole reply, denial included, if it holds a field that the event does not take.

use serde_json::json;
use subwarden_sdk::json::present;
use subwarden_sdk::{Failure, Outcome};

use crate::payload::{Hook, Payload};
use crate::tree::Tree;

pub fn reply(payload: &Payload, outcome: &Outcome, tree: &mut Tree) -> Result<Option<String>, Failure> {
    let Some(hook) = payload.hook()? else { return Ok(None) };
    if hook == Hook::PreToolUse {
        tree.settle(&payload.call_id(), outcome.denial.is_some());
    }
    // A report that is sent back continues the same turn.
    if let Some(member) = outcome.send_back.as_ref().and_then(|_| tree.roster.member(&payload.agent_id.name()?)) {
        (member.ending, member.extra.ended_turn) = (None, None);
    }
    let takes_context = matches!(
        hook,
        Hook::SessionStart | Hook::UserPromptSubmit | Hook::PreToolUse | Hook::PostToolUse | Hook::SubagentStart
    );
    // Codex takes new input only with "allow", and still asks for approval as it would have.
    let decision = outcome.denial.as_ref().map(|_| "deny").or(outcome.rewrite.as_ref().map(|_| "allow"));
    let specific = present(json!({
        "permissionDecision": decision,
        "permissionDecisionReason": outcome.denial.as_ref().map(|denial| &denial.reason),
        "updatedInput": outcome.rewritten_input(),
        "additionalContext": outcome.context_text().filter(|_| takes_context),
    }));
    Ok(outcome.nested_reply(json!(hook), specific))
}
