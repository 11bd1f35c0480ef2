//! Keeps subagents within what the user allowed for the turn: how many may start, how deeply they may nest, how much
//! history they may inherit, and how a failed one may be retried.
//!
//! The rules and their unit tests are in `rules.rs`.

mod briefing;
mod ledger;
mod record;
mod rules;
mod settings;
mod task_message;
#[cfg(test)]
mod testing;
mod violation;

use subwarden_sdk::v0_2::{Effect, EventBody, Failure, Outcome, Policy, PromptOrigin, Records};

use ledger::Ledger;
use settings::{Mode, Settings};

subwarden_sdk::v0_2::export_policy!(BudgetPolicy, "../manifest.toml");

pub struct BudgetPolicy;

type Call = subwarden_sdk::v0_2::Call<Settings>;

impl Policy for BudgetPolicy {
    type Settings = Settings;
    type State = Ledger;

    fn decide(call: &Call, ledger: &Ledger) -> Result<Vec<Effect>, Failure> {
        let ledger = ledger.clone().in_turn(call.session.turn);
        let violations = match &call.event.body {
            EventBody::Prompt(prompt) if prompt.origin == PromptOrigin::Human => {
                return Ok(briefing::effects(call, &ledger));
            }
            EventBody::Spawn(spawn) if !ledger.has_seen(&spawn.call) => {
                let violations = rules::check_spawn(call, &ledger, spawn);
                if violations.is_empty() && call.settings.mode != Mode::Observe {
                    return Ok(task_message::advice(call, spawn).into_iter().collect());
                }
                violations
            }
            EventBody::Message(message) if !ledger.has_seen(&message.call) => {
                rules::check_message(call, &ledger, message)
            }
            _ => Vec::new(),
        };
        Ok(violation::effects(call.settings.mode, &violations))
    }

    fn commit(call: &Call, outcome: &Outcome, ledger: &mut Ledger) -> Result<Records, Failure> {
        if outcome.denial.is_some() {
            return Ok(Records::default());
        }
        *ledger = std::mem::take(ledger).in_turn(call.session.turn);
        Ok(record::event(call, outcome, ledger).into())
    }
}
