//! Lists and classifies every instruction about delegation.

use crate::source::Lines;
use crate::wording::{Mention, Stance};
use crate::{Problem, Project, legacy};

/// Clients, and the tools and settings that only one of them has.
const CLIENT_WORDS: [&str; 12] = [
    "codex",
    "claude code",
    "copilot",
    "spawn_agent",
    "fork_turns",
    "fork_context",
    "subagent_type",
    "run_in_background",
    "task tool",
    "agent tool",
    "runsubagent",
    "/fleet",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub path: String,
    pub line: u32,
    /// The sentence, without markup.
    pub text: String,
    pub class: Class,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    /// Describes or restricts delegation, or already depends on the user's request.
    AlwaysSafeDescription,
    /// Tells the agent to delegate, so it may only be followed while the gate is open.
    RequiresSubagentGate,
    HostSpecific,
    LegacyStale,
}

impl Class {
    pub fn name(self) -> &'static str {
        match self {
            Self::AlwaysSafeDescription => "ALWAYS_SAFE_DESCRIPTION",
            Self::RequiresSubagentGate => "REQUIRES_SUBAGENT_GATE",
            Self::HostSpecific => "HOST_SPECIFIC",
            Self::LegacyStale => "LEGACY_STALE",
        }
    }

    fn of(mention: &Mention) -> Self {
        let text = mention.text.to_lowercase();
        match mention.stance {
            Stance::Legacy { .. } => Self::LegacyStale,
            _ if CLIENT_WORDS.iter().any(|word| text.contains(word)) => Self::HostSpecific,
            Stance::Ungated | Stance::StandingOrder => Self::RequiresSubagentGate,
            Stance::Harmless => Self::AlwaysSafeDescription,
        }
    }
}

/// Returns the instructions, and a problem for each file that could not be read.
pub fn inventory(project: &Project) -> (Vec<Instruction>, Vec<Problem>) {
    let (mut instructions, mut problems) = (Vec::new(), Vec::new());
    let roles = project.roles();
    for document in project.documents().filter_map(|document| document.map_err(|problem| problems.push(problem)).ok()) {
        let lines = Lines::of(&document.text);
        instructions.extend(legacy::mentions(&document, &roles).into_iter().map(|mention| Instruction {
            path: document.path.clone(),
            line: lines.number(mention.span.start),
            class: Class::of(&mention),
            text: mention.text,
        }));
    }
    instructions.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    (instructions, problems)
}
