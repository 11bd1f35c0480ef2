//! Works out the role, model and history that a `spawn_agent` call will really use.

use subwarden_sdk::transcript::Transcript;
use subwarden_sdk::v0_2::{Effort, ModelChoice, Route, Spawn};

use crate::payload::Payload;
use crate::rollout;
use crate::settings::Settings;
use crate::tools::Arguments;

/// `turns` is the length of the caller's conversation, where that is known.
pub fn read(
    payload: &Payload,
    call: String,
    named_as_v1: bool,
    turns: Option<u32>,
    caller: Option<&mut Transcript>,
) -> Spawn {
    let arguments: Arguments = payload.tool_input.get().unwrap_or_default();
    // With an empty namespace, the v2 tool has the same name as the v1 tool, so the arguments decide.
    let is_v1 = named_as_v1 && arguments.is_v1();
    let (history, advice) = match is_v1 {
        true => (arguments.v1_history(), "`fork_context: false`"),
        false => (arguments.v2_history(turns), r#"`fork_turns: "none"`"#),
    };

    let settings = Settings::read();
    let role_name = arguments.agent_type.name();
    let role = role_name.as_deref().and_then(|name| settings.role(name.trim())).unwrap_or_default();
    let effort = role.model_reasoning_effort.or(arguments.reasoning_effort.name());
    let default_effort = match settings.default_effort() {
        Some(configured) => Some(Effort::from_name(configured)),
        // A model named in the call or as the default uses its own default effort. A role's model does not.
        None if effort.is_some() || arguments.model.name().is_some() || settings.default_model().is_some() => None,
        None => caller.and_then(rollout::effort),
    };
    Spawn {
        call,
        route: Route::Direct,
        task_name: arguments.task_name.name(),
        role: role_name,
        message: arguments.readable_message(),
        history,
        isolation_advice: Some(advice.into()),
        model_from_role: role.model.is_some(),
        service_tier: role.service_tier.or(arguments.service_tier.name()),
        started_by_user: false,
        requested: ModelChoice::named(role.model.or(arguments.model.name()), effort),
        defaults: ModelChoice {
            model: settings.default_model().cloned().or(payload.model.name()),
            effort: default_effort,
        },
        input: payload.tool_input.json().unwrap_or("{}").into(),
    }
}
