//! Helpers that fill in a thread's facts while its log is read.

use super::marks::likeness;
use super::{
    Category, Fate, Json, Line, LoggedMessage, LoggedPrompt, LoggedReport, LoggedSpawn, Mark, Metering, Round, Step,
    StepBody, ThreadFacts, Usage,
};
use crate::{ModelChoice, Route};

/// How many steps back to search for the spawn that a result belongs to. Both are in the same batch of calls.
const SPAWN_WINDOW: usize = 512;

/// What a tool call says about progress.
#[derive(Clone, Copy, PartialEq)]
pub enum ToolUse {
    /// It changes no file.
    Harmless,
    /// The log cannot prove that it changed no file.
    PossibleWrite,
}

impl ThreadFacts {
    /// A thread of which nothing else is known yet.
    pub fn new(id: String, category: Option<Category>) -> Self {
        Self {
            id,
            category,
            session: None,
            parent: None,
            call: None,
            route: None,
            depth: None,
            address: None,
            role: None,
            task_name: None,
            project: None,
            model: None,
            effort: None,
            history: None,
            forked_from: None,
            metering: Metering::Absent,
            doubt: None,
            rounds: Vec::new(),
            steps: Vec::new(),
        }
    }

    /// Adds a model request, and returns its place among the rounds.
    pub fn request(&mut self, mark: Mark, at: u64, usage: Usage) -> usize {
        let (mark, usage) = (mark.value(), Some(usage));
        self.rounds.push(Round { mark, at, usage, tool_calls: 0, mutations: 0, possible_writes: 0 });
        self.rounds.len() - 1
    }

    /// The round that tool calls are added to: the latest, or one with no request.
    pub fn round(&mut self, at: u64) -> &mut Round {
        if self.rounds.is_empty() {
            let mark = Mark::of(&self.id).and(at).value();
            self.rounds.push(Round { mark, at, usage: None, tool_calls: 0, mutations: 0, possible_writes: 0 });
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
            self.model = Some(model[..model.floor_char_boundary(super::MAX_NAME_BYTES)].to_owned());
        }
    }
}

impl LoggedSpawn {
    /// A direct spawn of which nothing else is known yet.
    pub fn new(call: &str) -> Self {
        Self {
            call: call.to_owned(),
            route: Route::Direct,
            task_name: None,
            role: None,
            requested: ModelChoice::UNNAMED,
            history: None,
            turns_asked: None,
            topic: None,
            likeness: None,
            message: None,
            input: None,
            fate: Fate::Unknown,
        }
    }

    /// Adds the task and the call's arguments. Their text is kept only for a replay.
    pub fn with_task(self, task: Option<String>, arguments: Json, replay: bool) -> Self {
        let input = arguments.source().filter(|_| replay).map(|json| String::from_utf8_lossy(json).into_owned());
        Self { likeness: task.as_deref().map(likeness), message: task.filter(|_| replay), input, ..self }
    }
}

impl StepBody {
    /// What a human wrote in `line`.
    pub fn prompt(text: String, starts_turn: bool, asks_for_children: bool, line: Line) -> Self {
        // A pasted image also counts as dropped bytes. A text this short was not cut, so it is still whole.
        let is_whole = line.dropped == 0 || text.len() < 512;
        Self::Prompted(LoggedPrompt { text: is_whole.then_some(text), starts_turn, asks_for_children, gate: None })
    }

    pub fn message(call: &str, target: String, wakes: bool) -> Self {
        Self::Messaged(LoggedMessage { call: call.to_owned(), target, wakes })
    }
}

impl LoggedReport {
    pub const UNSEEN: Self = Self { characters: 0, blocked: false };

    /// Measures the string `text` of `line`.
    pub fn of(text: Json, line: Line) -> Self {
        let text = text.text().unwrap_or_default();
        let characters = (text.chars().count() as u64 + line.dropped).try_into().unwrap_or(u32::MAX);
        Self { characters, blocked: text.contains("BLOCKED") }
    }
}

impl Usage {
    pub const NOTHING: Self = Self { input: 0, cached_input: 0, output: 0 };

    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            cached_input: self.cached_input.saturating_add(other.cached_input),
            output: self.output.saturating_add(other.output),
        }
    }

    /// How far a running total has grown. None if it has fallen.
    pub fn since(self, before: Self) -> Option<Self> {
        Some(Self {
            input: self.input.checked_sub(before.input)?,
            cached_input: self.cached_input.saturating_sub(before.cached_input),
            output: self.output.checked_sub(before.output)?,
        })
    }
}
