//! Installs the hooks. For a user they go into an extension, since a folder that is not trusted turns off all others.

use serde_json::{Value, json};
use subwarden_sdk::setup::{Document, Hooks, JsonFile, Layout, NOT_INSTALLED, TIMEOUT};
use subwarden_sdk::v0_2::{
    Check, Diagnosis, Failure, Folder, HookCommand, HookConfig, InstallPlan, InstallRequest, Limits, Scope,
    SettingsFile, Setup,
};

use crate::payload::Hook;
use crate::{GeminiCli, diagnosis};

/// The name of our extension and of our hooks.
pub const NAME: &str = "subwarden";

const HOOKS: [Hook; 6] =
    [Hook::SessionStart, Hook::BeforeAgent, Hook::BeforeTool, Hook::AfterTool, Hook::AfterAgent, Hook::SessionEnd];

const YOLO: &str = "In YOLO mode Gemini CLI answers our questions with yes. If you use it, set budget.ask = \"never\".";

const RESTART: &str = "Restart any Gemini CLI that is running.";

/// Gemini CLI takes a missing binary for a denial: it drops each prompt, and repeats the last request without end. So
/// the commands answer by themselves if the binary fails, unless the user chose to fail closed.
pub fn hooks(command: &HookCommand) -> Result<Hooks, Failure> {
    if command.binary.contains('$') {
        let why = "Gemini CLI would take for a variable; move the binary to a plainer path";
        return Err(Failure::BadInput(format!("{} holds '$', which {why}", command.binary)));
    }
    let handler = |hook: Hook| {
        let is_told = command.is_on_path() && hook == Hook::SessionStart;
        let if_missing = if is_told { json!({ "systemMessage": NOT_INSTALLED }) } else { json!({}) };
        let line = match (command.is_for_windows(), command.fail_closed && hook == Hook::BeforeTool) {
            (false, false) => command.portable(Some(&if_missing)),
            (false, true) => command.posix(),
            (true, false) => format!("try {{ {} }} catch {{ }}; exit 0", command.powershell()),
            (true, true) => {
                format!("try {{ {} }} catch {{ echo 'Subwarden cannot run.'; exit 2 }}", command.powershell())
            }
        };
        let handler = json!({ "type": "command", "name": NAME, "command": line, "timeout": TIMEOUT * 1000 });
        (json!(hook).as_str().unwrap_or_default().to_owned(), handler)
    };
    Ok(Hooks { layout: Layout::Grouped, handlers: HOOKS.map(handler).into() })
}

fn extension() -> String {
    let description = "Keeps subagents opt-in and within budget.";
    format!("{:#}\n", json!({ "name": NAME, "version": "1.0.0", "description": description }))
}

impl Setup for GeminiCli {
    fn generate(command: &HookCommand, fragment: bool) -> Result<HookConfig, Failure> {
        let (text, destination) =
            (hooks(command)?.render(json!({}), fragment), "extensions/subwarden/hooks/hooks.json");
        Ok(HookConfig { text, destination: destination.into(), manual_steps: vec![RESTART.into()] })
    }

    fn generate_others(_: &HookCommand, fragment: bool) -> Result<Vec<HookConfig>, Failure> {
        let destination = "extensions/subwarden/gemini-extension.json".into();
        let file = HookConfig { text: extension(), destination, manual_steps: Vec::new() };
        Ok(Vec::from_iter((!fragment).then_some(file)))
    }

    fn install(request: &InstallRequest, files: &[SettingsFile]) -> Result<InstallPlan, Failure> {
        let (mut plan, file) = (InstallPlan::keeping(files), hook_file(files)?);
        hooks(&request.command)?.install(&file, request, &mut plan).map_err(Failure::BadInput)?;
        plan.contents[0] = file.content();
        if let Some(manifest) = plan.contents.get_mut(1) {
            manifest.get_or_insert_with(extension);
        }
        plan.notes.push(YOLO.into());
        if request.command.fail_closed {
            let note = "With on_error = \"deny\", Gemini CLI denies every tool if the subwarden binary goes missing.";
            plan.notes.push(note.into());
        }
        if request.scope == Scope::Project {
            plan.manual_steps.push("Trust this folder in Gemini CLI. Until then it skips a project's hooks.".into());
        }
        plan.manual_steps.push(RESTART.into());
        plan.harmless_roles = vec!["codebase_investigator".into(), "cli_help".into()];
        Ok(plan)
    }

    fn uninstall(memo: Option<&str>, files: &[SettingsFile]) -> Result<InstallPlan, Failure> {
        let (mut plan, file) = (InstallPlan::keeping(files), hook_file(files)?);
        Layout::Grouped.uninstall(&file, memo);
        plan.contents[0] = file.content();
        // The extension stays if the user has added hooks of their own to it.
        let is_extension = files.len() > 1;
        if is_extension && file.value() == Value::Object(Default::default()) {
            plan.contents.fill(None);
        }
        Ok(plan)
    }

    fn check_config(folders: &[Folder]) -> Vec<Check> {
        diagnosis::survey(folders).checks
    }

    fn diagnose(command: &HookCommand, _: &Limits, folders: &[Folder]) -> Result<Diagnosis, Failure> {
        diagnosis::diagnose(command, folders)
    }
}

fn hook_file(files: &[SettingsFile]) -> Result<JsonFile, Failure> {
    let file = files.first().ok_or_else(|| Failure::Other("expected the file for our hooks".into()))?;
    JsonFile::parse(file, true).map_err(Failure::BadInput)
}
