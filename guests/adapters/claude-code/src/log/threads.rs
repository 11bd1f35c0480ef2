//! Works out which thread a record belongs to.
//!
//! Today each thread has its own file. Older versions write subagents into their caller's file, either as chains of
//! records with no agent id or as copies inside progress records.

use std::collections::HashMap;

use subwarden_sdk::v0_2::logs::{Category, Json, Metering, ThreadFacts, likeness, name};
use subwarden_sdk::v0_2::{History, fingerprint};

use super::builder::ThreadBuilder;
use super::record::Record;
use super::user_message::text_of;

/// Agent ids with these prefixes belong to Claude Code's internal model calls.
const INTERNAL_AGENTS: [&str; 4] = ["model-calls", "acompact-", "aprompt_suggestion-", "aside_question-"];

/// The prompt of the requests with which Claude Code fills the cache.
const WARM_UP: &str = "Warmup";

#[derive(Default)]
pub struct Threads {
    builders: Vec<ThreadBuilder>,
    main: Option<usize>,
    by_agent: HashMap<String, usize>,
    /// The thread of each record in a chain, by the fingerprint of the record's id.
    by_record: HashMap<u64, usize>,
    latest_chain: Option<usize>,
}

impl Threads {
    pub fn of(&mut self, record: &Record) -> Option<&mut ThreadBuilder> {
        let place = match (record.is_sidechain, record.agent.word()) {
            (false, _) => self.main_agent(record)?,
            (true, "") => self.chain(record)?,
            (true, agent) => match self.by_agent.get(agent) {
                Some(&place) => place,
                None => {
                    let place = self.add(subagent(name(record.agent)?, record)?);
                    *self.by_agent.entry(agent.to_owned()).or_insert(place)
                }
            },
        };
        self.builders.get_mut(place)
    }

    /// Notes a line that the audit does not need, because the next record of its chain names it as its parent.
    pub fn pass_over(&mut self, line: Json) {
        if self.latest_chain.is_some() && line.get("isSidechain").is_true() {
            let [parent, id] = line.pick(["parentUuid", "uuid"]);
            if let Some(&place) = self.by_record.get(&fingerprint(parent.word())) {
                self.by_record.insert(fingerprint(id.word()), place);
            }
        }
    }

    pub fn finish(self) -> impl Iterator<Item = ThreadFacts> {
        self.builders.into_iter().map(ThreadBuilder::finish)
    }

    fn main_agent(&mut self, record: &Record) -> Option<usize> {
        if self.main.is_none() {
            self.main = Some(self.add(thread(name(record.session)?, Category::Root, record)?));
        }
        // A file that an old version resumed begins with the earlier session's id.
        let thread = &mut self.builders[self.main?].thread;
        if thread.id != record.session.word() {
            thread.id = name(record.session)?;
            thread.session = Some(thread.id.clone());
        }
        self.main
    }

    /// A chain starts at a record with no parent. If a record's parent was lost, the latest chain is the best guess.
    fn chain(&mut self, record: &Record) -> Option<usize> {
        let (parent, id) = (record.line.json.get("parentUuid"), fingerprint(record.uuid.word()));
        let known = self.by_record.get(&if parent.exists() { fingerprint(parent.word()) } else { id }).copied();
        let place = match known.or(self.latest_chain.filter(|_| parent.exists())) {
            Some(place) => place,
            None => self.add(subagent(name(record.uuid).unwrap_or_else(|| "sidechain".into()), record)?),
        };
        self.by_record.insert(id, place);
        self.latest_chain = Some(place);
        Some(place)
    }

    fn add(&mut self, thread: ThreadFacts) -> usize {
        self.builders.push(ThreadBuilder::new(thread));
        self.builders.len() - 1
    }
}

fn subagent(id: String, first: &Record) -> Option<ThreadFacts> {
    let task = text_of(first.content);
    if task.trim() == WARM_UP || INTERNAL_AGENTS.iter().any(|prefix| id.starts_with(prefix)) {
        return thread(format!("{}:{id}", name(first.session)?), Category::Internal, first);
    }
    let thread = thread(id, Category::Subagent, first)?;
    Some(ThreadFacts { history: Some(History::Isolated), likeness: Some(likeness(&task)), ..thread })
}

fn thread(id: String, category: Category, first: &Record) -> Option<ThreadFacts> {
    Some(ThreadFacts {
        session: Some(name(first.session)?),
        project: name(first.line.json.get("cwd")),
        metering: Metering::Requests,
        ..ThreadFacts::new(id, Some(category))
    })
}
