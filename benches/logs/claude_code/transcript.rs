//! One Claude Code transcript file: its envelopes and bookkeeping records.

use std::io;

use serde_json::{Value, json};

use super::super::prose::Dice;
use super::super::script::Usage;
use super::super::{Lines, Out, iso, join, when};

pub const MODEL: &str = "claude-opus-5-6";
const VERSION: &str = "2.1.358";
const TOOLS: &str = "Agent Bash Edit Glob Grep Read Skill Write WebFetch WebSearch TaskStop ToolSearch";

pub struct Transcript<'a> {
    pub cwd: &'a str,
    pub session: String,
    pub agent: Option<String>,
    pub dice: Dice,
    pub now: u64,
    pub lines: Lines,
    /// The last row's `uuid`.
    pub last: Option<String>,
    pub prompt_id: String,
    /// With the children's.
    pub used: Usage,
    prompts: u64,
    shape: String,
    request: Option<String>,
}

pub fn usage(used: Usage) -> Value {
    let fresh = used.input.min(3);
    let written = used.input - used.cached - fresh;
    json!({"input_tokens": fresh, "cache_creation_input_tokens": written, "cache_read_input_tokens": used.cached,
        "output_tokens": used.output, "output_tokens_details": {"thinking_tokens": used.reasoning},
        "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0}, "service_tier": "standard",
        "cache_creation": {"ephemeral_1h_input_tokens": 0, "ephemeral_5m_input_tokens": written},
        "inference_geo": "", "iterations": [], "speed": "standard", "fallback_credit": null})
}

impl<'a> Transcript<'a> {
    pub fn new(cwd: &'a str, session: String, agent: Option<String>, now: u64, dice: &mut Dice) -> Self {
        Self {
            cwd,
            session,
            agent,
            now,
            dice: Dice::new(dice.range(0..u64::MAX)),
            lines: Lines::default(),
            last: None,
            prompt_id: String::new(),
            used: Usage::default(),
            prompts: 0,
            shape: dice.hex(64),
            request: None,
        }
    }

    /// Becomes the user's fork: the same records under a new session id.
    pub fn fork(&mut self) {
        let id = self.dice.uuid4();
        for line in &mut self.lines.0 {
            *line = line.replace(&self.session, &id);
        }
        self.session = id;
    }

    /// A record in the conversation's chain. `body` goes before its `uuid`, and `rest` after its `timestamp`.
    pub fn row(&mut self, body: Value, rest: Value) {
        self.now += 3;
        let (uuid, child) = (self.dice.uuid4(), self.agent.is_some());
        self.lines.push(&join([
            json!({"parentUuid": self.last, "isSidechain": child}),
            when(child && !body["promptId"].is_null(), json!({"promptId": self.prompt_id})),
            when(child, json!({"agentId": self.agent})),
            body,
            json!({"uuid": uuid, "timestamp": iso(self.now)}),
            rest,
            json!({"userType": "external", "entrypoint": "cli", "cwd": self.cwd, "sessionId": self.session,
                "version": VERSION, "gitBranch": "main"}),
            when(child, json!({"toolLimits": {"tools": ["*"]}})),
        ]));
        self.last = Some(uuid);
    }

    /// A record outside the chain.
    pub fn note(&mut self, kind: &str, fields: Value) {
        let agent = when(self.agent.is_some(), json!({"agentId": self.agent}));
        self.lines.push(&join([json!({"type": kind, "sessionId": self.session}), agent, fields]));
    }

    /// A record that only a root has, with the session's id last.
    fn state(&mut self, fields: Value) {
        if self.agent.is_none() {
            self.lines.push(&join([fields, json!({"sessionId": self.session})]));
        }
    }

    pub fn bookmarks(&mut self) {
        self.state(json!({"type": "atis-latch", "atis": ""}));
        self.state(json!({"type": "tools-used", "tools": ["Read", "Bash", "Edit"]}));
        self.state(json!({"type": "api-request-route", "provider": "firstParty", "credential": "oauth"}));
    }

    pub fn prompt(&mut self, text: &str) {
        self.state(json!({"type": "queue-operation", "operation": "enqueue", "timestamp": iso(self.now),
            "sessionId": null, "content": text}));
        self.state(json!({"type": "queue-operation", "operation": "dequeue", "timestamp": iso(self.now)}));
        self.prompt_id = self.dice.uuid4();
        let origin = json!({"permissionMode": "default", "promptSource": "typed", "sentAtMs": self.now,
            "rowSource": "local", "turnOrigin": "human", "turnPromptId": self.prompt_id,
            "turnPosition": {"promptIndex": self.prompts, "turnIndex": self.prompts + 1}});
        let body = json!({"promptId": self.prompt_id, "type": "user", "message": {"role": "user", "content": text}});
        self.row(body, if self.agent.is_some() { json!({"brief": "asked"}) } else { origin });
        if self.prompts == 0 {
            self.preamble();
        }
        self.prompts += 1;
        let blob = json!({"hash": self.dice.hex(64),
            "message": {"role": "user", "content": [{"type": "text", "text": text}]}});
        self.note("api-request-blob", blob);
    }

    fn preamble(&mut self) {
        let mut text = Dice::new(1);
        let sizes = [
            ("environment", 400),
            ("model", 150),
            ("deferred_tools_delta", 500),
            ("agent_listing_delta", 1_500),
            ("skill_listing", 3_000),
            ("session_context", 800),
            ("date", 60),
        ];
        for (kind, bytes) in sizes {
            let content = text.prose(bytes);
            let rendered = json!({"rendered": [{"content": content}], "renderedRole": "system"});
            self.row(json!({"attachment": {"type": kind, "content": content}, "type": "attachment"}), rendered);
        }
        let tool = |name| {
            json!({"name": name, "description": text.prose(1_600),
            "input_schema": {"type": "object", "properties": {}, "additionalProperties": false}})
        };
        let tools: Vec<_> = TOOLS.split(' ').map(tool).collect();
        let system = text.prose(if self.agent.is_some() { 3_000 } else { 10_000 });
        let snapshot = json!({"type": "prompt_snapshot", "systemPrompt": [system], "tools": tools});
        self.row(json!({"attachment": snapshot, "type": "attachment"}), Value::Null);
        self.note(
            "api-request-shape",
            json!({"shapeHash": self.shape, "timestamp": iso(self.now),
            "version": VERSION, "shape": {"system": [{"type": "text", "text": system}], "tools": tools}}),
        );
    }

    /// Records a request as it is sent, and returns the record's id.
    pub fn api_request(&mut self) -> String {
        let id = self.dice.uuid4();
        let source = if self.agent.is_some() { "agent:builtin:general-purpose" } else { "repl_main_thread" };
        let cache = [0, 1, 2].map(|index| json!({"path": ["system", index], "value": {"type": "ephemeral"}}));
        let fields = json!({"id": id, "timestamp": iso(self.now), "version": VERSION, "querySource": source,
            "shapeHash": self.shape, "params": {"model": MODEL, "betas": ["claude-code-20250219",
            "interleaved-thinking-2025-05-14", "context-management-2025-06-27", "per-turn-control-2026-07-01"],
            "max_tokens": 128_000, "thinking": {"type": "adaptive", "display": "updates"},
            "context_management": {"edits": [{"type": "clear_thinking_20251015", "keep": "all"}]},
            "output_config": {"effort": "medium"}}, "thread": {"type": "none"}, "echoWireToolInputs": false,
            "base": self.request, "keep": 2, "tail": [self.dice.hex(64), self.dice.hex(64)], "cacheControl": cache,
            "requestDigest": self.dice.hex(64)});
        self.note("api-request", fields);
        self.request.insert(id).clone()
    }

    pub fn end_turn(&mut self, prompt: &str) {
        if self.agent.is_some() {
            return;
        }
        let summary = json!({"type": "system", "subtype": "stop_hook_summary", "hookCount": 1,
            "hookInfos": [{"command": "notify", "durationMs": 56}], "hookErrors": [], "preventedContinuation": false,
            "stopReason": "", "hasOutput": false, "level": "suggestion"});
        self.row(summary, Value::Null);
        let prompt = &prompt[..prompt.floor_char_boundary(200)];
        self.state(json!({"type": "last-prompt", "lastPrompt": prompt, "leafUuid": self.last}));
        let Usage { input, cached, output, reasoning } = self.used;
        self.note(
            "cost-state",
            json!({"totalCostUSD": 0.0, "modelUsage": {MODEL: {"inputTokens": 0,
            "outputTokens": output, "thinkingTokens": reasoning, "cacheReadInputTokens": cached,
            "cacheCreationInputTokens": input - cached, "webSearchRequests": 0, "costUSD": 0.0}},
            "hasUnknownModelCost": false}),
        );
    }

    /// Without the extension.
    pub fn path(&self) -> String {
        let child = self.agent.as_ref().map(|agent| format!("/subagents/agent-{agent}")).unwrap_or_default();
        format!("projects/{}/{}{child}", self.cwd.replace('/', "-"), self.session)
    }

    pub fn save(&self, out: &mut Out) -> io::Result<()> {
        out.log(&format!("{}.jsonl", self.path()), &self.lines)
    }
}
