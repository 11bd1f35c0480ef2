//! Keeps subagents within what the human allowed for the turn: how many, how deep, with how much
//! history, and how a failed one may be retried.

mod briefing;
mod ledger;
mod packet;
mod record;
mod refusal;
mod rules;
mod settings;

use subwarden_sdk::{Effect, EventBody, Failure, Outcome, Policy, PromptOrigin, Records};

use ledger::Ledger;
use refusal::Refusal;
use settings::{Mode, Settings};

subwarden_sdk::export_policy!(BudgetPolicy, "../manifest.toml");

pub struct BudgetPolicy;

type Call = subwarden_sdk::Call<Settings>;

impl Policy for BudgetPolicy {
    type Settings = Settings;
    type State = Ledger;

    fn decide(call: &Call, ledger: &Ledger) -> Result<Vec<Effect>, Failure> {
        let ledger = ledger.clone().in_turn(call.session.turn);
        let refusals = match &call.event.body {
            EventBody::Prompt(prompt) if prompt.origin == PromptOrigin::Human => {
                return Ok(briefing::effects(call, &ledger));
            }
            EventBody::Spawn(spawn) if !ledger.has_seen(&spawn.call) => {
                let refusals = rules::judge_spawn(call, &ledger, spawn);
                if refusals.is_empty() && call.settings.mode != Mode::Observe {
                    return Ok(packet::advice(call, spawn).into_iter().collect());
                }
                refusals
            }
            EventBody::Message(message) if !ledger.has_seen(&message.call) => {
                rules::judge_message(call, &ledger, message).into_iter().collect()
            }
            _ => Vec::new(),
        };
        Ok(object(call.settings.mode, &refusals))
    }

    fn commit(call: &Call, outcome: &Outcome, ledger: &mut Ledger) -> Result<Records, Failure> {
        if outcome.denial.is_some() {
            return Ok(Records::default());
        }
        *ledger = std::mem::take(ledger).in_turn(call.session.turn);
        Ok(record::event(call, outcome, ledger).into())
    }
}

/// Turns broken rules into as strong an objection as the mode allows.
fn object(mode: Mode, refusals: &[Refusal]) -> Vec<Effect> {
    let Some(first) = refusals.first() else {
        return Vec::new();
    };
    let lenient = |refusal: &Refusal| mode.instead_of_denial("budget", refusal.rule(), &refusal.problem());
    match refusals.iter().map(lenient).collect::<Option<Vec<_>>>() {
        Some(effects) => effects.into_iter().flatten().collect(),
        None => vec![Effect::Deny(refusal::denial(first, &refusals[1..]))],
    }
}
