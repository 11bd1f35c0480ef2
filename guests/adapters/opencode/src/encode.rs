//! Encodes an outcome as a reply to the bridge.

use serde_json::json;
use subwarden_sdk::json::without_nulls;
use subwarden_sdk::v0_2::{Notice, Outcome};

use crate::payload::{Hook, Payload};
use crate::{State, tools};

pub fn reply(hook: Hook, payload: &Payload, outcome: &Outcome, state: &mut State) -> Option<String> {
    let (agent, output) = (payload.subagent(), payload.output.lazy());
    if hook == Hook::BeforeTool {
        state.roster.settle(payload.input.lazy().get("callID").word(), outcome.denial.is_some());
    }
    if let Some(member) =
        (hook == Hook::Report).then(|| state.roster.member(output.get("metadata").get("sessionId").word())).flatten()
    {
        member.ending.take_if(|_| outcome.send_back.is_some());
        state.held.take(Some(&member.child.id));
    }
    // Context can be added only to a prompt and to a result, so any other waits for that agent's next one.
    state.held.add(agent.as_deref(), &outcome.contexts);
    let context = matches!(hook, Hook::Prompt | Hook::AfterTool).then(|| state.held.take(agent.as_deref())).flatten();
    let replaced = |summary: &Notice| {
        let result = output.get("output").text().unwrap_or_default();
        let [before, _, after] = tools::split_report(&result);
        format!("{before}{}{after}", summary.text)
    };
    let reply = without_nulls(json!({
        "deny": outcome.denial.as_ref().map(|denial| &denial.reason),
        "args": outcome.rewritten_input(),
        "context": context,
        "sendBack": outcome.send_back.as_ref().map(|instruction| &instruction.text),
        "output": outcome.replacement.as_ref().map(replaced),
        "message": outcome.user_text(),
    }));
    reply.map(|reply| reply.to_string())
}
