//! From an outcome to Claude Code's reply. It never says "allow", which would skip the user's own
//! permission prompt, and never blocks a prompt, which could be carrying a child's report.

use serde_json::json;
use subwarden_sdk::json::present;
use subwarden_sdk::{Failure, Outcome};

use crate::State;
use crate::payload::{Hook, Payload};

pub fn reply(payload: &Payload, outcome: &Outcome, state: &mut State) -> Result<Option<String>, Failure> {
    let Some(hook) = payload.hook()? else { return Ok(None) };
    if hook == Hook::PreToolUse {
        state.roster.settle(&payload.call_id(), outcome.denial.is_some());
    }
    if let Some(member) = outcome.send_back.as_ref().and_then(|_| state.roster.member(&payload.agent_id.name()?)) {
        member.ending = None;
    }
    // On SubagentStop, context would make the child take another turn.
    let takes_context = matches!(
        hook,
        Hook::SessionStart
            | Hook::UserPromptSubmit
            | Hook::PreToolUse
            | Hook::PostToolUse
            | Hook::PostToolUseFailure
            | Hook::SubagentStart
    );
    let specific = present(json!({
        "permissionDecision": outcome.denial.as_ref().map(|_| "deny"),
        "permissionDecisionReason": outcome.denial.as_ref().map(|denial| &denial.reason),
        "updatedInput": outcome.rewritten_input(),
        "additionalContext": outcome.context_text().filter(|_| takes_context),
    }));
    Ok(outcome.nested_reply(json!(hook), specific))
}
