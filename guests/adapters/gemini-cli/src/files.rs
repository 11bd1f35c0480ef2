//! Reads Gemini CLI's settings and extensions.

use serde_json::Value;
use subwarden_sdk::setup::{HOME, read_json};

/// The settings files, from highest precedence to lowest.
pub const SETTINGS: [&str; 2] = ["/project/.gemini/settings.json", "/client/settings.json"];

pub const ENABLEMENT: &str = "/client/extensions/extension-enablement.json";

/// The value that the settings have at a JSON pointer.
fn setting(pointer: &str) -> Option<Value> {
    SETTINGS.into_iter().find_map(|path| read_json(path)?.pointer(pointer).cloned())
}

/// The model that the settings give a role.
pub fn model_of(role: &str) -> Option<String> {
    let model = setting("/agents/overrides")?[role]["modelConfig"]["model"].as_str()?.to_owned();
    (model != "inherit").then_some(model)
}

/// Whether the user has told Gemini CLI to load `AGENTS.md` itself.
pub fn loads_agents_md() -> bool {
    setting("/context/fileName").is_some_and(|names| {
        names == "AGENTS.md" || names.as_array().is_some_and(|all| all.contains(&"AGENTS.md".into()))
    })
}

/// An extension's rules, oldest first. Each is a folder, after a `!` if the extension is off there, and before a `*` if
/// the rule holds below it too. The last that applies decides.
pub fn enablement_rules<'a>(enablement: &'a Value, extension: &str) -> impl DoubleEndedIterator<Item = &'a str> {
    enablement[extension]["overrides"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// The folders of the extensions. One that the user last turned off, anywhere, is left out.
pub fn extensions() -> Vec<String> {
    let enablement = read_json(ENABLEMENT).unwrap_or_default();
    let entries = std::fs::read_dir(format!("{HOME}/extensions")).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file()));
    let is_on =
        |name: &String| !enablement_rules(&enablement, name).next_back().is_some_and(|rule| rule.starts_with('!'));
    let mut names: Vec<_> = folders.filter_map(|entry| entry.file_name().into_string().ok()).filter(is_on).collect();
    names.sort();
    names.iter().map(|name| format!("{HOME}/extensions/{name}")).collect()
}
