//! Helpers that fill in a thread's facts while its log is read.

use super::{LoggedMessage, LoggedSpawn, Mark, Round, Step, StepBody, ThreadFacts, ToolUse};
use crate::logs::MAX_NAME_BYTES;

/// How many steps back to search for the spawn that a result belongs to. Both are in the same batch of calls.
const SPAWN_WINDOW: usize = 512;

impl ThreadFacts {
    /// The round that tool calls are added to: the latest, or one with no request.
    pub fn round(&mut self, at: u64) -> &mut Round {
        if self.rounds.is_empty() {
            self.rounds.push(Round::new(Mark::of(&self.id).and(at), at));
        }
        let latest = self.rounds.len() - 1;
        &mut self.rounds[latest]
    }

    pub fn tool_call(&mut self, at: u64, kind: ToolUse) {
        let round = self.round(at);
        round.tool_calls += 1;
        round.possible_writes += u32::from(kind == ToolUse::PossibleWrite);
    }

    pub fn step(&mut self, mark: Mark, at: u64, body: StepBody) {
        self.steps.push(Step { mark: mark.value(), at, body });
    }

    /// The recent spawn that a call made.
    pub fn spawn_of(&mut self, call: &str) -> Option<&mut LoggedSpawn> {
        self.steps.iter_mut().rev().take(SPAWN_WINDOW).find_map(|step| match &mut step.body {
            StepBody::Spawned(spawn) if spawn.call == call => Some(spawn),
            _ => None,
        })
    }

    /// Records the thread's model. It does not allocate if the model is unchanged.
    pub fn runs_on(&mut self, model: &str) {
        if !model.is_empty() && self.model.as_deref() != Some(model) {
            self.model = Some(model[..model.floor_char_boundary(MAX_NAME_BYTES)].to_owned());
        }
    }
}

impl StepBody {
    pub fn message(call: &str, target: String, wakes: bool) -> Self {
        Self::Messaged(LoggedMessage { call: call.to_owned(), target, wakes })
    }
}
