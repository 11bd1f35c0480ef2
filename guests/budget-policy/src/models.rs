//! The rules on what a subagent's model and effort may cost.

use subwarden_sdk::tiers;
use subwarden_sdk::v0_2::{Effect, Effort, Spawn};

use crate::Call;
use crate::ledger::{Attempt, Ledger};
use crate::settings::Tier;
use crate::slots::{self, Slot};
use crate::violation::Violation;

pub fn more_expensive_retry_model(call: &Call, ledger: &Ledger, spawn: &Spawn) -> Option<Violation> {
    let first = retried_attempt(call, ledger, spawn)?;
    let is_default = effective_model(spawn) == spawn.defaults.model.as_ref() && !is_priority(spawn);
    (is_dearer(call, first, spawn) && !(first.model_was_rejected && is_default)).then(|| {
        let model = match (&first.model, first.model_was_rejected) {
            (Some(model), false) => format!("the model {model}"),
            _ => "no model named, so that the default is used".into(),
        };
        let problem = format!(
            "This call retries a failed subagent, and {} may cost more than the first attempt's model.",
            describe(spawn)
        );
        Violation::correctable("dearer-retry", problem, correction(spawn, &model))
    })
}

/// Tells the user of a retry that costs more, and is allowed only because the client rejected the cheaper model.
pub fn dearer_default_warning(call: &Call, ledger: &Ledger, spawn: &Spawn) -> Option<Effect> {
    let first = retried_attempt(call, ledger, spawn).filter(|first| is_dearer(call, first, spawn))?;
    let rejected = first.model.as_deref().unwrap_or("The first model");
    let text = format!("{rejected} was rejected, so the retry runs on {}, which may cost more.", describe(spawn));
    Some(Effect::warn("dearer-default", text))
}

pub fn more_expensive_retry_effort(call: &Call, ledger: &Ledger, spawn: &Spawn) -> Option<Violation> {
    let (first, effort) = (retried_attempt(call, ledger, spawn)?, effective_effort(spawn)?);
    let limit = first.effort.unwrap_or(Effort::Medium).max(Effort::Medium);
    (effort > limit).then(|| {
        Violation::correctable(
            "dearer-retry",
            format!("The retry of a failed subagent may use {} effort at most, not {}.", limit.name(), effort.name()),
            format!("the reasoning effort set to {} or lower", limit.name()),
        )
    })
}

pub fn model_ceiling(call: &Call, _: &Ledger, spawn: &Spawn) -> Option<Violation> {
    let (model, ceiling) = (effective_model(spawn)?, call.settings.max_model_tier);
    // No model is above the top tier, so the default ceiling needs no glob matching.
    let tier = (ceiling < Tier::Top).then(|| call.settings.tier(model).unwrap_or(Tier::Top))?;
    (rank(tier, is_priority(spawn)) > rank(ceiling, false)).then(|| {
        let model = if tier > ceiling { allowed_model(call) } else { format!("the model {model}") };
        let problem = format!("{} is above the model ceiling for subagents.", describe(spawn));
        Violation::correctable("model-ceiling", problem, correction(spawn, &model))
    })
}

pub fn effort_ceiling(call: &Call, _: &Ledger, spawn: &Spawn) -> Option<Violation> {
    let (effort, limit) = (effective_effort(spawn)?, call.settings.max_effort);
    (effort > limit).then(|| {
        Violation::correctable(
            "effort-ceiling",
            format!("Subagents may use {} effort at most, not {}.", limit.name(), effort.name()),
            format!("the reasoning effort set to {} or lower", limit.name()),
        )
    })
}

/// Names the most capable of the client's models that is within the ceiling.
pub fn allowed_model(call: &Call) -> String {
    tiers::suggestion(&call.session.client.models, call.settings.max_model_tier, |model| call.settings.tier(model))
}

pub fn effective_model(spawn: &Spawn) -> Option<&String> {
    spawn.requested.model.as_ref().or(spawn.defaults.model.as_ref())
}

pub fn effective_effort(spawn: &Spawn) -> Option<Effort> {
    spawn.requested.effort.or(spawn.defaults.effort)
}

pub fn is_priority(spawn: &Spawn) -> bool {
    spawn
        .service_tier
        .as_deref()
        .is_some_and(|tier| ["priority", "fast"].iter().any(|name| tier.eq_ignore_ascii_case(name)))
}

/// Priority service costs extra, so it counts as one tier above the model's own.
fn rank(tier: Tier, is_priority: bool) -> u8 {
    tier as u8 + u8::from(is_priority)
}

fn is_dearer(call: &Call, first: &Attempt, spawn: &Spawn) -> bool {
    let (model, is_priority) = (effective_model(spawn), is_priority(spawn));
    let is_same = |model: &String| first.model.as_ref().is_some_and(|first| first.eq_ignore_ascii_case(model));
    // A first attempt without a known model ran on the default.
    let is_default_again = first.model.is_none() && model == spawn.defaults.model.as_ref();
    let Some(model) = model.filter(|model| !is_same(model) && !is_default_again) else {
        return is_priority && !first.is_priority;
    };
    // For a model with no tier, assume the worst: the first attempt was cheap, and the retry is expensive.
    let first_tier = first.model.as_ref().and_then(|first| call.settings.tier(first)).unwrap_or(Tier::Light);
    rank(call.settings.tier(model).unwrap_or(Tier::Top), is_priority) > rank(first_tier, first.is_priority)
}

fn describe(spawn: &Spawn) -> String {
    let model = effective_model(spawn).map_or("the default model", String::as_str);
    format!("{model}{}", if is_priority(spawn) { " with priority service" } else { "" })
}

fn correction(spawn: &Spawn, model: &str) -> String {
    let role = if spawn.model_from_role { "a role that does not pin this model, and " } else { "" };
    format!("{role}{model}{}", if is_priority(spawn) { ", without the service tier" } else { "" })
}

/// If the spawn is a retry, returns the first attempt of the task that it retries.
fn retried_attempt<'a>(call: &Call, ledger: &'a Ledger, spawn: &Spawn) -> Option<&'a Attempt> {
    let Slot::Retry(task) = slots::slot_for(call, ledger, spawn)? else { return None };
    ledger.tasks[task].attempts.first()
}
