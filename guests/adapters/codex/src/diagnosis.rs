//! Checks whether Codex will really run the hook.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use subwarden_sdk::roles::RoleKeeper;
use subwarden_sdk::setup::{Cap, Entry, HOME, Layout, PROJECT, Survey, check_concurrency};
use subwarden_sdk::v0_2::{Check, Diagnosis, Failure, Folder, HookCommand, Limits, Request, SettingsFile};

use crate::setup::{self, CONCURRENCY, DEFAULT_EFFORT, DEFAULT_MODEL, OLD_CONCURRENCY};
use crate::toml_file::TomlFile;

fn read_toml(path: &str, folders: &[Folder]) -> Result<(String, Value), String> {
    let file = SettingsFile::read(path, folders)?;
    TomlFile::parse(&file)?;
    let value = toml::from_str(file.content.as_deref().unwrap_or_default())
        .map_err(|error| format!("{}: {}", file.path, error.message()))?;
    Ok((file.path, value))
}

pub fn check_config(folders: &[Folder]) -> Check {
    match read_toml(&format!("{HOME}/config.toml"), folders) {
        Ok((path, config)) => hooks_enabled(&path, &config),
        Err(why) => Check::warning("hooks_enabled", format!("Cannot read {why}."), "Check by hand that hooks are on."),
    }
}

fn hooks_enabled(path: &str, config: &Value) -> Check {
    const ID: &str = "hooks_enabled";
    let features = &config["features"];
    let flag = if features["hooks"].is_null() { "codex_hooks" } else { "hooks" };
    if features[flag] == false {
        Check::failure(
            ID,
            format!("`{flag} = false` under [features] in {path} turns hooks off."),
            "codex features enable hooks",
        )
    } else if config["codex_hooks"] == false {
        Check::warning(ID, format!("{path} has `codex_hooks = false` outside [features]."), "Remove that line.")
    } else {
        Check::ok(ID, "Hooks are on.")
    }
}

pub fn diagnose(command: &HookCommand, limits: &Limits, folders: &[Folder]) -> Result<Diagnosis, Failure> {
    let mut survey = Survey::new("codex", Layout::Grouped, folders);
    let [(user_path, user), (project_path, project)] = [HOME.to_owned(), format!("{PROJECT}/.codex")].map(|folder| {
        let (path, hooks) = survey.add_json(&format!("{folder}/hooks.json"), folders, false);
        let mut keys = hooks.as_object().into_iter().flat_map(|hooks| hooks.keys());
        if let Some(unknown_key) = keys.find(|key| !["hooks", "description"].contains(&key.as_str())) {
            let message = format!("Codex ignores all of {path}, because of its top-level key \"{unknown_key}\".");
            survey.checks.push(Check::failure(
                "settings_readable",
                message,
                format!("Remove \"{unknown_key}\" from that file."),
            ));
        }
        survey.add(read_toml(&format!("{folder}/config.toml"), folders))
    });
    survey.check_entries(command, setup::hooks)?;

    let project_has_flag = !project["features"]["hooks"].is_null();
    survey.checks.push(if project_has_flag {
        hooks_enabled(&project_path, &project)
    } else {
        hooks_enabled(&user_path, &user)
    });
    if !survey.entries.is_empty() {
        survey.checks.push(trusted(&survey, &user));
    }
    let value_of = |cap: Cap| [&project, &user].into_iter().find_map(|config| config["agents"].get(cap.key[1]));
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

fn trusted(survey: &Survey, config: &Value) -> Check {
    const ID: &str = "trusted";
    let entries = &survey.entries;
    let records = || config["hooks"]["state"].as_object().into_iter().flatten();
    let is_approved = |entry: &&Entry| {
        let (event, (group, place)) = (snake_case(&entry.event), entry.position);
        let (place, hash) = (format!(":{event}:{group}:{place}"), trust_hash(&event, entry));
        // Codex resolves links in its home's path, so the user's own file is matched by its name.
        let is_file = |file: &str| match survey.is_in_project(entry) {
            true => file.replace('\\', "/") == entry.file.replace('\\', "/"),
            false => file.rsplit(['/', '\\']).next() == entry.file.rsplit('/').next(),
        };
        records().any(|(key, record)| {
            key.strip_suffix(&place).is_some_and(is_file)
                && record["trusted_hash"] == hash
                && record["enabled"] != false
        })
    };
    let skipped: Vec<_> =
        entries.iter().filter(|entry| !is_approved(entry)).map(|entry| entry.event.as_str()).collect();
    if skipped.is_empty() {
        return Check::ok(ID, "You have approved every entry.");
    }
    let which = if skipped.len() == entries.len() { "all of them".into() } else { skipped.join(", ") };
    Check::failure(
        ID,
        format!("Codex silently skips entries that are not approved, or are switched off: {which}."),
        "Start `codex` and approve the hooks when it asks, or under /hooks.",
    )
}

/// Computes the hash that Codex stores for an approved entry: SHA-256 of this JSON, compact and with sorted keys.
fn trust_hash(event: &str, Entry { handler, matcher, .. }: &Entry) -> String {
    const DEFAULT_TIMEOUT: u64 = 600;
    let (is_async, timeout) = (handler["async"] == true, handler["timeout"].as_u64().unwrap_or(DEFAULT_TIMEOUT));
    let mut identity = json!({
        "event_name": event,
        "hooks": [{ "async": is_async, "command": handler["command"], "timeout": timeout, "type": handler["type"] }],
    });
    if let Some(matcher) = matcher {
        identity["matcher"] = matcher.clone();
    }
    format!("sha256:{:x}", Sha256::digest(identity.to_string()))
}

fn snake_case(name: &str) -> String {
    let spelt = name.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain([c.to_ascii_lowercase()]));
    spelt.skip(1).collect()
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
