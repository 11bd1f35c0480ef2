//! Installs our hooks and Claude Code's own caps in `settings.json`, and checks that the hooks will run.

use serde_json::{Value, json};
use subwarden_sdk::setup::{
    Cap, Document, Hooks, JsonFile, Layout, Meaning, Survey, TIMEOUT, apply_caps, check_concurrency, restore_caps,
};
use subwarden_sdk::v0_2::{
    Check, Diagnosis, Failure, Folder, HookCommand, HookConfig, InstallPlan, InstallRequest, Limits, Request, Scope,
    SettingsFile, Setup,
};

use crate::files::SETTINGS;
use crate::payload::Hook;
use crate::{ClaudeCode, status_line};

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

const CONCURRENCY: Cap =
    Cap { meaning: Meaning::Concurrency, key: ["env", "CLAUDE_CODE_MAX_CONCURRENT_SUBAGENTS"], quoted: true };
const CAPS: [Cap; 3] = [
    CONCURRENCY,
    Cap { meaning: Meaning::Depth, key: ["env", "CLAUDE_CODE_MAX_SUBAGENT_SPAWN_DEPTH"], quoted: true },
    Cap { meaning: Meaning::DefaultModel, key: ["env", "CLAUDE_CODE_SUBAGENT_MODEL"], quoted: true },
];

const RESTART: &str = "Restart any Claude Code that is running.";

/// Claude Code uses a POSIX shell on Windows too. `|| true` is for Copilot, which also runs a
/// project's Claude Code hooks, and would deny every tool if our binary were missing.
fn hooks(command: &HookCommand) -> Result<Hooks, Failure> {
    let handler = json!({ "type": "command", "command": format!("{} || true", command.posix()), "timeout": TIMEOUT });
    Ok(Hooks { layout: Layout::Grouped, handlers: HOOKS.map(|hook| (format!("{hook:?}"), handler.clone())).into() })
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
            }
            plan.manual_steps.push(RESTART.into());
            plan.harmless_roles = vec!["Explore".into(), "Plan".into()];
            status_line::follow(&request.command, settings)?;
            apply_caps(settings, &CAPS, request, plan)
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
        survey(folders).0.checks
    }

    fn diagnose(command: &HookCommand, limits: &Limits, folders: &[Folder]) -> Result<Diagnosis, Failure> {
        let (mut survey, layers) = survey(folders);
        // Claude Code runs the same command once, however many of its settings files have it.
        let mut seen = Vec::new();
        survey.entries.retain(|entry| {
            let identity = (entry.event.clone(), entry.handler["command"].clone());
            let is_new = !seen.contains(&identity);
            seen.push(identity);
            is_new
        });
        survey.check_entries(command, hooks)?;
        let cap = layers.iter().find_map(|(_, settings)| settings["env"].get(CONCURRENCY.key[1]));
        survey.checks.push(check_concurrency(
            "claude_code_agents_concurrency",
            &CONCURRENCY,
            cap,
            limits,
            &survey.install(),
        ));
        let spawn = json!({
            "hook_event_name": "PreToolUse",
            "session_id": "self-test",
            "tool_name": "Agent",
            "tool_use_id": "self-test",
            "tool_input": { "description": "Self-test", "prompt": "", "subagent_type": "self-test" },
        });
        Ok(survey.into_diagnosis(Request { payload: spawn.to_string().into(), event_name: None }))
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

/// Reads the settings files in order of precedence, and checks that they leave hooks on.
fn survey(folders: &[Folder]) -> (Survey, [(String, Value); 3]) {
    let mut survey = Survey::new("claude-code", Layout::Grouped, folders);
    let layers = SETTINGS.map(|path| survey.add_json(path, folders, false));
    survey.check_not_disabled(&layers);
    (survey, layers)
}
