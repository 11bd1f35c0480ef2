//! Reads a chat log for an audit. Each thread has a file of its own.
//!
//! A message is logged again whenever it changes, so its last record counts. The log's edits are not applied, because
//! they also remove messages that were really sent.

use std::collections::{BTreeMap, BTreeSet};

use subwarden_sdk::v0_2::logs::{
    Category, Fate, FileFacts, Json, Line, LogReader, LoggedReport, LoggedSpawn, Mark, Metering, StepBody, Stop,
    ThreadFacts, TokenCounts, likeness, moment, name, time,
};
use subwarden_sdk::v0_2::{ErrorClass, Failure, History, ToolAction, fingerprint};

use crate::prompts;
use crate::tools::{self, QUESTION, REPORT, SKILL, SPAWN};

/// How the messages start that Gemini CLI writes in the user's name.
const GENERATED: [&str; 4] = [SESSION_CONTEXT, SNAPSHOT, "I ran the following shell command", "System: "];
const SESSION_CONTEXT: &str = "<session_context>";
const SNAPSHOT: &str = "<state_snapshot>";

const HARMLESS_TOOLS: [&str; 6] = [QUESTION, REPORT, SKILL, "write_todos", "web_fetch", "google_web_search"];

pub struct Chat {
    replay: bool,
    /// The name of the file's folder, which for a subagent is its session's id.
    folder: Option<String>,
    created: Option<u64>,
    thread: ThreadFacts,
    /// The round of each response, by the fingerprint of its id.
    rounds: BTreeMap<u64, usize>,
    /// The marks of the messages and calls whose steps have been added.
    recorded: BTreeSet<u64>,
    /// The fingerprints of the user's prompts.
    prompts: BTreeSet<u64>,
    /// The conversation has just been compressed, which logs the messages that it keeps again under new ids.
    is_copying: bool,
    /// The main agent's latest response, while it has no calls. These may still be added.
    final_response: Option<(Mark, u64, Option<String>)>,
    /// A subagent's own log does not show that it failed.
    failed: Vec<ThreadFacts>,
}

pub fn tokens(tokens: Json) -> Option<TokenCounts> {
    let [input, cached, tool, output, thoughts] =
        tokens.pick(["input", "cached", "tool", "output", "thoughts"]).map(Json::count);
    Some(TokenCounts {
        input: input?.saturating_add(tool.unwrap_or(0)),
        cached_input: cached.unwrap_or(0).min(input?),
        output: output.unwrap_or(0).saturating_add(thoughts.unwrap_or(0)),
        ..TokenCounts::NOTHING
    })
}

impl LogReader for Chat {
    fn recognises(_: &str, line: Json) -> bool {
        line.pick(["sessionId", "projectHash"]).into_iter().all(Json::exists)
    }

    fn new(path: &str, replay: bool) -> Self {
        Self {
            replay,
            folder: path.rsplit('/').nth(1).map(str::to_owned),
            created: None,
            thread: ThreadFacts {
                metering: Metering::Requests,
                ..ThreadFacts::new(String::new(), Some(Category::Root))
            },
            rounds: BTreeMap::new(),
            recorded: BTreeSet::new(),
            prompts: BTreeSet::new(),
            is_copying: false,
            final_response: None,
            failed: Vec::new(),
        }
    }

    fn read(&mut self, line: Line) -> Option<()> {
        let [id, timestamp, kind] = line.json.pick(["id", "timestamp", "type"]);
        if !id.exists() {
            self.header(line.json);
            return Some(());
        }
        let at = moment(timestamp);
        let mark = Mark::of_id(id.word(), at);
        match kind.word() {
            "gemini" => self.response(line.json, mark, at),
            "user" if self.recorded.insert(mark.value()) => self.message(line, mark, at),
            _ => {}
        }
        Some(())
    }

    fn finish(mut self) -> Result<FileFacts, Failure> {
        if self.thread.id.is_empty() {
            return Err(Failure::BadInput("it is a Gemini CLI log whose first line cannot be read".into()));
        }
        self.end_turn();
        let threads = [self.thread].into_iter().chain(self.failed).collect();
        Ok(FileFacts { created: self.created, marks_are_global: true, threads, warnings: Vec::new() })
    }
}

impl Chat {
    fn is_subagent(&self) -> bool {
        self.thread.category == Some(Category::Subagent)
    }

    fn header(&mut self, record: Json) -> Option<()> {
        let [id, started, kind, folders] = record.pick(["sessionId", "startTime", "kind", "directories"]);
        let thread = &mut self.thread;
        (thread.id, self.created) = (name(id).filter(|_| thread.id.is_empty())?, time(started));
        thread.project = folders.items().next().and_then(name);
        thread.session = Some(thread.id.clone());
        if kind.word() == "subagent" {
            (thread.category, thread.history) = (Some(Category::Subagent), Some(History::Isolated));
            (thread.session, thread.parent, thread.depth) = (self.folder.clone(), self.folder.clone(), Some(1));
        }
        Some(())
    }

    fn message(&mut self, line: Line, mark: Mark, at: u64) {
        let parts = tools::texts(line.json.get("content"));
        let text: String = parts.filter(|part| !(part.starts_with("<hook_context>") && part.ends_with('>'))).collect();
        if let Some((_, list)) = text.strip_prefix(SESSION_CONTEXT).and_then(|text| text.split_once("Directories:**\n"))
        {
            let folder = list.lines().next().and_then(|line| line.trim().strip_prefix("- "));
            self.thread.project = self.thread.project.take().or(folder.map(str::to_owned));
        }
        self.is_copying |= text.trim_start().starts_with(SNAPSHOT);
        if text.is_empty() || GENERATED.iter().any(|opening| text.trim_start().starts_with(opening)) {
            return;
        }
        if self.is_subagent() {
            if self.thread.likeness.is_none() {
                self.thread.likeness = Some(likeness(&text));
                self.thread.step(mark, at, StepBody::Started);
            }
        } else if self.prompts.insert(fingerprint(&text)) || !self.is_copying {
            let final_message = self.end_turn();
            self.thread.step(mark, at, StepBody::prompt(prompts::read(&text), final_message, line));
        }
    }

    /// Returns the main agent's last text.
    fn end_turn(&mut self) -> Option<String> {
        let (mark, at, text) = self.final_response.take()?;
        self.thread.step(mark, at, StepBody::Stopped(Stop::Completed(LoggedReport::UNSEEN)));
        text
    }

    fn response(&mut self, record: Json, mark: Mark, at: u64) {
        let [id, content, used, model, calls] = record.pick(["id", "content", "tokens", "model", "toolCalls"]);
        let (usage, has_calls) = (tokens(used), calls.items().next().is_some());
        if usage.is_none() && !has_calls {
            return;
        }
        self.is_copying = false;
        let is_final = !has_calls && !self.is_subagent();
        self.final_response = is_final.then(|| (mark, at, Some(tools::texts(content).collect())));
        self.thread.runs_on(model.word());
        let thread = &mut self.thread;
        let place = *self
            .rounds
            .entry(fingerprint(id.word()))
            .or_insert_with(|| thread.request(mark, at, TokenCounts::NOTHING));
        let (mut all, mut mutations, mut possible_writes) = (0, 0, 0);
        for call in calls.items() {
            let [tool, arguments, status] = call.pick(["name", "args", "status"]);
            all += 1;
            match tools::action(tool.word(), arguments, Json::default()) {
                ToolAction::Write(_) => mutations += u32::from(status.word() == "success"),
                ToolAction::Read(_) | ToolAction::Search(_) => {}
                _ => possible_writes += u32::from(!HARMLESS_TOOLS.contains(&tool.word())),
            }
            self.call(call, mark, at);
        }
        let round = &mut self.thread.rounds[place];
        (round.usage, round.tool_calls, round.mutations, round.possible_writes) =
            (usage, all, mutations, possible_writes);
    }

    fn call(&mut self, call: Json, response: Mark, at: u64) {
        let [id, tool, arguments, status] = call.pick(["id", "name", "args", "status"]);
        let mark = response.and_text(id.word());
        let result = || call.get("result").items().next().unwrap_or_default().get("functionResponse").get("response");
        let ended = || time(call.get("timestamp")).unwrap_or(at).max(at);
        match (tool.word(), status.word()) {
            (SPAWN, status) => {
                let error = result().get("error").text().unwrap_or_default();
                let fate = match name(call.get("agentId")) {
                    Some(child) => Fate::Started(Some(child)),
                    None if error.starts_with("Tool execution blocked") => Fate::Denied,
                    None if status == "error" => Fate::Rejected(ErrorClass::of(&error)),
                    None => Fate::Unknown,
                };
                if let (Fate::Started(Some(child)), Some(cause)) = (&fate, tools::failure(call.get("resultDisplay")))
                    && self.recorded.insert(mark.and(1).value())
                {
                    let mut thread = ThreadFacts::new(child.clone(), None);
                    thread.step(mark.and(1), ended(), StepBody::Stopped(Stop::Failed(cause)));
                    self.failed.push(thread);
                }
                let role = name(arguments.get("agent_name"));
                let spawn = LoggedSpawn { role, history: Some(History::Isolated), fate, ..LoggedSpawn::new(id.word()) };
                let spawn = spawn.with_task(arguments.get("prompt").text(), arguments, self.replay);
                if self.recorded.insert(mark.value()) {
                    self.thread.step(mark, at, StepBody::Spawned(spawn));
                } else if let Some(earlier) = self.thread.spawn_of(id.word()) {
                    *earlier = spawn;
                }
            }
            (REPORT, "success") if self.recorded.insert(mark.value()) => {
                let text = tools::report(arguments).unwrap_or_default();
                self.thread.step(mark, ended(), StepBody::Stopped(Stop::Completed(LoggedReport::of_text(&text))));
            }
            (QUESTION, "success") if self.recorded.insert(mark.value()) => {
                let answers = tools::answers(arguments, &result().get("output").text().unwrap_or_default());
                for (place, answer) in (0..).zip(answers) {
                    self.thread.step(mark.and(place), ended(), StepBody::answer(answer));
                }
            }
            _ => {}
        }
    }
}
