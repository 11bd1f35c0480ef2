//! Short ways to build and read the facts that changed in 0.2.

use super::{Category, LeadIn, Line, LoggedPrompt, Mark, Metering, Round, StepBody, ThreadFacts, TokenCounts};
use crate::logs::{MAX_NAME_BYTES, is_whole};
use crate::v0_2::{Answer, EventBody, Prompt};

/// How many of a thread's latest models are searched before one is listed again.
const RECENT_MODELS: usize = 16;

impl ThreadFacts {
    /// A thread of which nothing else is known yet.
    pub fn new(id: String, category: Option<Category>) -> Self {
        Self {
            id,
            category,
            session: None,
            parent: None,
            call: None,
            likeness: None,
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
            is_second_hand: false,
            models: Vec::new(),
            rounds: Vec::new(),
            steps: Vec::new(),
        }
    }

    /// Adds a request to the model that the thread runs on, and returns its place among the rounds.
    pub fn request(&mut self, mark: Mark, at: u64, usage: TokenCounts) -> usize {
        let model = self.model.as_deref().map(|model| place_of(model, &mut self.models));
        self.rounds.push(Round { model, usage: Some(usage), ..Round::new(mark, at) });
        self.rounds.len() - 1
    }

    /// Adds a request to a model that the thread need not run on. A blank name means the thread's model.
    pub fn request_to(&mut self, model: &str, mark: Mark, at: u64, usage: TokenCounts) -> usize {
        let (round, model) = (self.request(mark, at, usage), &model[..model.floor_char_boundary(MAX_NAME_BYTES)]);
        if !model.is_empty() {
            self.rounds[round].model = Some(place_of(model, &mut self.models));
        }
        round
    }

    /// The model that answered in one of the thread's rounds.
    pub fn model_of(&self, round: &Round) -> Option<&str> {
        round.model.and_then(|place| self.models.get(place as usize)).or(self.model.as_ref()).map(String::as_str)
    }
}

fn place_of(model: &str, models: &mut Vec<String>) -> u32 {
    let known = models.iter().enumerate().rev().take(RECENT_MODELS).find(|(_, known)| *known == model);
    known.map(|(place, _)| place).unwrap_or_else(|| {
        models.push(model.to_owned());
        models.len() - 1
    }) as u32
}

impl Round {
    pub(super) fn new(mark: Mark, at: u64) -> Self {
        Self { mark: mark.value(), at, model: None, usage: None, tool_calls: 0, mutations: 0, possible_writes: 0 }
    }
}

impl Metering {
    /// Whether each round is one request, made at its time.
    pub fn is_by_request(self) -> bool {
        matches!(self, Self::Requests | Self::RequestsAfterCopies)
    }
}

impl StepBody {
    /// What the user wrote in `line`, after the agent's `final_message`.
    pub fn prompt(prompt: Prompt, final_message: Option<String>, line: Line) -> Self {
        let mut logged = LoggedPrompt::new(prompt, final_message);
        logged.text.take_if(|text| !is_whole(text, line));
        Self::Prompted(logged)
    }

    pub fn answer(Answer { question, reply }: Answer) -> Self {
        let replies_to = Some(LeadIn::Question(question));
        Self::Prompted(LoggedPrompt {
            text: Some(reply),
            starts_turn: false,
            signs: Vec::new(),
            replies_to,
            gate: None,
        })
    }
}

impl LoggedPrompt {
    /// What the user wrote after the agent's `final_message`.
    pub fn new(Prompt { text, starts_turn, signs, .. }: Prompt, final_message: Option<String>) -> Self {
        let replies_to = final_message.filter(|_| starts_turn).map(LeadIn::FinalMessage);
        Self { text: Some(text), starts_turn, signs, replies_to, gate: None }
    }

    /// The events that a hook would have seen.
    pub fn events(&self) -> Vec<EventBody> {
        let text = self.text.clone().unwrap_or_default();
        let prompt =
            |text| EventBody::Prompt(Prompt { signs: self.signs.clone(), ..Prompt::human(text, self.starts_turn) });
        match self.replies_to.clone() {
            Some(LeadIn::Question(question)) => vec![EventBody::Answer(Answer { question, reply: text })],
            Some(LeadIn::FinalMessage(message)) => vec![EventBody::FinalMessage(message), prompt(text)],
            None => vec![prompt(text)],
        }
    }
}
