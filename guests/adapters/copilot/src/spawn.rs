//! Works out the role and model that a spawn call will really use.

use subwarden_sdk::roles;
use subwarden_sdk::v0_2::{ModelChoice, Route, Spawn};

use crate::files;
use crate::payload::{Payload, WORKFLOW_TOOL};
use crate::tools::Arguments;

pub fn read(payload: &Payload, call: String) -> Spawn {
    let arguments: Arguments = payload.tool_args.get().unwrap_or_default();
    let tool = payload.tool_name.name().filter(|tool| tool != "task");
    let is_workflow = tool.as_deref() == Some(WORKFLOW_TOOL);
    // A tool for one kind of subagent has no role argument.
    let (role, model) = (arguments.agent_type.name().or(tool.filter(|_| !is_workflow)), arguments.model.name());
    let [set_model, set_effort] = role.as_deref().map(files::role_settings).unwrap_or_default();
    let in_file = || roles::pinned_in_markdown(&crate::roles::FOLDERS, role.as_deref()?).model;
    let pinned = model.is_none().then(|| set_model.or_else(in_file)).flatten();
    Spawn {
        route: if is_workflow { Route::Workflow } else { Route::Direct },
        task_name: arguments.name.name(),
        role,
        message: arguments.prompt.text(),
        model_from_role: pinned.is_some(),
        requested: ModelChoice::named(model.or(pinned), arguments.reasoning_effort.name().or(set_effort)),
        // Each built-in role has its own default effort, which Copilot does not report.
        defaults: ModelChoice::named(
            payload.session_id.name().and_then(|session| files::session_model(&session)),
            None,
        ),
        ..Spawn::new(call, payload.tool_args.json())
    }
}
