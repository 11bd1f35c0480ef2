//! Reads session files for an audit. Each thread has its own file, and a subagent also has a meta file.

mod builder;
mod record;
mod user_message;

use subwarden_sdk::logs::{Category, FileFacts, Json, Line, LogReader, Metering, ThreadFacts, name, time};
use subwarden_sdk::{Failure, History, Route};

use builder::ThreadBuilder;
use record::{Kind, Record};

/// Agent ids with these prefixes belong to Claude Code's internal model calls.
const INTERNAL_AGENTS: [&str; 4] = ["model-calls", "acompact-", "aprompt_suggestion-", "aside_question-"];

pub struct SessionFile {
    file_name: String,
    replay: bool,
    created: Option<u64>,
    /// Set if the file is a subagent's meta file, which holds no records.
    meta: Option<ThreadFacts>,
    /// The file's own thread, then its subagents. Only the oldest logs write subagents into the same file.
    threads: [Option<ThreadBuilder>; 2],
    /// A fork's file starts with a copy of the message that spawned it, up to that call's result.
    in_fork_preamble: bool,
}

impl LogReader for SessionFile {
    fn recognises(file_name: &str, line: Json) -> bool {
        if child_of_meta(file_name).is_some() {
            return line.get("agentType").exists();
        }
        // The session id comes late in a long record, and summaries and snapshots do not have it.
        let [kind, session, sidechain, leaf] = line.pick(["type", "sessionId", "isSidechain", "leafUuid"]);
        sidechain.exists()
            || kind.word() == "file-history-snapshot"
            || (kind.exists() && (session.exists() || leaf.exists()))
    }

    fn new(file_name: &str, replay: bool) -> Self {
        let file_name = file_name.to_owned();
        Self { file_name, replay, created: None, meta: None, threads: [None, None], in_fork_preamble: false }
    }

    fn read(&mut self, line: Line) -> Option<()> {
        if let Some(child) = child_of_meta(&self.file_name) {
            self.meta = Some(meta(child, line.json));
            return Some(());
        }
        if self.created.is_none() {
            self.created = time(line.json.get("timestamp"));
        }
        let awaited = |call: &str| {
            self.in_fork_preamble || self.threads.iter().flatten().any(|builder| builder.awaited.has(call))
        };
        let record = Record::scan(line, &awaited);
        match record.kind {
            Kind::Other => return Some(()),
            Kind::ForkContext => {
                self.in_fork_preamble = true;
                return Some(());
            }
            Kind::Assistant if self.in_fork_preamble && !line.follows_damage => return Some(()),
            _ => {}
        }
        let is_fork = std::mem::take(&mut self.in_fork_preamble);
        let builder = self.builder_for(&record)?;
        if is_fork {
            builder.thread.history = Some(History::Full);
        }
        if record.forked_from.is_object() {
            builder.thread.forked_from = name(record.forked_from.get("sessionId"));
            return Some(());
        }
        builder.take(&record)
    }

    fn finish(self) -> Result<FileFacts, Failure> {
        let threads = self.threads.into_iter().flatten().map(ThreadBuilder::finish).chain(self.meta).collect();
        Ok(FileFacts { created: self.created, marks_are_global: true, threads, warnings: Vec::new() })
    }
}

impl SessionFile {
    fn builder_for(&mut self, record: &Record) -> Option<&mut ThreadBuilder> {
        let is_child = record.is_sidechain;
        let slot = &mut self.threads[usize::from(is_child)];
        // A file that an old version resumed begins with the earlier session's id.
        let is_same = |builder: &ThreadBuilder| builder.thread.session.as_deref() == Some(record.session.word());
        match slot {
            Some(builder) if is_child || is_same(builder) => {}
            Some(builder) => {
                builder.thread.id = name(record.session)?;
                builder.thread.session = name(record.session);
            }
            None => *slot = Some(ThreadBuilder::new(thread(record)?, self.replay)),
        }
        slot.as_mut()
    }
}

fn thread(record: &Record) -> Option<ThreadFacts> {
    let session = name(record.session)?;
    let agent = name(record.line.json.get("agentId"));
    let is_warm_up = record.content.starts_with("Warmup\"");
    let (id, category, doubt) = match agent {
        _ if !record.is_sidechain => (session.clone(), Category::Root, None),
        Some(agent) if is_warm_up || INTERNAL_AGENTS.iter().any(|prefix| agent.starts_with(prefix)) => {
            (format!("{session}:{agent}"), Category::Internal, None)
        }
        Some(agent) => (agent, Category::Subagent, None),
        None => (
            format!("{session}:sidechain"),
            Category::Subagent,
            Some("this log does not tell a session's subagents apart, so they are counted as one".into()),
        ),
    };
    Some(ThreadFacts {
        session: Some(session),
        project: name(record.line.json.get("cwd")),
        history: (category == Category::Subagent).then_some(History::Isolated),
        metering: Metering::Requests,
        doubt,
        ..ThreadFacts::new(id, Some(category))
    })
}

fn child_of_meta(file_name: &str) -> Option<&str> {
    file_name.strip_suffix(".meta.json")?.strip_prefix("agent-")
}

fn meta(child: &str, meta: Json) -> ThreadFacts {
    let route = match meta.get("toolUseId").exists() {
        true => Some(Route::Direct),
        false if meta.get("inWorkflowRun").is_true() => Some(Route::Workflow),
        // Older versions record no call for any subagent, so a missing call proves nothing there.
        false => meta.get("spawnDepth").exists().then_some(Route::Indirect),
    };
    ThreadFacts {
        parent: name(meta.get("parentAgentId")),
        call: name(meta.get("toolUseId")),
        route,
        depth: meta.get("spawnDepth").count().and_then(|depth| depth.max(1).try_into().ok()),
        address: name(meta.get("name")),
        role: name(meta.get("spawnedAgentType")).or_else(|| name(meta.get("agentType"))),
        // The description of a workflow's subagent is its whole task, which is no use as a name.
        task_name: name(meta.get("description")).filter(|_| route != Some(Route::Workflow)),
        // This is the only source of the model for a subagent that never got a response.
        model: name(meta.get("model")).filter(|model| model != "inherit"),
        history: meta.get("isFork").is_true().then_some(History::Full),
        ..ThreadFacts::new(child.to_owned(), None)
    }
}
