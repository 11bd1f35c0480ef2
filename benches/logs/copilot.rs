//! Copilot CLI 1.0: one file of events per session, children included.

use std::io;

use serde_json::{Value, json};

use super::prose::Dice;
use super::script::{Call, Child, Request, Session, Turn, Usage, diff};
use super::{Lines, Out, iso, join, when};

const MODEL: &str = "claude-sonnet-4.5";
const UNSUPPORTED: &str = "400 The requested model is not supported.";

pub fn write(session: &Session, dice: &mut Dice, out: &mut Out) -> io::Result<()> {
    let (id, cwd, now) = (dice.uuid4(), &session.cwd, session.start);
    let (lines, used) = (Lines::default(), vec![("main".to_owned(), 0, Usage::default())]);
    let mut log = Events { id, cwd, now, dice, lines, used, last: None, child: None };
    log.event(
        "session.start",
        json!({"sessionId": log.id, "version": 1, "producer": "copilot-agent",
        "copilotVersion": "1.0.102", "startTime": iso(now), "selectedModel": MODEL, "contextTier": null,
        "context": {"cwd": cwd, "gitRoot": cwd, "branch": "main"}, "alreadyInUse": false, "remoteSteerable": false}),
    );
    for turn in &session.turns {
        log.turn(turn, out);
        log.now += log.dice.size(120_000, 1.2, 7_200_000) as u64;
    }
    let mut created = now;
    if let Some(turn) = &session.fork {
        log.save(created, out)?; // Left behind, without a shutdown.
        let id = log.dice.uuid4();
        created = log.now;
        log.lines.0[0] = log.lines.0[0].replace(&log.id, &id).replacen(&iso(now), &iso(created), 1);
        log.event("session.info", json!({"infoType": "fork", "message": format!("Forked from {}.", log.id)}));
        log.id = id;
        log.turn(turn, out);
    }
    log.shutdown(created);
    log.save(created, out)
}

struct Events<'a> {
    id: String,
    cwd: &'a str,
    now: u64,
    dice: &'a mut Dice,
    lines: Lines,
    last: Option<String>,
    /// The running child's id, and the call that started it.
    child: Option<(String, String)>,
    /// Requests and usage by agent, the root first.
    used: Vec<(String, u64, Usage)>,
}

impl Events<'_> {
    fn event(&mut self, kind: &str, mut data: Value) {
        self.now += 3;
        let id = self.dice.uuid4();
        if let Some((_, call)) = self.child.as_ref().filter(|_| kind.starts_with("tool") || kind.starts_with("assis")) {
            data["parentToolCallId"] = json!(call);
        }
        let agent = json!(self.child.as_ref().map(|(agent, _)| json!({"agentId": agent})));
        let rest = json!({"id": id, "timestamp": iso(self.now), "parentId": self.last});
        let mut record = join([json!({"type": kind, "data": null}), agent, rest]);
        record["data"] = data;
        self.lines.push(&record);
        self.last = Some(id);
    }

    fn hook(&mut self, kind: &str, input: Value) {
        let id = self.dice.uuid4();
        let input = join([json!({"sessionId": self.id, "timestamp": self.now, "cwd": self.cwd}), input]);
        self.event("hook.start", json!({"hookInvocationId": id, "hookType": kind, "input": input}));
        self.event("hook.end", json!({"hookInvocationId": id, "hookType": kind, "success": true}));
    }

    fn turn(&mut self, turn: &Turn, out: &mut Out) {
        let (prompt, interaction, child) = (&turn.prompt, self.dice.uuid4(), self.child.is_some());
        self.hook("userPromptSubmitted", json!({"prompt": prompt}));
        let dated = format!("<current_datetime>{}</current_datetime>\n\n{prompt}", iso(self.now));
        let message = join([
            json!({"content": prompt, "transformedContent": dated}),
            when(child, json!({"source": format!("agent-{}", self.id)})),
            json!({"messageId": self.dice.uuid4(), "supportedNativeDocumentMimeTypes": [], "delivery": "idle",
                "interactionId": interaction, "turnId": "0", "parentAgentTaskId": self.dice.uuid4()}),
        ]);
        self.event("user.message", message);
        if child || self.used[0].1 == 0 {
            let content = Dice::new(1).prose(if child { 8_000 } else { 22_000 });
            self.event("system.message", json!({"role": "system", "content": content, "interactionId": interaction}));
        }
        for (number, request) in turn.requests.iter().enumerate() {
            let ids = json!({"interactionId": interaction, "turnId": number.to_string()});
            self.event("assistant.turn_start", ids.clone());
            self.request(request, &ids, out);
            self.event("assistant.turn_end", json!({"turnId": ids["turnId"]}));
        }
        self.hook("agentStop", json!({"stopReason": "end_turn"}));
    }

    fn request(&mut self, request: &Request, ids: &Value, out: &mut Out) {
        if let Some(summary) = request.compacted {
            self.event("session.compaction_complete", json!({"success": true, "summaryContent": summary}));
        }
        let api_call = self.usage_record(request, out);
        let calls: Vec<_> = request.calls.iter().map(|call| self.tool_request(call)).collect();
        let head = json!({"messageId": self.dice.uuid4(), "model": MODEL, "content": request.text.unwrap_or_default(),
            "toolRequests": calls});
        let rest = json!({"reasoningOpaque": request.reasoning, "rte": false, "apiCallId": api_call});
        self.event("assistant.message", join([head, ids.clone(), rest]));
        for call in &calls {
            self.event(
                "tool.execution_start",
                json!({"toolCallId": call["toolCallId"], "toolName": call["name"],
                "arguments": call["arguments"], "turnId": ids["turnId"], "model": MODEL}),
            );
        }
        if !calls.is_empty() {
            let brief =
                |call: &Value| json!({"id": call["toolCallId"], "name": call["name"], "args": call["arguments"]});
            self.hook("preToolUse", json!({"toolCalls": calls.iter().map(brief).collect::<Value>()}));
        }
        for (call, asked) in request.calls.iter().zip(&calls) {
            self.now += self.dice.size(300, 1.5, 120_000) as u64;
            let result = |text, diff| json!({"success": true, "result": {"content": text, "detailedContent": diff}});
            let outcome = match call {
                Call::Read { text, .. } => result(*text, diff("", text).join("\n")),
                Call::Shell { output, .. } => {
                    json!({"shellExecution": {"exitCode": 0}, "success": true, "result": {"content": output}})
                }
                Call::Edit { old, new, .. } => join([
                    json!({"fileEdits": [{"path": asked["arguments"]["path"], "kind": "edit"}]}),
                    result("File updated with changes.", diff(old, new).join("\n")),
                ]),
                Call::Spawn(child) => self.spawn(child, asked["toolCallId"].as_str().unwrap_or_default(), out),
            };
            let telemetry = json!({"toolTelemetry": {"properties": {"command": asked["name"],
                "options": r#"{"truncateBasedOn":"tokenCount","truncateStyle":"middle"}"#}, "restrictedProperties": {},
                "metrics": {"context_token_limit": 200_000.0, "context_current_tokens": request.usage.input}}});
            let logged = json!({"textResultForLlm": "[copilot:elided textResultForLlm]", "resultType": "success",
                "sessionLog": outcome["result"]["detailedContent"]});
            self.hook(
                "postToolUse",
                json!({"toolName": asked["name"], "toolArgs": asked["arguments"],
                "toolResult": join([logged, telemetry.clone()])}),
            );
            let head = json!({"toolCallId": asked["toolCallId"], "model": MODEL});
            self.event("tool.execution_complete", join([head, ids.clone(), json!({"rte": false}), outcome, telemetry]));
        }
    }

    /// Counts a request, and returns its id.
    fn usage_record(&mut self, request: &Request, out: &mut Out) -> String {
        let (used, id, child) = (request.usage, self.dice.id("chatcmpl-", 29), self.child.is_some());
        *if child { &mut out.truth.subagent_tokens } else { &mut out.truth.root_tokens } += used.total();
        let (index, duration) = (if child { self.used.len() - 1 } else { 0 }, 1_500 + used.output * 15);
        let (_, count, total) = &mut self.used[index];
        (*count, *total, self.now) = (*count + 1, total.plus(used), self.now + duration);
        let usage = join([
            json!({"model": MODEL, "modelDisplayName": MODEL, "inputTokens": used.input, "outputTokens": used.output,
                "cacheReadTokens": used.cached, "cacheWriteTokens": 0, "reasoningTokens": used.reasoning, "cost": 0.0,
                "duration": duration, "timeToFirstTokenMs": 941.640348, "outputTtftMs": 941.640428,
                "interTokenLatencyMs": 15.1535625, "initiator": if child { "sub-agent" } else { "user" },
                "interactionType": if child { "conversation-subagent" } else { "conversation-agent" }}),
            json!({"isByok": false, "isAuto": false, "maxPromptTokens": 200_000, "maxOutputTokens": 32_000,
                "transport": "http", "requestBodyBytes": used.input * 4, "requestBodyWireBytes": used.input * 4,
                "requestBodyEncoding": "identity", "apiCallId": id, "rte": false, "apiEndpoint": "/chat/completions"}),
            json!(self.child.as_ref().map(|(_, call)| json!({"parentToolCallId": call}))),
            json!({"accounting": {"sourceSessionId": self.id, "sequence": *count, "usageId": id},
                "aiCreditsStatus": "unavailable", "availableToolCount": 18, "toolTokenCount": 6_358,
                "customToolCallCount": 0, "unmatchedToolResultCount": 0, "orphanToolCallCount": 0,
                "frontierSource": "estimated", "cacheDetailsReported": true, "numToolCalls": request.calls.len(),
                "finishReason": if request.calls.is_empty() { "stop" } else { "tool_calls" },
                "contentFilterTriggered": false}),
        ]);
        self.event("session.usage_record", json!({"usage": usage}));
        id
    }

    fn tool_request(&mut self, call: &Call) -> Value {
        let full = |path| format!("{}/{path}", self.cwd);
        let (name, arguments) = match call {
            Call::Read { path, .. } => ("view", json!({"path": full(path)})),
            Call::Shell { command, .. } => ("bash", json!({"command": command, "description": "Run"})),
            Call::Edit { path, old, new, .. } => ("edit", json!({"path": full(path), "old_str": old, "new_str": new})),
            Call::Spawn(child) => (
                "task",
                json!({"name": child.name, "description": child.task,
                "prompt": child.turn.prompt, "agent_type": "general-purpose", "mode": "sync", "model": model(child)}),
            ),
        };
        json!({"toolCallId": self.dice.id("toolu_01", 22), "name": name, "arguments": arguments, "type": "function",
            "intentionSummary": self.dice.prose(40)})
    }

    fn spawn(&mut self, child: &Child, call: &str, out: &mut Out) -> Value {
        let (agent, start, model) = (self.dice.uuid4(), self.now, model(child));
        self.used.push((agent.clone(), 0, Usage::default()));
        self.child = Some((agent, call.to_owned()));
        let head = json!({"toolCallId": call, "agentName": "general-purpose", "agentDisplayName": child.name});
        let rest = json!({"agentDescription": child.task, "model": model, "modelSelectionSource": "explicit_override",
            "resumable": false, "agentType": "general-purpose", "executionMode": "sync"});
        self.event("subagent.started", join([head.clone(), rest]));
        self.event("session.model_change", json!({"source": "agent", "contextTier": null, "newModel": model}));
        self.event("subagent.configured", json!({"model": model, "multiTurn": true}));
        self.turn(&child.turn, out);
        let (tokens, took) = (self.used[self.used.len() - 1].2.total(), self.now - start);
        let outcome = if let Some(answer) = child.turn.answer() {
            let rest = json!({"model": model, "totalTokens": tokens, "durationMs": took});
            self.event("subagent.completed", join([head, rest]));
            json!({"success": true, "result": {"content": answer}})
        } else {
            self.event("session.error", json!({"errorType": "query", "message": UNSUPPORTED, "statusCode": 400}));
            let rest = json!({"error": UNSUPPORTED, "model": model, "durationMs": took});
            self.event("subagent.failed", join([head, rest]));
            json!({"success": false, "error": {"message": UNSUPPORTED, "code": "failure"}})
        };
        self.child = None;
        outcome
    }

    fn shutdown(&mut self, created: u64) {
        let metrics = |count: u64, used: Usage| {
            json!({"modelMetrics": {MODEL: {"requests": {"count": count, "cost": 0},
            "usage": {"inputTokens": used.input, "outputTokens": used.output, "cacheReadTokens": used.cached,
            "cacheWriteTokens": 0, "reasoningTokens": used.reasoning}, "totalNanoAiu": 0}}})
        };
        let agents: Value = self.used.iter().map(|(id, count, used)| (id.clone(), metrics(*count, *used))).collect();
        let all = self.used.iter().fold((0, Usage::default()), |sum, own| (sum.0 + own.1, sum.1.plus(own.2)));
        let totals = join([metrics(all.0, all.1), json!({"agentMetrics": agents, "currentModel": MODEL})]);
        let head = json!({"accountingSnapshot": totals, "shutdownType": "routine", "sessionStartTime": created});
        self.event("session.shutdown", join([head, totals]));
    }

    fn save(&self, created: u64, out: &mut Out) -> io::Result<()> {
        let (id, cwd, created, updated) = (&self.id, self.cwd, iso(created), iso(self.now));
        let workspace = format!(
            "id: {id}\ncwd: {cwd}\ngit_root: {cwd}\nbranch: main\ncreated_at: {created}\nupdated_at: {updated}\n"
        );
        out.meta(&format!("session-state/{id}/workspace.yaml"), &workspace)?;
        out.log(&format!("session-state/{id}/events.jsonl"), &self.lines)
    }
}

fn model(child: &Child) -> &'static str {
    if child.turn.requests.is_empty() { "claude-haiku-4.5" } else { MODEL }
}
