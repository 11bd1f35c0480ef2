//! The gate policy. It sets the opt-in gate from each prompt, and gives the model context that it would
//! otherwise miss: a matching skill, the project's instructions, or the rules for a tool.
//!
//! Routing reads an index that `catalog-builder` compiled. Without a usable index there are no hints,
//! but the gate still works.

mod dialogue;
mod hints;
mod mounts;
mod reminders;
mod settings;
mod signs;
mod startup;
mod state;
#[cfg(test)]
mod tests;
mod turn;

use std::cell::Cell;

use subwarden_sdk::v0_2::{Effect, EventBody, Failure, Outcome, Policy, PromptOrigin, Records, SessionSource, TurnEnd};

use mounts::Mounts;
use settings::Settings;
use state::{State, StateUpdate};

subwarden_sdk::v0_2::export_policy!(PromptRouter, "../manifest.toml");

type Call = subwarden_sdk::v0_2::Call<Settings>;

/// The host discards an answer with more effects than this, including the effect that sets the gate.
const MAX_EFFECTS: usize = 64;

const SUBAGENT_NOTICE: &str = "You are a subagent. Keep to the task and the scope that you were given, stop when it is \
    done, and report briefly. Start no subagents of your own unless your task says that you may.";

thread_local! {
    /// Saves `commit` from routing the event a second time. In a new instance it is empty, so `commit`
    /// routes again.
    static PENDING_UPDATE: Cell<Option<StateUpdate>> = const { Cell::new(None) };
}

pub struct PromptRouter;

impl Policy for PromptRouter {
    type Settings = Settings;
    type State = State;

    fn decide(call: &Call, state: &State) -> Result<Vec<Effect>, Failure> {
        let answer = answer(call, state);
        PENDING_UPDATE.set(Some(answer.update));
        Ok(answer.effects)
    }

    fn commit(call: &Call, outcome: &Outcome, state: &mut State) -> Result<Records, Failure> {
        let update = PENDING_UPDATE.take().unwrap_or_else(|| answer(call, state).update);
        // A denial drops all added context, so the model has not read it.
        if outcome.denial.is_none() {
            state.apply(call, update);
        }
        match &call.event.body {
            EventBody::FinalMessage(message) => dialogue::remember_question(call, message, state),
            EventBody::TurnEnded(end) => {
                state.unfinished_turn = (*end != TurnEnd::Completed).then_some(call.session.turn)
            }
            EventBody::Compaction(_) | EventBody::SessionStarted(SessionSource::Compacted) => state.clear_context(call),
            // A fresh start after the first turn means that the conversation was cleared. In the first
            // turn, it may only be the session's start reported late.
            EventBody::SessionStarted(SessionSource::Fresh) if call.session.turn > 1 => state.clear_context(call),
            _ => {}
        }
        Ok(Records::default())
    }
}

/// The effects for an event, and the state update to apply if the event is not denied.
#[derive(Default)]
struct Answer {
    effects: Vec<Effect>,
    update: StateUpdate,
}

fn answer(call: &Call, state: &State) -> Answer {
    let mut answer = Answer::default();
    let mounts = Mounts::new(&call.folders);
    match &call.event.body {
        EventBody::Prompt(prompt) if prompt.origin == PromptOrigin::Human => {
            let catalog = mounts.index().and_then(|index| Some((index.outline()?, index)));
            let roles = catalog.as_ref().map_or(&[][..], |(outline, _)| &outline.role_names);
            let turn = turn::read_prompt(call, prompt, roles, state, &mut answer.effects);
            answer.update.turn = Some(turn.memory);
            hints::route(call, &prompt.text, &turn, state, &mounts, catalog, &mut answer);
        }
        EventBody::Answer(given) => answer.effects.extend(turn::read_answer(call, given).map(Effect::SetGate)),
        // A forked session inherits the original conversation, which already contains this context.
        EventBody::SessionStarted(source) if *source != SessionSource::Forked => {
            answer.effects = startup::effects(call, &mounts);
        }
        EventBody::ChildStarted(_) if call.settings.child_notice && !call.session.is_observed() => {
            answer.effects.push(Effect::instruct("child-limits", SUBAGENT_NOTICE));
        }
        EventBody::ToolRequested(tool) => reminders::before(call, tool, state, &mounts, &mut answer),
        EventBody::ToolFinished(result) => reminders::after(call, result, state, &mounts, &mut answer),
        _ => {}
    }
    answer.effects.truncate(MAX_EFFECTS);
    answer
}
