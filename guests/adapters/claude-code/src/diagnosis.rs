//! Checks whether Claude Code will really run the hook.

use serde_json::{Value, json};
use subwarden_sdk::roles::files_under;
use subwarden_sdk::setup::{HOME, Layout, MANAGED, Survey, WORKING, check_concurrency, enabled_plugins, read_json};
use subwarden_sdk::v0_2::{Check, Diagnosis, Failure, Folder, HookCommand, Limits, Request};

use crate::files::SETTINGS;
use crate::setup::{self, CONCURRENCY};

/// Settings files with their paths, from the highest precedence to the lowest.
type Layers = Vec<(String, Value)>;

/// The variables behind `--bare` and `--safe-mode`.
const SWITCHES: [&str; 2] = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];

pub fn diagnose(command: &HookCommand, limits: &Limits, folders: &[Folder]) -> Result<Diagnosis, Failure> {
    let (mut survey, layers) = survey(folders);
    // Claude Code runs the same command once, however many of its settings files have it.
    let mut seen = Vec::new();
    survey.entries.retain(|entry| {
        let identity = (entry.event.clone(), entry.handler["command"].clone(), entry.handler["args"].clone());
        let is_new = !seen.contains(&identity);
        seen.push(identity);
        is_new
    });
    survey.check_entries(command, setup::hooks)?;
    let cap = layers.iter().find_map(|(_, settings)| settings["env"].get(CONCURRENCY.key[1]));
    let id = "claude_code_agents_concurrency";
    survey.checks.push(check_concurrency(id, &CONCURRENCY, cap, limits, &survey.install()));
    let spawn = json!({
        "hook_event_name": "PreToolUse",
        "session_id": "self-test",
        "tool_name": "Agent",
        "tool_use_id": "self-test",
        "tool_input": { "description": "Self-test", "prompt": "", "subagent_type": "self-test" },
    });
    Ok(survey.into_diagnosis(Request { payload: spawn.to_string().into(), event_name: None }))
}

/// Reads every file that can hold hooks, and checks that they leave ours on.
pub fn survey(folders: &[Folder]) -> (Survey, Layers) {
    let mut survey = Survey::new("claude-code", Layout::Grouped, folders);
    let drop_ins = files_under(&[&format!("{MANAGED}/managed-settings.d")]);
    let paths = drop_ins.iter().rev().map(|path| path.to_string_lossy().into_owned());
    let paths = paths.chain([format!("{MANAGED}/managed-settings.json")]);
    let managed: Layers = paths.map(|path| survey.add_json(&path, folders, false)).collect();
    let layers = [managed.clone(), own_layers(&mut survey, folders)].concat();

    let first = |key| managed.iter().find_map(|(path, settings)| Some((path, settings.get(key)?)));
    if let Some((path, Value::Bool(true))) = first("disableAllHooks") {
        survey.turn_off(Survey::disabled_by(path), |_, _| true);
        return (survey, layers);
    }
    if let Some((path, Value::Bool(true))) = first("allowManagedHooksOnly") {
        survey.keep_managed_only(path, "allowManagedHooksOnly");
    }
    let covers_hooks =
        |kinds: &Value| *kinds == true || kinds.as_array().is_some_and(|all| all.contains(&json!("hooks")));
    if let Some((path, _)) = first("strictPluginOnlyCustomization").filter(|(_, kinds)| covers_hooks(kinds)) {
        let message = format!("{path} lets only plugins add hooks, through strictPluginOnlyCustomization.");
        let remedy = "install the subwarden plugin, or ask an administrator for managed hooks";
        let failure = Check::failure("hooks_enabled", message, remedy);
        survey.turn_off(failure, |survey, entry| !survey.is_managed(entry) && !entry.is_from_plugin());
    }
    for name in SWITCHES {
        // Claude Code takes these from the managed settings and the user's, and not from a project's.
        let mut trusted = managed.iter().chain(layers.last());
        let set = trusted.find_map(|(path, settings)| Some((path, settings["env"].get(name)?)));
        if let Some((path, _)) = set.filter(|(_, value)| is_on(value)) {
            let remedy = format!("remove {name} from that file");
            let failure = Check::failure("hooks_enabled", format!("{name} in {path} turns hooks off."), remedy);
            survey.turn_off(failure, |survey, entry| !survey.is_managed(entry));
        }
    }
    survey.check_not_disabled(&layers);
    (survey, layers)
}

fn is_on(variable: &Value) -> bool {
    let text = variable.as_str().map_or_else(|| variable.to_string(), str::to_lowercase);
    ["1", "true", "yes", "on"].contains(&text.trim())
}

/// Reads the project's and the user's settings, and the plugin that they switch on. In a subfolder, Claude Code reads
/// that folder's shared settings in place of the root's.
fn own_layers(survey: &mut Survey, folders: &[Folder]) -> Layers {
    let working = folders.iter().find(|folder| folder.mount == WORKING);
    let of_working = ["settings.local.json", "settings.json"].map(|name| format!("{WORKING}/.claude/{name}"));
    let [local, shared, user] = SETTINGS.map(|path| survey.add_json(path, folders, false));
    let root_file = shared.0.clone();
    let layers = match working.map(|_| of_working.map(|path| survey.add_json(&path, folders, false))) {
        Some([working_local, working_shared]) => vec![working_local, local, working_shared, user],
        None => vec![local, shared, user],
    };
    for marketplace in enabled_plugins(&layers) {
        plugin_file(&marketplace).into_iter().for_each(|path| drop(survey.add_json(&path, folders, false)));
    }
    if let Some(working) = working.filter(|_| survey.entries.iter().any(|entry| entry.file == root_file)) {
        let message = format!("Started in {}, Claude Code does not read {root_file}.", working.host_path);
        let remedy = "start it in the project's root, or run: subwarden install --client claude-code";
        survey.turn_off(Check::failure("hooks_enabled", message, remedy), |_, entry| entry.file == root_file);
    }
    layers
}

/// The hook file of the plugin's installed version.
fn plugin_file(marketplace: &str) -> Option<String> {
    let installed = read_json(&format!("{HOME}/plugins/installed_plugins.json"))?;
    let folder =
        installed["plugins"][format!("subwarden@{marketplace}")][0]["installPath"].as_str()?.replace('\\', "/");
    Some(format!("{HOME}{}/hooks/claude-code.json", &folder[folder.rfind("/plugins/cache/")?..]))
}
