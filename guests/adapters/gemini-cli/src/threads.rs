//! Follows a session's threads through their logs. No hook tells of a subagent's start, its calls or its tokens.

use serde::{Deserialize, Serialize};
use subwarden_sdk::setup::HOME;
use subwarden_sdk::transcript::Transcript;
use subwarden_sdk::v0_2::logs::{Json, name, time};
use subwarden_sdk::v0_2::meter::{Cursor, Meter};
use subwarden_sdk::v0_2::roster::{self, Member};
use subwarden_sdk::v0_2::{Child, Event, fingerprint};

use crate::payload::Payload;
use crate::{log, tools};

pub type Roster = roster::Roster<Subagent, Spawned>;

/// A spawn whose subagent has not been found yet.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Spawned {
    pub signature: u64,
    pub role: Option<String>,
    /// The main agent's response that made the call.
    pub batch: Option<u64>,
    pub at: u64,
    /// Fingerprints of the task and of its first line. A role may put words of its own around the task.
    pub task: u64,
    pub opening: u64,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Subagent {
    /// The call that started it, until that returns.
    pub awaited_by: Option<Spawned>,
    /// Policies have been told of its start.
    pub is_announced: bool,
    pub was_sent_back: bool,
    pub response: Response,
    cursor: Cursor,
    meter: Meter,
    /// The last response whose tokens were counted.
    counted: u64,
}

/// A thread's latest response. Its calls are logged before their hooks fire.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Response {
    pub id: u64,
    pub model: Option<String>,
    signatures: Vec<u64>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum Caller {
    #[default]
    Main,
    Subagent(String),
    Unknown,
}

/// Where the sandbox shows a session's logs.
pub struct Logs {
    main: String,
    subagents: String,
}

impl Response {
    fn of(record: Json) -> Option<Self> {
        let [kind, id, model, calls] = record.pick(["type", "id", "model", "toolCalls"]);
        let signature = |call: Json| tools::signature(call.get("name").word(), call.get("args"));
        (kind.word() == "gemini").then(|| Self {
            id: fingerprint(id.word()),
            model: name(model),
            signatures: calls.items().map(signature).collect(),
        })
    }
}

impl Logs {
    pub fn of(payload: &Payload) -> Self {
        let path = payload.transcript_path.name().unwrap_or_default();
        let mut parts = path.rsplit(['/', '\\']);
        let (file, project) = (parts.next().unwrap_or_default(), parts.nth(1).unwrap_or_default());
        let (chats, session) = (format!("{HOME}/tmp/{project}/chats"), payload.session_id.name().unwrap_or_default());
        Self { main: format!("{chats}/{file}"), subagents: format!("{chats}/{session}") }
    }

    pub fn main_response(&self) -> Option<Response> {
        Transcript::open(&self.main)?.find_last(|line| Response::of(Json::new(line)))
    }

    /// Adds the subagents that have started, and returns what is new about each one's tokens.
    pub fn catch_up(&self, roster: &mut Roster) -> Vec<Event> {
        if !roster.calls.is_empty() {
            let files = std::fs::read_dir(&self.subagents).into_iter().flatten().flatten();
            for file in files.filter_map(|file| file.file_name().into_string().ok()) {
                if let Some(id) = file.strip_suffix(".jsonl").filter(|id| roster.member(id).is_none()) {
                    self.add(id, roster);
                }
            }
        }
        let awaited = roster.members.iter_mut().filter(|member| member.extra.awaited_by.is_some());
        awaited.filter_map(|member| self.read_on(member)).collect()
    }

    fn open(&self, subagent: &str) -> Option<Transcript> {
        Transcript::open(&format!("{}/{subagent}.jsonl", self.subagents))
    }

    /// A subagent's log names no call, so it is matched by its task.
    fn add(&self, id: &str, roster: &mut Roster) -> Option<()> {
        let mut log = self.open(id)?;
        let started = time(Json::new(&log.first_line()?).get("startTime"))?;
        let earlier = || roster.calls.iter().filter(|call| call.extra.at <= started);
        earlier().next()?;
        let head = log.since(0);
        let message =
            head.split(|&byte| byte == b'\n').map(Json::new).find(|line| line.get("type").word() == "user")?;
        let task: String = tools::texts(message.get("content")).collect();
        let lines: Vec<_> = task.lines().map(fingerprint).collect();
        let call = (earlier().find(|call| call.extra.task == fingerprint(&task)))
            .or_else(|| earlier().find(|call| lines.contains(&call.extra.opening)))
            .or_else(|| earlier().next().filter(|_| earlier().count() == 1))?;
        let call = roster.close(&call.id.clone())?;
        let child = Child { call: Some(call.id), ..Child::new(id, call.extra.role.clone()) };
        roster.add(child, None, Subagent { awaited_by: Some(call.extra), ..Subagent::default() });
        Some(())
    }

    fn read_on(&self, member: &mut Member<Subagent>) -> Option<Event> {
        let Subagent { response, cursor, meter, counted, .. } = &mut member.extra;
        cursor.read(&mut self.open(&member.child.id)?, |line| {
            let Some(latest) = Response::of(line.json) else { return };
            // A response is logged again whenever it changes.
            if let Some(tokens) = log::tokens(line.json.get("tokens")).filter(|_| *counted != latest.id) {
                meter.add(latest.model.as_deref(), 1, tokens);
                *counted = latest.id;
            }
            *response = latest;
        });
        meter.event(&member.child)
    }
}

/// Finds the one thread that has logged a call. The main agent's other calls run beside its subagents.
pub fn caller(signature: u64, main: Option<&Response>, roster: &Roster) -> Caller {
    let has_call = |response: &Response| response.signatures.contains(&signature);
    let awaited = roster.members.iter().filter(|member| member.extra.awaited_by.is_some());
    let mut subagents = awaited.filter(|member| has_call(&member.extra.response));
    match (main.map(has_call), subagents.next(), subagents.next()) {
        (Some(true), None, _) => Caller::Main,
        (Some(false), Some(only), None) => Caller::Subagent(only.child.id.clone()),
        _ => Caller::Unknown,
    }
}
