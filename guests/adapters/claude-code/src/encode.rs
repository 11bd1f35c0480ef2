//! Encodes an outcome as Claude Code's reply.
//!
//! The reply never says "allow", which would skip the user's own permission prompt. It never blocks a prompt
//! either, because a prompt can carry a subagent's report.

use serde_json::{Map, Value, json};
use subwarden_sdk::json::without_nulls;
use subwarden_sdk::v0_2::{Failure, Outcome};

use crate::State;
use crate::payload::{Hook, Payload};
use crate::tools::Tool;

/// How many pending report replacements are kept. One for a background subagent is never used, so they would pile up.
const MAX_REPLACEMENTS: usize = 8;

pub fn reply(payload: &Payload, outcome: &Outcome, state: &mut State) -> Result<Option<String>, Failure> {
    let Some(hook) = payload.hook()? else { return Ok(None) };
    if hook == Hook::PreToolUse {
        let call = payload.call_id();
        state.roster.settle(&call, outcome.denial.is_some());
        state.awaited.retain(|awaited| outcome.denial.is_none() || *awaited != call);
    }
    if let Some(member) = outcome.send_back.as_ref().and_then(|_| state.roster.member(&payload.agent_id.name()?)) {
        member.ending = None;
    }
    if let Some((child, summary)) = payload.agent_id.name().zip(outcome.replacement.as_ref()) {
        state.replacements.retain(|(other, _)| *other != child);
        state.replacements.drain(..state.replacements.len().saturating_sub(MAX_REPLACEMENTS - 1));
        state.replacements.push((child, summary.text.clone()));
    }
    // On SubagentStop, context would make the subagent take another turn.
    let takes_context = matches!(
        hook,
        Hook::SessionStart
            | Hook::UserPromptSubmit
            | Hook::PreToolUse
            | Hook::PostToolUse
            | Hook::PostToolUseFailure
            | Hook::SubagentStart
    );
    let denial = outcome.denial.as_ref().map(|denial| ("deny", &denial.reason));
    let (decision, reason) = denial.or(outcome.question.as_ref().map(|question| ("ask", &question.text))).unzip();
    let mut specific = without_nulls(json!({
        "permissionDecision": decision,
        "permissionDecisionReason": reason,
        "updatedInput": outcome.rewritten_input(),
        "additionalContext": outcome.context_text().filter(|_| takes_context),
        "updatedToolOutput": (hook == Hook::PostToolUse).then(|| replaced_response(payload, state)).flatten(),
    }));
    if let Some(specific) = &mut specific {
        specific["hookEventName"] = json!(hook);
    }
    let reply = without_nulls(json!({
        "systemMessage": outcome.user_text(),
        "decision": outcome.send_back.as_ref().map(|_| "block"),
        "reason": outcome.send_back.as_ref().map(|instruction| &instruction.text),
        // In a subagent's hook this ends only that subagent. Without the denial, its pending tool would still run.
        "continue": outcome.halt.then_some(false),
        "hookSpecificOutput": specific,
    }));
    Ok(reply.map(|reply| reply.to_string()))
}

/// Claude Code ignores a replacement unless it has the shape of the whole response.
fn replaced_response(payload: &Payload, state: &mut State) -> Option<Map<String, Value>> {
    if state.replacements.is_empty() || payload.tool() != Tool::Agent {
        return None;
    }
    let mut response: Map<String, Value> = payload.tool_response.get()?;
    let at = state.replacements.iter().position(|(child, _)| response.get("agentId").is_some_and(|id| id == child))?;
    *response.get_mut("content")? = json!([{ "type": "text", "text": state.replacements.remove(at).1 }]);
    Some(response)
}
