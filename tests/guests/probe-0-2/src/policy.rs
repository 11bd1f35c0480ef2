//! A policy that answers each event with the one effect that its settings name.

use serde::Deserialize;
use serde_json::json;
use subwarden_sdk::v0_2::{
    Call, Effect, EventBody, Failure, Gate, GateMode, Nothing, Policy, RoleAllowance, ToolAction, ToolCall,
};

subwarden_sdk::v0_2::export_policy!(Probe);

pub struct Probe;

#[derive(Deserialize)]
pub struct Settings {
    act: String,
}

impl Policy for Probe {
    type Settings = Settings;
    type State = Nothing;

    fn decide(Call { event, session, settings, .. }: &Call<Settings>, _: &Nothing) -> Result<Vec<Effect>, Failure> {
        Ok(vec![match (settings.act.as_str(), &event.body) {
            ("ask", EventBody::Spawn(_)) => Effect::ask("probe-ask", "May it start?", "Nobody could be asked."),
            ("halt", EventBody::ToolRequested(ToolCall { action: ToolAction::Shell(_), .. })) => {
                Effect::halt("probe-halt", "Stop here.")
            }
            ("would-deny", EventBody::Spawn(_)) => Effect::would_deny("probe-objects", "It would have."),
            ("allow-scouts", EventBody::Answer(_)) => {
                let roles = vec![RoleAllowance { roles: vec!["scout".into()], subagents: Some(1) }];
                Effect::SetGate(Gate { roles, tokens: Some(500), ..Gate::new(GateMode::Off, "probe-answer") })
            }
            ("echo", body) => {
                let seen = json!({ "event": body, "budget": session.budget_mode, "roles": session.gate.roles });
                Effect::instruct("probe-echo", seen.to_string())
            }
            _ => return Ok(Vec::new()),
        }])
    }
}
