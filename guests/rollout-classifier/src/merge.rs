//! Merges all the files that mention a thread into one record, and counts each request only once.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use subwarden_amounts::grouped;
use subwarden_sdk::v0_2::History;
use subwarden_sdk::v0_2::audit::Log;
use subwarden_sdk::v0_2::logs::{Category, FileFacts, Mark, Metering, ThreadFacts, TokenCounts};

use crate::forest::Node;

/// It holds the node itself, so that the list of nodes can take over this list's memory.
struct Merged {
    node: Node,
    created: Option<u64>,
    /// Marks are compared only within one scope, which is either the client or this thread.
    scope: Mark,
}

pub fn threads(mut logs: Vec<Log>) -> Vec<Node> {
    originals_first(&mut logs);
    let records = logs.iter().flat_map(|log| &log.facts.threads).map(|thread| thread.rounds.len() + thread.steps.len());
    let mut seen = FxHashSet::with_capacity_and_hasher(records.sum(), Default::default());
    // The largest usage of each request that appears more than once. A backup may hold a partial count.
    let mut repeated = FxHashMap::<u64, TokenCounts>::default();
    let mut merged = Vec::<Merged>::with_capacity(logs.iter().map(|log| log.facts.threads.len()).sum());
    let mut same_id = FxHashMap::<_, Vec<usize>>::default();

    for Found { client, path, created, marks_are_global, mut thread } in first_hand_first(logs) {
        let scope = if marks_are_global { Mark::of(&client) } else { Mark::of(&client).and_text(&thread.id) };
        let had_records = !thread.rounds.is_empty() || !thread.steps.is_empty();
        thread.rounds.retain(|round| {
            let key = scope.and(round.mark).value();
            let is_new = seen.insert(key);
            if let Some(usage) = round.usage.filter(|_| !is_new) {
                repeated.entry(key).and_modify(|known| *known = larger_usage(*known, usage)).or_insert(usage);
            }
            is_new
        });
        thread.steps.retain(|step| seen.insert(!scope.and(step.mark).value()));
        let is_all_copies = had_records && thread.rounds.is_empty() && thread.steps.is_empty();

        // Short subagent ids recur in other sessions, so the session must match too. A meta file names no
        // session, but it is in the same folder as its thread's log.
        let same_id = same_id.entry((client.clone(), thread.id.clone())).or_default();
        let is_same = |&&index: &&usize| match &thread.session {
            Some(_) => {
                is_all_copies
                    || merged[index]
                        .node
                        .facts
                        .session
                        .as_ref()
                        .is_none_or(|known| Some(known) == thread.session.as_ref())
            }
            None => same_id.len() == 1 || folder_of(&merged[index].node.path) == folder_of(&path),
        };
        match same_id.iter().find(is_same) {
            Some(&index) if thread.is_second_hand && merged[index].has_own_requests() => {}
            Some(&index) => merged[index].merge(thread, &path),
            None => {
                same_id.push(merged.len());
                merged.push(Merged { node: Node::new(client, path, thread), created, scope });
            }
        }
    }
    for Merged { node: Node { facts, .. }, scope, .. } in merged.iter_mut().filter(|_| !repeated.is_empty()) {
        for round in &mut facts.rounds {
            let again = repeated.get(&scope.and(round.mark).value());
            round.usage = round.usage.map(|usage| again.map_or(usage, |&again| larger_usage(usage, again)));
        }
    }

    // Find all copies before removing any, because an original may itself be a fork.
    let copies: Vec<_> = (merged.iter().enumerate())
        .filter(|(_, thread)| thread.node.facts.metering == Metering::RequestsAfterCopies)
        .map(|(index, thread)| {
            let original = thread
                .node
                .facts
                .forked_from
                .clone()
                .and_then(|id| same_id.get(&(thread.node.client.clone(), id))?.first());
            (index, original.map(|&original| copied_rounds(&thread.node.facts, &merged[original].node.facts)))
        })
        .collect();
    for (index, copied) in copies {
        merged[index].drop_copies(copied);
    }
    merged.retain(|thread| thread.node.facts.category.is_some());
    merged.iter_mut().for_each(Merged::flag_older_records);
    merged.into_iter().map(|thread| thread.node).collect()
}

/// What one file says about one thread.
struct Found {
    client: Rc<str>,
    path: Rc<str>,
    created: Option<u64>,
    marks_are_global: bool,
    thread: ThreadFacts,
}

fn first_hand_first(mut logs: Vec<Log>) -> impl Iterator<Item = Found> {
    let mut second_hand = Vec::new();
    for Log { client, path, facts } in &mut logs {
        let threads: Vec<_> = facts.threads.extract_if(.., |thread| thread.is_second_hand).collect();
        if !threads.is_empty() {
            let facts = FileFacts { threads, warnings: Vec::new(), ..*facts };
            second_hand.push(Log { client: client.clone(), path: path.clone(), facts });
        }
    }
    let mut latest_client = Rc::from("");
    logs.into_iter().chain(second_hand).flat_map(move |Log { client, path, facts }| {
        if *latest_client != client {
            latest_client = client.into();
        }
        let (client, path) = (Rc::clone(&latest_client), Rc::from(path));
        let FileFacts { created, marks_are_global, threads, .. } = facts;
        let found = move |thread| Found {
            client: Rc::clone(&client),
            path: Rc::clone(&path),
            created,
            marks_are_global,
            thread,
        };
        threads.into_iter().map(found)
    })
}

/// Sorts the logs so that originals come before their copies.
///
/// A copy may keep its original's creation time. In a tie, a main agent comes before a thread that replays it,
/// and a session with subagents comes before one without, because a fork does not copy subagents. After that,
/// the log that ended earlier is taken to be the original.
fn originals_first(logs: &mut [Log]) {
    let threads = logs.iter().flat_map(|log| &log.facts.threads);
    let children = threads.filter(|thread| thread.category.is_some_and(|category| category != Category::Root));
    let parents: FxHashSet<_> = children.filter_map(|child| child.session.clone()).collect();
    logs.sort_by_cached_key(|log| {
        let root = log.facts.threads.iter().find(|thread| thread.category == Some(Category::Root));
        let latest = log.facts.threads.iter().filter_map(|thread| thread.rounds.last()).map(|round| round.at).max();
        let rank = root.map_or(2, |root| u8::from(!parents.contains(&root.id)));
        (log.facts.created.unwrap_or(u64::MAX), rank, latest, log.path.clone())
    });
}

fn larger_usage(a: TokenCounts, b: TokenCounts) -> TokenCounts {
    if b.output > a.output { b } else { a }
}

fn folder_of(path: &str) -> Option<&str> {
    Some(path.rsplit_once(['/', '\\'])?.0)
}

/// Returns how many rounds at the start of a fork are copied from its original.
fn copied_rounds(fork: &ThreadFacts, original: &ThreadFacts) -> usize {
    let originals: FxHashSet<_> = original.rounds.iter().map(|round| round.mark).collect();
    fork.rounds.iter().rposition(|round| originals.contains(&round.mark)).map_or(0, |last| last + 1)
}

/// Milliseconds by which a thread's first request may precede its file, as clocks and writers differ.
const CLOCK_SLACK: u64 = 200;

impl Merged {
    fn has_own_requests(&self) -> bool {
        !self.node.facts.is_second_hand && !self.node.facts.rounds.is_empty()
    }

    fn merge(&mut self, mut other: ThreadFacts, path: &Rc<str>) {
        let known = &mut self.node.facts;
        macro_rules! fill {
            ($($field:ident),*) => {$(known.$field = known.$field.take().or(other.$field);)*};
        }
        if known.category.is_none() && other.category.is_some() {
            self.node.path = Rc::clone(path);
            known.is_second_hand = other.is_second_hand;
        }
        fill!(category, session, parent, call, route, depth, address, role, task_name, project, model, effort);
        fill!(history, forked_from, doubt, likeness);
        if other.history == Some(History::Full) {
            known.history = other.history;
        }
        if known.metering == Metering::Absent {
            known.metering = other.metering;
        }
        for place in other.rounds.iter_mut().filter_map(|round| round.model.as_mut()) {
            *place = place.saturating_add(known.models.len() as u32);
        }
        known.models.extend(other.models);
        known.rounds.extend(other.rounds);
        known.steps.extend(other.steps);
    }

    fn drop_copies(&mut self, copied: Option<usize>) {
        let facts = &mut self.node.facts;
        let Some(copied) = copied else {
            let original = facts.forked_from.as_deref().unwrap_or_default();
            facts.doubt = Some(format!(
                "it may include the tokens of {original}, which it was forked from and whose log is missing"
            ));
            return;
        };
        if let Some(last) = facts.rounds.drain(..copied).next_back() {
            facts.steps.retain(|step| step.at > last.at);
        }
    }

    /// Flags the count as uncertain if it has requests from before the file was created. They are copies, but
    /// they stay in this thread because the original's log is missing.
    fn flag_older_records(&mut self) {
        let is_older = |at: u64| self.created.is_some_and(|created| at.saturating_add(CLOCK_SLACK) < created);
        let older = self.node.facts.rounds.iter().filter(|round| round.usage.is_some() && is_older(round.at));
        let tokens = older.filter_map(|round| round.usage).fold(0_u64, |sum, usage| sum.saturating_add(usage.total()));
        if tokens > 0 {
            self.node.facts.doubt.get_or_insert_with(|| {
                format!("{} of its tokens are older than its log, and were probably copied from a session whose log is missing", grouped(tokens))
            });
        }
    }
}
