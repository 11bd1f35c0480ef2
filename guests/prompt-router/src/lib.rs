//! Keeps the opt-in gate, and tells the model what it would otherwise miss: a fitting skill, the
//! project's instructions, the rules of a tool.
//!
//! Routing reads an index that `catalog-builder` compiled. Without a usable one it says nothing,
//! and the gate works all the same.

mod gate;
mod hints;
mod mounts;
mod reminders;
mod settings;
mod startup;
mod state;
#[cfg(test)]
mod tests;
mod turn;

use std::cell::Cell;

use subwarden_sdk::{Effect, EventBody, Failure, Outcome, Policy, PromptOrigin, Records, SessionSource};

use mounts::Mounts;
use settings::Settings;
use state::{Lessons, State};

subwarden_sdk::export_policy!(PromptRouter, "../manifest.toml");

type Call = subwarden_sdk::Call<Settings>;

/// The host refuses a longer answer whole, gate included.
const MAX_EFFECTS: usize = 64;

const CHILD_NOTICE: &str = "You are a subagent. Keep to the task and the scope that you were given, stop when it is \
    done, and report briefly. Start no subagents of your own unless your task says that you may.";

thread_local! {
    /// Spares `commit` from routing the event a second time. A new instance finds it empty, and does.
    static LAST_LESSONS: Cell<Option<Lessons>> = const { Cell::new(None) };
}

pub struct PromptRouter;

impl Policy for PromptRouter {
    type Settings = Settings;
    type State = State;

    fn decide(call: &Call, state: &State) -> Result<Vec<Effect>, Failure> {
        let answer = answer(call, state);
        LAST_LESSONS.set(Some(answer.lessons));
        Ok(answer.effects)
    }

    fn commit(call: &Call, outcome: &Outcome, state: &mut State) -> Result<Records, Failure> {
        let lessons = LAST_LESSONS.take().unwrap_or_else(|| answer(call, state).lessons);
        // A denial drops all added context, so the model has not read it.
        if outcome.denial.is_none() {
            state.learn(call, lessons);
        }
        match &call.event.body {
            EventBody::Prompt(prompt) if prompt.origin == PromptOrigin::Human => {
                turn::remember(&call.session.gate, state);
            }
            EventBody::Compaction(_) | EventBody::SessionStarted(SessionSource::Compacted) => state.forget(call),
            // The conversation was cleared. In the first turn it may only be a start that is reported late.
            EventBody::SessionStarted(SessionSource::Fresh) if call.session.turn > 1 => state.forget(call),
            _ => {}
        }
        Ok(Records::default())
    }
}

/// What to do about an event, and what to remember if it is done.
#[derive(Default)]
struct Answer {
    effects: Vec<Effect>,
    lessons: Lessons,
}

fn answer(call: &Call, state: &State) -> Answer {
    let mut answer = Answer::default();
    let mounts = Mounts::new(&call.folders);
    match &call.event.body {
        EventBody::Prompt(prompt) if prompt.origin == PromptOrigin::Human => {
            let turn = turn::read(call, prompt, state, &mut answer.effects);
            hints::route(call, &prompt.text, &turn, state, &mounts, &mut answer);
        }
        // A fork has its parent's conversation, and so all of this already.
        EventBody::SessionStarted(source) if *source != SessionSource::Forked => {
            answer.effects = startup::effects(call, &mounts);
        }
        EventBody::ChildStarted(_) if call.settings.child_notice && !call.session.is_observed() => {
            answer.effects.push(Effect::instruct("child-limits", CHILD_NOTICE));
        }
        EventBody::ToolRequested(tool) => reminders::before(call, tool, state, &mounts, &mut answer),
        EventBody::ToolFinished(result) => reminders::after(call, result, state, &mounts, &mut answer),
        _ => {}
    }
    answer.effects.truncate(MAX_EFFECTS);
    answer
}
