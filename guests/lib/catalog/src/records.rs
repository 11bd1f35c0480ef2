//! What the index holds beside its terms.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::names::NamePattern;

/// The number of a record.
pub type Target = u16;

/// What every prompt needs to know. Routes come first among the records, then roles, then cues.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    pub roles: Range<Target>,
    pub cues: Range<Target>,
    /// Routes that gain a point from a question, and one from a cue.
    pub knowledge: Vec<Target>,
    /// Routes about delegation itself.
    pub delegation: Vec<Target>,
    /// The role for work that fits no other.
    pub general_role: Option<Target>,
    pub combined: Vec<Combined>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Record {
    Route(Route),
    Role(String),
    Cue(Cue),
}

/// Something to suggest: a route of a pack, an MCP card, or a skill by itself.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Route {
    pub id: String,
    /// The skill to name. It is installed.
    pub skill: Option<String>,
    /// It needs a skill that is not installed, and is kept only so that `explain` can say so.
    pub lacks_skill: bool,
    /// Its signals come from a skill's name and description, which nobody wrote for routing.
    pub is_derived: bool,
    /// Following it could be taken as leave to delegate.
    pub orchestrates: bool,
    pub is_about_delegation: bool,
    pub hint: String,
    pub hint_gate_off: Option<String>,
    pub markers: Vec<String>,
    pub intents: Vec<Intent>,
}

/// A command of the user's that has a hint of its own.
#[derive(Debug, Serialize, Deserialize)]
pub struct Intent {
    pub id: String,
    pub hint: String,
    /// Which of the route's signals state it.
    pub signals: Range<u16>,
}

/// A subject worth searching for.
#[derive(Debug, Serialize, Deserialize)]
pub struct Cue {
    pub concept: String,
}

/// One hint in place of two.
#[derive(Debug, Serialize, Deserialize)]
pub struct Combined {
    pub id: String,
    pub routes: [String; 2],
    pub hint: String,
}

/// What packs add to the start of a session.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Startup {
    pub bootstraps: Vec<String>,
    pub expects_agents_md: bool,
}

/// What to say around the calls of some tools.
#[derive(Debug, Serialize, Deserialize)]
pub struct Reminder {
    pub id: String,
    pub tools: NamePattern,
    /// A card is about a server, whatever built-in tools its patterns happen to match.
    pub mcp_only: bool,
    pub level: Level,
    pub before: Option<String>,
    pub after: Option<String>,
    pub check: Option<Check>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    #[default]
    Hint,
    Warn,
    Block,
}

/// What makes a call dangerous.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    MutatingSql,
    EveryCall,
}
