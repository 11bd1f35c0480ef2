//! Infers which spawn is a retry of which failed one, because no client records that.
//!
//! The budget policy counts any spawn after a failure as its retry, because it must decide at once. In an audit
//! that would blame unrelated work, so this module also requires a similar name or a similar task.

use rustc_hash::FxHashMap;
use subwarden_audit_document::RetryEvidence;
use subwarden_sdk::v0_2::ErrorClass;
use subwarden_sdk::v0_2::logs::{Fate, LoggedSpawn, Stop};

use crate::forest::Forest;

/// Words that agents add to a task's name when they try it again.
const RETRY_WORDS: [&str; 9] = ["retry", "again", "attempt", "fallback", "redo", "rerun", "second", "take", "try"];

/// Bits of 64 in which two similarity hashes of the same task may differ. Unrelated texts differ in about 32.
const MAX_DISTANCE: u32 = 12;

/// How many of a thread's failures that have no retry yet are compared with each spawn.
const MAX_OPEN_FAILURES: usize = 32;

#[derive(Clone, Copy)]
pub struct Retry {
    /// The failed call.
    pub of: usize,
    /// The task's first call.
    pub first: usize,
    pub attempt: u32,
    pub evidence: RetryEvidence,
}

pub fn infer(forest: &mut Forest) {
    let mut failures = FxHashMap::<usize, Vec<(usize, u64)>>::default();
    for index in 0..forest.calls.len() {
        let (call, spawn) = (&forest.calls[index], forest.spawn(index));
        let open = failures.entry(call.caller).or_default();
        let candidates = open.iter().enumerate().filter(|(_, (_, failed_at))| *failed_at <= call.at);
        let similar = candidates.filter_map(|(at, &(failed, _))| Some((evidence(forest.spawn(failed), spawn)?, at)));
        let best = similar.min_by_key(|(evidence, _)| *evidence != RetryEvidence::TaskName);
        let failed_at = failure_time(forest, index);
        // A call that a hook denied never ran, so it is not a retry.
        if let Some((evidence, at)) = best.filter(|_| !call.children.is_empty() || failed_at.is_some()) {
            let (of, _) = open.remove(at);
            let (first, attempts) = forest.calls[of].retry.map_or((of, 1), |retry| (retry.first, retry.attempt));
            forest.calls[index].retry = Some(Retry { of, first, attempt: attempts + 1, evidence });
        }
        open.extend(failed_at.map(|at| (index, at)));
        open.drain(..open.len().saturating_sub(MAX_OPEN_FAILURES));
    }
}

/// Returns when a call's subagent failed, or when the client rejected its model or effort.
fn failure_time(forest: &Forest, call: usize) -> Option<u64> {
    match (&forest.calls[call].children[..], &forest.spawn(call).fate) {
        (&[child], _) => {
            forest.nodes[child].ending().filter(|(_, stop)| matches!(stop, Stop::Failed(_))).map(|(at, _)| at)
        }
        ([], Fate::Rejected(ErrorClass::UnsupportedModel | ErrorClass::UnsupportedEffort)) => {
            Some(forest.calls[call].at + 1)
        }
        _ => None,
    }
}

fn evidence(failed: &LoggedSpawn, next: &LoggedSpawn) -> Option<RetryEvidence> {
    let names = failed.task_name.as_deref().zip(next.task_name.as_deref());
    if names.is_some_and(|(failed, next)| is_same_task(failed, next))
        || (failed.topic.is_some() && failed.topic == next.topic)
    {
        return Some(RetryEvidence::TaskName);
    }
    let distance = (failed.likeness? ^ next.likeness?).count_ones();
    // Tasks from one template are similar, so if their names differ, the text must be the same.
    let says_retry = next.task_name.as_deref().is_some_and(|name| words(name).any(|word| is_retry_word(&word)));
    let most = if names.is_some() && !says_retry { 0 } else { MAX_DISTANCE };
    (distance <= most).then_some(RetryEvidence::TaskText)
}

/// `audit` and `audit_retry_2` are one task, and `shard_1` and `shard_2` are not.
fn is_same_task(failed: &str, next: &str) -> bool {
    let (failed, next) = (stem(failed), stem(next));
    let is_number = |word: &String| word.trim_start_matches('v').parse::<u8>().is_ok();
    !failed.is_empty() && next.strip_prefix(&failed[..]).is_some_and(|added| added.iter().all(is_number))
}

/// Returns a name's words, without those that mark a retry or number its attempts.
fn stem(name: &str) -> Vec<String> {
    let (mut stem, mut after_retry_word) = (Vec::new(), false);
    for word in words(name) {
        let counts_attempts = after_retry_word && word.parse::<u8>().is_ok();
        after_retry_word = is_retry_word(&word);
        stem.extend((!after_retry_word && !counts_attempts).then_some(word));
    }
    stem
}

fn is_retry_word(word: &str) -> bool {
    RETRY_WORDS.contains(&word.trim_end_matches(|c: char| c.is_ascii_digit()))
}

fn words(name: &str) -> impl Iterator<Item = String> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_differ_only_in_retry_words_are_the_same_task() {
        for (failed, next, same) in [
            ("trip_modify_perf", "trip_modify_perf_retry", true),
            ("perf_retry", "perf_retry2", true),
            ("perf_retry_1", "perf_retry_2", true),
            ("Survey files", "Retry: survey files", true),
            ("explain-jsonl", "explain-jsonl-2", true),
            ("shard_1", "shard_1_v2", true),
            ("shard_1", "shard_2", false),
            ("frontend_staged_review", "frontend_audit", false),
            ("audit", "audit_backend", false),
            ("retry", "again", false),
        ] {
            assert_eq!(is_same_task(failed, next), same, "{failed} then {next}");
        }
    }
}
