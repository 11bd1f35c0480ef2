//! Checks whether Gemini CLI will really run the hook.

use serde_json::{Value, json};
use subwarden_sdk::setup::{Layout, Survey};
use subwarden_sdk::v0_2::{Check, Diagnosis, Failure, Folder, HookCommand, Request};

use crate::files::{self, ENABLEMENT, SETTINGS};
use crate::setup::{self, NAME};
use crate::tools::SPAWN;

const EXTENSION: &str = "/client/extensions/subwarden";

pub fn diagnose(command: &HookCommand, folders: &[Folder]) -> Result<Diagnosis, Failure> {
    let mut survey = survey(folders);
    survey.check_entries(command, setup::hooks)?;
    let spawn = json!({
        "hook_event_name": "BeforeTool",
        "session_id": "self-test",
        "tool_name": SPAWN,
        "tool_input": { "agent_name": "self-test", "prompt": "" },
    });
    let diagnosis = survey.into_diagnosis(Request { payload: spawn.to_string().into(), event_name: None });
    Ok(Diagnosis { denial_mark: r#""decision":"deny""#.into(), ..diagnosis })
}

/// Reads every file that can hold our hooks, and checks that they are on.
pub fn survey(folders: &[Folder]) -> Survey {
    let mut survey = Survey::new("gemini-cli", Layout::Grouped, folders);
    let (extension, _) = survey.add_json(&format!("{EXTENSION}/hooks/hooks.json"), folders, true);
    let is_extension = !survey.entries.is_empty();
    let layers = SETTINGS.map(|path| survey.add_json(path, folders, true));
    if let Some(failure) = is_extension.then(|| check_extension(&mut survey, folders)).flatten() {
        survey.turn_off(failure, |_, entry| entry.file == extension);
    }
    let is_trusted = is_trusted(&mut survey, &layers[1].1, folders);
    if !is_trusted && survey.entries.iter().any(|entry| entry.file != extension) {
        let message = "Gemini CLI skips the hooks in its settings, since this folder is not trusted.";
        let failure = Check::failure("trusted", message, "Start `gemini` and trust the folder when it asks.");
        survey.turn_off(failure, |_, entry| entry.file != extension);
    }
    // The settings of a project that is not trusted are not read.
    let layers = &layers[usize::from(!is_trusted)..];
    let switch = layers.iter().find_map(|(path, settings)| Some((path, settings["hooksConfig"]["enabled"].as_bool()?)));
    if let Some((path, false)) = switch {
        let remedy = format!("remove \"enabled\" from \"hooksConfig\" in {path}");
        survey.checks.push(Check::failure("hooks_enabled", format!("{path} turns hooks off."), remedy));
    }
    for (path, settings) in layers {
        if settings["hooksConfig"]["disabled"].as_array().is_some_and(|names| names.contains(&NAME.into())) {
            let remedy = format!("in Gemini CLI, type: /hooks enable {NAME}");
            survey.checks.push(Check::failure("hooks_enabled", format!("{path} turns our hooks off."), remedy));
        }
    }
    survey.confirm("hooks_enabled", "Hooks are on.");
    survey
}

fn check_extension(survey: &mut Survey, folders: &[Folder]) -> Option<Check> {
    let (path, manifest) = survey.add_json(&format!("{EXTENSION}/gemini-extension.json"), folders, true);
    if manifest["name"] != NAME || !manifest["version"].is_string() {
        let message = format!("Gemini CLI does not load our extension, since {path} is missing or changed.");
        return Some(Check::failure(
            "hooks_enabled",
            message,
            format!("remove that file, then run: {}", survey.install()),
        ));
    }
    let (_, enablement) = survey.add_json(ENABLEMENT, folders, true);
    let applies = |rule: &&str| {
        let folder = rule.trim_start_matches('!');
        match (folder.strip_suffix("/*"), &survey.project) {
            (Some(above), project) => project.is_none() || survey.has_project_within(above),
            (None, project) => project.as_deref() == Some(folder.trim_end_matches('/')),
        }
    };
    let is_off = files::enablement_rules(&enablement, NAME).rfind(applies)?.starts_with('!');
    is_off.then(|| {
        Check::failure("hooks_enabled", "Our extension is turned off here.", "gemini extensions enable subwarden")
    })
}

/// The rule for the nearest folder decides.
fn is_trusted(survey: &mut Survey, settings: &Value, folders: &[Folder]) -> bool {
    if survey.project.is_none() || settings["security"]["folderTrust"]["enabled"] == false {
        return true;
    }
    let (_, rules) = survey.add_json("/client/trustedFolders.json", folders, true);
    let applies = |(folder, level): &(&String, &Value)| {
        let parent = folder.rsplit_once(['/', '\\']).filter(|_| *level == "TRUST_PARENT");
        survey.has_project_within(parent.map_or(folder.as_str(), |(parent, _)| parent))
    };
    let nearest = rules.as_object().into_iter().flatten().filter(applies).max_by_key(|(folder, _)| folder.len());
    nearest.is_some_and(|(_, level)| level != "DO_NOT_TRUST")
}
