//! Making one record of each thread out of all the files that tell of it, with no request twice.

use rustc_hash::{FxHashMap, FxHashSet};
use subwarden_audit_document::grouped;
use subwarden_sdk::History;
use subwarden_sdk::audit::Log;
use subwarden_sdk::logs::{Category, Mark, Metering, ThreadFacts, Usage};

pub struct Merged {
    pub client: String,
    /// The file that owns its first records.
    pub path: String,
    pub facts: ThreadFacts,
    created: Option<u64>,
    /// Within which its marks are compared.
    scope: Mark,
}

pub fn threads(mut logs: Vec<Log>) -> Vec<Merged> {
    originals_first(&mut logs);
    let records = logs.iter().flat_map(|log| &log.facts.threads).map(|thread| thread.rounds.len() + thread.steps.len());
    let mut seen = FxHashSet::with_capacity_and_hasher(records.sum(), Default::default());
    // The largest count of each request that came again. A backup may have caught it half counted.
    let mut repeated = FxHashMap::<u64, Usage>::default();
    let mut merged = Vec::<Merged>::new();
    let mut namesakes = FxHashMap::<_, Vec<usize>>::default();

    for Log { client, path, facts } in logs {
        for mut thread in facts.threads {
            let scope = if facts.marks_are_global { Mark::of(&client) } else { Mark::of(&client).and_text(&thread.id) };
            let had_records = !thread.rounds.is_empty() || !thread.steps.is_empty();
            thread.rounds.retain(|round| {
                let key = scope.and(round.mark).value();
                let is_new = seen.insert(key);
                if let Some(usage) = round.usage.filter(|_| !is_new) {
                    repeated.entry(key).and_modify(|known| *known = fuller(*known, usage)).or_insert(usage);
                }
                is_new
            });
            thread.steps.retain(|step| seen.insert(!scope.and(step.mark).value()));
            let is_all_copies = had_records && thread.rounds.is_empty() && thread.steps.is_empty();

            // Short ids of children recur in other sessions. A file of details lies beside its thread's.
            let namesakes = namesakes.entry((client.clone(), thread.id.clone())).or_default();
            let is_same = |&&place: &&usize| match &thread.session {
                Some(_) => {
                    is_all_copies
                        || merged[place]
                            .facts
                            .session
                            .as_ref()
                            .is_none_or(|known| Some(known) == thread.session.as_ref())
                }
                None => namesakes.len() == 1 || folder_of(&merged[place].path) == folder_of(&path),
            };
            match namesakes.iter().find(is_same) {
                Some(&place) => merged[place].absorb(thread, &path),
                None => {
                    namesakes.push(merged.len());
                    merged.push(Merged {
                        client: client.clone(),
                        path: path.clone(),
                        facts: thread,
                        created: facts.created,
                        scope,
                    });
                }
            }
        }
    }
    for Merged { facts, scope, .. } in merged.iter_mut().filter(|_| !repeated.is_empty()) {
        for round in &mut facts.rounds {
            let again = repeated.get(&scope.and(round.mark).value());
            round.usage = round.usage.map(|usage| again.map_or(usage, |&again| fuller(usage, again)));
        }
    }

    // All are found before any is removed, since an original may be a fork itself.
    let copies: Vec<_> = (merged.iter().enumerate())
        .filter(|(_, thread)| thread.facts.metering == Metering::RequestsAfterCopies)
        .map(|(place, thread)| {
            let original =
                thread.facts.forked_from.clone().and_then(|id| namesakes.get(&(thread.client.clone(), id))?.first());
            (place, original.map(|&original| copied_rounds(&thread.facts, &merged[original].facts)))
        })
        .collect();
    for (place, copied) in copies {
        merged[place].drop_copies(copied);
    }
    merged.retain(|thread| thread.facts.category.is_some());
    merged.iter_mut().for_each(Merged::doubt_older_records);
    merged
}

/// A copy may keep its original's first time. Then a root goes before a thread that replays it, and
/// a session with children before one with none, since forks leave those behind. Failing that, the
/// one that stopped earlier is taken for the original.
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

fn fuller(a: Usage, b: Usage) -> Usage {
    if b.output > a.output { b } else { a }
}

fn folder_of(path: &str) -> Option<&str> {
    Some(path.rsplit_once(['/', '\\'])?.0)
}

/// How many rounds at the start of a fork are its original's.
fn copied_rounds(fork: &ThreadFacts, original: &ThreadFacts) -> usize {
    let originals: FxHashSet<_> = original.rounds.iter().map(|round| round.mark).collect();
    fork.rounds.iter().rposition(|round| originals.contains(&round.mark)).map_or(0, |last| last + 1)
}

/// Milliseconds by which a thread's first request may precede its file, as clocks and writers differ.
const CLOCK_SLACK: u64 = 200;

impl Merged {
    fn absorb(&mut self, other: ThreadFacts, path: &str) {
        let known = &mut self.facts;
        macro_rules! fill {
            ($($field:ident),*) => {$(known.$field = known.$field.take().or(other.$field);)*};
        }
        if known.category.is_none() && other.category.is_some() {
            self.path = path.to_owned();
        }
        fill!(category, session, parent, call, route, depth, address, role, task_name, project, model, effort);
        fill!(history, forked_from, doubt);
        if other.history == Some(History::Full) {
            known.history = other.history;
        }
        if known.metering == Metering::Absent {
            known.metering = other.metering;
        }
        known.rounds.extend(other.rounds);
        known.steps.extend(other.steps);
    }

    fn drop_copies(&mut self, copied: Option<usize>) {
        let facts = &mut self.facts;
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

    /// Requests from before a file was begun are copies. With no original to hand them to, they stay.
    fn doubt_older_records(&mut self) {
        let is_older = |at: u64| self.created.is_some_and(|created| at.saturating_add(CLOCK_SLACK) < created);
        let older = self.facts.rounds.iter().filter(|round| round.usage.is_some() && is_older(round.at));
        let tokens = older.filter_map(|round| round.usage).fold(0_u64, |sum, usage| sum.saturating_add(usage.total()));
        if tokens > 0 {
            self.facts.doubt.get_or_insert_with(|| {
                format!("{} of its tokens are older than its log, and were probably copied from a session whose log is missing", grouped(tokens))
            });
        }
    }
}
