//! Installs our hooks in Codex's `hooks.json`, and Codex's own caps in `config.toml`.
//!
//! Codex ties its trust to a hash of each entry, and silently skips an entry that has changed. The entries must
//! therefore never change, so they cover every event and tool that any policy may need, with fixed timeouts.

use serde_json::json;
use subwarden_sdk::setup::{
    Cap, Document, Hooks, JsonFile, Layout, Meaning, NOT_INSTALLED, TIMEOUT, apply_caps, overwrite, restore_caps,
};
use subwarden_sdk::v0_2::{
    Check, Diagnosis, Failure, Folder, HookCommand, HookConfig, InstallPlan, InstallRequest, Limits, Scope,
    SettingsFile, Setup,
};

use crate::payload::Hook;
use crate::toml_file::TomlFile;
use crate::{Codex, diagnosis};

/// The longest timeout, in seconds, that Codex allows a hook while it is stopping.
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

const APPROVE: &str =
    "Start `codex` and approve the hooks when it asks. Until then it skips them, and `codex exec` does not say so.";

const fn agents(meaning: Meaning, name: &'static str) -> Cap {
    Cap { meaning, key: ["agents", name], quoted: false }
}

pub const CONCURRENCY: Cap = agents(Meaning::Concurrency, "max_concurrent_threads_per_session");
/// The older name of [`CONCURRENCY`]. Codex rejects a file that has both.
pub const OLD_CONCURRENCY: Cap = agents(Meaning::Concurrency, "max_threads");
pub const DEFAULT_MODEL: Cap = agents(Meaning::DefaultModel, "default_subagent_model");
pub const DEFAULT_EFFORT: Cap = agents(Meaning::DefaultEffort, "default_subagent_reasoning_effort");

pub fn hooks(command: &HookCommand) -> Result<Hooks, Failure> {
    let windows = command.is_for_windows().then(|| command.cmd_or_powershell()).transpose()?;
    let handler = |hook, timeout| match &windows {
        Some(line) => json!({ "type": "command", "command": line, "commandWindows": line, "timeout": timeout }),
        None if command.is_on_path() => {
            let notice = json!({ "systemMessage": NOT_INSTALLED });
            let line = command.portable((hook == Hook::SessionStart).then_some(&notice));
            json!({ "type": "command", "command": line, "commandWindows": command.posix(), "timeout": timeout })
        }
        None => json!({ "type": "command", "command": command.posix(), "timeout": timeout }),
    };
    Ok(Hooks {
        layout: Layout::Grouped,
        handlers: HOOKS.map(|(hook, timeout)| (format!("{hook:?}"), handler(hook, timeout))).into(),
    })
}

impl Setup for Codex {
    fn generate(command: &HookCommand, fragment: bool) -> Result<HookConfig, Failure> {
        let keep_order = "If that file has hooks already, keep them and add ours after them: Codex ties its trust to each entry's position.";
        Ok(HookConfig {
            // Any further top-level key would disable the whole file.
            text: hooks(command)?.render(json!({}), fragment),
            destination: "hooks.json".into(),
            manual_steps: vec![keep_order.into(), APPROVE.into()],
        })
    }

    fn install(request: &InstallRequest, files: &[SettingsFile]) -> Result<InstallPlan, Failure> {
        const EFFORTS: [&str; 9] = ["none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra", "persistent"];
        if let Some(effort) = request.default_effort.as_deref().filter(|effort| !EFFORTS.contains(effort)) {
            return Err(Failure::BadInput(format!("Codex has no effort {effort:?}; it has: {}", EFFORTS.join(", "))));
        }
        let wanted = hooks(&request.command)?;
        edit(files, |hooks, config, plan| {
            let before = hooks.content();
            wanted.install(hooks, request, plan)?;
            // v2 ignores `max_depth`, and on v1 it is 1 already.
            let concurrency = if config.get(&OLD_CONCURRENCY.key).is_some() { OLD_CONCURRENCY } else { CONCURRENCY };
            apply_caps(config, &[concurrency, DEFAULT_MODEL, DEFAULT_EFFORT], request, plan)?;
            if request.scope == Scope::Project {
                plan.manual_steps
                    .push("Trust this project in Codex. Until then it does not read the project's hooks.".into());
            }
            plan.manual_steps.extend((hooks.content() != before).then(|| APPROVE.into()));
            Ok(())
        })
    }

    /// Managed hooks need no approval, but a user could turn all hooks off unless the requirements keep them on.
    fn install_managed(request: &InstallRequest, files: &[SettingsFile]) -> Result<InstallPlan, Failure> {
        const FEATURE: [&str; 2] = ["features", "hooks"];
        let wanted = hooks(&request.command)?;
        edit(files, |hooks, requirements, plan| {
            wanted.install(hooks, request, plan)?;
            plan.manual_steps.push("Restart any Codex that is running.".into());
            match requirements.get(&FEATURE) {
                None => overwrite(requirements, FEATURE, true.into(), request, plan),
                Some(on) if on == true => Ok(()),
                Some(_) => Err(format!("{} turns all hooks off; remove `hooks` under [features]", files[1].path)),
            }
        })
    }

    fn uninstall(memo: Option<&str>, files: &[SettingsFile]) -> Result<InstallPlan, Failure> {
        edit(files, |hooks, config, plan| {
            if Layout::Grouped.uninstall(hooks, memo) && hooks.get(&["hooks"]).is_some() {
                plan.notes.push("Codex will ask you to approve again any hooks that came after Subwarden's.".into());
            }
            restore_caps(config, memo)
        })
    }

    fn check_config(folders: &[Folder]) -> Vec<Check> {
        diagnosis::check_config(folders)
    }

    fn diagnose(command: &HookCommand, limits: &Limits, folders: &[Folder]) -> Result<Diagnosis, Failure> {
        diagnosis::diagnose(command, limits, folders)
    }
}

fn edit(
    files: &[SettingsFile],
    change: impl FnOnce(&JsonFile, &mut TomlFile, &mut InstallPlan) -> Result<(), String>,
) -> Result<InstallPlan, Failure> {
    let [hooks, config] = files else { return Err(Failure::Other("expected hooks.json and config.toml".into())) };
    let mut plan = InstallPlan::keeping(files);
    let hooks = JsonFile::parse(hooks, false).map_err(Failure::BadInput)?;
    let mut config = TomlFile::parse(config).map_err(Failure::BadInput)?;
    change(&hooks, &mut config, &mut plan).map_err(Failure::BadInput)?;
    Ok(InstallPlan { contents: vec![hooks.content(), config.content()], ..plan })
}
