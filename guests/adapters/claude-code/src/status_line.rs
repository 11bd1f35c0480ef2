//! Puts `subwarden statusline` into Claude Code's status line, and takes it out again.

use serde_json::json;
use subwarden_sdk::setup::{Document, JsonFile};
use subwarden_sdk::v0_2::{HookCommand, InstallPlan};

const KEY: &str = "statusLine";

/// How our command ends. A command that the user has built around ours does not count as ours.
const ARGUMENTS: &str = " statusline --client claude-code --managed-by subwarden";

/// Without it, the line would not change while the main agent waits for its subagents.
const REFRESH_SECONDS: u32 = 2;

fn is_ours(settings: &JsonFile) -> bool {
    settings
        .get(&[KEY, "command"])
        .is_some_and(|command| command.as_str().is_some_and(|text| text.ends_with(ARGUMENTS)))
}

pub fn add(command: &HookCommand, settings: &mut JsonFile, plan: &mut InstallPlan) -> Result<(), String> {
    if settings.get(&[KEY]).is_some() {
        let note = "Kept your own status line. To show the subagents in it, have it run: subwarden statusline";
        plan.notes.extend((!is_ours(settings)).then(|| note.into()));
        return Ok(());
    }
    let line = json!({ "type": "command", "command": command.posix(), "refreshInterval": REFRESH_SECONDS });
    settings.set(&[KEY], Some(&line))
}

/// Keeps our line on the program that the hooks call.
pub fn follow(hook: &HookCommand, settings: &mut JsonFile) -> Result<(), String> {
    let command = HookCommand { arguments: ARGUMENTS.split_whitespace().map(String::from).collect(), ..hook.clone() };
    if is_ours(settings) { settings.set(&[KEY, "command"], Some(&command.posix().into())) } else { Ok(()) }
}

pub fn remove(settings: &mut JsonFile) -> Result<(), String> {
    if is_ours(settings) { settings.clear(&[KEY]) } else { Ok(()) }
}
