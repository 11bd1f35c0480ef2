//! Installs our hooks and Claude Code's own caps in `settings.json`.

use serde_json::json;
use subwarden_sdk::setup::{
    Cap, Document, Hooks, JsonFile, Layout, Meaning, NOT_INSTALLED, TIMEOUT, apply_caps, restore_caps,
};
use subwarden_sdk::v0_2::{
    Check, Diagnosis, Failure, Folder, HookCommand, HookConfig, InstallPlan, InstallRequest, Limits, Scope,
    SettingsFile, Setup,
};

use crate::payload::Hook;
use crate::{ClaudeCode, diagnosis, status_line};

const HOOKS: [Hook; 14] = [
    Hook::SessionStart,
    Hook::UserPromptSubmit,
    Hook::PreToolUse,
    Hook::PostToolUse,
    Hook::PostToolUseFailure,
    Hook::PostToolBatch,
    Hook::SubagentStart,
    Hook::SubagentStop,
    Hook::TeammateIdle,
    Hook::Stop,
    Hook::StopFailure,
    Hook::PreCompact,
    Hook::PostCompact,
    Hook::SessionEnd,
];

pub const CONCURRENCY: Cap =
    Cap { meaning: Meaning::Concurrency, key: ["env", "CLAUDE_CODE_MAX_CONCURRENT_SUBAGENTS"], quoted: true };
const CAPS: [Cap; 3] = [
    CONCURRENCY,
    Cap { meaning: Meaning::Depth, key: ["env", "CLAUDE_CODE_MAX_SUBAGENT_SPAWN_DEPTH"], quoted: true },
    Cap { meaning: Meaning::DefaultModel, key: ["env", "CLAUDE_CODE_SUBAGENT_MODEL"], quoted: true },
];

const RESTART: &str = "Restart any Claude Code that is running.";

/// Copilot also runs a project's Claude Code hooks, and denies every tool if one fails. So no form may fail there.
pub fn hooks(command: &HookCommand) -> Result<Hooks, Failure> {
    let in_shell = |line: String| json!({ "type": "command", "command": line, "timeout": TIMEOUT });
    let handler = |hook| match hook {
        Hook::SessionStart if command.is_on_path() => {
            in_shell(command.portable(Some(&json!({ "systemMessage": NOT_INSTALLED }))))
        }
        _ if command.is_on_path() => in_shell(command.portable(None)),
        // Claude Code's shell on Windows is Git Bash or PowerShell, so this form uses none. Copilot would run the
        // program without its arguments, but prefers the two keys that only it knows.
        _ if command.is_for_windows() => json!({
            "type": "command", "command": command.binary, "args": command.arguments, "timeout": TIMEOUT,
            "bash": "exit 0", "powershell": "exit 0",
        }),
        _ => in_shell(format!("{} || true", command.posix())),
    };
    Ok(Hooks { layout: Layout::Grouped, handlers: HOOKS.map(|hook| (format!("{hook:?}"), handler(hook))).into() })
}

impl Setup for ClaudeCode {
    fn generate(command: &HookCommand, fragment: bool) -> Result<HookConfig, Failure> {
        let text = hooks(command)?.render(json!({}), fragment);
        Ok(HookConfig { text, destination: "settings.json".into(), manual_steps: vec![RESTART.into()] })
    }

    fn install(request: &InstallRequest, files: &[SettingsFile]) -> Result<InstallPlan, Failure> {
        let wanted = hooks(&request.command)?;
        edit(files, |settings, plan| {
            wanted.install(settings, request, plan)?;
            if request.scope == Scope::Project {
                plan.manual_steps.push("Trust this folder when Claude Code asks.".into());
                plan.notes.push("Claude Code reads these hooks only when it is started in the project's root.".into());
            }
            plan.manual_steps.push(RESTART.into());
            plan.harmless_roles = vec!["Explore".into(), "Plan".into()];
            status_line::follow(&request.command, settings)?;
            apply_caps(settings, &CAPS, request, plan)
        })
    }

    fn install_managed(request: &InstallRequest, files: &[SettingsFile]) -> Result<InstallPlan, Failure> {
        let wanted = hooks(&request.command)?;
        edit(files, |settings, plan| {
            plan.manual_steps.push(RESTART.into());
            wanted.install(settings, request, plan)
        })
    }

    fn uninstall(memo: Option<&str>, files: &[SettingsFile]) -> Result<InstallPlan, Failure> {
        edit(files, |settings, _| {
            Layout::Grouped.uninstall(settings, memo);
            status_line::remove(settings)?;
            restore_caps(settings, memo)
        })
    }

    fn check_config(folders: &[Folder]) -> Vec<Check> {
        diagnosis::survey(folders).0.checks
    }

    fn diagnose(command: &HookCommand, limits: &Limits, folders: &[Folder]) -> Result<Diagnosis, Failure> {
        diagnosis::diagnose(command, limits, folders)
    }
}

pub fn edit(
    files: &[SettingsFile],
    change: impl FnOnce(&mut JsonFile, &mut InstallPlan) -> Result<(), String>,
) -> Result<InstallPlan, Failure> {
    let [file] = files else { return Err(Failure::Other("expected settings.json".into())) };
    let (mut settings, mut plan) =
        (JsonFile::parse(file, false).map_err(Failure::BadInput)?, InstallPlan::keeping(files));
    change(&mut settings, &mut plan).map_err(Failure::BadInput)?;
    Ok(InstallPlan { contents: vec![settings.content()], ..plan })
}
