//! Reads facts that payloads leave out from Claude Code's own files.

use std::collections::BTreeMap;
use std::fs;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use subwarden_sdk::json::Field;
use subwarden_sdk::setup::HOME;
use subwarden_sdk::v0_2::skills;

/// The project's roles, and then the user's.
pub const ROLE_FOLDERS: [&str; 2] = ["/project/.claude/agents", "/client/agents"];

/// The settings files, from highest precedence to lowest.
pub const SETTINGS: [&str; 3] =
    ["/project/.claude/settings.local.json", "/project/.claude/settings.json", "/client/settings.json"];

fn read<T: DeserializeOwned>(path: &str) -> Option<T> {
    serde_json::from_str(fs::read_to_string(path).ok()?.trim_start_matches('\u{feff}')).ok()
}

/// Returns the id of the call that started a subagent. The meta file does not exist yet when SubagentStart fires.
pub fn call_of(child: &str, root_transcript: Field) -> Option<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Meta {
        tool_use_id: String,
    }
    Some(read::<Meta>(&format!("{}/agent-{child}.meta.json", subagents_folder(root_transcript)?))?.tool_use_id)
}

/// The sandbox's path of the folder that holds the files of a session's subagents.
pub fn subagents_folder(root_transcript: Field) -> Option<String> {
    let path = root_transcript.text()?.replace('\\', "/");
    Some(format!("{HOME}{}/subagents", path[path.rfind("/projects/")?..].strip_suffix(".jsonl")?))
}

/// The variables that the settings files give Claude Code.
pub struct Variables(Vec<BTreeMap<String, Value>>);

impl Variables {
    pub fn read() -> Self {
        #[derive(Deserialize)]
        struct Settings {
            env: BTreeMap<String, Value>,
        }
        Self(SETTINGS.into_iter().filter_map(read::<Settings>).map(|settings| settings.env).collect())
    }

    /// Returns the variable `CLAUDE_CODE_<name>`, unless it is empty or `inherit`.
    pub fn get(&self, name: &str) -> Option<String> {
        let value = self.0.iter().find_map(|variables| variables.get(&format!("CLAUDE_CODE_{name}")))?;
        let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        Some(value).filter(|value| !["", "inherit"].contains(&value.as_str()))
    }
}

/// The name and the folder of each plugin that is turned on.
pub fn plugins() -> Vec<(String, String)> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Settings {
        enabled_plugins: BTreeMap<String, Value>,
    }
    let layers = SETTINGS.into_iter().rev().filter_map(read::<Settings>);
    let choices: BTreeMap<_, _> = layers.flat_map(|settings| settings.enabled_plugins).collect();
    choices.iter().filter(|(_, choice)| **choice != false).filter_map(|(id, _)| skills::cached_plugin(id)).collect()
}

pub fn concurrency_cap() -> Option<u32> {
    Variables::read().get("MAX_CONCURRENT_SUBAGENTS")?.trim().parse().ok()
}

/// Returns the prompts of scheduled jobs that outlive the session that created them.
pub fn durable_prompts() -> impl Iterator<Item = String> {
    #[derive(Deserialize)]
    struct Jobs {
        tasks: Vec<Job>,
    }
    #[derive(Deserialize)]
    struct Job {
        #[serde(default)]
        prompt: String,
    }
    read::<Jobs>("/project/.claude/scheduled_tasks.json").into_iter().flat_map(|jobs| jobs.tasks).map(|job| job.prompt)
}
