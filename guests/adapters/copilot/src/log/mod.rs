//! Reads `events.jsonl` for an audit. One file holds a session's main agent and all its subagents.

pub mod totals;

use std::collections::BTreeMap;

use subwarden_sdk::v0_2::logs::{
    Awaited, Category, Fate, FileFacts, Json, Line, LogReader, LoggedReport, LoggedSpawn, Mark, Metering, StepBody,
    Stop, ThreadFacts, TokenCounts, ToolUse, moment, name, time,
};
use subwarden_sdk::v0_2::{ErrorClass, Failure, History, ModelChoice, PromptOrigin, fingerprint};

use crate::{commands, prompts};
use totals::{SubagentSum, Totals, oldest_usage, usage};

const ROOT: &str = "";
/// The key of the thread that collects Copilot's internal model calls. No real agent has such an id.
const INTERNAL: &str = ":compaction";

/// Seconds that `read_agent` waits if the call names no time.
const DEFAULT_WAIT_SECONDS: u64 = 30;

const UNFINISHED: &str = "its last run has no shutdown record, so that run's tokens are missing";
const INCOMPLETE: &str = "its total covers fewer requests than the log holds, as after a rewind";
const UNSPLIT: &str = "the log gives only its total, and not how much of that was cached";

const READ_ONLY_TOOLS: [&str; 7] = ["view", "grep", "rg", "glob", "web_fetch", "web_search", "report_intent"];

#[derive(Default)]
pub struct Events {
    replay: bool,
    session: Option<String>,
    project: Option<String>,
    created: Option<u64>,
    /// The threads, keyed by agent id.
    threads: BTreeMap<String, ThreadFacts>,
    /// Spawns and edits that have no result yet.
    awaited: Awaited,
    /// The subagent that made each spawn call whose own subagent has not started yet.
    callers: BTreeMap<String, String>,
    has_usage_records: bool,
    /// Some tokens were counted from the session's total at a shutdown.
    has_shutdown_tokens: bool,
    totals: Totals,
    subagent_sums: BTreeMap<String, SubagentSum>,
    /// The agent and the round of each subagent's total that the next shutdown's total will include.
    since_shutdown: Vec<(String, usize)>,
    /// The main agent's last text, which the next prompt may answer.
    final_message: Option<String>,
}

struct Event<'a> {
    line: Line<'a>,
    data: Json<'a>,
    agent: &'a str,
    /// A fingerprint that detects a fork's copy of this event.
    mark: Mark,
    at: u64,
}

impl LogReader for Events {
    fn recognises(_: &str, line: Json) -> bool {
        let [kind, data] = line.pick(["type", "data"]);
        data.is_object() && ["session.start", "user.message", "assistant.turn_start"].contains(&kind.word())
    }

    fn new(_: &str, replay: bool) -> Self {
        Self { replay, ..Self::default() }
    }

    fn read(&mut self, line: Line) -> Option<()> {
        let [kind, data] = line.json.pick(["type", "data"]);
        let handle: fn(&mut Self, &Event) -> Option<()> = match kind.word() {
            "session.start" => Self::start,
            "session.info" => Self::info,
            "session.model_change" => Self::model_change,
            "session.usage_record" => Self::usage_record,
            "session.compaction_complete" => Self::compaction,
            "session.shutdown" => Self::shutdown,
            "user.message" => Self::prompt,
            "assistant.message" if self.has_usage_records && has_tool_calls(data) => {
                self.totals.count_answer(data);
                return Some(());
            }
            "assistant.message" => Self::answer,
            "tool.execution_start" => Self::tool_start,
            "tool.execution_complete" if self.awaited.remove(data.get("toolCallId").word()) => Self::tool_end,
            "subagent.started" => Self::child_start,
            "subagent.completed" => Self::subagent_total,
            "subagent.failed" | "session.error" => Self::failure,
            "abort" => Self::abort,
            _ => return Some(()),
        };
        let [agent, id, timestamp] = line.json.pick(["agentId", "id", "timestamp"]);
        let at = moment(timestamp);
        // The oldest logs identify a subagent only by its call's id.
        let call = || Some(data.get("parentToolCallId").word()).filter(|call| self.threads.contains_key(*call));
        let is_oldest = !agent.exists() && !self.has_usage_records && self.threads.len() > 1;
        let agent = is_oldest.then(call).flatten().unwrap_or(agent.word());
        handle(self, &Event { line, data, agent, mark: Mark::of_id(id.word(), at), at })
    }

    fn finish(mut self) -> Result<FileFacts, Failure> {
        let session = self.session.take().ok_or_else(|| {
            Failure::BadInput(
                "it is a Copilot log with no readable `session.start` line, so its session is unknown".into(),
            )
        })?;
        if !self.has_usage_records && self.has_shutdown_tokens && self.totals.has_unread_answers() {
            self.thread(ROOT).doubt.get_or_insert_with(|| UNFINISHED.into());
        }
        for (agent, _) in std::mem::take(&mut self.since_shutdown) {
            self.thread(&agent).doubt = Some(UNSPLIT.into());
        }
        self.thread(ROOT);
        for (agent, thread) in &mut self.threads {
            let has_usage = thread.rounds.iter().any(|round| round.usage.is_some());
            thread.metering = match agent.as_str() {
                _ if self.has_usage_records && (has_usage || !self.has_shutdown_tokens) => Metering::Requests,
                ROOT if has_usage => Metering::Session,
                _ if has_usage => Metering::Totals,
                _ => Metering::Absent,
            };
            if [ROOT, INTERNAL].contains(&agent.as_str()) {
                thread.id = format!("{session}{agent}");
            }
            (thread.session, thread.project) = (Some(session.clone()), self.project.clone());
        }
        Ok(FileFacts {
            created: self.created,
            marks_are_global: true,
            threads: self.threads.into_values().collect(),
            warnings: Vec::new(),
        })
    }
}

impl Events {
    fn thread(&mut self, agent: &str) -> &mut ThreadFacts {
        if !self.threads.contains_key(agent) {
            let (category, history) = match agent {
                ROOT => (Category::Root, None),
                INTERNAL => (Category::Internal, None),
                _ => (Category::Subagent, Some(History::Isolated)),
            };
            let thread = ThreadFacts { history, ..ThreadFacts::new(agent.to_owned(), Some(category)) };
            self.threads.insert(agent.to_owned(), thread);
        }
        self.threads.get_mut(agent).expect("it was just added")
    }

    fn step(&mut self, event: &Event, body: StepBody) -> Option<()> {
        self.thread(event.agent).step(event.mark, event.at, body);
        Some(())
    }

    fn start(&mut self, event: &Event) -> Option<()> {
        let [session, began, model, context] = event.data.pick(["sessionId", "startTime", "selectedModel", "context"]);
        (self.session, self.project) = (Some(name(session)?), name(context.get("cwd")));
        self.created = time(began).or(Some(event.at));
        self.thread(ROOT).runs_on(model.word());
        Some(())
    }

    /// Handles a fork notice. Everything before it in the fork's file is a copy. The original's file gets a
    /// notice of the same type, so the message is checked too.
    fn info(&mut self, event: &Event) -> Option<()> {
        let [kind, message] = event.data.pick(["infoType", "message"]);
        if kind.word() == "fork" && message.starts_with("Forked from ") {
            let ids = message.word().split(['(', ')']).filter(|part| part.len() == 36 && !part.contains(' '));
            let original = ids.rev().nth(1).map(str::to_owned);
            let model = self.thread(ROOT).model.take();
            self.threads.clear();
            self.since_shutdown.clear();
            let may_include_original = !self.has_usage_records && self.totals.has_unread_answers();
            let root = self.thread(ROOT);
            (root.forked_from, root.model) = (original, model);
            root.doubt = may_include_original
                .then(|| "its total may include tokens of the session that it was forked from".into());
        }
        Some(())
    }

    fn model_change(&mut self, event: &Event) -> Option<()> {
        let thread = self.thread(event.agent);
        thread.runs_on(event.data.get("newModel").word());
        thread.effort = name(event.data.get("reasoningEffort"));
        Some(())
    }

    fn usage_record(&mut self, event: &Event) -> Option<()> {
        let used = event.data.get("usage");
        self.has_usage_records = true;
        let thread = self.thread(event.agent);
        thread.runs_on(used.get("model").word());
        thread.request(event.mark, event.at, usage(used)?);
        Some(())
    }

    /// A compaction has no usage record, and is not in the session's total either.
    fn compaction(&mut self, event: &Event) -> Option<()> {
        let used = event.data.get("compactionTokensUsed");
        if let Some(usage) = usage(used).or_else(|| oldest_usage(used)) {
            let thread = self.thread(INTERNAL);
            thread.runs_on(used.get("model").word());
            thread.request(event.mark, event.at, usage);
        }
        Some(())
    }

    fn shutdown(&mut self, event: &Event) -> Option<()> {
        let Some(mut used) = self.totals.advance(event.data) else { return Some(()) };
        if let Some(count) = used.premium_requests {
            self.thread(ROOT).step(event.mark, event.at, StepBody::PremiumRequests(count));
        }
        if self.has_usage_records {
            return Some(());
        }
        self.has_shutdown_tokens = true;
        if used.lacks_requests {
            self.thread(ROOT).doubt.get_or_insert_with(|| INCOMPLETE.into());
        }
        for (agent, round) in std::mem::take(&mut self.since_shutdown) {
            let thread = self.thread(&agent);
            match used.take(thread.model.as_deref(), thread.rounds[round].usage?) {
                Some((model, tokens)) => {
                    thread.runs_on(&model);
                    (thread.rounds[round].usage, thread.rounds[round].model) = (Some(tokens), None);
                }
                None => thread.doubt = Some(UNSPLIT.into()),
            }
        }
        for (model, tokens) in used.models {
            self.thread(ROOT).request_to(&model, event.mark.and_text(&model), event.at, tokens);
        }
        Some(())
    }

    /// A subagent's total includes the subagents that it started.
    fn subagent_total(&mut self, event: &Event) -> Option<()> {
        let [call, model, total] = event.data.pick(["toolCallId", "model", "totalTokens"]);
        let agent = if event.agent == ROOT { call.word() } else { event.agent };
        let Some(total) = total.count().filter(|_| !self.has_usage_records && agent != ROOT) else { return Some(()) };
        let sum = self.subagent_sums.entry(agent.to_owned()).or_default();
        let own = total.checked_sub(sum.counted).unwrap_or(total);
        let output = std::mem::replace(sum, SubagentSum { output: 0, counted: total }).output.min(own);

        let thread = self.thread(agent);
        thread.runs_on(model.word());
        let tokens = TokenCounts { input: own - output, output, ..TokenCounts::NOTHING };
        let (round, parent) = (thread.request(event.mark, event.at, tokens), thread.parent.clone());
        self.since_shutdown.push((agent.to_owned(), round));
        if let Some(parent) = parent {
            let sum = self.subagent_sums.entry(parent).or_default();
            sum.counted = sum.counted.saturating_add(total);
        }
        Some(())
    }

    fn prompt(&mut self, event: &Event) -> Option<()> {
        let [content, source, delivery] = event.data.pick(["content", "source", "delivery"]);
        if event.agent != ROOT || !["", "user"].contains(&source.word()) {
            return self.step(event, StepBody::Started);
        }
        let (text, starts_turn) = (content.text()?, delivery.word() != "steering");
        if prompts::origin(&text) != PromptOrigin::Human {
            return self.step(event, StepBody::Started);
        }
        let fleet =
            text.strip_prefix("Fleet deployed").map(|typed| format!("/fleet {}", typed.trim_start_matches(':')));
        let (prompt, final_message) = (commands::prompt(fleet.unwrap_or(text), starts_turn), self.final_message.take());
        self.step(event, StepBody::prompt(prompt, final_message, event.line))
    }

    fn answer(&mut self, event: &Event) -> Option<()> {
        self.totals.count_answer(event.data);
        if event.agent != ROOT && !self.has_usage_records {
            let sum = self.subagent_sums.entry(event.agent.to_owned()).or_default();
            sum.output = sum.output.saturating_add(event.data.get("outputTokens").count().unwrap_or(0));
        }
        if has_tool_calls(event.data) {
            return Some(());
        }
        let [model, content] = event.data.pick(["model", "content"]);
        self.thread(event.agent).runs_on(model.word());
        if event.agent == ROOT {
            self.final_message = content.text();
        }
        let report = if event.agent == ROOT { LoggedReport::UNSEEN } else { LoggedReport::of(content, event.line) };
        self.step(event, StepBody::Stopped(Stop::Completed(report)))
    }

    fn tool_start(&mut self, event: &Event) -> Option<()> {
        let [call, tool, arguments] = event.data.pick(["toolCallId", "toolName", "arguments"]);
        let (call, tool) = (call.word(), tool.word());
        let is_edit = ["edit", "create", "apply_patch"].contains(&tool);
        if is_edit || tool == "task" {
            self.awaited.add(call);
        }
        if tool == "task" && event.agent != ROOT {
            self.callers.insert(call.to_owned(), event.agent.to_owned());
        }
        let body = match tool {
            "task" => Some(StepBody::Spawned(spawn(call, arguments, self.replay))),
            "write_agent" => name(arguments.get("agent_id")).map(|target| StepBody::message(call, target, true)),
            // Copilot itself also calls this tool to fetch a background report. Those calls name no model.
            "read_agent" if !event.data.get("model").exists() => return Some(()),
            "read_agent" if arguments.get("wait").is_true() => {
                let seconds = arguments.get("timeout").count().unwrap_or(DEFAULT_WAIT_SECONDS);
                Some(StepBody::Waited(Some(seconds.saturating_mul(1000))))
            }
            "read_agent" | "list_agents" => Some(StepBody::Waited(Some(0))),
            _ => None,
        };
        let is_harmless = is_edit || READ_ONLY_TOOLS.contains(&tool) || tool.contains("_agent");
        self.thread(event.agent)
            .tool_call(event.at, if is_harmless { ToolUse::Harmless } else { ToolUse::PossibleWrite });
        body.map_or(Some(()), |body| self.step(event, body))
    }

    fn tool_end(&mut self, event: &Event) -> Option<()> {
        let [call, success] = event.data.pick(["toolCallId", "success"]);
        let thread = self.thread(event.agent);
        match thread.spawn_of(call.word()) {
            Some(spawn) if spawn.fate == Fate::Unknown && !success.is_true() => {
                let [message, code] = event.data.get("error").pick(["message", "code"]);
                let cause = ErrorClass::of(&message.text().unwrap_or_default());
                spawn.fate = if code.word() == "denied" { Fate::Denied } else { Fate::Rejected(cause) };
            }
            Some(_) => {}
            None => thread.round(event.at).mutations += u32::from(success.is_true()),
        }
        Some(())
    }

    fn child_start(&mut self, event: &Event) -> Option<()> {
        let [call, role, model, parent] = event.data.pick(["toolCallId", "agentName", "model", "parentId"]);
        let agent = if event.agent == ROOT { call.word() } else { event.agent };
        // Older logs do not name the parent, so it is the agent that made the call.
        let caller = self.callers.remove(call.word()).unwrap_or_default();
        let parent = name(parent).unwrap_or(caller);
        if let Some(spawn) = self.thread(&parent).spawn_of(call.word()) {
            spawn.fate = Fate::Started(Some(agent.to_owned()));
        }
        let child = self.thread(agent);
        (child.call, child.role, child.parent) = (name(call), name(role), (parent != ROOT).then_some(parent));
        child.runs_on(model.word());
        Some(())
    }

    /// Copilot also logs an abort when it exits. That is not a cancellation if the agent has already stopped.
    fn abort(&mut self, event: &Event) -> Option<()> {
        match self.thread(event.agent).steps.last().map(|step| &step.body) {
            Some(StepBody::Stopped(_)) => Some(()),
            _ => self.step(event, StepBody::Stopped(Stop::Cancelled)),
        }
    }

    fn failure(&mut self, event: &Event) -> Option<()> {
        let [call, error, message] = event.data.pick(["toolCallId", "error", "message"]);
        let cause = ErrorClass::of(&error.text().or_else(|| message.text()).unwrap_or_default());
        let thread = self.thread(if event.agent == ROOT { call.word() } else { event.agent });
        // A subagent's failure is logged as both `subagent.failed` and `session.error`, so record it only once.
        if !matches!(thread.steps.last().map(|step| &step.body), Some(StepBody::Stopped(Stop::Failed(_)))) {
            thread.step(event.mark, event.at, StepBody::Stopped(Stop::Failed(cause)));
        }
        self.subagent_total(event)
    }
}

fn has_tool_calls(message: Json) -> bool {
    message.get("toolRequests").items().next().is_some()
}

fn spawn(call: &str, arguments: Json, replay: bool) -> LoggedSpawn {
    let spawn = LoggedSpawn {
        task_name: name(arguments.get("name")).or_else(|| name(arguments.get("description"))),
        topic: name(arguments.get("description")).as_deref().map(fingerprint),
        role: name(arguments.get("agent_type")),
        requested: ModelChoice::named(name(arguments.get("model")), name(arguments.get("reasoning_effort"))),
        history: Some(History::Isolated),
        ..LoggedSpawn::new(call)
    };
    spawn.with_task(arguments.get("prompt").text(), arguments, replay)
}
