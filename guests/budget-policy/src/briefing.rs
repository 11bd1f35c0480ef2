//! Tells the model its limits when the gate changes, so that its first call keeps to them.

use serde_json::json;
use subwarden_sdk::v0_2::{Effect, Effort, GateMode};

use crate::Call;
use crate::ledger::Ledger;
use crate::settings::{Mode, Tier};
use crate::violation::subagents;

pub fn effects(call: &Call, ledger: &Ledger) -> Vec<Effect> {
    let (settings, gate) = (&call.settings, &call.session.gate);
    let limit = settings.limit(gate);
    let mut effects = Vec::new();
    if call.session.explaining {
        let recommended = match gate.mode {
            GateMode::Required if gate.children.is_none() => limit.min(1),
            _ if gate.children.is_some() => limit,
            _ => 0,
        };
        let fields = json!({ "maxChildren": limit, "recommendedChildren": recommended });
        effects.push(Effect::explain("limit", format!("This turn may start {}.", subagents(limit)), Some(fields)));
    }
    // Observe mode must not change what the model does, and an unchanged gate needs no second briefing.
    if settings.mode == Mode::Observe || ledger.briefed == Some(gate.into()) {
        return effects;
    }
    if gate.mode != GateMode::Off {
        effects.push(Effect::instruct("limits", limits(call, ledger, limit)));
    } else if ledger.briefed.as_ref().is_some_and(|before| before.mode != GateMode::Off) {
        effects.push(Effect::instruct("gate-closed", "Start no more subagents in this turn."));
    }
    if let Some(stated) = gate.children.filter(|&stated| stated > limit) {
        let text = format!("You asked for {}; budget.max_requested_children allows {limit}.", subagents(stated));
        effects.push(Effect::warn("reduced", text));
    }
    effects
}

fn limits(call: &Call, ledger: &Ledger, limit: u32) -> String {
    let (settings, gate) = (&call.settings, &call.session.gate);
    if limit == 0 {
        return "The configured budget allows no subagents. Tell the user so, and do the work yourself.".into();
    }
    let most = subagents(limit);
    let mut sentences = vec![match (gate.mode, gate.children) {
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
        sentences.push(format!(
            "Name a model like {}, or a cheaper one.",
            settings.patterns(settings.max_model_tier).join(", ")
        ));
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
