//! The router's state within a session. It contains ids but never prompt text.

use serde::{Deserialize, Serialize};
use subwarden_sdk::v0_2::Actor;

use crate::Call;
use crate::dialogue::OpenQuestion;
use crate::turn::TurnMemory;

/// Every call loads the state, so it must stay small. Dropping the oldest entry at worst repeats a hint.
const MAX_SENT_TOPICS: usize = 256;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// The user's latest choice for the session, from `+agents=session` or `+agents=0`. It overrides
    /// the default mode.
    pub standing: Option<bool>,
    /// The number that came with `+agents=session`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub standing_children: Option<u32>,
    /// The present turn does the work of a command that starts subagents.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_in_command: bool,
    /// The latest turn, if it was interrupted or failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unfinished_turn: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<OpenQuestion>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    said: Vec<SentTopic>,
    /// Caches, by route id, whether the project has one of the route's marker files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    markers: Vec<(String, bool)>,
}

/// A hint or reminder that was sent to an agent and is still in its context.
#[derive(Serialize, Deserialize)]
struct SentTopic {
    /// The subagent's id, or an empty string for the main agent.
    agent: String,
    topic: Topic,
    turn: u32,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Topic {
    Hint(String),
    Role(String),
    Before(String),
    After(String),
}

/// What one event adds to the state.
#[derive(Default)]
pub struct StateUpdate {
    pub turn: Option<TurnMemory>,
    pub sent: Vec<Topic>,
    pub markers: Vec<(String, bool)>,
}

impl State {
    /// The turn in which the event's agent was last told about the topic.
    pub fn last_sent_in(&self, call: &Call, topic: &Topic) -> Option<u32> {
        self.said.iter().find(|said| said.agent == agent(call) && said.topic == *topic).map(|said| said.turn)
    }

    pub fn has_markers(&self, route: &str) -> Option<bool> {
        self.markers.iter().find(|(id, _)| id == route).map(|&(_, found)| found)
    }

    pub fn apply(&mut self, call: &Call, update: StateUpdate) {
        self.said.retain(|said| said.agent != agent(call) || !update.sent.contains(&said.topic));
        let said = |topic| SentTopic { agent: agent(call).into(), topic, turn: call.session.turn };
        self.said.extend(update.sent.into_iter().map(said));
        self.said.drain(..self.said.len().saturating_sub(MAX_SENT_TOPICS));
        self.markers.extend(update.markers);
        if let Some(TurnMemory { standing, is_in_command }) = update.turn {
            self.is_in_command = is_in_command;
            if let Some((is_open, children)) = standing {
                (self.standing, self.standing_children) = (Some(is_open), children);
            }
        }
    }

    /// Forgets what the event's agent was told, because its context was compacted or cleared.
    pub fn clear_context(&mut self, call: &Call) {
        self.said.retain(|said| said.agent != agent(call));
        self.markers.clear();
    }
}

fn agent(call: &Call) -> &str {
    match &call.event.actor {
        Actor::Root => "",
        Actor::Child(child) => &child.id,
        Actor::Unknown => "?",
    }
}
