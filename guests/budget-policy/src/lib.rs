//! Keeps subagents within what the user allowed for the turn: how many may start, how deeply they may nest, how much
//! history they may inherit, how a failed one may be retried, and how much each may use.
//!
//! `rules.rs` lists the rules for starting subagents, and `spend/` has those for subagents that run.

mod admission;
mod briefing;
mod ledger;
mod models;
mod record;
mod rules;
mod settings;
mod shell;
mod slots;
mod spend;
mod task_message;
#[cfg(test)]
mod testing;
mod violation;

use subwarden_sdk::v0_2::{Effect, EventBody, Failure, Outcome, Policy, PromptOrigin, Records, ToolAction};

use ledger::Ledger;
use settings::{Mode, Settings};

subwarden_sdk::v0_2::export_policy!(BudgetPolicy, "../manifest.toml");

pub struct BudgetPolicy;

type Call = subwarden_sdk::v0_2::Call<Settings>;

impl Policy for BudgetPolicy {
    type Settings = Settings;
    type State = Ledger;

    fn decide(call: &Call, ledger: &Ledger) -> Result<Vec<Effect>, Failure> {
        let mut ledger = ledger.clone().in_turn(call.session.turn, &call.session.gate);
        let mut effects = spend::advance(call, &mut ledger, true);
        if !effects.iter().any(|effect| matches!(effect, Effect::Deny(_) | Effect::Halt(_))) {
            effects.extend(delegation_effects(call, &ledger));
        }
        Ok(effects)
    }

    fn commit(call: &Call, outcome: &Outcome, ledger: &mut Ledger) -> Result<Records, Failure> {
        *ledger = std::mem::take(ledger).in_turn(call.session.turn, &call.session.gate);
        spend::record(call, outcome, ledger);
        Ok(if outcome.denial.is_some() { Records::default() } else { record::event(call, outcome, ledger).into() })
    }
}

/// Applies the rules on which subagents may start.
fn delegation_effects(call: &Call, ledger: &Ledger) -> Vec<Effect> {
    let violations = match &call.event.body {
        EventBody::Prompt(prompt) if prompt.origin == PromptOrigin::Human => {
            return briefing::effects(call, ledger, prompt.concurrency_cap);
        }
        EventBody::Answer(_) => return briefing::effects(call, ledger, None),
        EventBody::ToolRequested(tool) => {
            return match (rules::halt_if_excess(call, ledger), &tool.action) {
                (Some(halt), _) => vec![halt],
                (None, ToolAction::Shell(line)) => shell::effects(call, line),
                (None, _) => Vec::new(),
            };
        }
        EventBody::Spawn(spawn) if !ledger.has_seen(&spawn.call) => {
            let violations = rules::check_spawn(call, ledger, spawn);
            if violations.is_empty() && call.settings.mode != Mode::Observe {
                let warning = models::dearer_default_warning(call, ledger, spawn);
                return task_message::advice(call, spawn).into_iter().chain(warning).collect();
            }
            violations
        }
        EventBody::Message(message) if !ledger.has_seen(&message.call) => rules::check_message(call, ledger, message),
        _ => Vec::new(),
    };
    violation::effects(call.settings.mode, &violations)
}
