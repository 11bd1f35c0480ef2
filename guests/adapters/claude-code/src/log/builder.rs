//! Builds one thread's requests and steps from its records.

use std::collections::HashMap;

use subwarden_sdk::logs::{
    Awaited, Category, Fate, Json, LoggedReport, LoggedSpawn, Mark, Step, StepBody, Stop, ThreadFacts, ToolUse, Usage,
    moment, name,
};
use subwarden_sdk::{ErrorClass, ModelChoice, Route, fingerprint};

use super::record::{Kind, Record};
use super::user_message::{self, UserMessage};
use crate::tools::{self, Tool};

const READ_ONLY_TOOLS: [&str; 10] =
    ["Read", "Grep", "Glob", "LS", "LSP", "WebFetch", "WebSearch", "TodoWrite", "ToolSearch", "NotebookRead"];

pub struct ThreadBuilder {
    pub thread: ThreadFacts,
    replay: bool,
    /// The index of each message's round. It is needed because each block of a message has its own record.
    rounds: HashMap<u64, usize>,
    /// Spawns and edits that have no result yet.
    pub awaited: Awaited,
    /// The step that ends the turn, unless a tool call follows. Older logs do not mark a turn's final message.
    pending_stop: Option<Step>,
}

impl ThreadBuilder {
    pub fn new(thread: ThreadFacts, replay: bool) -> Self {
        Self { thread, replay, rounds: HashMap::new(), awaited: Awaited::default(), pending_stop: None }
    }

    pub fn take(&mut self, record: &Record) -> Option<()> {
        let at = moment(record.timestamp);
        match record.kind {
            Kind::Assistant if record.is_api_error => self.failure(record, at),
            Kind::Assistant => self.assistant_message(record, at)?,
            Kind::Attachment => self.attachment(record, at),
            _ => self.user(record, at),
        }
        Some(())
    }

    pub fn finish(mut self) -> ThreadFacts {
        self.stop_if_finished();
        self.thread
    }

    /// Adds a step whose mark is its id and time, because a forked session's copy keeps both.
    fn step(&mut self, id: &str, at: u64, body: StepBody) {
        self.thread.step(Mark::of(id).and(at), at, body);
    }

    fn stop_if_finished(&mut self) {
        self.thread.steps.extend(self.pending_stop.take());
    }

    fn set_pending_stop(&mut self, record: &Record, at: u64, report: LoggedReport) {
        let mark = Mark::of(record.uuid.word()).and(at).value();
        self.pending_stop = Some(Step { mark, at, body: StepBody::Stopped(Stop::Completed(report)) });
    }

    fn failure(&mut self, record: &Record, at: u64) {
        let text = user_message::text_of(record.content);
        // If a thread never got a response, this error is the only record that names its model.
        let model = text.split_once("selected model (").and_then(|(_, rest)| rest.split_once(')'));
        self.thread.runs_on(model.map_or("", |(model, _)| model));
        self.pending_stop = None;
        let cause = ErrorClass::of(&format!("{} {text}", record.error.word()));
        self.step(record.uuid.word(), at, StepBody::Stopped(Stop::Failed(cause)));
    }

    fn assistant_message(&mut self, record: &Record, at: u64) -> Option<()> {
        if record.model.word() == "<synthetic>" {
            return Some(());
        }
        let id = if record.message_id.exists() { record.message_id } else { record.request_id };
        let (id, usage) = (id.word(), usage(record.usage)?);
        let key = if id.is_empty() { Mark::default().and(at) } else { Mark::of(id) };
        match self.rounds.get(&key.value()).and_then(|&round| self.thread.rounds[round].usage.as_mut()) {
            // An earlier block may have been written before the output was counted.
            Some(known) if usage.output > known.output => *known = usage,
            Some(_) => {}
            None => {
                // The thread has resumed. The cause, such as a message from its caller, may not be logged as a prompt.
                if self.pending_stop.is_some() {
                    self.stop_if_finished();
                    self.step(id, at, StepBody::Started);
                }
                self.rounds.insert(key.value(), self.thread.request(Mark::of_id(id, at), at, usage));
                self.thread.runs_on(record.model.word());
                if self.thread.effort.as_deref().unwrap_or_default() != record.effort.word() {
                    self.thread.effort = name(record.effort);
                }
            }
        }
        for block in record.content.items() {
            match block.get("type").word() {
                "tool_use" => self.tool_use(block, record, at)?,
                "text" if record.stop_reason.word() == "tool_use" => {}
                "text" if record.is_sidechain => {
                    self.set_pending_stop(record, at, LoggedReport::of(block.get("text"), record.line));
                }
                "text" => self.set_pending_stop(record, at, LoggedReport::UNSEEN),
                _ => {}
            }
        }
        Some(())
    }

    fn tool_use(&mut self, block: Json, record: &Record, at: u64) -> Option<()> {
        let [call, tool, input] = block.pick(["id", "name", "input"]);
        let (call, tool) = (call.word(), tool.word());
        self.pending_stop = None;
        let mut kind = ToolUse::Harmless;
        match (Tool::named(tool), tool) {
            (Tool::Agent | Tool::Workflow, _) => {
                self.step(call, at, StepBody::Spawned(spawn(call, tool, input, self.replay)));
                self.awaited.add(call);
                kind = ToolUse::PossibleWrite;
            }
            (_, "Write" | "Edit" | "MultiEdit" | "NotebookEdit") => self.awaited.add(call),
            (Tool::SendMessage, _) => self.step(call, at, StepBody::message(call, name(input.get("to"))?, true)),
            (Tool::TaskStop, _) => {
                let target = name(input.get("task_id")).unwrap_or_default();
                self.step(call, at, StepBody::Interrupted(target));
            }
            (_, "ListAgents") => self.step(call, at, StepBody::Waited(Some(0))),
            (_, "TaskOutput") => {
                let blocks = input.get("block").source() != Some(b"false");
                self.step(call, at, StepBody::Waited(if blocks { input.get("timeout").count() } else { Some(0) }));
            }
            (_, "SubagentHandback") => {
                self.set_pending_stop(record, at, LoggedReport::of(input.get("message"), record.line))
            }
            _ if READ_ONLY_TOOLS.contains(&tool) => {}
            _ => kind = ToolUse::PossibleWrite,
        }
        self.thread.tool_call(at, kind);
        Some(())
    }

    fn user(&mut self, record: &Record, at: u64) {
        let mut is_result = false;
        for block in record.content.items().filter(|block| block.get("type").word() == "tool_result") {
            self.tool_result(block, record, at);
            is_result = true;
        }
        let is_first = self.thread.steps.is_empty();
        if (is_result || record.is_synthetic) && !(is_first && record.is_sidechain) {
            return;
        }
        let user_message = user_message::classify(user_message::text_of(record.content), record.turn_origin.word());
        let body = match user_message {
            UserMessage::ContextOnly if !is_first || !record.is_sidechain => return,
            UserMessage::Interruption => StepBody::Stopped(Stop::Cancelled),
            UserMessage::Human(text) if !record.is_sidechain => StepBody::prompt(text, true, false, record.line),
            _ => StepBody::Started,
        };
        self.stop_if_finished();
        self.step(record.uuid.word(), at, body);
    }

    fn tool_result(&mut self, block: Json, record: &Record, at: u64) {
        let [call, is_error] = block.pick(["tool_use_id", "is_error"]);
        if !self.awaited.remove(call.word()) {
            return;
        }
        let Some(spawn) = self.thread.spawn_of(call.word()) else {
            return self.thread.round(at).mutations += u32::from(!is_error.is_true());
        };
        let error = is_error.is_true().then(|| user_message::text_of(block.get("content")));
        spawn.fate = match error {
            None => Fate::Started(name(record.tool_use_result.get("agentId"))),
            Some(error) if error.starts_with("Agent terminated early") => Fate::Started(None),
            Some(error) if error.contains("interrupted") => Fate::Unknown,
            Some(error)
                if record.permission_decision.get("source").word() == "hook" || error.starts_with("PreToolUse:") =>
            {
                Fate::Denied
            }
            Some(error) => Fate::Rejected(tools::rejection(&error)),
        };
    }

    fn attachment(&mut self, record: &Record, at: u64) {
        let attachment = record.attachment;
        let [request, used] = attachment.get("came").pick(["requestId", "usage"]);
        self.thread.runs_on(attachment.get("sent").get("model").word());
        if let Some(usage) = usage(used) {
            self.thread.request(Mark::of_id(request.word(), at), at, usage);
        }
        let is_typed = attachment.get("commandMode").word() == "prompt"
            && !attachment.get("isMeta").is_true()
            && ["", "human"].contains(&attachment.get("origin").get("kind").word());
        if is_typed
            && self.thread.category == Some(Category::Root)
            && let UserMessage::Human(text) =
                user_message::classify(user_message::text_of(attachment.get("prompt")), "")
        {
            self.step(record.uuid.word(), at, StepBody::prompt(text, false, false, record.line));
        }
    }
}

/// Claude Code's three input counts do not overlap, so the total input is their sum.
fn usage(json: Json) -> Option<Usage> {
    let [fresh, written, read, output] =
        json.pick(["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"]);
    let cached_input = read.count().unwrap_or(0);
    let input = fresh.count()?.saturating_add(written.count().unwrap_or(0)).saturating_add(cached_input);
    Some(Usage { input, cached_input, output: output.count()? })
}

fn spawn(call: &str, tool: &str, input: Json, replay: bool) -> LoggedSpawn {
    let is_direct = Tool::named(tool) == Tool::Agent;
    let role = is_direct.then(|| name(input.get("subagent_type")).unwrap_or_else(|| tools::DEFAULT_ROLE.into()));
    let history = tools::history(role.as_deref());
    let spawn = LoggedSpawn {
        route: if is_direct { Route::Direct } else { Route::Workflow },
        task_name: name(input.get("name")).or_else(|| name(input.get("description"))),
        topic: name(input.get("description")).as_deref().map(fingerprint),
        role,
        requested: ModelChoice::named(name(input.get("model")), name(input.get("effort"))),
        history: Some(history),
        ..LoggedSpawn::new(call)
    };
    spawn.with_task(input.get("prompt").text(), input, replay)
}
