//! What the router remembers within a session. It holds ids, and no prompt text.

use serde::{Deserialize, Serialize};
use subwarden_sdk::Actor;

use crate::Call;

/// Every call loads the state, so it stays small. Forgetting the oldest entry only risks a repeat.
const MAX_SAID: usize = 256;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// What `+agents=session` or `+agents=0` last said. It outranks the configured default.
    pub standing: Option<bool>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    said: Vec<Said>,
    /// Routes whose markers were looked for, and whether the project has one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    markers: Vec<(String, bool)>,
}

/// Something that is still in an agent's context.
#[derive(Serialize, Deserialize)]
struct Said {
    /// Empty for the root.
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
pub struct Lessons {
    pub said: Vec<Topic>,
    pub markers: Vec<(String, bool)>,
}

impl State {
    /// The turn in which the event's agent was last told about the topic.
    pub fn said_in(&self, call: &Call, topic: &Topic) -> Option<u32> {
        self.said.iter().find(|said| said.agent == agent(call) && said.topic == *topic).map(|said| said.turn)
    }

    pub fn has_markers(&self, route: &str) -> Option<bool> {
        self.markers.iter().find(|(id, _)| id == route).map(|&(_, found)| found)
    }

    pub fn learn(&mut self, call: &Call, lessons: Lessons) {
        self.said.retain(|said| said.agent != agent(call) || !lessons.said.contains(&said.topic));
        let said = |topic| Said { agent: agent(call).into(), topic, turn: call.session.turn };
        self.said.extend(lessons.said.into_iter().map(said));
        self.said.drain(..self.said.len().saturating_sub(MAX_SAID));
        self.markers.extend(lessons.markers);
    }

    /// The event's agent has lost its context.
    pub fn forget(&mut self, call: &Call) {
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
