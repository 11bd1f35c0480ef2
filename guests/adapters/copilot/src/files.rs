//! Reads facts that payloads leave out from Copilot's own files.

use serde::Deserialize;
use serde_json::Value;
use subwarden_sdk::setup::{HOME, read_json};
use subwarden_sdk::transcript::Transcript;

/// The settings files, from highest precedence to lowest.
const SETTINGS: [&str; 2] = ["/project/.github/copilot/settings.json", "/client/settings.json"];

fn setting<T>(pick: impl Fn(&Value) -> Option<T>) -> Option<T> {
    SETTINGS.into_iter().find_map(|path| pick(&read_json(path)?["subagents"]))
}

pub fn concurrency_cap() -> Option<u32> {
    setting(|subagents| subagents["maxConcurrency"].as_u64()?.try_into().ok())
}

/// Returns the model and the effort that the settings give a role.
pub fn role_settings(role: &str) -> [Option<String>; 2] {
    let of_role = setting(|subagents| subagents["agents"].get(role).cloned()).unwrap_or_default();
    ["model", "effortLevel"].map(|key| of_role[key].as_str().filter(|&value| value != "inherit").map(str::to_owned))
}

/// The name and the folder of each plugin that is turned on. One from a local marketplace is loaded in place, and so
/// is not found.
pub fn plugins() -> Vec<(String, String)> {
    let settings = read_json(SETTINGS[1]).unwrap_or_default();
    let enabled = settings["enabledPlugins"].as_object().into_iter().flatten().filter(|(_, choice)| **choice != false);
    let place = |(name, market): (&str, &str)| (name.to_owned(), format!("{HOME}/installed-plugins/{market}/{name}"));
    enabled.filter_map(|(id, _)| id.split_once('@').map(place)).collect()
}

pub fn log_of(session: &str) -> String {
    format!("{HOME}/session-state/{session}/events.jsonl")
}

/// No payload names the session's model. In a session's first turn the log may not be on disk yet.
pub fn session_model(session: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Data {
        #[serde(alias = "newModel", alias = "selectedModel")]
        model: String,
    }
    let data: Data = latest(session, &["assistant.message\"", "session.model_change\"", "session.start\""])?;
    Some(data.model)
}

/// Returns the main agent's latest message, unless the user has written since.
pub fn final_message(session: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Data {
        content: String,
        /// Only the model's messages have one.
        model: Option<String>,
    }
    let data: Data = latest(session, &["assistant.message\"", "user.message\""])?;
    data.model.map(|_| data.content)
}

/// Returns the data of the main agent's latest record that has one of these types.
fn latest<T: for<'a> Deserialize<'a>>(session: &str, types: &[&str]) -> Option<T> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Line<T> {
        agent_id: Option<String>,
        data: T,
    }
    Transcript::open(&log_of(session))?.find_last(|line| {
        let kind = line.strip_prefix(b"{\"type\":\"")?;
        types.iter().find(|name| kind.starts_with(name.as_bytes()))?;
        let line: Line<T> = serde_json::from_slice(line).ok()?;
        line.agent_id.is_none().then_some(line.data)
    })
}
