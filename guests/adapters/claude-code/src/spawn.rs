//! Works out the role, model and history that an `Agent` or `Workflow` call will really use.

use serde::Deserialize;
use subwarden_sdk::roles;
use subwarden_sdk::v0_2::{Effort, ModelChoice, Route, Spawn};

use crate::files;
use crate::payload::Payload;
use crate::tools::{self, Arguments, DEFAULT_ROLE, ISOLATION_ADVICE, Tool};

pub fn read(payload: &Payload, arguments: &Arguments, call: String) -> Spawn {
    #[derive(Deserialize)]
    struct Level {
        level: String,
    }
    let direct = payload.tool() == Tool::Agent;
    let role = direct.then(|| arguments.subagent_type.name().unwrap_or_else(|| DEFAULT_ROLE.into()));
    let history = tools::history(role.as_deref());
    // The call's model wins over the role's.
    let model = arguments.model.name();
    let pinned =
        role.as_deref().map_or(ModelChoice::UNNAMED, |role| roles::pinned_in_markdown(&crate::roles::FOLDERS, role));
    Spawn {
        call,
        route: if direct { Route::Direct } else { Route::Workflow },
        task_name: arguments.name.name().or(arguments.description.name()),
        role,
        message: arguments.prompt.text(),
        history,
        isolation_advice: Some(ISOLATION_ADVICE.into()),
        model_from_role: model.is_none() && pinned.model.is_some(),
        service_tier: None,
        started_by_user: false,
        requested: ModelChoice {
            model: model.or(pinned.model),
            effort: arguments.effort.name().as_deref().map(Effort::from_name).or(pinned.effort),
        },
        defaults: ModelChoice {
            model: files::default_model().or(payload.model.name()),
            effort: payload.effort.get().map(|Level { level }| Effort::from_name(&level)),
        },
        input: payload.tool_input.json().unwrap_or("{}").into(),
    }
}
