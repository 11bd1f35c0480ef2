//! Plays Codex's part without Codex: payloads and rollout lines in the shapes that it sends and writes.

use std::cell::Cell;
use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Ran, User, assert_has, fixture, merged};

pub const HOOK: [&str; 3] = ["hook", "--client", "codex"];

pub const UNSUPPORTED: &str = "The 'x' model is not supported when using Codex with a ChatGPT account.";

pub struct Codex<'u> {
    pub user: &'u User,
    pub id: String,
    turn: Cell<u32>,
}

impl<'u> Codex<'u> {
    pub fn new(user: &'u User) -> Self {
        Self::with_id(user, "root")
    }

    pub fn with_id(user: &'u User, id: &str) -> Self {
        Self { user, id: id.into(), turn: Cell::new(0) }
    }

    pub fn payload(&self, event: &str, fields: Value) -> Value {
        let common = json!({
            "hook_event_name": event,
            "session_id": self.id,
            "turn_id": format!("turn-{}", self.turn.get()),
            "transcript_path": self.rollout("root"),
            "cwd": self.user.project,
            "model": "gpt-6.2-sol",
        });
        merged(common, fields)
    }

    pub fn send(&self, event: &str, fields: Value) -> Ran {
        self.user.hook("codex", &self.payload(event, fields))
    }

    /// Starts a turn.
    pub fn prompt(&self, text: &str) -> Ran {
        self.turn.set(self.turn.get() + 1);
        self.steer(text)
    }

    /// Types during a turn.
    pub fn steer(&self, text: &str) -> Ran {
        self.send("UserPromptSubmit", json!({ "prompt": text }))
    }

    /// The fields of an isolated v2 spawn, whose call id is its name.
    pub fn spawn_fields(name: &str, arguments: Value) -> Value {
        let input = merged(json!({ "task_name": name, "message": "gAAAAAsealed", "fork_turns": "none" }), arguments);
        json!({ "tool_name": "collaborationspawn_agent", "tool_use_id": name, "tool_input": input })
    }

    pub fn spawn(&self, name: &str) -> Ran {
        self.spawn_with(name, json!({}))
    }

    pub fn spawn_with(&self, name: &str, arguments: Value) -> Ran {
        self.send("PreToolUse", Self::spawn_fields(name, arguments))
    }

    pub fn spawn_payload(&self) -> Vec<u8> {
        self.payload("PreToolUse", Self::spawn_fields("a", json!({}))).to_string().into_bytes()
    }

    /// How many of `attempts` further spawns pass.
    pub fn admits(&self, attempts: usize) -> usize {
        (0..attempts).filter(|_| !self.spawn(&unique_name()).assert_judged().is_denied()).count()
    }

    pub fn tool(&self, name: &str, input: Value) -> Ran {
        self.send("PreToolUse", json!({ "tool_name": name, "tool_use_id": unique_name(), "tool_input": input }))
    }

    pub fn follow_up(&self, target: &str) -> Ran {
        self.tool("collaborationfollowup_task", json!({ "target": target, "message": "gAAAAAsealed" }))
    }

    /// The fields that mark a payload as a child's. A child's id is its name.
    pub fn as_child(&self, name: &str) -> Value {
        json!({ "agent_id": name, "agent_type": "default", "transcript_path": self.rollout(name), "turn_id": format!("{name}-1") })
    }

    /// Asks for a child of the root, expects it to pass, and starts it.
    pub fn launch(&self, name: &str, arguments: Value) {
        self.spawn_with(name, arguments).assert_passed();
        self.start(name, &self.id, 1);
    }

    pub fn start(&self, name: &str, parent: &str, depth: u32) {
        let path = format!("/root/{name}");
        let origin = json!({ "parent_thread_id": parent, "depth": depth, "agent_path": path });
        self.record(name, "session_meta", json!({ "id": name, "source": { "subagent": { "thread_spawn": origin } } }));
        self.record(name, "event_msg", json!({ "type": "task_started", "turn_id": format!("{name}-1") }));
        let response = json!({ "tool_response": json!({ "task_name": path }).to_string() });
        self.send("PostToolUse", merged(Self::spawn_fields(name, json!({})), response));
        self.send("SubagentStart", self.as_child(name));
    }

    pub fn finish(&self, name: &str) -> Ran {
        self.finish_with(name, "Done.")
    }

    pub fn finish_with(&self, name: &str, report: &str) -> Ran {
        let report = json!({ "agent_transcript_path": self.rollout(name), "last_assistant_message": report });
        self.send("SubagentStop", merged(self.as_child(name), report))
    }

    pub fn child_runs(&self, child: &str, command: &str) -> Ran {
        let call = json!({ "tool_name": "Bash", "tool_use_id": command, "tool_input": { "command": command } });
        self.send("PreToolUse", merged(self.as_child(child), call))
    }

    /// A child dies. No hook fires: only its rollout tells.
    pub fn fail(&self, name: &str, turn: u32) {
        let end = json!({ "type": "task_complete", "turn_id": format!("{name}-{turn}"), "error": { "message": UNSUPPORTED } });
        self.record(name, "event_msg", end);
    }

    /// Codex refuses a call. No hook fires: only the root's rollout tells.
    pub fn reject(&self, call: &str, error: &str) {
        self.record(
            "root",
            "response_item",
            json!({ "type": "function_call_output", "call_id": call, "output": error }),
        );
    }

    pub fn record(&self, thread: &str, kind: &str, payload: Value) {
        let path = self.rollout(thread);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut file = std::fs::OpenOptions::new().create(true).append(true).open(path).unwrap();
        writeln!(file, "{}", json!({ "type": kind, "payload": payload })).unwrap();
    }

    pub fn rollout(&self, thread: &str) -> PathBuf {
        self.user.home.join(format!(".codex/sessions/2026/01/02/rollout-{thread}.jsonl"))
    }
}

fn unique_name() -> String {
    static NEXT: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
    format!("call_{}", NEXT.fetch_add(1, std::sync::atomic::Ordering::Relaxed))
}

pub fn opted_in(user: &User) -> Codex<'_> {
    let codex = Codex::new(user);
    codex.prompt("+agents review the project");
    codex
}

/// With a live child under the parser's contract.
pub fn at_work(user: &User) -> Codex<'_> {
    user.put(".subwarden/contracts/parser.md", std::fs::read(fixture("contracts/parser.md")).unwrap());
    let codex = Codex::new(user);
    assert_has(&codex.prompt("+agents go").context(), "contract");
    codex.launch("parser", json!({}));
    codex
}
