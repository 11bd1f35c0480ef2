//! Making one record of each thread out of all the files that tell of it, with no request twice.

use rustc_hash::{FxHashMap, FxHashSet};
use subwarden_audit_document::grouped;
use subwarden_sdk::History;
use subwarden_sdk::audit::Log;
use subwarden_sdk::logs::{Mark, Metering, ThreadFacts};

pub struct Merged {
    pub client: String,
    /// The file that owns its first records.
    pub path: String,
    pub facts: ThreadFacts,
    created: Option<u64>,
}

pub fn threads(mut logs: Vec<Log>) -> Vec<Merged> {
    // Where a copy keeps its original's first time, the one that stopped earlier is the original.
    logs.sort_by_cached_key(|log| {
        let latest = log.facts.threads.iter().filter_map(|thread| thread.rounds.last()).map(|round| round.at).max();
        (log.facts.created.unwrap_or(u64::MAX), latest, log.path.clone())
    });
    let rounds = logs.iter().flat_map(|log| &log.facts.threads).map(|thread| thread.rounds.len() + thread.steps.len());
    let mut seen = FxHashSet::with_capacity_and_hasher(rounds.sum(), Default::default());
    let mut merged = Vec::<Merged>::new();
    let mut places = FxHashMap::<_, usize>::default();

    for Log { client, path, facts } in logs {
        for mut thread in facts.threads {
            let owner = Mark::of(&client).and_text(&thread.id);
            let scope = if facts.marks_are_global { Mark::of(&client) } else { owner };
            thread.rounds.retain(|round| seen.insert(scope.and(round.mark).value()));
            thread.steps.retain(|step| seen.insert(!scope.and(step.mark).value()));
            let place = *places.entry((client.clone(), thread.id.clone())).or_insert(merged.len());
            match merged.get_mut(place) {
                Some(known) => known.absorb(thread, &path),
                None => merged.push(Merged {
                    client: client.clone(),
                    path: path.clone(),
                    facts: thread,
                    created: facts.created,
                }),
            }
        }
    }

    // All are found before any is removed, since an original may be a fork itself.
    let copies: Vec<_> = (merged.iter().enumerate())
        .filter(|(_, thread)| thread.facts.metering == Metering::RequestsAfterCopies)
        .map(|(place, thread)| {
            let original = thread.facts.forked_from.clone().and_then(|id| places.get(&(thread.client.clone(), id)));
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
