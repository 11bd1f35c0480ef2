//! Codex's `hooks.json`, and whether its settings let hooks run.
//!
//! Codex ties its trust to a hash of each entry and silently skips one that changed. So the entries
//! are final: every event that any policy may need, every tool, and fixed timeouts.

use std::collections::BTreeMap;
use std::io::ErrorKind;

use serde::{Deserialize, Serialize};
use subwarden_sdk::{Check, Failure, Folder, HookCommand, HookConfig};

use crate::payload::Hook;
use crate::settings::HOME;

/// Seconds. It covers compiling every component after an upgrade, on a slow machine.
const TIMEOUT: u32 = 30;

/// Seconds. The most that Codex grants while it is stopping.
const STOPPING_TIMEOUT: u32 = 3;

const HOOKS: [(Hook, u32); 11] = [
    (Hook::SessionStart, TIMEOUT),
    (Hook::UserPromptSubmit, TIMEOUT),
    (Hook::PreToolUse, TIMEOUT),
    (Hook::PostToolUse, TIMEOUT),
    (Hook::SubagentStart, TIMEOUT),
    (Hook::SubagentStop, TIMEOUT),
    (Hook::Stop, TIMEOUT),
    (Hook::Interrupt, STOPPING_TIMEOUT),
    (Hook::PreCompact, TIMEOUT),
    (Hook::PostCompact, TIMEOUT),
    (Hook::SessionEnd, STOPPING_TIMEOUT),
];

/// Any other top-level key would disable the whole file.
#[derive(Serialize)]
struct File<'a> {
    hooks: Events<'a>,
}

type Events<'a> = BTreeMap<Hook, [Group<'a>; 1]>;

#[derive(Serialize)]
struct Group<'a> {
    hooks: [Handler<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Handler<'a> {
    r#type: &'static str,
    command: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    command_windows: Option<&'a str>,
    timeout: u32,
}

pub fn generate(command: &HookCommand, fragment: bool) -> Result<HookConfig, Failure> {
    let windows = command.is_for_windows().then(|| command.cmd_or_powershell()).transpose()?;
    let line = windows.clone().unwrap_or_else(|| command.posix());
    let group = |timeout| Group {
        hooks: [Handler { r#type: "command", command: &line, command_windows: windows.as_deref(), timeout }],
    };
    let hooks: Events = HOOKS.into_iter().map(|(hook, timeout)| (hook, [group(timeout)])).collect();
    let json =
        if fragment { serde_json::to_string_pretty(&hooks) } else { serde_json::to_string_pretty(&File { hooks }) };
    Ok(HookConfig {
        text: json.map_err(|error| Failure::Other(error.to_string()))? + "\n",
        destination: "hooks.json".into(),
        manual_steps: vec![
            "If that file has hooks already, keep them and add ours after them: Codex ties its trust to each entry's position.".into(),
            "Start `codex` and approve the hooks when it asks. Until then it skips them, and `codex exec` does not say so.".into(),
        ],
    })
}

pub fn check_hooks_enabled(folders: &[Folder]) -> Check {
    const ID: &str = "codex_hooks_enabled";
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Config {
        features: Features,
        /// Where people put the flag by mistake, and where Codex does not look.
        codex_hooks: Option<bool>,
    }
    #[derive(Default, Deserialize)]
    struct Features {
        hooks: Option<bool>,
        codex_hooks: Option<bool>,
    }

    let home = folders.iter().find(|folder| folder.mount == HOME);
    let shown = format!("{}/config.toml", home.map_or("~/.codex", |folder| &folder.host_path));
    let config = match std::fs::read_to_string(format!("{HOME}/config.toml")) {
        Ok(text) => toml::from_str::<Config>(&text).map_err(|error| error.to_string()),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Check::ok(ID, format!("There is no {shown}; hooks are on by default."));
        }
        Err(error) => Err(error.to_string()),
    };
    let off = |key: &str| {
        Check::failure(ID, format!("{shown} turns hooks off."), format!("Remove `{key} = false` under [features]."))
    };
    match config {
        Err(error) => {
            Check::warning(ID, format!("Cannot read {shown}: {}", error.trim_end()), "Check by hand that hooks are on.")
        }
        Ok(Config { features: Features { hooks: Some(false), .. }, .. }) => off("hooks"),
        Ok(Config { features: Features { hooks: None, codex_hooks: Some(false) }, .. }) => off("codex_hooks"),
        Ok(Config { codex_hooks: Some(false), .. }) => Check::warning(
            ID,
            format!("{shown} has `codex_hooks = false` outside [features]."),
            "Remove that line if you want hooks to run.",
        ),
        Ok(_) => Check::ok(ID, format!("{shown} leaves hooks on.")),
    }
}
