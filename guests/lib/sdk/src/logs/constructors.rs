//! Short ways to build and add up the facts of a log.

use super::{
    Category, Fate, Json, Line, LoggedPrompt, LoggedReport, LoggedSpawn, Mark, Metering, Round, StepBody, ThreadFacts,
    Usage, is_whole, likeness,
};
use crate::{ModelChoice, Route};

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
        self.rounds.push(Round { usage: Some(usage), ..Round::new(mark, at) });
        self.rounds.len() - 1
    }
}

impl Round {
    pub(super) fn new(mark: Mark, at: u64) -> Self {
        Self { mark: mark.value(), at, usage: None, tool_calls: 0, mutations: 0, possible_writes: 0 }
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
        let text = is_whole(&text, line).then_some(text);
        Self::Prompted(LoggedPrompt { text, starts_turn, asks_for_children, gate: None })
    }
}

impl LoggedReport {
    pub const UNSEEN: Self = Self { characters: 0, blocked: false };

    /// Measures the string `text` of `line`.
    pub fn of(text: Json, line: Line) -> Self {
        let report = Self::of_text(&text.text().unwrap_or_default());
        Self { characters: report.characters.saturating_add(line.dropped.try_into().unwrap_or(u32::MAX)), ..report }
    }

    pub fn of_text(text: &str) -> Self {
        Self { characters: text.chars().count().try_into().unwrap_or(u32::MAX), blocked: text.contains("BLOCKED") }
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
