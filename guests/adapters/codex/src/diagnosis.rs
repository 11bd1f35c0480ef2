//! Checks whether Codex will really run the hook.

use serde_json::{Value, json};
use subwarden_sdk::roles::RoleKeeper;
use subwarden_sdk::setup::{Cap, HOME, Layout, MANAGED, PROJECT, Survey, check_concurrency};
use subwarden_sdk::v0_2::{Check, Diagnosis, Failure, Folder, HookCommand, Limits, Request, SettingsFile};

use crate::approvals;
use crate::setup::{self, CONCURRENCY, DEFAULT_EFFORT, DEFAULT_MODEL, OLD_CONCURRENCY};
use crate::toml_file::TomlFile;

fn read_toml(path: &str, folders: &[Folder]) -> Result<(String, Value), String> {
    let file = SettingsFile::read(path, folders)?;
    TomlFile::parse(&file)?;
    let value = toml::from_str(file.content.as_deref().unwrap_or_default())
        .map_err(|error| format!("{}: {}", file.path, error.message()))?;
    Ok((file.path, value))
}

pub fn check_config(folders: &[Folder]) -> Vec<Check> {
    match read_toml(&format!("{HOME}/config.toml"), folders) {
        Ok(_) => survey(folders).0.checks,
        Err(why) => {
            vec![Check::warning("hooks_enabled", format!("Cannot read {why}."), "Check by hand that hooks are on.")]
        }
    }
}

/// Reads every file that can hold hooks, and checks that they leave ours on. Returns the project's settings, the
/// user's and the machine's.
fn survey(folders: &[Folder]) -> (Survey, [Value; 3]) {
    let mut survey = Survey::new("codex", Layout::Grouped, folders);
    let [user, project, machine] = [HOME.to_owned(), format!("{PROJECT}/.codex"), MANAGED.to_owned()].map(|folder| {
        add_hook_file(&mut survey, &format!("{folder}/hooks.json"), folders);
        survey.add(read_toml(&format!("{folder}/config.toml"), folders))
    });
    let [requirements, managed] = ["requirements", "managed_config"]
        .map(|name| survey.add(read_toml(&format!("{MANAGED}/{name}.toml"), folders)));
    let layers = [&requirements, &managed, &project, &user, &machine];
    let feature = |names: &[&'static str]| {
        let in_layer = |(path, config): &(String, Value)| {
            names.iter().find_map(|&name| Some((path.clone(), name, config["features"][name].as_bool()?)))
        };
        layers.into_iter().find_map(in_layer)
    };
    if feature(&["plugins"]).is_none_or(|(.., is_on)| is_on) {
        plugin_files(&user.1).for_each(|path| add_hook_file(&mut survey, &path, folders));
    }
    if let Some((path, name, false)) = feature(&["hooks", "codex_hooks"]) {
        let message = format!("`{name} = false` under [features] in {path} turns hooks off.");
        let remedy =
            if path == user.0 { "codex features enable hooks".into() } else { format!("remove that line from {path}") };
        survey.turn_off(Check::failure("hooks_enabled", message, remedy), |_, _| true);
    } else if user.1["codex_hooks"] == false {
        let message = format!("{} has `codex_hooks = false` outside [features].", user.0);
        survey.checks.push(Check::warning("hooks_enabled", message, "Remove that line."));
    }
    if requirements.1["allow_managed_hooks_only"] == true {
        survey.keep_managed_only(&requirements.0, "allow_managed_hooks_only");
    }
    survey.confirm("hooks_enabled", "Hooks are on.");
    (survey, [project.1, user.1, machine.1])
}

fn add_hook_file(survey: &mut Survey, path: &str, folders: &[Folder]) {
    let (path, hooks) = survey.add_json(path, folders, false);
    let mut keys = hooks.as_object().into_iter().flat_map(|hooks| hooks.keys());
    if let Some(unknown_key) = keys.find(|key| !["hooks", "description"].contains(&key.as_str())) {
        let message = format!("Codex ignores all of {path}, because of its top-level key \"{unknown_key}\".");
        let remedy = format!("Remove \"{unknown_key}\" from that file.");
        survey.checks.push(Check::failure("settings_readable", message, remedy));
    }
}

/// The hook files of our plugin, for each marketplace from which it is switched on. Codex keeps one version.
fn plugin_files(config: &Value) -> impl Iterator<Item = String> {
    let enabled = config["plugins"].as_object().into_iter().flatten().filter(|(_, plugin)| plugin["enabled"] != false);
    enabled.filter_map(|(id, _)| {
        let versions = std::fs::read_dir(format!("{HOME}/plugins/cache/{}/subwarden", id.strip_prefix("subwarden@")?));
        Some(format!("{}/hooks/codex.json", versions.ok()?.flatten().map(|version| version.path()).max()?.display()))
    })
}

pub fn diagnose(command: &HookCommand, limits: &Limits, folders: &[Folder]) -> Result<Diagnosis, Failure> {
    let (mut survey, layers) = survey(folders);
    if !survey.entries.is_empty() {
        approvals::check(&mut survey, &layers[1]);
    }
    survey.check_entries(command, setup::hooks)?;
    let value_of = |cap: Cap| layers.iter().find_map(|config| config["agents"].get(cap.key[1]));
    let cap = if value_of(OLD_CONCURRENCY).is_some() { OLD_CONCURRENCY } else { CONCURRENCY };
    survey.checks.push(check_concurrency("codex_agents_concurrency", &cap, value_of(cap), limits, &survey.install()));
    survey.checks.push(defaults(value_of(DEFAULT_MODEL), value_of(DEFAULT_EFFORT), &survey.install()));

    let spawn = json!({
        "hook_event_name": "PreToolUse",
        "session_id": "self-test",
        "tool_name": "collaborationspawn_agent",
        "tool_use_id": "self-test",
        "tool_input": { "task_name": "self_test", "message": "", "fork_turns": "none" },
    });
    Ok(survey.into_diagnosis(Request { payload: spawn.to_string().into(), event_name: None }))
}

fn defaults(model: Option<&Value>, effort: Option<&Value>, install: &str) -> Check {
    const ID: &str = "codex_subagent_defaults";
    let catalog = crate::Codex::models();
    if let Some(model) = model.filter(|&model| !catalog.is_empty() && catalog.iter().all(|listed| model != listed)) {
        let message =
            format!("The default subagent model {model} is not in Codex's catalog, so subagents will fail on it.");
        return Check::failure(ID, message, format!("{install} --force-policy --subagent-model MODEL"));
    }
    let shown = |value: Option<&Value>| value.map_or("inherited".into(), Value::to_string);
    Check::ok(ID, format!("The default model of subagents is {}, and their effort is {}.", shown(model), shown(effort)))
}
