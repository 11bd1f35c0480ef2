//! Works out the role and model that a `task` call will really use.

use serde::Deserialize;
use subwarden_sdk::roles;
use subwarden_sdk::setup::HOME;
use subwarden_sdk::transcript::Transcript;
use subwarden_sdk::v0_2::{History, ModelChoice, Route, Spawn};

use crate::payload::Payload;
use crate::tools::Arguments;

pub fn read(payload: &Payload, call: String) -> Spawn {
    let arguments: Arguments = payload.tool_args.get().unwrap_or_default();
    let (role, model) = (arguments.agent_type.name(), arguments.model.name());
    let pinned = role
        .as_deref()
        .filter(|_| model.is_none())
        .and_then(|role| roles::pinned_in_markdown(&crate::roles::FOLDERS, role).model);
    Spawn {
        call,
        route: Route::Direct,
        task_name: arguments.name.name(),
        role,
        message: arguments.prompt.text(),
        history: History::Isolated,
        isolation_advice: None,
        model_from_role: pinned.is_some(),
        service_tier: None,
        started_by_user: false,
        requested: ModelChoice::named(model.or(pinned), arguments.reasoning_effort.name()),
        // Each built-in role has its own default effort, which Copilot does not report.
        defaults: ModelChoice {
            model: payload.session_id.name().and_then(|session| session_model(&session)),
            effort: None,
        },
        input: payload.tool_args.json().unwrap_or("{}").into(),
    }
}

/// Reads the session's model from its log, because no payload names it. In a session's first turn the log may
/// not be on disk yet.
fn session_model(session: &str) -> Option<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Line {
        agent_id: Option<String>,
        data: Data,
    }
    #[derive(Deserialize)]
    struct Data {
        #[serde(alias = "newModel", alias = "selectedModel")]
        model: String,
    }
    const LINES_WITH_MODEL: [&str; 3] = ["assistant.message\"", "session.model_change\"", "session.start\""];
    Transcript::open(&format!("{HOME}/session-state/{session}/events.jsonl"))?.find_last(|line| {
        let kind = line.strip_prefix(b"{\"type\":\"")?;
        LINES_WITH_MODEL.iter().find(|name| kind.starts_with(name.as_bytes()))?;
        let line: Line = serde_json::from_slice(line).ok()?;
        line.agent_id.is_none().then_some(line.data.model)
    })
}
