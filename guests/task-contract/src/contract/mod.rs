//! A task contract: what a subagent is to do, and what it may touch.

mod budgets;
mod entries;
mod parse;
pub mod source;
mod tag;

use serde::{Deserialize, Serialize};

pub use budgets::Budgets;
pub use parse::{Problem, parse};
pub use tag::Tag;

use crate::paths::PathBase;
use crate::region::Region;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Discovery,
    Implementation,
    Validation,
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Self::Discovery => "discovery",
            Self::Implementation => "implementation",
            Self::Validation => "validation",
        }
    }

    /// Parses a phase name in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        let word = name.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty())?;
        [Self::Discovery, Self::Implementation, Self::Validation]
            .into_iter()
            .find(|phase| word.eq_ignore_ascii_case(phase.name()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    Phase,
    Goal,
    Own,
    MayRead,
    Reference,
    InScope,
    OutOfScope,
    MustPreserve,
    MustNot,
    Exit,
    Blocked,
    Budget,
}

impl Field {
    /// All fields with their names, in the order in which they are written.
    pub const ALL: [(Self, &str); 12] = [
        (Self::Phase, "PHASE"),
        (Self::Goal, "GOAL"),
        (Self::Own, "OWN"),
        (Self::MayRead, "MAY READ"),
        (Self::Reference, "REFERENCE"),
        (Self::InScope, "IN SCOPE"),
        (Self::OutOfScope, "OUT OF SCOPE"),
        (Self::MustPreserve, "MUST PRESERVE"),
        (Self::MustNot, "MUST NOT"),
        (Self::Exit, "EXIT"),
        (Self::Blocked, "BLOCKED"),
        (Self::Budget, "BUDGET"),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    fn from_label(label: &str) -> Option<Self> {
        let label = label.replace('_', " ");
        Self::ALL.into_iter().find(|(_, name)| name.eq_ignore_ascii_case(&label)).map(|(field, _)| field)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contract {
    pub phase: Phase,
    /// The text of each field as it was written, without the Markdown around its label.
    texts: Vec<(Field, String)>,
    pub own: Vec<Region>,
    /// The paths in MAY READ and REFERENCE.
    pub readable: Vec<Region>,
    /// The paths in MUST NOT.
    pub forbidden: Vec<Region>,
    pub budgets: Budgets,
}

impl Contract {
    pub fn text(&self, field: Field) -> &str {
        self.texts.iter().find(|(named, _)| *named == field).map_or("", |(_, text)| text)
    }

    /// A short contract that says nothing of files may write anywhere.
    pub fn bounds_writing(&self) -> bool {
        self.phase != Phase::Implementation || !self.own.is_empty()
    }

    /// A short contract that says nothing of a phase or of reading has no budget of reads.
    pub fn bounds_reading(&self) -> bool {
        [Field::Phase, Field::MayRead].iter().any(|&field| !self.text(field).is_empty())
            || ["reads", "turns", "calls"].iter().any(|key| self.text(Field::Budget).to_lowercase().contains(key))
    }

    /// The commands that EXIT quotes, which the subagent may run as tests.
    pub fn exit_commands(&self) -> impl Iterator<Item = &str> {
        let quoted = self.text(Field::Exit).split('`').skip(1).step_by(2);
        quoted.flat_map(|line| line.split(['&', '|', ';'])).map(str::trim).filter(|command| !command.is_empty())
    }

    /// Makes absolute paths inside the project relative to it, so that they match the paths of calls.
    pub fn rooted_in(mut self, project: Option<&str>) -> Self {
        for region in self.own.iter_mut().chain(&mut self.readable).chain(&mut self.forbidden) {
            region.path = PathBase { project, cwd: None }.normalise(&region.path);
        }
        self
    }

    /// Returns text that parses to the same contract.
    pub fn render(&self) -> String {
        render(self.texts.iter().map(|(field, text)| (*field, text.as_str())))
    }
}

pub fn render<'a>(fields: impl IntoIterator<Item = (Field, &'a str)>) -> String {
    fields.into_iter().map(|(field, text)| format!("{}: {}\n", field.name(), text.replace('\n', "\n  "))).collect()
}
