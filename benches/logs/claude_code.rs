//! Claude Code 2.1: a transcript per thread, and a record per content block.

mod transcript;

use std::io;

use serde_json::{Value, json};

use super::prose::Dice;
use super::script::{Call, Child, Request, Session, Turn, diff};
use super::{Out, iso, join, when};
use transcript::{MODEL, Transcript, usage};

const UNSUPPORTED: &str = "There's an issue with the selected model (claude-haiku-5-5). It may not exist.";

pub fn write(session: &Session, dice: &mut Dice, out: &mut Out) -> io::Result<()> {
    let id = dice.uuid4();
    let mut root = Transcript::new(&session.cwd, id, None, session.start, dice);
    for turn in &session.turns {
        root.turn(turn, out)?;
        root.now += dice.size(120_000, 1.2, 7_200_000) as u64;
    }
    root.save(out)?;
    if let Some(turn) = &session.fork {
        root.fork();
        root.turn(turn, out)?;
        root.save(out)?;
    }
    Ok(())
}

impl Transcript<'_> {
    fn turn(&mut self, turn: &Turn, out: &mut Out) -> io::Result<()> {
        self.prompt(&turn.prompt);
        turn.requests.iter().try_for_each(|request| self.request(request, out))?;
        if turn.requests.is_empty() {
            self.api_request();
            let body = json!({"type": "assistant", "uuid": null, "timestamp": null, "message": {"diagnostics": null,
                "id": self.dice.uuid4(), "container": null, "model": "<synthetic>", "role": "assistant",
                "stop_reason": "stop_sequence", "type": "message", "usage": usage(Default::default()),
                "content": [{"type": "text", "text": UNSUPPORTED}]}, "requestId": self.dice.id("req_011C", 20)});
            self.row(body, json!({"error": "model_not_found", "isApiErrorMessage": true, "apiErrorStatus": 404}));
        }
        self.end_turn(&turn.prompt);
        Ok(())
    }

    fn request(&mut self, request: &Request, out: &mut Out) -> io::Result<()> {
        if let Some(summary) = request.compacted {
            self.row(json!({"type": "system", "subtype": "compact_boundary"}), Value::Null);
            let message = json!({"role": "user", "content": summary});
            self.row(json!({"type": "user", "message": message, "isCompactSummary": true}), Value::Null);
        }
        let reference = self.api_request();
        self.now += 1_500 + request.usage.output * 15;
        self.used = self.used.plus(request.usage);
        *if self.agent.is_some() { &mut out.truth.subagent_tokens } else { &mut out.truth.root_tokens } +=
            request.usage.total();

        let uses: Vec<_> = request.calls.iter().map(|call| self.tool_use(call)).collect();
        let thinking = json!({"type": "thinking", "thinking": "", "signature": request.reasoning});
        let text = request.text.map(|text| json!({"type": "text", "text": text}));
        let (id, request_id) = (self.dice.id("msg_01", 22), self.dice.id("req_011C", 20));
        let stop = if uses.is_empty() { "end_turn" } else { "tool_use" };
        let mut rows = Vec::new();
        for (index, block) in [&thinking].into_iter().chain(&text).chain(&uses).enumerate() {
            let body = json!({"message": {"id": id, "type": "message", "role": "assistant", "model": MODEL,
                "stop_sequence": null, "content": [block], "stop_reason": stop, "usage": usage(request.usage),
                "stop_details": null}, "apiBlockIndex": index, "requestId": request_id, "requestRef": reference,
                "requestedModel": MODEL, "promptCacheRequested": "5m", "type": "assistant"});
            let copy = (block["name"] == "Agent").then(|| body.clone());
            self.row(body, json!({"effort": "medium", "perTurnEffort": "medium", "madeBy": "model"}));
            if block["type"] == "tool_use" {
                rows.push((self.last.clone(), copy));
            }
        }
        let started = self.now;
        for ((call, block), (row, message)) in request.calls.iter().zip(&uses).zip(rows) {
            if matches!(call, Call::Edit { .. } | Call::Shell { .. }) {
                self.note(
                    "call-started",
                    json!({"timestamp": iso(self.now), "toolUseId": block["id"],
                    "name": block["name"], "input": block["input"], "lastRowUuid": row}),
                );
            }
            if let Call::Spawn(child) = call {
                let result = self.spawn(child, &block["id"], message.filter(|_| child.full_history), started, out)?;
                self.result(&block["id"], row, result);
            } else {
                self.now += self.dice.size(300, 1.5, 120_000) as u64;
                self.result(&block["id"], row, outcome(call, &block["input"]["file_path"]));
            }
        }
        if self.dice.percent(30) {
            self.bookmarks();
        }
        Ok(())
    }

    fn tool_use(&mut self, call: &Call) -> Value {
        let (name, input) = match call {
            Call::Read { path, .. } => ("Read", json!({"file_path": format!("{}/{path}", self.cwd)})),
            Call::Shell { command, .. } => ("Bash", json!({"command": command, "description": self.dice.prose(30)})),
            Call::Edit { path, old, new, .. } => (
                "Edit",
                json!({"replace_all": false,
                "file_path": format!("{}/{path}", self.cwd), "old_string": old, "new_string": new}),
            ),
            Call::Spawn(child) => (
                "Agent",
                join([
                    json!({"description": child.task, "prompt": child.turn.prompt, "subagent_type": agent_type(child),
                    "run_in_background": false}),
                    when(child.turn.requests.is_empty(), json!({"model": "haiku"})),
                ]),
            ),
        };
        json!({"type": "tool_use", "id": self.dice.id("toolu_01", 22), "name": name, "input": input})
    }

    /// Only a root's transcript repeats the result as `toolUseResult`.
    fn result(&mut self, id: &Value, row: Option<String>, (block, details): (Value, Value)) {
        let block = join([json!({"tool_use_id": id, "type": "tool_result"}), block]);
        let body = json!({"promptId": self.prompt_id, "type": "user", "message": {"role": "user", "content": [block]}});
        let rest = json!({"sourceToolAssistantUUID": row, "toolResultScreened": false, "permissionDecision":
            {"decision": "accept", "source": "config", "reasonType": "rule", "ruleSource": "userSettings"}});
        self.row(body, join([when(self.agent.is_none(), json!({"toolUseResult": details})), rest]));
    }

    /// A fork starts with a copy of the `message` that spawned it.
    fn spawn(
        &mut self,
        child: &Child,
        id: &Value,
        message: Option<Value>,
        start: u64,
        out: &mut Out,
    ) -> io::Result<(Value, Value)> {
        let agent = format!("a{}", self.dice.hex(16));
        let mut thread = Transcript::new(self.cwd, self.session.clone(), Some(agent.clone()), start, &mut self.dice);
        if let Some(message) = message {
            thread.lines.push(&json!({"type": "fork-context-ref", "agentId": agent, "parentSessionId": self.session,
                "parentLastUuid": self.last}));
            thread.row(message, Value::Null);
        }
        thread.turn(&child.turn, out)?;
        thread.save(out)?;
        self.now = self.now.max(thread.now);
        self.used = self.used.plus(thread.used);
        let meta = join([
            json!({"agentType": agent_type(child), "isBuiltIn": true}),
            when(child.full_history, json!({"isFork": true})),
            json!({"description": child.task, "toolUseId": id, "spawnDepth": 1, "requestShape": "foreground",
                "model": if child.turn.requests.is_empty() { "haiku" } else { MODEL }, "finished": true}),
        ]);
        out.meta(&format!("{}.meta.json", thread.path()), &meta.to_string())?;
        let Some(last) = child.turn.requests.last() else {
            let error = format!("Agent terminated early due to an API error: {UNSUPPORTED}");
            return Ok((json!({"content": error, "is_error": true}), json!(format!("Error: {error}"))));
        };
        let content = json!([{"type": "text", "text": last.text}]);
        let details = json!({"status": "completed", "prompt": child.turn.prompt, "agentId": agent,
            "agentType": agent_type(child), "content": content, "resolvedModel": MODEL,
            "totalDurationMs": thread.now - start, "totalTokens": last.usage.total(), "usage": usage(last.usage)});
        Ok((json!({"content": content}), details))
    }
}

fn agent_type(child: &Child) -> &'static str {
    if child.full_history { "fork" } else { "general-purpose" }
}

/// What the model is told, and the details that the client keeps.
fn outcome(call: &Call, path: &Value) -> (Value, Value) {
    match call {
        Call::Read { text, .. } => {
            let lines: Vec<_> = text.lines().zip(1..).map(|(line, number)| format!("{number}\t{line}")).collect();
            let file = json!({"filePath": path, "content": text, "numLines": lines.len(), "startLine": 1,
                "totalLines": lines.len()});
            (json!({"content": lines.join("\n")}), json!({"type": "text", "file": file}))
        }
        Call::Shell { output, .. } => (
            json!({"content": output, "is_error": false}),
            json!({"stdout": output, "stderr": "", "interrupted": false, "isImage": false, "noOutputExpected": false}),
        ),
        Call::Edit { path: name, old, new, file } => (
            json!({"content": format!("The file {name} has been updated successfully.")}),
            json!({"filePath": path, "oldString": old, "newString": new, "originalFile": file,
                "structuredPatch": [{"oldStart": 1, "oldLines": old.lines().count(), "newStart": 1,
                "newLines": new.lines().count(), "lines": diff(old, new)}],
                "userModified": false, "replaceAll": false}),
        ),
        Call::Spawn(_) => unreachable!("a spawn's outcome comes from the child"),
    }
}
