//! Holds subagents to their task contracts, and keeps one writer per file.

mod activity;
mod binding;
mod briefing;
mod checkpoint;
mod commands;
mod component;
mod contract;
mod dispatch;
mod ending;
mod labels;
mod ledger;
mod messages;
mod paths;
mod reading;
mod record;
mod region;
mod report;
mod settings;
mod shell;
mod task;
#[cfg(test)]
mod tests;
mod text;
mod tool_use;
mod violation;
mod wrap_up;

use subwarden_sdk::v0_2::{Actor, ChildEnd, Effect, Ending, EventBody, Failure, Outcome, Policy, Records, Route};

use commands::{Finding, Severity, Standing, check, file_name, repair, scaffold, standings};
use contract::Phase;
use ledger::Ledger;
use settings::Settings;

subwarden_sdk::v0_2::export_policy!(TaskContract, "../manifest.toml");

pub struct TaskContract;

type Call = subwarden_sdk::v0_2::Call<Settings>;

impl Policy for TaskContract {
    type Settings = Settings;
    type State = Ledger;

    fn decide(call: &Call, ledger: &Ledger) -> Result<Vec<Effect>, Failure> {
        let mut ledger = ledger.clone();
        let at = ledger.track_event(call);
        let mut effects = briefing::effects(call, &ledger, at);
        if call.event.actor == Actor::Root && call.event.body.carries_context() {
            effects.extend(wrap_up::announce(&mut ledger));
        }
        effects.extend(match (&call.event.body, at) {
            (EventBody::Spawn(spawn), _) if spawn.route == Route::Direct && !ledger.has_seen(&spawn.call) => {
                dispatch::check(call, &ledger, spawn)
            }
            (EventBody::Message(message), _) if !ledger.has_seen(&message.call) => {
                messages::check(call, &ledger, message)
            }
            (EventBody::ToolRequested(tool), Some(at)) => {
                let activity = tool_use::activity(call, &ledger.tasks[at], tool);
                wrap_up::judge(call, &mut ledger, at, tool, &activity)
            }
            (EventBody::ChildEnded(ChildEnd { ending: Ending::Completed(report), .. }), Some(at)) => {
                ending::check(call, &ledger.tasks[at], report)
            }
            _ => Vec::new(),
        });
        Ok(effects)
    }

    fn commit(call: &Call, outcome: &Outcome, ledger: &mut Ledger) -> Result<Records, Failure> {
        Ok(record::event(call, outcome, ledger))
    }
}
