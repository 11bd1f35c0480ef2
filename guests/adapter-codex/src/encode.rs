//! From an outcome to Codex's reply.
//!
//! Codex ignores a whole reply, denial included, if it holds a field that the event does not take.

use serde::Serialize;
use serde_json::value::RawValue;
use subwarden_sdk::{Failure, Outcome};

use crate::payload::{Hook, Payload};
use crate::tree::Tree;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Reply<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    system_message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    decision: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hook_specific_output: Option<Specific<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Specific<'a> {
    hook_event_name: Hook,
    #[serde(flatten)]
    permission: Option<Permission<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    additional_context: Option<String>,
}

#[derive(Serialize)]
#[serde(tag = "permissionDecision", rename_all = "lowercase", rename_all_fields = "camelCase")]
enum Permission<'a> {
    Deny {
        permission_decision_reason: &'a str,
    },
    /// Codex takes new input only with "allow", and still asks for approval as it would have.
    Allow {
        updated_input: &'a RawValue,
    },
}

pub fn reply(payload: &Payload, outcome: &Outcome, tree: &mut Tree) -> Result<Option<String>, Failure> {
    let Some(hook) = payload.hook()? else { return Ok(None) };
    let mut reply = Reply { system_message: outcome.user_text(), ..Reply::default() };
    let mut permission = None;
    match (hook, &outcome.send_back) {
        (Hook::PreToolUse, _) => {
            tree.settle(&payload.call_id(), outcome.denial.is_some());
            let rewritten = outcome.rewrite.as_ref().and_then(|rewrite| serde_json::from_str(&rewrite.input).ok());
            permission = match &outcome.denial {
                Some(denial) => Some(Permission::Deny { permission_decision_reason: &denial.reason }),
                None => rewritten.map(|updated_input| Permission::Allow { updated_input }),
            };
        }
        (Hook::SubagentStop, Some(instruction)) => {
            if let Some(member) = payload.agent_id.name().and_then(|id| tree.member(&id)) {
                member.go_on();
            }
            (reply.decision, reply.reason) = (Some("block"), Some(instruction.text.as_str()));
        }
        _ => {}
    }
    let takes_context = matches!(
        hook,
        Hook::SessionStart | Hook::UserPromptSubmit | Hook::PreToolUse | Hook::PostToolUse | Hook::SubagentStart
    );
    let additional_context = outcome.context_text().filter(|_| takes_context);
    if permission.is_some() || additional_context.is_some() {
        reply.hook_specific_output = Some(Specific { hook_event_name: hook, permission, additional_context });
    }
    let json = serde_json::to_string(&reply).map_err(|error| Failure::Other(error.to_string()))?;
    Ok((json != "{}").then_some(json))
}
