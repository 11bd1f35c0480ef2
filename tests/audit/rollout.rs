//! Writing a small Codex session, one record a second.

use serde_json::{Value, json};

use crate::support::{User, merged};

pub struct Rollout {
    id: String,
    records: Vec<Value>,
    second: i64,
}

impl Rollout {
    pub fn root(prompt: &str) -> Self {
        Self::new("root", 0, json!({ "source": "cli" })).prompt(prompt)
    }

    /// The child of a `spawn(name, ..)` that the root made in its first ten seconds.
    pub fn child(name: &str) -> Self {
        let spawn = json!({ "parent_thread_id": "root", "depth": 1, "agent_path": format!("/root/{name}") });
        Self::new(name, 10, json!({ "source": { "subagent": { "thread_spawn": spawn } } }))
            .event("task_started", json!({}))
    }

    pub fn new(id: &str, second: i64, meta: Value) -> Self {
        let meta = merged(json!({ "id": id, "session_id": "root", "cwd": "/home/dev/project" }), meta);
        Self { id: id.into(), records: Vec::new(), second }.record("session_meta", meta)
    }

    pub fn at(self, second: i64) -> Self {
        Self { second, ..self }
    }

    pub fn record(mut self, kind: &str, payload: Value) -> Self {
        let time = jiff::Timestamp::from_second(1_790_000_000 + self.second).unwrap();
        self.records
            .push(json!({ "timestamp": time, "ordinal": self.records.len(), "type": kind, "payload": payload }));
        self.second += 1;
        self
    }

    pub fn event(self, kind: &str, fields: Value) -> Self {
        self.record("event_msg", merged(json!({ "type": kind }), fields))
    }

    pub fn item(self, item: Value) -> Self {
        self.event("item_completed", json!({ "item": item }))
    }

    pub fn prompt(self, text: &str) -> Self {
        self.event("task_started", json!({}))
            .item(json!({ "type": "UserMessage", "content": [{ "type": "text", "text": text }] }))
    }

    pub fn call(self, tool: &str, arguments: Value) -> Self {
        let call = format!("call_{}", self.records.len());
        self.record(
            "response_item",
            json!({ "type": "function_call", "name": tool, "arguments": arguments.to_string(), "call_id": call }),
        )
    }

    pub fn spawn(self, name: &str, arguments: Value) -> Self {
        let call = format!("call_{}", self.records.len());
        let arguments = merged(json!({ "task_name": name, "message": "gAAAAA", "fork_turns": "none" }), arguments);
        self.call("spawn_agent", arguments)
            .item(json!({ "type": "SubAgentActivity", "id": call, "kind": "started", "agent_thread_id": name }))
    }

    /// Runs commands, which Codex has parsed as of this kind.
    pub fn commands(self, count: usize, kind: &str) -> Self {
        (0..count).fold(self, |rollout, _| {
            rollout
                .call("exec_command", json!({}))
                .item(json!({ "type": "CommandExecution", "parsed_cmd": [{ "type": kind }] }))
        })
    }

    pub fn request(self, input: u64, cached: u64) -> Self {
        let usage = json!({ "input_tokens": input, "cached_input_tokens": cached, "output_tokens": 10 });
        let record = json!({ "thread_id": self.id, "response_id": format!("r{}", self.second), "usage": usage });
        self.record("token_usage_record", record)
    }

    pub fn report(self, text: &str) -> Self {
        self.event("task_complete", json!({ "last_agent_message": text }))
    }

    pub fn save(self, user: &User) -> std::path::PathBuf {
        let name = self.id.replace(|c: char| !c.is_alphanumeric(), "");
        user.write(format!(".codex/sessions/rollout-{name}.jsonl"), super::lines(self.records))
    }
}
