//! What is said about a client and a session. Version 0.1 has some of it only as extensions.

use serde_json::{Value, json};

use super::each;
use crate::bindings::v0_1::{clients as old, judge};
use crate::{BudgetMode, Capability, Control, Extension, Profile, Session};

const FALLBACK_INSTRUCTIONS: &str = "subwarden.fallback-instructions";
const BUDGET_MODE: &str = "subwarden.budget-mode";
const MODEL_TIERS: &str = "subwarden.model-tiers";

fn extension(name: &str, data: &Value) -> Extension {
    Extension { name: name.into(), data: data.to_string() }
}

impl From<old::Profile> for Profile {
    fn from(mut profile: old::Profile) -> Self {
        let fallback = profile.extensions.extract_if(.., |extension| extension.name == FALLBACK_INSTRUCTIONS).last();
        Self {
            capabilities: each(profile.capabilities),
            max_context_bytes: profile.max_context_bytes,
            isolation_advice: profile.isolation_advice,
            instruction_files: profile.instruction_files,
            fallback_instructions: fallback.map(|file| serde_json::from_str(&file.data).unwrap_or(file.data)),
            models: Vec::new(),
            extensions: profile.extensions,
        }
    }
}

record!(profile: Profile => old::Profile {
    max_context_bytes, isolation_advice, instruction_files;
    capabilities: profile.capabilities.into_iter().filter_map(to_old_capability).collect(),
    extensions: (profile.fallback_instructions.map(|file| extension(FALLBACK_INSTRUCTIONS, &json!(file))).into_iter())
        .chain(profile.extensions)
        .collect(),
});

record!(capability: old::Capability => Capability { strength, note; control: capability.control.into() });

variant!(old::Control => Control {
    Spawn, Nesting, History, Retry, TaskMessage, FollowUp, Workflow, WorkflowChildren, SkillChildren, ToolUse,
    ReportRework, ReportReplacement
});

fn to_old_capability(Capability { control, strength, note }: Capability) -> Option<old::Capability> {
    let control = match control {
        Control::Spawn => old::Control::Spawn,
        Control::Nesting => old::Control::Nesting,
        Control::History => old::Control::History,
        Control::Retry => old::Control::Retry,
        Control::TaskMessage => old::Control::TaskMessage,
        Control::FollowUp => old::Control::FollowUp,
        Control::Workflow => old::Control::Workflow,
        Control::WorkflowChildren => old::Control::WorkflowChildren,
        Control::SkillChildren => old::Control::SkillChildren,
        Control::ToolUse => old::Control::ToolUse,
        Control::ReportRework => old::Control::ReportRework,
        Control::ReportReplacement => old::Control::ReportReplacement,
        Control::Ask | Control::Halt | Control::LiveUsage => return None,
    };
    Some(old::Capability { control, strength, note })
}

record!(session: Session => judge::Session {
    id, turn, now, project, artifacts, explaining;
    gate: session.gate.into(),
    client: session.client.into(),
    extensions: (session.budget_mode.map(budget_mode).into_iter())
        .chain([extension(MODEL_TIERS, &json!(session.model_tiers))])
        .chain(session.extensions)
        .collect(),
});

fn budget_mode(mode: BudgetMode) -> Extension {
    match mode {
        BudgetMode::Enforce => extension(BUDGET_MODE, &json!("enforce")),
        BudgetMode::Warn => extension(BUDGET_MODE, &json!("warn")),
        BudgetMode::Observe => extension(BUDGET_MODE, &json!("observe")),
        BudgetMode::Other(data) => Extension { name: BUDGET_MODE.into(), data },
    }
}
