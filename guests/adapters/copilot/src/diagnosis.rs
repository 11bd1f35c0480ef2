//! Checks whether Copilot will really run the hook.

use serde_json::{Value, json};
use subwarden_sdk::roles::files_under;
use subwarden_sdk::setup::{Entry, Layout, MANAGED, Survey, check_concurrency, enabled_plugins, plugin_command};
use subwarden_sdk::v0_2::{Check, Diagnosis, Failure, Folder, HookCommand, Limits, Request};

use crate::setup::{self, CONCURRENCY};

/// The settings files, from the highest precedence to the lowest. Copilot obeys Claude Code's too.
const SETTINGS: [&str; 5] = [
    "/project/.github/copilot/settings.local.json",
    "/project/.github/copilot/settings.json",
    "/project/.claude/settings.local.json",
    "/project/.claude/settings.json",
    "/client/settings.json",
];

pub fn diagnose(command: &HookCommand, limits: &Limits, folders: &[Folder]) -> Result<Diagnosis, Failure> {
    let (mut survey, settings) = survey(folders);
    if survey.entries.iter().any(|entry| survey.is_in_project(entry)) {
        check_trusted(&mut survey, folders);
    }
    survey.check_entries(command, setup::hooks)?;
    let cap = settings["subagents"].get(CONCURRENCY.key[1]);
    survey.checks.push(check_concurrency("copilot_agents_concurrency", &CONCURRENCY, cap, limits, &survey.install()));
    let spawn = json!({
        "sessionId": "self-test",
        "timestamp": 0,
        "toolName": "task",
        "toolArgs": { "name": "self-test", "prompt": "", "agent_type": "self-test" },
    });
    Ok(survey.into_diagnosis(Request { payload: spawn.to_string().into(), event_name: Some("preToolUse".into()) }))
}

/// Reads every file that can hold hooks, checks that they are on, and returns the user's settings.
pub fn survey(folders: &[Folder]) -> (Survey, Value) {
    let mut survey = Survey::new("copilot", Layout::Flat, folders);
    let hook_files = files_under(&[&format!("{MANAGED}/policy.d"), "/client/hooks", "/project/.github/hooks"]);
    let hook_files: Vec<_> =
        hook_files.iter().map(|path| survey.add_json(&path.to_string_lossy(), folders, true)).collect();
    let layers = SETTINGS.map(|path| survey.add_json(path, folders, true));
    let [.., user] = &layers;
    for marketplace in enabled_plugins(std::slice::from_ref(user)) {
        add_plugin(&mut survey, &marketplace, &user.1, folders);
    }
    // In a hook file, `disableAllHooks` affects only that file.
    for (path, _) in hook_files.iter().filter(|(_, file)| file["disableAllHooks"] == true) {
        if survey.entries.iter().any(|entry| entry.file == *path) {
            survey.turn_off(Survey::disabled_by(path), |_, entry| entry.file == *path);
        }
    }
    let (path, policy) = survey.add_json(&format!("{MANAGED}/managed-settings.json"), folders, true);
    if policy["allowManagedHooksOnly"] == true {
        survey.keep_managed_only(&path, "allowManagedHooksOnly");
    }
    survey.check_not_disabled(&layers);
    (survey, user.1.clone())
}

/// Copilot loads a plugin from a local marketplace in place, where the sandbox cannot read it.
fn add_plugin(survey: &mut Survey, marketplace: &str, settings: &Value, folders: &[Folder]) {
    let Some(folder) = settings["extraKnownMarketplaces"][marketplace]["source"]["path"].as_str() else {
        survey.add_json(
            &format!("/client/installed-plugins/{marketplace}/subwarden/hooks/copilot.json"),
            folders,
            true,
        );
        return;
    };
    let handlers = setup::hooks(&plugin_command("copilot")).map_or_else(|_| Vec::new(), |hooks| hooks.handlers);
    let file = format!("the plugin in {folder}");
    let entry = |(event, handler)| Entry { file: file.clone(), event, position: (0, 0), matcher: None, handler };
    survey.entries.extend(handlers.into_iter().map(entry));
    let message = format!("Copilot loads the plugin from {folder}, which cannot be checked from here.");
    survey.checks.push(Check::warning("plugin", message, "see that it is listed by: copilot plugin list"));
}

fn check_trusted(survey: &mut Survey, folders: &[Folder]) {
    let (_, config) = survey.add_json("/client/config.json", folders, true);
    let mut trusted = config["trustedFolders"].as_array().into_iter().flatten().filter_map(Value::as_str);
    if trusted.any(|folder| survey.has_project_within(folder)) {
        return survey.confirm("trusted", "You have trusted this folder.");
    }
    let failure = Check::failure(
        "trusted",
        "Copilot skips this project's hooks, since the folder is not trusted.",
        "Start `copilot` and trust the folder when it asks.",
    );
    survey.turn_off(failure, Survey::is_in_project);
}
