//! Reads the tool calls in a rollout, and their results.

use subwarden_sdk::v0_2::logs::{Awaited, Fate, Json, LoggedSpawn, StepBody, ThreadFacts, ToolUse, moment, name};
use subwarden_sdk::v0_2::{History, ModelChoice, Route};

use super::{Record, meta};
use crate::rollout::{self, HOOK_DENIAL};
use crate::tools::{AgentResult, Arguments, Tool};

/// Milliseconds that `wait_agent` waits if the call names no time.
const DEFAULT_WAIT_MS: u64 = 30_000;

pub struct Calls {
    replay: bool,
    /// True if the log has a record for each command that ran. That record says whether the command was read-only.
    pub has_items: bool,
    /// The number of turns that the thread has had so far.
    pub turns: u32,
    /// Calls of agent tools that the model made directly and that have no result yet.
    direct: Awaited,
    /// The call id of a script that names the spawn tool and has no result yet.
    spawning_script: Option<String>,
}

impl Calls {
    pub fn new(replay: bool) -> Self {
        Self { replay, has_items: false, turns: 0, direct: Awaited::default(), spawning_script: None }
    }

    pub fn response_item(&mut self, thread: &mut ThreadFacts, record: Record) -> Option<()> {
        let item = record.payload;
        let runs_commands = if self.has_items { ToolUse::Harmless } else { ToolUse::PossibleWrite };
        match item.get("type").word() {
            "function_call" if item.get("name").word().ends_with("spawn_agents_on_csv") => {
                self.batch(thread, record)?
            }
            "function_call" => {
                let tool = Tool::named(item.get("name").word());
                let is_agent_tool = tool.is_about_subagents() && !item.get("namespace").starts_with("mcp__");
                let kind = if is_agent_tool { ToolUse::Harmless } else { runs_commands };
                thread.tool_call(moment(record.timestamp), kind);
                if is_agent_tool {
                    self.agent_call(thread, tool, record)?;
                }
            }
            "custom_tool_call" => {
                thread.tool_call(moment(record.timestamp), runs_commands);
                let [call, tool, script] = item.pick(["call_id", "name", "input"]);
                if tool.word() == "exec" && memchr::memmem::find(script.escaped()?, b"spawn_agent(").is_some() {
                    self.spawning_script = name(call);
                }
            }
            "local_shell_call" => thread.tool_call(moment(record.timestamp), runs_commands),
            "web_search_call" | "tool_search_call" => thread.tool_call(moment(record.timestamp), ToolUse::Harmless),
            "function_call_output" if self.turns <= 1 && thread.rounds.is_empty() => meta::detect_creator(thread, item),
            "function_call_output" if !self.direct.is_empty() => self.call_output(thread, item),
            "custom_tool_call_output" if self.spawning_script.is_some() => self.script_output(thread, record),
            _ => {}
        }
        Some(())
    }

    /// Reads an item or event that reports a call's result. Its type name differs between Codex versions.
    pub fn outcome(&mut self, thread: &mut ThreadFacts, kind: &str, record: Record) {
        let item = record.payload;
        match kind {
            "CommandExecution" => {
                let reads = |part: Json| ["read", "search", "list_files"].contains(&part.get("type").word());
                let mut parts = item.get("parsed_cmd").items().peekable();
                if parts.peek().is_none() || !parts.all(reads) {
                    thread.round(moment(record.timestamp)).possible_writes += 1;
                }
            }
            "McpToolCall" if item.get("server").starts_with("codex_") && self.thread_call(thread, record).is_some() => {
            }
            "McpToolCall" if !item.get("readOnlyHint").is_true() => {
                thread.round(moment(record.timestamp)).possible_writes += 1;
            }
            "FileChange" if item.get("status").word() == "completed" => {
                thread.round(moment(record.timestamp)).mutations += 1;
            }
            "patch_apply_end" if item.get("success").is_true() => thread.round(moment(record.timestamp)).mutations += 1,
            "SubAgentActivity" | "sub_agent_activity" if item.get("kind").word() == "started" => {
                let call = if kind == "SubAgentActivity" { item.get("id") } else { item.get("event_id") };
                self.started(thread, record, call.word(), item.get("agent_thread_id"));
            }
            "collab_agent_spawn_end" => {
                self.started(thread, record, item.get("call_id").word(), item.get("new_thread_id"));
            }
            "CollabAgentToolCall" => self.v1_call(thread, record),
            _ => {}
        }
    }

    fn agent_call(&mut self, thread: &mut ThreadFacts, tool: Tool, record: Record) -> Option<()> {
        let [call, source] = record.payload.pick(["call_id", "arguments"]);
        let (call, source) = (name(call)?, source.text().unwrap_or_default());
        let arguments: Arguments = serde_json::from_str(&source).unwrap_or_default();
        let json = Json::new(source.as_bytes());
        let target = || arguments.target.name().or_else(|| name(json.get("id")));
        let body = match tool {
            Tool::Spawn { .. } => {
                let history = match arguments.is_v1() {
                    true => arguments.v1_history(),
                    false => arguments.v2_history(Some(self.turns)),
                };
                let spawn = LoggedSpawn {
                    task_name: arguments.task_name.name(),
                    role: arguments.agent_type.name(),
                    requested: ModelChoice::named(arguments.model.name(), arguments.reasoning_effort.name()),
                    history: Some(history),
                    turns_asked: arguments.fork_turns.text().and_then(|turns| turns.trim().parse().ok()),
                    ..LoggedSpawn::new(&call)
                };
                Some(StepBody::Spawned(spawn.with_task(arguments.readable_message(), json, self.replay)))
            }
            Tool::Message { starts_turn } => target().map(|target| StepBody::message(&call, target, starts_turn)),
            Tool::Cancel => target().map(StepBody::Interrupted),
            _ if record.payload.get("name").word() == "list_agents" => Some(StepBody::Waited(Some(0))),
            _ => Some(StepBody::Waited(Some(json.get("timeout_ms").count().unwrap_or(DEFAULT_WAIT_MS)))),
        };
        if let Some(body) = body {
            record.step(thread, &call, body);
        }
        self.direct.add(&call);
        Some(())
    }

    fn batch(&mut self, thread: &mut ThreadFacts, record: Record) -> Option<()> {
        let call = name(record.payload.get("call_id"))?;
        let spawn = LoggedSpawn { route: Route::Workflow, history: Some(History::Isolated), ..LoggedSpawn::new(&call) };
        thread.tool_call(moment(record.timestamp), ToolUse::PossibleWrite);
        record.step(thread, &call, StepBody::Spawned(spawn));
        self.direct.add(&call);
        Some(())
    }

    /// Reads a call that started a thread of its own. Returns `None` for any other call.
    fn thread_call(&self, thread: &mut ThreadFacts, record: Record) -> Option<()> {
        let [call, tool, arguments, result] = record.payload.pick(["id", "tool", "arguments", "result"]);
        let history = match tool.word() {
            "create_thread" => History::Isolated,
            "fork_thread" => History::Full,
            _ => return None,
        };
        let result = result.get("content").items().next()?.get("text").text()?;
        let spawn = LoggedSpawn {
            requested: ModelChoice::named(name(arguments.get("model")), None),
            history: Some(history),
            fate: Fate::Started(Some(name(Json::new(result.as_bytes()).get("threadId"))?)),
            ..LoggedSpawn::new(call.word())
        };
        let spawn = spawn.with_task(arguments.get("prompt").text(), arguments, self.replay);
        record.step(thread, call.word(), StepBody::Spawned(spawn));
        Some(())
    }

    fn call_output(&mut self, thread: &mut ThreadFacts, item: Json) {
        let call = item.get("call_id").word();
        if self.direct.remove(call)
            && let Some(spawn) = thread.spawn_of(call).filter(|spawn| spawn.fate == Fate::Unknown)
        {
            spawn.fate = match item.get("output").text().unwrap_or_default() {
                output if output.starts_with('{') && spawn.route == Route::Workflow => Fate::Started(
                    name(Json::new(output.as_bytes()).get("job_id")).map(|job| format!("{}{job}", meta::JOB)),
                ),
                output if output.starts_with('{') => Fate::Started(AgentResult::parse(&output).spawned()),
                output if output.contains(HOOK_DENIAL) => Fate::Denied,
                output if output.is_empty() || output.contains("aborted") => Fate::Unknown,
                output => Fate::Rejected(rollout::classify(&output)),
            };
        }
    }

    /// If a script's spawn does not start, the script's error is the only record of it.
    fn script_output(&mut self, thread: &mut ThreadFacts, record: Record) {
        let [call, output] = record.payload.pick(["call_id", "output"]);
        let Some(call) = self.spawning_script.take_if(|script| script == call.word()) else { return };
        let mut texts = output.items().filter_map(|part| part.get("text").text());
        let fate = texts.find_map(|text| match text.strip_prefix(rollout::SCRIPT_ERROR)? {
            error if error.contains(HOOK_DENIAL) => error.contains("spawn_agent").then_some(Fate::Denied),
            error => rollout::spawn_rejection(error).map(Fate::Rejected),
        });
        if let Some(fate) = fate {
            record.step(thread, &call, StepBody::Spawned(LoggedSpawn { fate, ..LoggedSpawn::new(&call) }));
        }
    }

    /// Reads a v1 tool call. When a script makes the call, this is its only record.
    fn v1_call(&mut self, thread: &mut ThreadFacts, record: Record) {
        let [call, tool, receivers] = record.payload.pick(["id", "tool", "receiver_thread_ids"]);
        let (call, receiver) = (call.word(), receivers.items().next().unwrap_or_default());
        let body = match (tool.word(), name(receiver)) {
            ("spawn_agent", _) => return self.started(thread, record, call, receiver),
            _ if self.direct.has(call) => return,
            ("send_input", Some(target)) => StepBody::message(call, target, true),
            ("close_agent", Some(target)) => StepBody::Interrupted(target),
            ("wait", _) => StepBody::Waited(None),
            _ => return,
        };
        record.step(thread, call, body);
    }

    fn started(&mut self, thread: &mut ThreadFacts, record: Record, call: &str, child: Json) {
        let Some(child) = name(child) else { return };
        let fate = Fate::Started(Some(child));
        if let Some(spawn) = thread.spawn_of(call) {
            spawn.fate = fate;
            return;
        }
        let spawn = LoggedSpawn { fate, ..LoggedSpawn::new(call) };
        let spawn = spawn.with_task(record.payload.get("prompt").text(), Json::default(), self.replay);
        record.step(thread, call, StepBody::Spawned(spawn));
    }
}
