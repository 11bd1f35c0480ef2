//! Installs our hook file and Copilot's own caps, and checks that the hooks will run.

use serde_json::{Value, json};
use subwarden_sdk::roles;
use subwarden_sdk::setup::{
    Cap, Document, Hooks, JsonFile, Layout, Meaning, Survey, TIMEOUT, apply_caps, check_concurrency, restore_caps,
};
use subwarden_sdk::v0_2::{
    Check, Diagnosis, Failure, Folder, HookCommand, HookConfig, InstallPlan, InstallRequest, Limits, Request, Scope,
    SettingsFile, Setup,
};

use crate::Copilot;
use crate::payload::Hook;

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

const CONCURRENCY: Cap = Cap { meaning: Meaning::Concurrency, key: ["subagents", "maxConcurrency"], quoted: false };
const CAPS: [Cap; 2] = [CONCURRENCY, Cap { meaning: Meaning::Depth, key: ["subagents", "maxDepth"], quoted: false }];

const RESTART: &str = "Restart any Copilot that is running.";

/// Copilot denies a tool whose hook fails, so a missing binary would stop all its work. The commands therefore
/// ignore failures, unless the user chose to fail closed.
fn hooks(command: &HookCommand) -> Result<Hooks, Failure> {
    let handler = |hook: Hook| {
        let event = json!(hook).as_str().unwrap_or_default().to_owned();
        let command = HookCommand {
            arguments: [&command.arguments[..], &["--event".into(), event.clone()]].concat(),
            ..command.clone()
        };
        let fails_open = !(command.fail_closed && hook == Hook::PreToolUse);
        let bash = command.posix() + if fails_open { " || true" } else { "" };
        let mut handler = json!({ "type": "command", "bash": bash, "timeoutSec": TIMEOUT });
        if command.is_for_windows() {
            let call = command.powershell();
            handler["powershell"] =
                if fails_open { format!("try {{ {call} }} catch {{ }}; exit 0") } else { call }.into();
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
        let wanted = hooks(&request.command)?;
        edit(files, |ours, settings, plan| {
            ours.set(&["version"], Some(&json!(1)))?;
            wanted.install(ours, request, plan)?;
            if request.scope == Scope::Project {
                plan.manual_steps.push(
                "Trust this folder in Copilot. Until then `copilot -p` skips a project's hooks, and does not say so."
                    .into(),
            );
            }
            plan.manual_steps.push(RESTART.into());
            if request.command.fail_closed {
                plan.notes.push(
                    "With on_error = \"deny\", Copilot denies every tool if the subwarden binary goes missing.".into(),
                );
            }
            match settings {
                Some(settings) => apply_caps(settings, &CAPS, request, plan)?,
                None => plan.notes.push("Copilot's own caps are set for the user, not for a project.".into()),
            }
            Ok(())
        })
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
        survey(folders).0.checks
    }

    fn diagnose(command: &HookCommand, limits: &Limits, folders: &[Folder]) -> Result<Diagnosis, Failure> {
        let (mut survey, settings) = survey(folders);
        survey.check_entries(command, hooks)?;
        if let Some(project) = survey.project.clone().filter(|_| survey.is_project_only()) {
            let (_, config) = survey.add_json("/client/config.json", folders, true);
            let covers = |folder: &str| {
                project.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '\\']))
            };
            let is_trusted =
                config["trustedFolders"].as_array().into_iter().flatten().filter_map(Value::as_str).any(covers);
            survey.checks.push(match is_trusted {
                true => Check::ok("trusted", "You have trusted this folder."),
                false => Check::failure(
                    "trusted",
                    "Copilot skips this project's hooks, since the folder is not trusted.",
                    "Start `copilot` and trust the folder when it asks.",
                ),
            });
        }
        let cap = settings["subagents"].get(CONCURRENCY.key[1]);
        survey.checks.push(check_concurrency(
            "copilot_agents_concurrency",
            &CONCURRENCY,
            cap,
            limits,
            &survey.install(),
        ));
        let spawn = json!({
            "sessionId": "self-test",
            "timestamp": 0,
            "toolName": "task",
            "toolArgs": { "name": "self-test", "prompt": "", "agent_type": "self-test" },
        });
        Ok(survey.into_diagnosis(Request { payload: spawn.to_string().into(), event_name: Some("preToolUse".into()) }))
    }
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

/// Reads every file that can hold hooks, checks that they are on, and returns the user's settings.
fn survey(folders: &[Folder]) -> (Survey, Value) {
    let mut survey = Survey::new("copilot", Layout::Flat, folders);
    let hook_files = roles::files_under(&["/client/hooks", "/project/.github/hooks"]);
    let mut switches: Vec<_> =
        hook_files.iter().map(|path| survey.add_json(&path.to_string_lossy(), folders, true)).collect();
    // In a hook file, `disableAllHooks` affects only that file.
    switches.retain(|(path, file)| {
        file["disableAllHooks"] == true && survey.entries.iter().any(|entry| entry.file == *path)
    });
    switches.extend(
        ["/project/.github/copilot/settings.json", "/client/settings.json"]
            .map(|path| survey.add_json(path, folders, true)),
    );
    survey.check_not_disabled(&switches);
    (survey, switches.pop().unwrap_or_default().1)
}
