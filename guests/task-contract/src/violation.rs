//! The ways in which a call can break a contract, and the wording of each denial.

use subwarden_sdk::v0_2::{Denial, Effect};

use crate::contract::source::FOLDER;
use crate::contract::{Field, Phase, Problem};
use crate::settings::{Mode, RequiredFields};

/// How many problems one denial quotes. The host truncates a denial at 4 KiB.
const MAX_PROBLEMS: usize = 12;

pub enum Violation {
    Malformed { origin: String, problems: Vec<Problem> },
    ContractRequired(RequiredFields),
    AmbiguousContract { files: String },
    OwnOverlap { path: String, holder: String },
    SecondWriter { holder: String, is_spawn: bool },
    ModelCeiling { phase: Phase, model: String, allowed: String, from_role: bool },
    TurnsSpent { task: String, turns: u32 },
    WriteConflict { path: String, holder: String },
    OutsideOwn { path: String, own: String },
    Forbidden { path: String },
    ReadOnly { phase: Phase },
    Unclassified { phase: Phase },
    WideSearch,
    ReadsSpent { reads: u32 },
    CallsSpent { calls: u32 },
    ExtraReadsSpent { phase: Phase, path: String, budget: u32 },
}

/// What the model can do about a denial.
enum Remedy {
    Correct(String),
    Final(&'static str),
}

impl Violation {
    pub fn rule(&self) -> &'static str {
        match self {
            Self::Malformed { .. } => "malformed-contract",
            Self::ContractRequired(_) | Self::AmbiguousContract { .. } => "contract-required",
            Self::OwnOverlap { .. } => "own-overlap",
            Self::SecondWriter { .. } => "single-writer",
            Self::ModelCeiling { .. } => "phase-model-ceiling",
            Self::TurnsSpent { .. } => "turns-spent",
            Self::WriteConflict { .. } => "write-conflict",
            Self::OutsideOwn { .. } => "outside-own",
            Self::Forbidden { .. } => "must-not",
            Self::ReadOnly { .. } => "read-only",
            Self::Unclassified { .. } => "possible-write",
            Self::WideSearch => "wide-search",
            Self::ReadsSpent { .. } | Self::CallsSpent { .. } | Self::ExtraReadsSpent { .. } => "read-budget",
        }
    }

    pub fn is_overrun(&self) -> bool {
        matches!(self, Self::ReadsSpent { .. } | Self::CallsSpent { .. } | Self::ExtraReadsSpent { .. })
    }

    fn problem(&self) -> String {
        match self {
            Self::Malformed { origin, problems } => {
                let located = |problem: &Problem| match problem.line {
                    Some(line) => format!(" Line {line}: {}", problem.message),
                    None => format!(" {}", problem.message),
                };
                format!(
                    "The contract in {origin} is malformed.{}",
                    problems.iter().take(MAX_PROBLEMS).map(located).collect::<String>()
                )
            }
            Self::ContractRequired(_) => "Every subagent needs a contract here, and this one has none.".into(),
            Self::AmbiguousContract { files } => {
                format!("Every subagent needs a contract here, and this task's name fits several: {files}.")
            }
            Self::OwnOverlap { path, holder } => {
                format!("OWN overlaps what another subagent holds: {path} belongs to {holder}.")
            }
            Self::SecondWriter { holder, .. } => format!("Only one subagent may write at a time, and {holder} does."),
            Self::ModelCeiling { phase, model, .. } => {
                format!("The {} phase has a model ceiling, and {model} is above it.", phase.name())
            }
            Self::TurnsSpent { task, turns } => {
                format!("Discovery has a budget of turns ({turns}), and {task} has used it.")
            }
            Self::WriteConflict { path, holder } => {
                format!(
                    "A file has one writer at a time, and {path} belongs to {holder}. Only the user can let subagents share it, with the setting contracts.shared_paths."
                )
            }
            Self::OutsideOwn { path, own } => format!("Your contract does not let you write {path}. You own {own}."),
            Self::Forbidden { path } => format!("Your contract's MUST NOT covers {path}."),
            Self::ReadOnly { phase } => format!("A {} task may not write.", phase.name()),
            Self::Unclassified { phase } => {
                format!("This call may write, as far as can be told, and a {} task may not.", phase.name())
            }
            Self::WideSearch => "A search of the whole repository is beyond your contract.".into(),
            Self::ReadsSpent { reads } => format!("Your budget of reads ({reads}) is spent."),
            Self::CallsSpent { calls } => format!("Your budget of calls before the first write ({calls}) is spent."),
            Self::ExtraReadsSpent { path, budget, .. } => {
                format!("Your budget of extra reads ({budget}) is too small to also read {path}.")
            }
        }
    }

    fn remedy(&self) -> Remedy {
        let correct = |text: &str| Remedy::Correct(text.into());
        match self {
            Self::Malformed { .. } => correct("fix the contract and call again"),
            Self::ContractRequired(fields) => {
                Remedy::Correct(format!("call again with one. {}", how_to_write(*fields)))
            }
            Self::AmbiguousContract { .. } => correct("keep one of these files and call again"),
            Self::OwnOverlap { .. } => {
                correct("narrow OWN and change shared files yourself, or wait until that subagent has ended")
            }
            Self::SecondWriter { is_spawn: true, .. } => correct("wait until that subagent has ended"),
            Self::ModelCeiling { allowed, from_role, .. } => {
                let role = if *from_role { "a role that pins no model, and " } else { "" };
                Remedy::Correct(format!("call again with {role}{allowed}"))
            }
            Self::Unclassified { .. } => {
                correct("use plain commands that read, search, test or lint, or one that your contract's EXIT quotes")
            }
            Self::WideSearch => correct("search a path that it names, or report BLOCKED with the fact that you lack"),
            Self::TurnsSpent { .. } => Remedy::Final("work with what it found."),
            Self::WriteConflict { .. }
            | Self::SecondWriter { .. }
            | Self::OutsideOwn { .. }
            | Self::Forbidden { .. } => Remedy::Final(
                "do not write it in another way. Finish the rest, and say in your report what has to change there.",
            ),
            Self::ReadOnly { .. } => Remedy::Final("say in your report what has to change."),
            Self::CallsSpent { .. } | Self::ExtraReadsSpent { phase: Phase::Implementation, .. } => Remedy::Final(
                "you have two options. Change a file that you own, or report BLOCKED with the fact that you lack.",
            ),
            Self::ReadsSpent { .. } | Self::ExtraReadsSpent { .. } => Remedy::Final(
                "you have two options. Report what you have found, or report BLOCKED with the fact that you lack.",
            ),
        }
    }

    /// Turns the violation into a denial, a warning or a journal entry, as the mode asks.
    pub fn effects(&self, mode: Mode) -> Vec<Effect> {
        let (rule, problem) = (self.rule(), self.problem());
        mode.instead_of_denial("contracts", rule, &problem).unwrap_or_else(|| {
            let (reason, correctable) = match self.remedy() {
                Remedy::Correct(how) => {
                    (format!("{problem} You can correct this: {}.", how.trim_end_matches('.')), true)
                }
                Remedy::Final(next) => (format!("{problem} This is final: {next}"), false),
            };
            vec![Effect::Deny(Denial { rule: rule.into(), reason, correctable, user_message: None })]
        })
    }
}

pub fn how_to_write(required: RequiredFields) -> String {
    let optional = if required == RequiredFields::Goal { " Only GOAL is required." } else { "" };
    let fields: Vec<_> =
        Field::ALL[Field::Goal as usize..Field::Budget as usize].iter().map(|(_, name)| *name).collect();
    format!(
        "A contract is the lines \"PHASE: discovery|implementation|validation\" and {}, each as \"NAME: text\"; OWN and MAY READ list paths, or \"none\".{optional} \
         Put it in {FOLDER}/<task name>.md, or in the task message unless your client encrypts that.",
        fields.join(", ")
    )
}
