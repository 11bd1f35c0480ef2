//! Reads a rollout's first line, which identifies the thread and tells which lines are copied from another.

use subwarden_sdk::History;
use subwarden_sdk::logs::{Category, Json, ThreadFacts, name};

use super::Record;

/// Milliseconds by which the time in a thread's id may differ from its record's timestamp and still be trusted.
const MAX_ID_SKEW: u64 = 60_000;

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
    let category = match source.is_object() {
        true if spawn.is_object() => Category::Subagent,
        true if subagent.get("other").word() == "guardian" => Category::GuardianReview,
        true if subagent.exists() || source.get("internal").exists() => Category::Internal,
        true if !source.get("custom").exists() => Category::Unknown,
        _ => Category::Root,
    };
    let history = if forked_from.exists() { History::Full } else { History::Isolated };
    Some(ThreadFacts {
        session: name(session),
        parent: name(parent).or_else(|| name(spawn.get("parent_thread_id"))),
        depth: spawn.get("depth").count().and_then(|depth| depth.try_into().ok()),
        address: name(spawn.get("agent_path")),
        role: name(spawn.get("agent_role")).or_else(|| name(spawn.get("agent_type"))),
        project: name(cwd),
        history: (category == Category::Subagent).then_some(history),
        forked_from: name(forked_from),
        ..ThreadFacts::new(name(id)?, Some(category))
    })
}

/// How a fork's file shows where the copied history ends.
#[derive(Clone, Copy)]
pub enum CopiedLines {
    /// The file has no copied lines, or they have all been read.
    None,
    /// Lines with an ordinal below this one are copies.
    BeforeOrdinal(u64),
    /// Turns whose ids were made before the fork are copies. Their timestamps are no guide, as Codex rewrites them.
    BeforeTime { forked: u64, seen_turn: bool },
    /// Copies can be found only by comparing with the original's file.
    Unmarked,
}

impl CopiedLines {
    pub fn of(meta: Json, created: Option<u64>) -> Self {
        let [id, forked_from, first_own, base] =
            meta.pick(["id", "forked_from_id", "subagent_history_start_ordinal", "history_base"]);
        let times = time_in(id.word()).zip(created).filter(|(in_id, created)| in_id.abs_diff(*created) <= MAX_ID_SKEW);
        let forked = times.map(|(in_id, created)| in_id.min(created));
        match (first_own.count(), forked) {
            (Some(first_own), _) => Self::BeforeOrdinal(first_own),
            _ if !forked_from.exists() || base.exists() => Self::None,
            (None, Some(forked)) => Self::BeforeTime { forked, seen_turn: false },
            (None, None) => Self::Unmarked,
        }
    }

    /// Returns whether a record is known to be a copy. Records must be passed in file order.
    pub fn is_copy(&mut self, kind: &str, record: Record) -> bool {
        *self = match *self {
            Self::None | Self::Unmarked => return false,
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
