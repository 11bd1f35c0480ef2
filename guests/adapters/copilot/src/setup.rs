//! Installs our hook file and Copilot's own caps.

use serde_json::json;
use subwarden_sdk::setup::{
    Cap, Document, Hooks, JsonFile, Layout, Meaning, NOT_INSTALLED, TIMEOUT, apply_caps, restore_caps,
};
use subwarden_sdk::v0_2::{
    Check, Diagnosis, Failure, Folder, HookCommand, HookConfig, InstallPlan, InstallRequest, Limits, Scope,
    SettingsFile, Setup,
};

use crate::payload::Hook;
use crate::{Copilot, diagnosis};

const HOOKS: [Hook; 12] = [
    Hook::SessionStart,
    Hook::UserPromptSubmitted,
    Hook::PreToolUse,
    Hook::PostToolUse,
    Hook::PostToolUseFailure,
    Hook::SubagentStart,
    Hook::SubagentStop,
    Hook::AgentStop,
    Hook::ErrorOccurred,
    Hook::Notification,
    Hook::PreCompact,
    Hook::SessionEnd,
];

pub const CONCURRENCY: Cap = Cap { meaning: Meaning::Concurrency, key: ["subagents", "maxConcurrency"], quoted: false };
const CAPS: [Cap; 2] = [CONCURRENCY, Cap { meaning: Meaning::Depth, key: ["subagents", "maxDepth"], quoted: false }];

const RESTART: &str = "Restart any Copilot that is running.";

/// Copilot denies a tool whose hook fails, so a missing binary would stop all its work. The commands therefore
/// ignore failures, unless the user chose to fail closed.
pub fn hooks(command: &HookCommand) -> Result<Hooks, Failure> {
    let handler = |hook: Hook| {
        let event = json!(hook).as_str().unwrap_or_default().to_owned();
        let command = HookCommand {
            arguments: [&command.arguments[..], &["--event".into(), event.clone()]].concat(),
            ..command.clone()
        };
        let fails_open = !(command.fail_closed && hook == Hook::PreToolUse);
        let notice = json!({ "type": "progress", "message": NOT_INSTALLED });
        let if_missing = (command.is_on_path() && hook == Hook::SessionStart).then(|| format!("echo '{notice}'"));
        let bash = command.posix();
        let bash = if fails_open { format!("{bash} || {}", if_missing.as_deref().unwrap_or("true")) } else { bash };
        let mut handler = json!({ "type": "command", "bash": bash, "timeoutSec": TIMEOUT });
        if command.is_for_windows() || command.is_on_path() {
            let (call, caught) = (command.powershell(), if_missing.map(|echo| echo + " ").unwrap_or_default());
            handler["powershell"] =
                if fails_open { format!("try {{ {call} }} catch {{ {caught}}}; exit 0") } else { call }.into();
        }
        (event, handler)
    };
    Ok(Hooks { layout: Layout::Flat, handlers: HOOKS.map(handler).into() })
}

impl Setup for Copilot {
    fn generate(command: &HookCommand, fragment: bool) -> Result<HookConfig, Failure> {
        let text = hooks(command)?.render(json!({ "version": 1 }), fragment);
        Ok(HookConfig { text, destination: "hooks/subwarden.json".into(), manual_steps: vec![RESTART.into()] })
    }

    fn install(request: &InstallRequest, files: &[SettingsFile]) -> Result<InstallPlan, Failure> {
        add_hooks(request, files, |settings, plan| {
            if request.scope == Scope::Project {
                plan.manual_steps.push(
                "Trust this folder in Copilot. Until then `copilot -p` skips a project's hooks, and does not say so."
                    .into(),
            );
            }
            match settings {
                Some(settings) => apply_caps(settings, &CAPS, request, plan)?,
                None => plan.notes.push("Copilot's own caps are set for the user, not for a project.".into()),
            }
            Ok(())
        })
    }

    fn install_managed(request: &InstallRequest, files: &[SettingsFile]) -> Result<InstallPlan, Failure> {
        add_hooks(request, files, |_, _| Ok(()))
    }

    fn uninstall(memo: Option<&str>, files: &[SettingsFile]) -> Result<InstallPlan, Failure> {
        let mut is_empty = false;
        let mut plan = edit(files, |ours, settings, _| {
            is_empty = Layout::Flat.uninstall(ours, memo) && ours.value() == json!({ "version": 1 });
            settings.map_or(Ok(()), |settings| restore_caps(settings, memo))
        })?;
        plan.contents[0].take_if(|_| is_empty);
        Ok(plan)
    }

    fn check_config(folders: &[Folder]) -> Vec<Check> {
        diagnosis::survey(folders).0.checks
    }

    fn diagnose(command: &HookCommand, limits: &Limits, folders: &[Folder]) -> Result<Diagnosis, Failure> {
        diagnosis::diagnose(command, limits, folders)
    }
}

/// Adds our entries, and then does what is particular to the scope.
fn add_hooks(
    request: &InstallRequest,
    files: &[SettingsFile],
    rest: impl FnOnce(Option<&mut JsonFile>, &mut InstallPlan) -> Result<(), String>,
) -> Result<InstallPlan, Failure> {
    let wanted = hooks(&request.command)?;
    edit(files, |ours, settings, plan| {
        ours.set(&["version"], Some(&json!(1)))?;
        wanted.install(ours, request, plan)?;
        if request.command.fail_closed {
            let note = "With on_error = \"deny\", Copilot denies every tool if the subwarden binary goes missing.";
            plan.notes.push(note.into());
        }
        rest(settings, plan)?;
        plan.manual_steps.push(RESTART.into());
        Ok(())
    })
}

fn edit(
    files: &[SettingsFile],
    change: impl FnOnce(&mut JsonFile, Option<&mut JsonFile>, &mut InstallPlan) -> Result<(), String>,
) -> Result<InstallPlan, Failure> {
    let mut parsed = files
        .iter()
        .map(|file| JsonFile::parse(file, true))
        .collect::<Result<Vec<_>, _>>()
        .map_err(Failure::BadInput)?;
    let (ours, settings) = parsed.split_first_mut().ok_or_else(|| Failure::Other("expected our hook file".into()))?;
    let mut plan = InstallPlan::keeping(files);
    change(ours, settings.first_mut(), &mut plan).map_err(Failure::BadInput)?;
    Ok(InstallPlan { contents: parsed.iter().map(Document::content).collect(), ..plan })
}
