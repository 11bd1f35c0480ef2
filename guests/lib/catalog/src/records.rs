//! The records that the index stores in addition to its term table.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::names::NamePattern;

/// The position of a record in the index.
pub type Target = u16;

/// The part of the index that is decoded for every prompt. Records are ordered: routes, then roles, then cues.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    pub roles: Range<Target>,
    /// The names of the roles, by which the user may ask for them.
    pub role_names: Vec<String>,
    pub cues: Range<Target>,
    /// Routes that get one extra point if the prompt is a question, and another if it contains a cue.
    pub knowledge: Vec<Target>,
    /// Routes about delegation itself.
    pub delegation: Vec<Target>,
    /// Routes whose advice comes first when the prompt is a question.
    pub questions: Vec<Target>,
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
    /// The installed skill that the hint names.
    pub skill: Option<String>,
    /// The route needs a skill that is not installed. It is kept only so that `explain` can report that.
    pub lacks_skill: bool,
    /// The route's signals were derived from a skill's name and description, so they are less reliable.
    pub is_derived: bool,
    /// The model could take this hint as permission to start subagents.
    pub orchestrates: bool,
    pub is_about_delegation: bool,
    pub hint: String,
    pub hint_gate_off: Option<String>,
    pub markers: Vec<String>,
    pub intents: Vec<Intent>,
}

/// A specific request within a route that has its own hint.
#[derive(Debug, Serialize, Deserialize)]
pub struct Intent {
    pub id: String,
    pub hint: String,
    /// The positions of the route's signals that indicate this intent.
    pub signals: Range<u16>,
}

/// A topic that a hint can tell the model to search for.
#[derive(Debug, Serialize, Deserialize)]
pub struct Cue {
    pub concept: String,
}

/// A single hint that replaces the hints of two routes when both match.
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

/// Text that the model receives before or after a call of a matching tool.
#[derive(Debug, Serialize, Deserialize)]
pub struct Reminder {
    pub id: String,
    pub tools: NamePattern,
    /// Set for a card, which describes an MCP server and must not apply to built-in tools with matching names.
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

/// The test that decides whether a tool call is dangerous.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    MutatingSql,
    EveryCall,
}
