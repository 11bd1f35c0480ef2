//! Works out whether a call starts a subagent, and the role, model and history that it will really use.

use serde::Deserialize;
use subwarden_sdk::roles;
use subwarden_sdk::v0_2::{Effort, ModelChoice, Route, Spawn};

use crate::commands;
use crate::files::Variables;
use crate::payload::Payload;
use crate::tools::{self, Arguments, DEFAULT_ROLE, ISOLATION_ADVICE, Tool};

/// Returns `None` for a call that starts no subagent.
pub fn read(payload: &Payload, arguments: &Arguments) -> Option<Spawn> {
    let new = || Spawn::new(payload.call_id(), payload.tool_input.json());
    let in_role = |role: Option<String>| Some(role.unwrap_or_else(|| DEFAULT_ROLE.into()));
    let spawn = match payload.tool() {
        Tool::Agent => Spawn {
            task_name: arguments.name.name().or(arguments.description.name()),
            role: in_role(arguments.subagent_type.name()),
            message: arguments.prompt.text(),
            requested: ModelChoice::named(arguments.model.name(), arguments.effort.name()),
            ..new()
        },
        Tool::Workflow => {
            Spawn { route: Route::Workflow, task_name: arguments.name.name().or(arguments.description.name()), ..new() }
        }
        Tool::Skill => {
            let skill = commands::forked_skill(&arguments.skill.name()?)?;
            Spawn {
                task_name: arguments.skill.name(),
                role: in_role(skill.role),
                model_from_role: skill.model.is_some(),
                requested: ModelChoice::named(skill.model, skill.effort),
                ..new()
            }
        }
        // Its other actions only read.
        Tool::RemoteTrigger if !matches!(arguments.action.text().as_deref(), Some("list" | "get")) => new(),
        _ => return None,
    };
    Some(with_defaults(spawn, payload))
}

/// The call's model wins over the role's, unless the settings force one on all subagents.
fn with_defaults(mut spawn: Spawn, payload: &Payload) -> Spawn {
    #[derive(Deserialize)]
    struct Level {
        level: String,
    }
    let (variables, role) = (Variables::read(), spawn.role.as_deref());
    let pinned = role.map_or(ModelChoice::UNNAMED, |role| roles::pinned_in_markdown(&crate::files::ROLE_FOLDERS, role));
    let of_workflow = variables.get("WORKFLOW_SUBAGENT_MODEL").filter(|_| spawn.route == Route::Workflow);
    let configured = of_workflow.or(variables.get("SUBAGENT_MODEL"));
    spawn.history = tools::history(role);
    spawn.isolation_advice = Some(ISOLATION_ADVICE.into());
    spawn.model_from_role |= spawn.requested.model.is_none() && pinned.model.is_some();
    spawn.requested.model = spawn.requested.model.or(pinned.model);
    spawn.requested.effort = spawn.requested.effort.or(pinned.effort);
    if variables.get("SUBAGENT_MODEL_FORCE").is_some_and(|value| !["0", "false"].contains(&value.as_str())) {
        (spawn.requested.model, spawn.model_from_role) = (None, false);
    }
    let effort = variables.get("SUBAGENT_EFFORT").or(payload.effort.get().map(|Level { level }| level));
    spawn.defaults =
        ModelChoice { model: configured.or(payload.model.name()), effort: effort.as_deref().map(Effort::from_name) };
    spawn
}
