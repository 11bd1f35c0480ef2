//! Reads `events.jsonl` for an audit. One file holds a session's main agent and all its subagents.

mod totals;

use std::collections::BTreeMap;

use subwarden_sdk::logs::{
    Awaited, Category, Fate, FileFacts, Json, Line, LogReader, LoggedReport, LoggedSpawn, Mark, Metering, StepBody,
    Stop, ThreadFacts, ToolUse, moment, name, time,
};
use subwarden_sdk::v0_2::{ErrorClass, Failure, History, ModelChoice, PromptOrigin, fingerprint};

use crate::prompts;
use totals::{Totals, usage};

const ROOT: &str = "";
/// The key of the thread that collects Copilot's internal model calls. No real agent has such an id.
const INTERNAL: &str = ":compaction";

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
    has_usage_records: bool,
    totals: Totals,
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
            "assistant.message" => {
                self.totals.count_answer();
                if data.get("toolRequests").items().next().is_some() {
                    return Some(());
                }
                Self::final_message
            }
            "tool.execution_start" => Self::tool_start,
            "tool.execution_complete" if self.awaited.remove(data.get("toolCallId").word()) => Self::tool_end,
            "subagent.started" => Self::child_start,
            "subagent.failed" | "session.error" => Self::failure,
            "abort" => Self::abort,
            _ => return Some(()),
        };
        let [agent, id, timestamp] = line.json.pick(["agentId", "id", "timestamp"]);
        let at = moment(timestamp);
        handle(self, &Event { line, data, agent: agent.word(), mark: Mark::of_id(id.word(), at), at })
    }

    fn finish(mut self) -> Result<FileFacts, Failure> {
        let session = self.session.take().ok_or_else(|| {
            Failure::BadInput(
                "it is a Copilot log with no readable `session.start` line, so its session is unknown".into(),
            )
        })?;
        self.thread(ROOT);
        for (agent, thread) in &mut self.threads {
            let has_usage = thread.rounds.iter().any(|round| round.usage.is_some());
            thread.metering = match agent.as_str() {
                _ if self.has_usage_records && (has_usage || !self.totals.were_read()) => Metering::Requests,
                ROOT if has_usage => Metering::Session,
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
        thread.request(event.mark, event.at, usage(used)?);
        thread.runs_on(used.get("model").word());
        Some(())
    }

    /// Counts the tokens of a compaction. In older logs only the session's total is counted, so this skips them.
    fn compaction(&mut self, event: &Event) -> Option<()> {
        let used = event.data.get("compactionTokensUsed");
        if let Some(usage) = usage(used).filter(|_| self.has_usage_records) {
            let thread = self.thread(INTERNAL);
            thread.request(event.mark, event.at, usage);
            thread.runs_on(used.get("model").word());
        }
        Some(())
    }

    fn shutdown(&mut self, event: &Event) -> Option<()> {
        if !self.has_usage_records
            && let Some(used) = self.totals.advance(event.data.get("modelMetrics"))
        {
            self.thread(ROOT).request(event.mark, event.at, used);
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
        let fleet = text.strip_prefix("Fleet deployed").map(|typed| typed.trim_start_matches(':').to_owned());
        let asks_for_children = fleet.is_some();
        self.step(event, StepBody::prompt(fleet.unwrap_or(text), starts_turn, asks_for_children, event.line))
    }

    fn final_message(&mut self, event: &Event) -> Option<()> {
        let [model, content] = event.data.pick(["model", "content"]);
        self.thread(event.agent).runs_on(model.word());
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
        let body = match tool {
            "task" => Some(StepBody::Spawned(spawn(call, arguments, self.replay))),
            "write_agent" => name(arguments.get("agent_id")).map(|target| StepBody::message(call, target, true)),
            // Copilot itself also calls this tool to fetch a background report. Those calls name no model.
            "read_agent" if !event.data.get("model").exists() => return Some(()),
            "read_agent" if arguments.get("wait").is_true() => {
                Some(StepBody::Waited(arguments.get("timeout").count().map(|seconds| seconds.saturating_mul(1000))))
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
        // The oldest logs identify a subagent only by its call's id.
        let agent = if event.agent == ROOT { call.word() } else { event.agent };
        if let Some(spawn) = self.thread(parent.word()).spawn_of(call.word()) {
            spawn.fate = Fate::Started(Some(agent.to_owned()));
        }
        let child = self.thread(agent);
        (child.call, child.role, child.parent) = (name(call), name(role), name(parent));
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
        Some(())
    }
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
