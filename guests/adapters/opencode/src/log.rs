//! Reads OpenCode's database for an audit. It holds every session, with its messages and their parts.

use std::collections::{BTreeSet, HashMap};

use subwarden_sdk::v0_2::logs::{
    Category, Cell, Fate, FileFacts, Json, LoggedPrompt, LoggedReport, LoggedSpawn, Mark, Metering, RowReader,
    StepBody, Stop, ThreadFacts, TokenCounts, name,
};
use subwarden_sdk::v0_2::{ConsentSign, Failure, History, PromptOrigin, ToolAction, TypedCommand, fingerprint};

use crate::prompts::Parts;
use crate::tools::{self, QUESTION, SPAWN};

/// More levels of subagents than any real session has. Damage could make the parents a circle.
const MAX_DEPTH: usize = 64;

const HARMLESS_TOOLS: [&str; 6] = [QUESTION, "skill", "todowrite", "webfetch", "websearch", "invalid"];

#[derive(Default)]
pub struct Database {
    replay: bool,
    sessions: Vec<Session>,
    /// The place of each session, by its id.
    places: HashMap<String, usize>,
    /// The places of each message's session and of the message in that, by the fingerprint of its id.
    messages: HashMap<u64, (usize, usize)>,
}

struct Session {
    thread: ThreadFacts,
    created: u64,
    /// By OpenCode's own count it has used tokens, and no message of it has been seen yet.
    lacks_messages: bool,
    messages: Vec<Message>,
}

struct Message {
    mark: Mark,
    at: u64,
    body: Body,
}

enum Body {
    Prompt {
        parts: Box<Parts>,
        agent: String,
    },
    /// The last text is kept only of a response that ends a turn.
    Response {
        round: usize,
        completed: u64,
        stop: Option<Stop>,
        text: Option<String>,
    },
}

impl RowReader for Database {
    fn new(replay: bool) -> Self {
        Self { replay, ..Self::default() }
    }

    fn read(&mut self, table: &str, row: &[Cell]) -> Option<()> {
        match (table, row) {
            ("session", _) => self.session(row),
            ("message", [id, session, at, data]) => {
                self.message(id.text()?, session.text()?, at.count()?, data.json()?)
            }
            ("part", [id, message, at, data]) => self.part(id.text()?, message.text()?, at.count()?, data.json()?),
            _ => None,
        }
    }

    fn finish(self) -> Result<FileFacts, Failure> {
        let lacking = self.sessions.iter().filter(|session| session.lacks_messages).count();
        if lacking > 0 && self.messages.is_empty() {
            let why = "its sessions have used tokens but have no messages, so it may be from a newer OpenCode";
            return Err(Failure::BadInput(why.into()));
        }
        let parent = |&place: &usize| self.places.get(self.sessions[place].thread.parent.as_ref()?).copied();
        let root = |place| {
            let top = &self.sessions[std::iter::successors(Some(place), parent).take(MAX_DEPTH).last()?].thread;
            top.parent.clone().or_else(|| Some(top.id.clone()))
        };
        // An audit cannot see the role files, but a role that has run exists.
        let roles = BTreeSet::from_iter(self.sessions.iter().filter_map(|session| session.thread.role.clone()));
        let roles = Vec::from_iter(roles);
        let roots: Vec<_> = (0..self.sessions.len()).map(root).collect();
        let threads =
            self.sessions.into_iter().zip(roots).map(|(it, session)| ThreadFacts { session, ..it.into_thread(&roles) });
        let warning = format!("{lacking} of its sessions have used tokens but have no messages, so those are left out");
        let warnings = Vec::from_iter((lacking > 0).then_some(warning));
        Ok(FileFacts { created: None, marks_are_global: true, threads: threads.collect(), warnings })
    }
}

impl Database {
    fn session(&mut self, row: &[Cell]) -> Option<()> {
        let [id, parent, directory, title, agent, created, output] = row else { return None };
        let mut thread = ThreadFacts::new(id.name()?, Some(Category::Root));
        (thread.project, thread.parent, thread.metering) = (directory.name(), parent.name(), Metering::Requests);
        if thread.parent.is_some() {
            (thread.category, thread.history) = (Some(Category::Subagent), Some(History::Isolated));
            // The title is `DESCRIPTION (@ROLE subagent)`.
            let task_name = title.name().and_then(|title| Some(title.rsplit_once(" (@")?.0.to_owned()));
            (thread.role, thread.task_name) = (agent.name(), task_name);
        }
        let (created, lacks_messages) = (created.count()?, output.count().is_some_and(|tokens| tokens > 0));
        self.places.insert(thread.id.clone(), self.sessions.len());
        self.sessions.push(Session { thread, created, lacks_messages, messages: Vec::new() });
        Some(())
    }

    fn message(&mut self, id: &str, session: &str, at: u64, data: Json) -> Option<()> {
        let place = *self.places.get(session)?;
        let Session { thread, created, lacks_messages, messages } = &mut self.sessions[place];
        *lacks_messages = false;
        // A fork starts with copies of its original's messages. They have new ids, and keep their times.
        if at < *created {
            return Some(());
        }
        let (mark, [role, agent]) = (Mark::of_id(id, at), data.pick(["role", "agent"]));
        let body = match role.word() {
            "user" => Body::Prompt { parts: Box::default(), agent: name(agent).unwrap_or_default() },
            "assistant" => {
                let [model, time, finish, error, summary] =
                    data.pick(["modelID", "time", "finish", "error", "summary"]);
                // A summary for a compaction may come from another model, and ends nothing.
                if !summary.is_true() {
                    thread.runs_on(model.word());
                }
                let round = thread.request_to(model.word(), mark, at, TokenCounts::NOTHING);
                thread.rounds[round].usage = tools::tokens(data);
                let stop = match finish.word() {
                    _ if error.is_object() => Some(tools::failure(error).map_or(Stop::Cancelled, Stop::Failed)),
                    "" | "tool-calls" | "unknown" => None,
                    _ => (!summary.is_true()).then_some(Stop::Completed(LoggedReport::UNSEEN)),
                };
                Body::Response {
                    round,
                    completed: time.get("completed").count().unwrap_or(at).max(at),
                    stop,
                    text: None,
                }
            }
            _ => return None,
        };
        self.messages.insert(fingerprint(id), (place, messages.len()));
        messages.push(Message { mark, at, body });
        Some(())
    }

    fn part(&mut self, id: &str, message: &str, at: u64, data: Json) -> Option<()> {
        let Some(&(session, message)) = self.messages.get(&fingerprint(message)) else { return Some(()) };
        let Session { thread, messages, .. } = &mut self.sessions[session];
        let round = match (&mut messages[message].body, data.get("type").word()) {
            (Body::Prompt { parts, .. }, _) if thread.parent.is_none() => {
                parts.add(data);
                return Some(());
            }
            (Body::Response { stop: Some(Stop::Completed(report)), text, .. }, "text") => {
                let last = data.get("text").text()?;
                match thread.parent {
                    Some(_) => *report = LoggedReport::of_text(&last),
                    None => *text = Some(last),
                }
                return Some(());
            }
            (Body::Response { round, .. }, "tool") => &mut thread.rounds[*round],
            _ => return Some(()),
        };
        let (mark, [tool, call, state]) = (Mark::of_id(id, at), data.pick(["tool", "callID", "state"]));
        let [status, arguments] = state.pick(["status", "input"]);
        round.tool_calls += 1;
        match tools::action(tool.word(), arguments) {
            ToolAction::Write(_) => round.mutations += u32::from(status.word() == "completed"),
            ToolAction::Read(_) | ToolAction::Search(_) => {}
            _ => round.possible_writes += u32::from(!HARMLESS_TOOLS.contains(&tool.word())),
        }
        match tool.word() {
            SPAWN => thread.step(mark, at, delegation(call.word(), state, self.replay)),
            QUESTION => {
                let answered = state.get("time").get("end").count().unwrap_or(at);
                for (place, answer) in (0..).zip(tools::answers(arguments, state.get("metadata"))) {
                    thread.step(mark.and(place), answered, StepBody::answer(answer));
                }
            }
            _ => {}
        }
        Some(())
    }
}

fn delegation(call: &str, state: Json, replay: bool) -> StepBody {
    let [arguments, metadata, error] = state.pick(["input", "metadata", "error"]);
    let [task_name, task, role, target] = arguments.pick(["description", "prompt", "subagent_type", "task_id"]);
    let fate = match (name(metadata.get("sessionId")), error.text()) {
        (Some(child), _) if child == target.word() => return StepBody::message(call, child, true),
        (Some(child), _) => Fate::Started(Some(child)),
        // Nothing marks a denial, so it is any error that is not OpenCode's own.
        (None, Some(error)) if !tools::is_interrupt(&error) => {
            tools::refusal(&error).map_or(Fate::Denied, Fate::Rejected)
        }
        (None, _) => Fate::Unknown,
    };
    let (task_name, role, history) = (name(task_name), name(role), Some(History::Isolated));
    let spawn = LoggedSpawn { task_name, role, history, fate, ..LoggedSpawn::new(call) };
    StepBody::Spawned(spawn.with_task(task.text(), arguments, replay))
}

impl Session {
    fn into_thread(self, roles: &[String]) -> ThreadFacts {
        let Self { mut thread, mut messages, .. } = self;
        messages.sort_by_key(|message| message.at);
        let (mut final_message, mut busy_until) = (None, 0);
        for Message { mark, at, body } in messages {
            match body {
                Body::Prompt { .. } if thread.parent.is_some() => thread.step(mark, at, StepBody::Started),
                Body::Prompt { mut parts, agent } => {
                    parts.know_roles(roles);
                    let is_subtask = parts.has_subtask();
                    let mut prompt = parts.into_prompt(Json::default(), &agent, at >= busy_until);
                    // The log does not show that the user made the spawn that follows, so the command asks for it.
                    prompt.signs.extend(is_subtask.then(|| {
                        let name = prompt.text.trim_start_matches('/');
                        ConsentSign::Command(TypedCommand::starting_subagents(name, Some(1)))
                    }));
                    let step = match prompt.origin {
                        PromptOrigin::Human => StepBody::Prompted(LoggedPrompt::new(prompt, final_message.take())),
                        _ => StepBody::Started,
                    };
                    thread.step(mark, at, step);
                }
                Body::Response { completed, stop, text, .. } => {
                    (final_message, busy_until) = (text, completed);
                    stop.into_iter().for_each(|stop| thread.step(mark, completed, StepBody::Stopped(stop)));
                }
            }
        }
        thread.rounds.sort_by_key(|round| round.at);
        thread.steps.sort_by_key(|step| step.at);
        thread
    }
}
