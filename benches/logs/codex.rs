//! Codex: which threads a session has and what each one records, in the formats of 0.177 and 0.145.

mod opening;
mod rollout;

use std::io;

use serde_json::{Value, json};

use super::prose::{Dice, Text};
use super::script::{Call, Child, Request, Session, Turn, Usage, diff};
use super::{Out, join, when};
use rollout::{Kind, Rollout, usage};

const UNSUPPORTED: &str =
    r#"{"detail": "The 'gpt-5.4-mini' model is not supported when using Codex with a ChatGPT account."}"#;

pub fn write(session: &Session, dice: &mut Dice, out: &mut Out) -> io::Result<()> {
    let mut root = Rollout::new(session, dice, Kind::Root, "gpt-5.6-sol", None, false);
    for turn in &session.turns {
        root.turn(turn, out)?;
        root.now += dice.size(120_000, 1.2, 7_200_000) as u64;
    }
    root.save(out)?;
    if let Some(turn) = &session.fork {
        let mut fork = Rollout::new(session, dice, Kind::Root, root.model, Some(&root), true);
        fork.turn(turn, out)?;
        fork.save(out)?;
    }
    Ok(())
}

impl Rollout<'_> {
    fn turn(&mut self, turn: &Turn, out: &mut Out) -> io::Result<()> {
        self.start_turn();
        let (started, prompt) = (self.now, &turn.prompt);
        if let Kind::Child(path) = self.kind.clone() {
            let head = format!("Message Type: NEW_TASK\nTask name: {path}\nSender: /root\nPayload:\n");
            self.mail(
                "/root",
                &path,
                json!([{"type": "input_text", "text": head},
                {"type": "encrypted_content", "encrypted_content": sealed(prompt)}]),
            );
        } else {
            self.message("user", prompt, "user.text");
        }
        if self.kind == Kind::Root {
            let id = self.dice.uuid7(self.now);
            let content = json!([{"type": "text", "text": prompt, "text_elements": []}]);
            self.completed(json!({"type": "UserMessage", "id": id, "content": content}));
            self.legacy_event(json!({"type": "user_message", "message": prompt, "images": [], "local_images": [],
                "audio": [], "local_audio": [], "text_elements": []}));
        }
        turn.requests.iter().try_for_each(|request| self.request(request, out))?;
        self.event(join([
            json!({"type": "task_complete"}),
            when(!self.session.old, json!({"root_turn_id": self.root_turn})),
            json!({"turn_id": self.turn_id, "last_agent_message": turn.answer()}),
            when(turn.answer().is_none(), json!({"error": {"message": UNSUPPORTED, "codex_error_info": "other"}})),
            json!({"started_at": started / 1000, "completed_at": self.now / 1000, "duration_ms": self.now - started}),
        ]));
        Ok(())
    }

    fn request(&mut self, request: &Request, out: &mut Out) -> io::Result<()> {
        if let Some(summary) = request.compacted {
            self.compact(summary);
        }
        self.now += 1_500 + request.usage.output * 15;
        let blob = format!("gAAAAA{}", request.reasoning);
        self.item("reasoning", "rs_", json!({"summary": [], "content": null, "encrypted_content": blob}));
        if let Some(text) = request.text {
            let phase = if request.calls.is_empty() { "final_answer" } else { "commentary" };
            let (id, content) = (self.dice.id("msg_", 50), json!([{"type": "Text", "text": text}]));
            self.completed(json!({"type": "AgentMessage", "id": id, "content": content, "phase": phase}));
            self.legacy_event(json!({"type": "agent_message", "message": text, "phase": phase,
                "memory_citation": null}));
            self.item(
                "message",
                "msg_",
                json!({"id": id, "role": "assistant",
                "content": [{"type": "output_text", "text": text}], "phase": phase}),
            );
        }
        let ids: Vec<_> = request.calls.iter().map(|call| self.call(call)).collect();
        self.usage_record(request.usage, out);
        let mut children = Vec::new();
        for (call, id) in request.calls.iter().zip(&ids) {
            match call {
                Call::Read { path, text } => self.command(id, &format!("cat {path}"), text),
                Call::Shell { command, output } => {
                    if !self.session.old && self.dice.percent(2) {
                        self.review(out)?;
                    }
                    self.command(id, command, output);
                }
                Call::Edit { path, old, new, .. } => self.edit(id, path, &diff(old, new).join("\n")),
                Call::Spawn(child) => children.push(self.spawn(id, child, out)?),
            }
        }
        self.token_count(request.usage);
        children.sort_by_key(|child| child.0);
        for (end, thread, child) in children {
            let Usage { input, .. } = request.usage;
            self.wait(Usage { input: input + 300, cached: input / 128 * 128, output: 30, reasoning: 0 }, end, out);
            let path = format!("/root/{}", child.name);
            if child.turn.answer().is_some() {
                self.completed(json!({"type": "SubAgentActivity", "model": null, "reasoning_effort": null,
                    "id": format!("subagent-completed-{thread}"), "kind": "completed", "agent_thread_id": thread,
                    "agent_path": path}));
            }
            let report = child.turn.answer().map_or(format!("Agent errored: {UNSUPPORTED}"), str::to_owned);
            let text = format!("Message Type: FINAL_ANSWER\nTask name: /root\nSender: {path}\nPayload:\n{report}");
            self.mail(&path, "/root", json!([{"type": "input_text", "text": text}]));
        }
        Ok(())
    }

    fn call(&mut self, call: &Call) -> String {
        let script = match call {
            Call::Read { path, .. } => format!("exec_command({})", json!({"cmd": format!("cat {path}")})),
            Call::Shell { command, .. } => format!("exec_command({})", json!({"cmd": command})),
            Call::Edit { path, old, new, .. } => {
                let hunk = diff(old, new).join("\n");
                let patch = format!("*** Begin Patch\n*** Update File: {path}\n@@\n{hunk}\n*** End Patch");
                format!("apply_patch({})", json!(patch))
            }
            Call::Spawn(child) => {
                let turns = if child.full_history { "all" } else { "none" };
                return self.function(
                    "spawn_agent",
                    json!({"task_name": child.name,
                    "message": sealed(&child.turn.prompt), "fork_turns": turns, "model": model(child)}),
                );
            }
        };
        let (id, input) = (self.dice.id("call_", 24), format!("text(await tools.{script})"));
        self.item("custom_tool_call", "ctc_", json!({"call_id": id, "name": "exec", "input": input}));
        id
    }

    fn function(&mut self, name: &str, arguments: Value) -> String {
        let id = self.dice.id("call_", 24);
        self.item(
            "function_call",
            "fc_",
            json!({"name": name, "namespace": "collaboration",
            "arguments": arguments.to_string(), "call_id": id}),
        );
        id
    }

    fn command(&mut self, id: &str, command: &str, output: &str) {
        self.now += self.dice.size(300, 1.5, 120_000) as u64;
        let (item, process) = (format!("exec-{}", self.dice.uuid4()), self.dice.range(1_000..99_999).to_string());
        self.completed(json!({"type": "CommandExecution", "id": item, "process_id": process,
            "command": ["/bin/bash", "-lc", command], "cwd": format!("file://{}", self.session.cwd),
            "parsed_cmd": [{"type": "unknown", "cmd": command}], "source": "unified_exec_startup",
            "status": "completed", "aggregated_output": output, "exit_code": 0,
            "duration": {"secs": 0, "nanos": 81_050_000}}));
        let result = json!({"chunk_id": self.dice.hex(6), "wall_time_seconds": 0.08105, "exit_code": 0,
            "original_token_count": output.len() / 4, "output": output});
        self.script_output(id, &result.to_string());
    }

    fn edit(&mut self, id: &str, path: &str, hunk: &str) {
        let changes = json!({format!("{}/{path}", self.session.cwd):
            {"type": "update", "unified_diff": hunk, "move_path": null}});
        let stdout = format!("Success. Updated the following files:\nM {path}\n");
        self.completed(json!({"type": "FileChange", "id": id, "changes": changes, "status": "completed",
            "stdout": stdout, "stderr": ""}));
        self.legacy_event(json!({"type": "patch_apply_end", "call_id": id, "turn_id": self.turn_id,
            "stdout": stdout, "stderr": "", "success": true, "changes": changes, "status": "completed"}));
        self.script_output(id, "{}");
    }

    fn script_output(&mut self, id: &str, text: &str) {
        self.item(
            "custom_tool_call_output",
            "ctco_",
            json!({"call_id": id, "output": [
            {"type": "input_text", "text": "Script completed\nWall time 0.2 seconds\nOutput:\n"},
            {"type": "input_text", "text": text}]}),
        );
    }

    /// Writes the child's file, and returns when it ended and its id.
    fn spawn<'c>(&mut self, id: &str, child: &'c Child, out: &mut Out) -> io::Result<(u64, String, &'c Child)> {
        let path = format!("/root/{}", child.name);
        let (kind, mut dice) = (Kind::Child(path.clone()), Dice::new(self.dice.range(0..u64::MAX)));
        let mut thread = Rollout::new(self.session, &mut dice, kind, model(child), Some(self), child.full_history);
        thread.turn(&child.turn, out)?;
        thread.save(out)?;
        self.completed(json!({"type": "SubAgentActivity", "model": thread.model, "reasoning_effort": "medium",
            "id": id, "kind": "started", "agent_thread_id": thread.id, "agent_path": path}));
        self.legacy_event(json!({"type": "sub_agent_activity", "event_id": id, "occurred_at_ms": self.now,
            "agent_thread_id": thread.id, "agent_path": path, "kind": "started"}));
        let output = json!({"task_name": path}).to_string();
        self.item("function_call_output", "fco_", json!({"call_id": id, "output": output}));
        let state = json!({"environments": {"subagents": format!("<agent name=\"{path}\" />")}});
        self.record("world_state", json!({"full": false, "state": state}));
        Ok((thread.now, thread.id, child))
    }

    fn wait(&mut self, used: Usage, until: u64, out: &mut Out) {
        self.now += 2_000;
        let id = self.function("wait_agent", json!({"timeout_ms": 3_600_000}));
        self.usage_record(used, out);
        self.now = self.now.max(until);
        self.completed(json!({"type": "CollabAgentToolCall", "id": id, "tool": "wait", "status": "completed",
            "sender_thread_id": self.id, "receiver_thread_ids": [], "receiver_agents": [], "agents_states": {}}));
        let output = r#"{"message":"Wait completed.","timed_out":false}"#;
        self.item("function_call_output", "fco_", json!({"call_id": id, "output": output}));
        self.token_count(used);
    }

    fn review(&mut self, out: &mut Out) -> io::Result<()> {
        let mut dice = Dice::new(self.dice.range(0..u64::MAX));
        let prompt = format!(">>> TRANSCRIPT START\n{}\n>>> TRANSCRIPT END\n", dice.around(Text::Log, 15_000));
        let used = Usage { input: 9_000 + prompt.len() as u64 / 4, cached: 7_680, output: 170, reasoning: 150 };
        let (reasoning, text) = (dice.text(Text::Blob, 1_200), Some(r#"{"outcome":"allow"}"#));
        let request = Request { compacted: None, usage: used, reasoning, text, calls: Vec::new() };
        let mut guardian = Rollout::new(self.session, &mut dice, Kind::Guardian, self.model, Some(self), false);
        guardian.turn(&Turn { prompt, requests: vec![request] }, out)?;
        self.now = guardian.now;
        self.event(json!({"type": "raw_response_completed", "response_id": guardian.response,
            "guardian": {"parent_turn_id": self.turn_id, "model": self.model, "incomplete_error": false},
            "token_usage": usage(used), "usage_metadata": null}));
        guardian.save(out)
    }
}

fn model(child: &Child) -> &'static str {
    if child.turn.requests.is_empty() { "gpt-5.4-mini" } else { "gpt-5.6-sol" }
}

/// A brief as the backend encrypts it.
fn sealed(brief: &str) -> String {
    format!("gAAAAA{}", Dice::new(brief.len() as u64).text(Text::Blob, 100 + brief.len() * 4 / 3))
}
