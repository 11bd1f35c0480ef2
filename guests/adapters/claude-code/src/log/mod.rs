//! Reads session files for an audit.

mod builder;
pub mod live;
mod meta;
mod record;
mod requests;
mod threads;
mod user_message;

use subwarden_sdk::v0_2::logs::{Awaited, FileFacts, Json, Line, LogReader, ThreadFacts, name, time};
use subwarden_sdk::v0_2::{Failure, History};

use record::{Kind, Record};
use threads::Threads;

const SECOND_HAND: &str = "its own log is missing, and its caller's progress records leave out its last request";

#[derive(Default)]
pub struct SessionFile {
    /// Set if the file is a subagent's meta file, which holds no records.
    meta: Option<ThreadFacts>,
    calls: Calls,
    created: Option<u64>,
    threads: Threads,
    /// A fork's file starts with a copy of the message that spawned it, up to that call's result.
    in_fork_preamble: bool,
}

/// What all threads of a file share about tool calls.
#[derive(Default)]
struct Calls {
    replay: bool,
    /// Spawns, edits and questions that have no result yet.
    awaited: Awaited,
}

impl LogReader for SessionFile {
    fn recognises(path: &str, line: Json) -> bool {
        if meta::subagent_of(path).is_some() {
            return line.get("agentType").exists();
        }
        // The session id comes late in a long record, and summaries and snapshots do not have it.
        let [kind, session, sidechain, leaf] = line.pick(["type", "sessionId", "isSidechain", "leafUuid"]);
        sidechain.exists()
            || kind.word() == "file-history-snapshot"
            || (kind.exists() && (session.exists() || leaf.exists()))
    }

    fn new(path: &str, replay: bool) -> Self {
        let meta = meta::subagent_of(path).map(|subagent| ThreadFacts::new(subagent.to_owned(), None));
        Self { meta, calls: Calls { replay, ..Calls::default() }, ..Self::default() }
    }

    fn read(&mut self, line: Line) -> Option<()> {
        if let Some(thread) = &mut self.meta {
            *thread = meta::read(&thread.id, line.json);
            return Some(());
        }
        if self.created.is_none() {
            self.created = time(line.json.get("timestamp"));
        }
        let record = Record::scan(line, &|call| self.in_fork_preamble || self.calls.awaited.has(call));
        match record.kind {
            Kind::Other => self.threads.pass_over(line.json),
            Kind::Progress => self.progress(line)?,
            Kind::ForkContext => self.in_fork_preamble = true,
            Kind::Assistant if self.in_fork_preamble && !line.follows_damage => {}
            Kind::Assistant | Kind::User | Kind::Attachment => self.own_record(&record)?,
        }
        Some(())
    }

    fn finish(self) -> Result<FileFacts, Failure> {
        let threads = self.threads.finish().chain(self.meta).collect();
        Ok(FileFacts { created: self.created, marks_are_global: true, threads, warnings: Vec::new() })
    }
}

impl SessionFile {
    fn own_record(&mut self, record: &Record) -> Option<()> {
        let is_fork = std::mem::take(&mut self.in_fork_preamble);
        let builder = self.threads.of(record)?;
        if is_fork {
            builder.thread.history = Some(History::Full);
        }
        if record.forked_from.is_object() {
            builder.thread.forked_from = name(record.forked_from.get("sessionId"));
            return Some(());
        }
        builder.take(record, &mut self.calls)
    }

    fn progress(&mut self, line: Line) -> Option<()> {
        let data = line.json.get("data");
        // Other kinds of progress name their type first, and can be long.
        if data.entries().next().is_none_or(|(key, kind)| key == b"type" && !is_of_subagent(kind)) {
            return Some(());
        }
        let mut copy = Record::scan(Line { json: data.get("message"), ..line }, &|call| self.calls.awaited.has(call));
        if !matches!(copy.kind, Kind::Assistant | Kind::User) {
            return Some(());
        }
        let [session, call, forked_from] = line.json.pick(["sessionId", "parentToolUseID", "forkedFrom"]);
        let agent = Some(data.get("agentId")).filter(|agent| agent.exists()).unwrap_or(call);
        if forked_from.exists() {
            return Some(());
        }
        (copy.line, copy.is_sidechain, copy.session, copy.agent) = (line, true, session, agent);
        let builder = self.threads.of(&copy)?;
        let thread = &mut builder.thread;
        if thread.rounds.is_empty() && thread.steps.is_empty() {
            (thread.is_second_hand, thread.call, thread.doubt) = (true, name(call), Some(SECOND_HAND.into()));
        }
        builder.take(&copy, &mut self.calls)
    }
}

fn is_of_subagent(kind: Json) -> bool {
    ["agent_progress", "skill_progress"].contains(&kind.word())
}
