//! Finds the sentences about delegation in a Markdown file, and classifies each one.
//!
//! The Markdown is split into passages, sentences and words. A lexicon for each language then maps the
//! words to concepts. Patterns over those concepts say what a sentence claims, and a trained model says how likely it is
//! to be a rule.

#[cfg(test)]
mod accuracy;
mod claims;
mod lexicon;
mod model;
mod orders;
mod outline;
mod passages;
mod reader;
mod role_names;
mod sentence;
mod words;

use std::collections::BTreeSet;
use std::ops::Range;

pub use claims::Claim;
pub use lexicon::Language;
#[cfg(test)]
pub use model::Candidate;

use model::Model;
use passages::Kind;
use reader::Reader;
use role_names::RoleNames;

/// A file with none of these is not parsed at all, which keeps the session-start check cheap.
const STEMS: [&str; 19] = [
    "agent",
    "deleg",
    "エージェント",
    "에이전트",
    "coordinator",
    "orchestr",
    "liberally",
    "token consumption",
    "token/cost",
    "parallel",
    "task",
    "fan",
    "farm",
    "specialist",
    "代理",
    "智能体",
    "委",
    "派",
    "子任务",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stance {
    Legacy {
        claim: Claim,
        language: Language,
        is_sure: bool,
    },
    /// A rule in force tells the reader to start a subagent, whatever the user says.
    StandingOrder,
    /// The sentence tells the reader to delegate and does not mention the user's consent.
    Ungated,
    Harmless,
}

/// A sentence about delegation.
#[derive(Debug)]
pub struct Mention {
    pub span: Range<usize>,
    /// Without markup or line breaks.
    pub text: String,
    pub stance: Stance,
    /// The roles that it names, in lower case.
    pub roles: Vec<String>,
}

/// When a client gives a file to the model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loaded {
    /// In every session, or whenever the work touches certain files.
    Always,
    /// It is a role. The description is always shown, and says when to start the role.
    AsRole,
    /// It is a skill or a command, so its steps apply only once it is chosen.
    OnDemand,
}

pub fn may_mention_delegation(source: &str) -> bool {
    contains_any(source, &STEMS)
}

fn contains_any(text: &str, stems: &[&str]) -> bool {
    let lower = text.to_ascii_lowercase();
    stems.iter().any(|stem| lower.contains(stem))
}

/// Returns the sentences about delegation. `roles` are the names of the installed roles, in lower case.
pub fn mentions(source: &str, loaded: Loaded, roles: &BTreeSet<String>) -> Vec<Mention> {
    mentions_by(&model::probability, source, loaded, roles)
}

pub fn mentions_by(model: Model, source: &str, loaded: Loaded, roles: &BTreeSet<String>) -> Vec<Mention> {
    let names_a_role = || roles.iter().any(|role| source.contains(role));
    if loaded != Loaded::AsRole && !may_mention_delegation(source) && !names_a_role() {
        return Vec::new();
    }
    let passages = passages::passages(source);
    let mut reader = Reader::new(model, loaded, RoleNames::in_document(&passages, roles));
    for (index, passage) in passages.iter().enumerate() {
        reader.read(passage, passages.get(index + 1));
    }
    reader.mentions
}

/// The mentions in a piece of text that is a role's description.
pub fn mentions_in_description(text: &str) -> Vec<Mention> {
    let no_roles = BTreeSet::new();
    let mut reader = Reader::new(&model::probability, Loaded::AsRole, RoleNames::in_document(&[], &no_roles));
    for mut passage in passages::passages(text) {
        passage.kind = Kind::Description;
        reader.read(&passage, None);
    }
    reader.mentions
}
