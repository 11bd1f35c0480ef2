//! Writing a small Claude Code session, one record a second.

use serde_json::{Value, json};

use crate::support::{User, merged};

pub struct Transcript {
    session: String,
    records: Vec<Value>,
    second: i64,
    /// Fields that the following records all have.
    common: Value,
}

impl Transcript {
    pub fn new(session: &str) -> Self {
        let common = json!({ "isSidechain": false, "cwd": "/home/dev/project" });
        Self { session: session.into(), records: Vec::new(), second: 0, common }
    }

    pub fn with(self, fields: Value) -> Self {
        Self { common: merged(self.common, fields), ..self }
    }

    pub fn at(self, second: i64) -> Self {
        Self { second, ..self }
    }

    /// Its parent is the record before it, unless `fields` says otherwise.
    pub fn record(mut self, kind: &str, fields: Value) -> Self {
        let time = jiff::Timestamp::from_second(1_790_000_000 + self.second).unwrap();
        let (parent, id) = (self.records.last().map(|last| &last["uuid"]), format!("{}-{}", self.session, self.second));
        let head = merged(json!({ "parentUuid": parent }), self.common.clone());
        let record = merged(head, json!({ "sessionId": self.session, "type": kind, "uuid": id, "timestamp": time }));
        self.records.push(merged(record, fields));
        self.second += 1;
        self
    }

    pub fn prompt(self, text: &str) -> Self {
        self.record("user", json!({ "message": { "content": text } }))
    }

    pub fn say(self, text: &str) -> Self {
        let message = self.message("m", json!([{ "type": "text", "text": text }]), usage(100));
        self.record("assistant", message)
    }

    pub fn request(self, model: &str, usage: Value) -> Self {
        let message = self.message(model, json!([]), usage);
        self.record("assistant", message)
    }

    pub fn call(self, call: &str, tool: &str, input: Value) -> Self {
        let message =
            self.message("m", json!([{ "type": "tool_use", "id": call, "name": tool, "input": input }]), usage(100));
        self.record("assistant", message)
    }

    pub fn result(self, call: &str, details: Value) -> Self {
        self.record("user", merged(result_of(call), json!({ "toolUseResult": details })))
    }

    /// Starts a subagent whose log is not written.
    pub fn spawn(self, role: &str) -> Self {
        let call = format!("call-{}", self.second);
        self.call(&call, "Agent", json!({ "subagent_type": role, "prompt": "Read." }))
            .result(&call, json!({ "agentId": call }))
    }

    pub fn save(self, user: &User) {
        let name = self.common["agentId"].as_str().map_or(self.session, |agent| format!("agent-{agent}"));
        user.write(format!(".claude/projects/p/{name}.jsonl"), super::lines(self.records));
    }

    fn message(&self, model: &str, content: Value, usage: Value) -> Value {
        let id =
            format!("message-{}-{}-{}", self.session, self.common["agentId"].as_str().unwrap_or("main"), self.second);
        json!({ "message": { "id": id, "model": model, "content": content, "usage": usage } })
    }
}

pub fn usage(input: u64) -> Value {
    json!({ "input_tokens": input, "output_tokens": 10 })
}

pub fn result_of(call: &str) -> Value {
    json!({ "message": { "content": [{ "type": "tool_result", "tool_use_id": call }] } })
}
