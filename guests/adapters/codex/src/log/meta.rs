//! Reads a rollout's first line, which identifies the thread and tells which lines are copied from another.

use serde::{Deserialize, Serialize};
use subwarden_sdk::v0_2::logs::{Category, Json, ThreadFacts, name};
use subwarden_sdk::v0_2::{History, Route};

use super::Record;

/// Milliseconds by which the time in a thread's id may differ from its record's timestamp and still be trusted.
const MAX_ID_SKEW: u64 = 60_000;

/// Milliseconds by which a subagent's own first turn may seem older than the subagent.
const MAX_TURN_SKEW: u64 = 1000;

/// Real ids have 36.
const MAX_ID_BYTES: usize = 64;

/// How the source of a worker of `spawn_agents_on_csv` starts. The job's id follows.
pub const JOB: &str = "agent_job:";

/// Before September 2025 a rollout began with its metadata alone, and held no token counts.
pub fn is_bare_header(line: Json) -> bool {
    let keys: Vec<_> = line.entries().take(3).map(|(key, _)| key).collect();
    keys == [b"id".as_slice(), b"timestamp", b"instructions"]
}

pub fn thread(meta: Json) -> Option<ThreadFacts> {
    let [id, session, parent, forked_from, cwd, source] =
        meta.pick(["id", "session_id", "parent_thread_id", "forked_from_id", "cwd", "source"]);
    let subagent = source.get("subagent");
    let spawn = subagent.get("thread_spawn");
    let job = name(subagent.get("other")).filter(|source| source.starts_with(JOB));
    let category = match source.is_object() {
        true if spawn.is_object() || job.is_some() => Category::Subagent,
        true if subagent.get("other").word() == "guardian" => Category::GuardianReview,
        true if subagent.exists() || source.get("internal").exists() => Category::Internal,
        true if !source.get("custom").exists() => Category::Unknown,
        _ => Category::Root,
    };
    let history = if forked_from.exists() { History::Full } else { History::Isolated };
    Some(ThreadFacts {
        session: name(session),
        parent: name(parent).or_else(|| name(spawn.get("parent_thread_id"))),
        route: job.is_some().then_some(Route::Workflow),
        call: job,
        depth: spawn.get("depth").count().and_then(|depth| depth.try_into().ok()),
        address: name(spawn.get("agent_path")),
        role: name(spawn.get("agent_role")).or_else(|| name(spawn.get("agent_type"))),
        project: name(cwd),
        history: (category == Category::Subagent).then_some(history),
        forked_from: name(forked_from),
        ..ThreadFacts::new(name(id)?, Some(category))
    })
}

/// A thread that a model created has the metadata of a user's session. Its task arrives as a tool's output.
pub fn detect_creator(thread: &mut ThreadFacts, item: Json) {
    let [tool, output] = item.pick(["name", "output"]);
    let task = output.text().filter(|text| tool.word() == "create_thread" && text.starts_with("<codex_delegation>"));
    let creator = task.as_deref().and_then(|task| task.split_once("<source_thread_id>")?.1.split_once('<'));
    if let Some((creator, _)) = creator.filter(|(id, _)| id.len() <= MAX_ID_BYTES) {
        (thread.category, thread.parent) = (Some(Category::Subagent), Some(creator.to_owned()));
        thread.history = Some(History::Isolated);
    }
}

/// How a fork's file shows where the copied history ends.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum CopiedLines {
    /// The file has no copied lines, or they have all been read.
    None,
    /// Lines with an ordinal below this one are copies.
    BeforeOrdinal(u64),
    /// Turns whose ids were made before the fork are copies. Their timestamps are no guide, as Codex rewrites them.
    BeforeTime { forked: u64, seen_turn: bool },
    /// Copies can be found only by comparing with the original's file.
    Unmarked,
    /// A subagent does not always say that it is a fork, so its first turn will tell.
    Undecided { forked: Option<u64> },
}

impl CopiedLines {
    pub fn of(meta: Json, created: Option<u64>) -> Self {
        let [id, forked_from, first_own, base, source] =
            meta.pick(["id", "forked_from_id", "subagent_history_start_ordinal", "history_base", "source"]);
        let times = time_in(id.word()).zip(created).filter(|(in_id, created)| in_id.abs_diff(*created) <= MAX_ID_SKEW);
        let forked = times.map(|(in_id, created)| in_id.min(created));
        match (first_own.count(), forked) {
            (Some(first_own), _) => Self::BeforeOrdinal(first_own),
            _ if base.exists() => Self::None,
            _ if forked_from.exists() => Self::of_fork(forked),
            _ if source.get("subagent").exists() => Self::Undecided { forked },
            _ => Self::None,
        }
    }

    fn of_fork(forked: Option<u64>) -> Self {
        forked.map_or(Self::Unmarked, |forked| Self::BeforeTime { forked, seen_turn: false })
    }

    /// Decides whether a subagent is a fork that does not say so. Such a file has its original's metadata, or a turn
    /// from before it was made.
    pub fn detect_fork(&mut self, kind: &str, payload: Json, thread: &mut ThreadFacts) {
        let Self::Undecided { forked } = *self else { return };
        let is_older = |(began, forked): (u64, u64)| began.saturating_add(MAX_TURN_SKEW) < forked;
        let original = match kind {
            "session_meta" if payload.get("id").word() != thread.id => name(payload.get("id")),
            "task_started" | "turn_context" | "token_count" | "token_usage_record" => thread
                .parent
                .clone()
                .filter(|_| time_in(payload.get("turn_id").word()).zip(forked).is_some_and(is_older)),
            _ => return,
        };
        *self = if original.is_some() { Self::of_fork(forked) } else { Self::None };
        if original.is_some() {
            (thread.forked_from, thread.history) = (original, thread.history.and(Some(History::Full)));
        }
    }

    /// Returns whether a record is known to be a copy. Records must be passed in file order.
    pub fn is_copy(&mut self, kind: &str, record: Record) -> bool {
        *self = match *self {
            Self::None | Self::Unmarked | Self::Undecided { .. } => return false,
            Self::BeforeOrdinal(first_own) => match record.line.json.get("ordinal").count() {
                Some(ordinal) if ordinal < first_own => *self,
                _ => Self::None,
            },
            Self::BeforeTime { forked, seen_turn } => match (kind, time_in(record.payload.get("turn_id").word())) {
                ("task_started" | "turn_context", Some(began)) if began >= forked => Self::None,
                ("task_started" | "turn_context", Some(_)) => Self::BeforeTime { forked, seen_turn: true },
                ("task_started" | "token_count" | "token_usage_record", None) if !seen_turn => Self::Unmarked,
                ("task_started", None) => Self::None,
                _ => *self,
            },
        };
        !matches!(self, Self::None | Self::Unmarked)
    }
}

/// The millisecond at which a version 7 UUID was made.
fn time_in(uuid: &str) -> Option<u64> {
    let mut groups = uuid.split('-');
    let (high, low, version) = (groups.next()?, groups.next()?, groups.next()?);
    (high.len() == 8 && low.len() == 4 && version.starts_with('7')).then_some(())?;
    Some(u64::from_str_radix(high, 16).ok()? << 16 | u64::from_str_radix(low, 16).ok()?)
}
