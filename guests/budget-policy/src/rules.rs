//! Which rules a spawn or a message would break.

use subwarden_sdk::{Actor, Effort, GateMode, History, Message, Recipient, Route, Spawn};

use crate::ledger::{Attempt, Ledger};
use crate::refusal::{ModelSource, Refusal};
use crate::settings::{Settings, Tier};
use crate::{Call, packet};

/// Turns of history that a child may inherit without an exception.
const MAX_FORKED_TURNS: u32 = 3;

/// One final refusal, or every correctable one, so that the model can mend them in one go.
pub fn judge_spawn(call: &Call, ledger: &Ledger, spawn: &Spawn) -> Vec<Refusal> {
    let (settings, gate) = (&call.settings, &call.session.gate);
    let depth = match &call.event.actor {
        Actor::Child(parent) => parent.depth.saturating_add(1),
        Actor::Root | Actor::Unknown => 1,
    };
    if depth > settings.max_depth {
        return vec![Refusal::TooDeep { max_depth: settings.max_depth }];
    }
    if spawn.route == Route::Workflow {
        return if gate.workflow { Vec::new() } else { vec![Refusal::Workflow] };
    }

    let mut refusals = Vec::new();
    if !settings.exempts(spawn.role.as_deref()) {
        if let Some(refusal) = spawning_closed(call, ledger) {
            return vec![refusal];
        }
        let limit = settings.limit(gate);
        match ledger.retried_by(spawn.task_name.as_deref()) {
            Some(failed) => refusals.extend(dearer_retry(settings, &ledger.tasks[failed].attempts[0], spawn)),
            None if ledger.used() >= limit => {
                return vec![Refusal::OverBudget { limit, ceiling: settings.max_requested_children }];
            }
            None => {}
        }
    }
    if inherits_too_much(spawn.history) && !gate.history && !packet::justifies_history(spawn) {
        refusals.push(Refusal::FullHistory { advice: spawn.isolation_advice.clone() });
    }
    refusals.extend(over_ceiling(settings, spawn));
    refusals
}

pub fn judge_message(call: &Call, ledger: &Ledger, message: &Message) -> Option<Refusal> {
    let restarts: Vec<_> = charged_restarts(&call.settings, message).collect();
    restarts.first()?;
    let follow_ups: Vec<_> =
        restarts.into_iter().filter(|recipient| retried_by_message(ledger, recipient).is_none()).collect();
    if follow_ups
        .iter()
        .filter_map(|recipient| recipient.child.as_ref()?.call.as_deref())
        .any(|key| ledger.is_superseded(key))
    {
        return Some(Refusal::AlreadyRetried);
    }
    let follow_ups = follow_ups.len();
    let limit = call.settings.max_follow_ups;
    spawning_closed(call, ledger).or_else(|| {
        (follow_ups > 0 && ledger.follow_ups.len() + follow_ups > limit as usize)
            .then_some(Refusal::FollowUps { limit })
    })
}

/// The recipients that a message sets to work again, less those in exempt roles.
pub fn charged_restarts<'a>(settings: &'a Settings, message: &'a Message) -> impl Iterator<Item = &'a Recipient> {
    message.recipients.iter().filter(|recipient| {
        recipient.restarts && !settings.exempts(recipient.child.as_ref().and_then(|child| child.role.as_deref()))
    })
}

/// Restarting a child that failed in this turn is that task's retry.
pub fn retried_by_message(ledger: &Ledger, recipient: &Recipient) -> Option<usize> {
    let task = ledger.task_of(recipient.child.as_ref()?.call.as_deref()?)?;
    ledger.failures().any(|(failed, _)| failed == task).then_some(task)
}

fn spawning_closed(call: &Call, ledger: &Ledger) -> Option<Refusal> {
    let max_retries = call.settings.max_retries;
    if call.session.gate.mode == GateMode::Off {
        let was_read = call.session.gate.reason != "prompt-not-read";
        return Some(if was_read { Refusal::NoOptIn } else { Refusal::PromptNotRead });
    }
    ledger.failures().any(|(_, task)| task.retries() >= max_retries).then_some(Refusal::RetriesSpent { max_retries })
}

fn inherits_too_much(history: History) -> bool {
    match history {
        History::Isolated => false,
        History::Turns(turns) => turns > MAX_FORKED_TURNS,
        History::Full => true,
    }
}

fn dearer_retry(settings: &Settings, first: &Attempt, spawn: &Spawn) -> impl Iterator<Item = Refusal> {
    let model = spawn.requested.model.as_ref().filter(|&model| {
        let is = |other: &Option<String>| other.as_ref().is_some_and(|other| other.eq_ignore_ascii_case(model));
        // A model with no tier is taken at its worst: dear as the retry, cheap as the first attempt.
        let first_tier = first.model.as_ref().and_then(|first| settings.tier(first)).unwrap_or(Tier::Light);
        !is(&spawn.defaults.model) && !is(&first.model) && settings.tier(model).unwrap_or(Tier::Top) > first_tier
    });
    let most = first.effort.unwrap_or(Effort::Medium).max(Effort::Medium);
    let effort = effective_effort(spawn).filter(|&effort| effort > most);
    [
        model.map(|model| Refusal::DearerModel { model: model.clone(), source: source(spawn) }),
        effort.map(|effort| Refusal::DearerEffort { effort, most }),
    ]
    .into_iter()
    .flatten()
}

fn over_ceiling(settings: &Settings, spawn: &Spawn) -> impl Iterator<Item = Refusal> {
    let model = effective_model(spawn)
        .filter(|_| settings.max_model_tier < Tier::Top)
        .filter(|model| settings.tier(model).unwrap_or(Tier::Top) > settings.max_model_tier);
    let effort = effective_effort(spawn).filter(|&effort| effort > settings.max_effort);
    [
        model.map(|model| Refusal::ModelCeiling {
            model: model.clone(),
            source: source(spawn),
            allowed: settings.patterns(settings.max_model_tier).join(", "),
        }),
        effort.map(|effort| Refusal::EffortCeiling { effort, most: settings.max_effort }),
    ]
    .into_iter()
    .flatten()
}

pub fn effective_model(spawn: &Spawn) -> Option<&String> {
    spawn.requested.model.as_ref().or(spawn.defaults.model.as_ref())
}

pub fn effective_effort(spawn: &Spawn) -> Option<Effort> {
    spawn.requested.effort.or(spawn.defaults.effort)
}

fn source(spawn: &Spawn) -> ModelSource {
    if spawn.model_from_role { ModelSource::Role } else { ModelSource::Call }
}
