//! Reads the small file that Claude Code keeps beside each subagent's log.

use subwarden_sdk::v0_2::logs::{Json, ThreadFacts, name};
use subwarden_sdk::v0_2::{History, Route};

/// The subagent that a meta file is about, or `None` for any other file.
pub fn subagent_of(path: &str) -> Option<&str> {
    path.strip_suffix(".meta.json")?.rsplit('/').next()?.strip_prefix("agent-")
}

pub fn read(child: &str, meta: Json) -> ThreadFacts {
    let route = match meta.get("toolUseId").exists() {
        true => Some(Route::Direct),
        false if meta.get("inWorkflowRun").is_true() => Some(Route::Workflow),
        // Older versions record no call for any subagent, so a missing call proves nothing there.
        false => meta.get("spawnDepth").exists().then_some(Route::Indirect),
    };
    ThreadFacts {
        parent: name(meta.get("parentAgentId")),
        call: name(meta.get("toolUseId")),
        route,
        depth: meta.get("spawnDepth").count().and_then(|depth| depth.max(1).try_into().ok()),
        address: name(meta.get("name")),
        role: name(meta.get("spawnedAgentType")).or_else(|| name(meta.get("agentType"))),
        // The description of a workflow's subagent is its whole task, which is no use as a name.
        task_name: name(meta.get("description")).filter(|_| route != Some(Route::Workflow)),
        // This is the only source of the model for a subagent that never got a response.
        model: name(meta.get("model")).filter(|model| model != "inherit"),
        history: meta.get("isFork").is_true().then_some(History::Full),
        ..ThreadFacts::new(child.to_owned(), None)
    }
}
