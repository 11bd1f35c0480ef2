//! Builds one thread's requests and steps from its records.

use subwarden_sdk::v0_2::logs::{
    Category, Fate, Json, LoggedReport, LoggedSpawn, Mark, Step, StepBody, Stop, ThreadFacts, ToolUse, moment, name,
};
use subwarden_sdk::v0_2::{ConsentSign, ErrorClass, ModelChoice, Prompt, Route, TypedCommand, fingerprint};

use super::Calls;
use super::record::{Kind, Record};
use super::requests::{self, Requests};
use super::user_message::{self, UserMessage};
use crate::tools::{self, Tool};
use crate::{answers, commands};

/// Milliseconds that `TaskOutput` waits if the call names no time.
const DEFAULT_WAIT_MS: u64 = 30_000;

const READ_ONLY_TOOLS: [&str; 10] =
    ["Read", "Grep", "Glob", "LS", "LSP", "WebFetch", "WebSearch", "TodoWrite", "ToolSearch", "NotebookRead"];

pub struct ThreadBuilder {
    pub thread: ThreadFacts,
    requests: Requests,
    /// The main agent's last text, which the next prompt may answer.
    final_message: Option<String>,
    /// The step that ends the turn, unless a tool call follows. Older logs do not mark a turn's final message.
    pending_stop: Option<Step>,
}

impl ThreadBuilder {
    pub fn new(thread: ThreadFacts) -> Self {
        Self { thread, requests: Requests::default(), final_message: None, pending_stop: None }
    }

    pub(super) fn take(&mut self, record: &Record, calls: &mut Calls) -> Option<()> {
        let at = moment(record.timestamp);
        match record.kind {
            Kind::Assistant if record.is_api_error => self.failure(record, at),
            Kind::Assistant => self.assistant_message(record, at, calls)?,
            Kind::Attachment => self.attachment(record, at),
            _ => self.user(record, at, calls),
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

    fn assistant_message(&mut self, record: &Record, at: u64, calls: &mut Calls) -> Option<()> {
        if !record.is_from_model() {
            return Some(());
        }
        if self.requests.count(&mut self.thread, record, at)? {
            // The thread has resumed. The cause, such as a message from its caller, may not be logged as a prompt.
            if self.pending_stop.is_some() {
                self.stop_if_finished();
                self.step(record.message_id.word(), at, StepBody::Started);
            }
            if self.thread.effort.as_deref().unwrap_or_default() != record.effort.word() {
                self.thread.effort = name(record.effort);
            }
        }
        for block in record.content.items() {
            match block.get("type").word() {
                "tool_use" => self.tool_use(block, record, at, calls)?,
                "text" if record.stop_reason.word() == "tool_use" => {}
                "text" if record.is_sidechain => {
                    self.set_pending_stop(record, at, LoggedReport::of(block.get("text"), record.line));
                }
                "text" => {
                    self.set_pending_stop(record, at, LoggedReport::UNSEEN);
                    self.final_message = block.get("text").text();
                }
                _ => {}
            }
        }
        Some(())
    }

    fn tool_use(&mut self, block: Json, record: &Record, at: u64, calls: &mut Calls) -> Option<()> {
        let [call, tool, input] = block.pick(["id", "name", "input"]);
        let (call, tool) = (call.word(), tool.word());
        (self.pending_stop, self.final_message) = (None, None);
        let mut kind = ToolUse::Harmless;
        match (Tool::named(tool), tool) {
            (Tool::Agent | Tool::Workflow, _) => {
                self.step(call, at, StepBody::Spawned(spawn(call, tool, input, calls.replay)));
                calls.awaited.add(call);
                kind = ToolUse::PossibleWrite;
            }
            (_, "Write" | "Edit" | "MultiEdit" | "NotebookEdit" | "AskUserQuestion") => calls.awaited.add(call),
            (Tool::SendMessage, _) => self.step(call, at, StepBody::message(call, name(input.get("to"))?, true)),
            (Tool::TaskStop, _) => {
                let target = name(input.get("task_id")).unwrap_or_default();
                self.step(call, at, StepBody::Interrupted(target));
            }
            (_, "ListAgents") => self.step(call, at, StepBody::Waited(Some(0))),
            (_, "TaskOutput") => {
                let blocks = input.get("block").source() != Some(b"false");
                let limit = if blocks { input.get("timeout").count().unwrap_or(DEFAULT_WAIT_MS) } else { 0 };
                self.step(call, at, StepBody::Waited(Some(limit)));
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

    fn user(&mut self, record: &Record, at: u64, calls: &mut Calls) {
        let mut is_result = false;
        for block in record.content.items().filter(|block| block.get("type").word() == "tool_result") {
            self.tool_result(block, record, at, calls);
            is_result = true;
        }
        let is_first = self.thread.steps.is_empty();
        if (is_result || record.is_synthetic) && !(is_first && record.is_sidechain) {
            if !is_result {
                self.add_command_text(record, at);
            }
            return;
        }
        let user_message = user_message::classify(user_message::text_of(record.content), record.turn_origin.word());
        let body = match user_message {
            UserMessage::ContextOnly if !is_first || !record.is_sidechain => return,
            UserMessage::Interruption => StepBody::Stopped(Stop::Cancelled),
            UserMessage::Human(text) if !record.is_sidechain => self.prompt(text, true, record),
            _ => StepBody::Started,
        };
        self.requests.prompts += u32::from(!matches!(body, StepBody::Stopped(_)));
        self.stop_if_finished();
        self.step(record.uuid.word(), at, body);
    }

    fn prompt(&mut self, text: String, starts_turn: bool, record: &Record) -> StepBody {
        let mut signs = commands::signs(&text);
        signs.extend((record.permission_mode.word() == "plan").then(commands::plan_mode));
        StepBody::prompt(Prompt { signs, ..Prompt::human(text, starts_turn) }, self.final_message.take(), record.line)
    }

    /// The text of a typed command or skill is in the record after the prompt.
    fn add_command_text(&mut self, record: &Record, at: u64) -> Option<()> {
        let step = self.thread.steps.last_mut()?;
        let StepBody::Prompted(prompt) = &mut step.body else { return None };
        let command = prompt.text.as_deref()?.strip_prefix('/')?.split_whitespace().next()?;
        let is_known =
            |sign: &ConsentSign| matches!(sign, ConsentSign::Command(known) if known.name.as_deref() == Some(command));
        let is_answered = self.thread.rounds.last().is_some_and(|round| (step.at..=at).contains(&round.at));
        if !is_answered && !prompt.signs.iter().any(is_known) {
            let text = user_message::text_of(record.content);
            prompt.signs.push(ConsentSign::Command(TypedCommand::with_text(command, text)));
        }
        Some(())
    }

    fn tool_result(&mut self, block: Json, record: &Record, at: u64, calls: &mut Calls) {
        let [call, is_error] = block.pick(["tool_use_id", "is_error"]);
        if !calls.awaited.remove(call.word()) {
            return;
        }
        if record.tool_use_result.entries().next().is_some_and(|(key, _)| key == b"questions") {
            let response = record.tool_use_result.source().and_then(|json| serde_json::from_slice(json).ok());
            for answer in answers::read(response) {
                let id = format!("{} {}", call.word(), answer.question);
                self.step(&id, at, StepBody::answer(answer));
            }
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
        if let Some(usage) = requests::usage(used) {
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
            let body = self.prompt(text, false, record);
            self.step(record.uuid.word(), at, body);
        }
    }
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
