//! The reasons for refusing a call, and their wording for the model and for the user.

use subwarden_sdk::{Denial, Effort};

pub enum Refusal {
    NoOptIn,
    /// The prompt may have held an opt-in.
    PromptNotRead,
    OverBudget {
        limit: u32,
        ceiling: u32,
    },
    TooDeep {
        max_depth: u32,
    },
    RetriesSpent {
        max_retries: u32,
    },
    AlreadyRetried,
    FollowUps {
        limit: u32,
    },
    Workflow,
    FullHistory {
        advice: Option<String>,
    },
    DearerModel {
        model: String,
        source: ModelSource,
    },
    DearerEffort {
        effort: Effort,
        most: Effort,
    },
    ModelCeiling {
        model: String,
        source: ModelSource,
        allowed: String,
    },
    EffortCeiling {
        effort: Effort,
        most: Effort,
    },
}

pub enum ModelSource {
    Call,
    Role,
}

/// One denial for all the refusals. If there are several, they are all correctable.
pub fn denial(first: &Refusal, others: &[Refusal]) -> Denial {
    let all = || std::iter::once(first).chain(others);
    let problems = all().map(Refusal::problem).collect::<Vec<_>>().join(" ");
    let corrections: Vec<String> = all().filter_map(Refusal::correction).collect();
    let correctable = !corrections.is_empty();
    let next = if correctable {
        format!("You can correct this, and it has cost nothing. Call again with {}.", corrections.join(", and "))
    } else {
        "This is final: do the work yourself, and do not try again in this turn.".to_owned()
    };
    Denial {
        rule: first.rule().into(),
        reason: format!("{problems} {next}"),
        correctable,
        user_message: first.how_to_allow().map(|how| format!("Stopped a subagent. {how}")),
    }
}

impl Refusal {
    pub fn rule(&self) -> &'static str {
        match self {
            Self::NoOptIn | Self::PromptNotRead => "no-opt-in",
            Self::OverBudget { .. } => "over-budget",
            Self::TooDeep { .. } => "too-deep",
            Self::RetriesSpent { .. } | Self::AlreadyRetried => "retries-spent",
            Self::FollowUps { .. } => "follow-ups-spent",
            Self::Workflow => "workflow",
            Self::FullHistory { .. } => "full-history",
            Self::DearerModel { .. } | Self::DearerEffort { .. } => "dearer-retry",
            Self::ModelCeiling { .. } => "model-ceiling",
            Self::EffortCeiling { .. } => "effort-ceiling",
        }
    }

    pub fn problem(&self) -> String {
        match self {
            Self::NoOptIn => "The user has not asked for subagents in this turn.".into(),
            Self::PromptNotRead => {
                "Subwarden could not read this turn's prompt, so as far as it knows the user has not asked for subagents."
                    .into()
            }
            Self::OverBudget { limit: 0, .. } => "This turn's budget allows no subagents.".into(),
            Self::OverBudget { limit, .. } => format!("This turn's budget of {} is spent.", subagents(*limit)),
            Self::TooDeep { max_depth: 1 } => "A subagent may not start subagents.".into(),
            Self::TooDeep { max_depth } => format!("Subagents may be nested at most {max_depth} deep."),
            Self::RetriesSpent { max_retries: 0 } => "A subagent failed, and retries are off.".into(),
            Self::RetriesSpent { .. } => {
                "A subagent failed and so did its retry, which ends delegation for this turn.".into()
            }
            Self::AlreadyRetried => "That subagent failed, and its task has been retried already.".into(),
            Self::FollowUps { limit } => format!("A turn may restart finished subagents at most {limit} times."),
            Self::Workflow => "The user has not asked for a workflow, which can start any number of subagents.".into(),
            Self::FullHistory { .. } => "The subagent would inherit this conversation.".into(),
            Self::DearerModel { model, .. } => {
                format!(
                    "This call retries a failed subagent, and {model} may cost more than the first attempt's model."
                )
            }
            Self::DearerEffort { effort, most } => {
                format!("The retry of a failed subagent may use {} effort at most, not {}.", most.name(), effort.name())
            }
            Self::ModelCeiling { model, .. } => format!("{model} is above the model ceiling for subagents."),
            Self::EffortCeiling { effort, most } => {
                format!("Subagents may use {} effort at most, not {}.", most.name(), effort.name())
            }
        }
    }

    /// What to change, worded to follow "Call again with". None makes the refusal final.
    fn correction(&self) -> Option<String> {
        Some(match self {
            Self::FullHistory { advice } => {
                format!("{}, putting what it needs into its task", advice.as_deref().unwrap_or("no inherited history"))
            }
            Self::DearerModel { source: ModelSource::Call, .. } => "no model named, so that the default is used".into(),
            Self::DearerModel { source: ModelSource::Role, .. } => {
                "a role that does not pin this model, or none".into()
            }
            Self::ModelCeiling { source: ModelSource::Call, allowed, .. } => {
                format!("a model like {allowed}, or a cheaper one")
            }
            Self::ModelCeiling { source: ModelSource::Role, allowed, .. } => {
                format!("a role that does not pin this model, and a model like {allowed}")
            }
            Self::DearerEffort { most, .. } | Self::EffortCeiling { most, .. } => {
                format!("the reasoning effort set to {} or lower", most.name())
            }
            _ => return None,
        })
    }

    /// Only for final refusals: the model mends the others without troubling the user.
    fn how_to_allow(&self) -> Option<String> {
        Some(match self {
            Self::NoOptIn => "To allow them, put +agents in your prompt.".into(),
            Self::PromptNotRead => {
                "This turn's prompt did not reach Subwarden. To allow subagents, send a prompt with +agents.".into()
            }
            Self::OverBudget { limit, ceiling } if limit < ceiling => {
                format!("This turn allows {limit}; for more, put +agents={} in your prompt.", limit + 1)
            }
            Self::OverBudget { limit, .. } => {
                format!("This turn allows {limit}; for more, raise budget.max_requested_children.")
            }
            Self::TooDeep { .. } => "To allow deeper nesting, raise budget.max_depth.".into(),
            Self::RetriesSpent { .. } | Self::AlreadyRetried => {
                "A task has used up its retries; a new prompt with +agents starts afresh.".into()
            }
            Self::FollowUps { .. } => "To allow more restarts of finished ones, raise budget.max_follow_ups.".into(),
            Self::Workflow => "To allow a workflow, put +workflow in your prompt.".into(),
            _ => return None,
        })
    }
}

pub fn subagents(count: u32) -> String {
    format!("{count} subagent{}", if count == 1 { "" } else { "s" })
}
