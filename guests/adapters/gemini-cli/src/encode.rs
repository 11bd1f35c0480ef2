//! Encodes an outcome as Gemini CLI's reply.

use serde_json::json;
use subwarden_sdk::json::without_nulls;
use subwarden_sdk::v0_2::Outcome;

use crate::payload::{Hook, Payload};
use crate::threads::Caller;
use crate::{State, files, tools};

pub fn reply(hook: Hook, payload: &Payload, outcome: &Outcome, state: &mut State) -> Option<String> {
    if hook == Hook::BeforeTool && payload.tool() == tools::SPAWN {
        let call = state.last_spawn();
        state.roster.settle(&call, outcome.denial.is_some());
    }
    if let (Some(_), Caller::Subagent(id)) = (&outcome.send_back, &state.caller)
        && let Some(member) = state.roster.member(id)
    {
        (member.ending, member.extra.was_sent_back) = (None, true);
    }
    let denial = outcome.denial.as_ref().map(|denial| &denial.reason);
    let refusal = denial.or(outcome.send_back.as_ref().map(|instruction| &instruction.text));
    let question = outcome.question.as_ref().map(|question| &question.text);
    let (decision, reason) = refusal.map(|text| ("deny", text)).or(question.map(|text| ("ask", text))).unzip();
    // The interface shows neither a denied call nor a reason, but only this message.
    let is_explained = outcome.denial.as_ref().is_some_and(|denial| denial.user_message.is_some());
    let shown = question.or(denial.filter(|_| !is_explained)).cloned().into_iter().chain(outcome.user_text());
    let report = || tools::with_report(payload.tool_input.lazy(), &outcome.replacement.as_ref()?.text);
    let specific = without_nulls(json!({
        "additionalContext": context(hook, outcome, state),
        "tool_input": outcome.rewritten_input().or_else(report),
    }));
    let reply = without_nulls(json!({
        "decision": decision,
        "reason": reason,
        "systemMessage": shown.reduce(|all, more| format!("{all}\n{more}")),
        "hookSpecificOutput": specific.map(|mut specific| {
            specific["hookEventName"] = json!(hook);
            specific
        }),
    }));
    reply.map(|reply| reply.to_string())
}

/// Context is dropped before a tool, and at a session's start it would spoil the first prompt. So it waits for that
/// agent's next prompt or result.
fn context(hook: Hook, outcome: &Outcome, state: &mut State) -> Option<String> {
    let agent = match &state.caller {
        Caller::Main => None,
        Caller::Subagent(id) => Some(id.as_str()),
        Caller::Unknown => return outcome.context_text().filter(|_| hook == Hook::AfterTool),
    };
    let fresh = outcome.contexts.iter().filter(|context| context.rule != "agents-md" || !files::loads_agents_md());
    state.held.add(agent, fresh);
    matches!(hook, Hook::BeforeAgent | Hook::AfterTool).then(|| state.held.take(agent)).flatten()
}
