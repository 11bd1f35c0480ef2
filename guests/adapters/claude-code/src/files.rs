//! Reads facts that payloads leave out from Claude Code's own files.

use std::fs;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use subwarden_sdk::json::Field;
use subwarden_sdk::setup::HOME;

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
    let path = root_transcript.text()?.replace('\\', "/");
    let session = path[path.rfind("/projects/")?..].strip_suffix(".jsonl")?;
    Some(read::<Meta>(&format!("{HOME}{session}/subagents/agent-{child}.meta.json"))?.tool_use_id)
}

pub fn default_model() -> Option<String> {
    #[derive(Deserialize)]
    struct Settings {
        env: Variables,
    }
    #[derive(Deserialize)]
    struct Variables {
        #[serde(rename = "CLAUDE_CODE_SUBAGENT_MODEL")]
        model: String,
    }
    SETTINGS
        .into_iter()
        .find_map(read::<Settings>)
        .map(|settings| settings.env.model)
        .filter(|model| model != "inherit")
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
