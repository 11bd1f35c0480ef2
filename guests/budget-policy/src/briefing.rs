//! Tells the model its limits when the gate changes, so that its first call keeps to them.

use serde_json::json;
use subwarden_sdk::v0_2::{Effect, Effort, GateMode};

use crate::ledger::Ledger;
use crate::settings::{Mode, Tier};
use crate::violation::subagents;
use crate::{Call, models, slots, spend};

/// `concurrency_cap` is the client's own cap on subagents that run at once.
pub fn effects(call: &Call, ledger: &Ledger, concurrency_cap: Option<u32>) -> Vec<Effect> {
    let (settings, gate) = (&call.settings, &call.session.gate);
    let requested = gate.roles.iter().filter(|allowance| allowance.subagents.is_some());
    let limit = settings.limit(gate) + requested.map(|allowance| slots::limit_of(allowance, call)).sum::<u32>();
    let mut effects = Vec::new();
    if call.session.explaining {
        let recommended = match gate.mode {
            GateMode::Required if gate.children.is_none() => limit.min(1),
            _ if gate.children.is_some() || gate.only_roles => limit,
            _ => 0,
        };
        let fields = json!({ "maxChildren": limit, "recommendedChildren": recommended });
        effects.push(Effect::explain("limit", format!("This turn may start {}.", subagents(limit)), Some(fields)));
    }
    if let Some(text) = spend::describe_turn_limit(call).filter(|_| call.session.explaining) {
        effects.push(Effect::explain(
            "turn-total",
            text,
            Some(json!({
                "maxTurnTokens": gate.tokens.map(|_| settings.turn_tokens(gate.tokens)),
                "maxTurnCost": gate.cost.map(|_| settings.turn_cost(gate.cost)),
            })),
        ));
    }
    // Observe mode must not change what the model does, and an unchanged gate needs no second briefing.
    if settings.mode == Mode::Observe || ledger.briefed == Some(gate.into()) {
        return effects;
    }
    if gate.mode != GateMode::Off {
        effects.push(Effect::instruct("limits", limits(call, ledger, limit)));
        if let Some(cap) = concurrency_cap.filter(|&cap| cap < limit) {
            let waves = format!("This client runs at most {} at once, so work in waves of {cap}.", subagents(cap));
            effects.push(Effect::instruct("native-cap", waves));
            let text =
                format!("The client's own cap is {} at once, so your {limit} will run in waves.", subagents(cap));
            effects.extend(gate.children.map(|_| Effect::warn("native-cap", text)));
        }
    } else if ledger.briefed.as_ref().is_some_and(|before| before.mode != GateMode::Off) {
        effects.push(Effect::instruct("gate-closed", "Start no more subagents in this turn."));
    }
    if is_from_command(call) && !gate.continues {
        let more = if slots::asks_once(call) && limit < settings.max_requested_children {
            " You will be asked before any more start."
        } else {
            ""
        };
        effects.push(Effect::warn("command-allowance", format!("Your command may start {}.{more}", subagents(limit))));
    } else if let Some(stated) = gate.children.filter(|&stated| stated > limit && !gate.continues) {
        let text = format!("You asked for {}; budget.max_requested_children allows {limit}.", subagents(stated));
        effects.push(Effect::warn("reduced", text));
    }
    effects
}

fn is_from_command(call: &Call) -> bool {
    slots::allows_any_role(call) && call.session.gate.ask
}

fn limits(call: &Call, ledger: &Ledger, limit: u32) -> String {
    let (settings, gate) = (&call.settings, &call.session.gate);
    if limit == 0 {
        return "The configured budget allows no subagents. Tell the user so, and do the work yourself.".into();
    }
    let most = subagents(limit);
    let mut sentences = vec![match (gate.mode, gate.children) {
        _ if gate.only_roles => {
            let named = gate.roles.iter().filter(|allowance| allowance.subagents.is_some());
            let roles: Vec<_> = named.flat_map(|allowance| allowance.roles.clone()).collect();
            format!(
                "In this turn you may start one subagent of each role that the user named, and no others: {}.",
                roles.join(", ")
            )
        }
        _ if slots::asks_once(call) && limit < settings.max_requested_children => {
            format!("The user's command may start {most}. If it needs more, make the call, and the user decides.")
        }
        (_, Some(stated)) if stated > limit => {
            format!(
                "The user asked for {stated} subagents, but the ceiling is {limit}: use at most {limit}, and tell the user so."
            )
        }
        (GateMode::Required, None) if limit > 1 => format!(
            "The user asked you to delegate in this turn. Use 1 subagent, and another only for independent work; at most {limit}."
        ),
        (GateMode::Required, _) => format!("The user asked you to delegate in this turn. Use {most}, and no more."),
        _ => format!("In this turn you may use at most {most}, for bounded work that is worth the extra tokens."),
    }];
    if ledger.used() > 0 {
        sentences.push(format!("You have already started {}.", ledger.used()));
    }
    sentences.push(match &call.session.client.isolation_advice {
        _ if gate.history => "Subagents may inherit this conversation.".into(),
        Some(advice) => format!("Start each with {advice}."),
        None => "Start each without this conversation's history.".into(),
    });
    sentences.push("Give each a short task with its objective, scope, expected output and stop condition.".into());
    if settings.max_depth == 1 {
        sentences.push("They may not start subagents of their own.".into());
    }
    if settings.max_model_tier < Tier::Top {
        sentences.push(format!("Start each with {}.", models::allowed_model(call)));
    }
    if settings.max_effort < Effort::Max {
        sentences.push(format!("Set their reasoning effort to {} or lower.", settings.max_effort.name()));
    }
    sentences.push(match settings.max_retries {
        0 => "If one fails, do its work yourself.".into(),
        1 => "If one fails, retry it once at most, without a more expensive model or effort.".into(),
        retries => format!("If one fails, retry it {retries} times at most, without a more expensive model or effort."),
    });
    sentences.join(" ")
}
