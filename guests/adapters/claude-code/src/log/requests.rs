//! Counts a thread's model requests. Each block of an answer has a record of its own, which repeats the usage.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use subwarden_sdk::v0_2::fingerprint;
use subwarden_sdk::v0_2::logs::{Json, Mark, ThreadFacts, TokenCounts};

use super::record::Record;

#[derive(Default, Serialize, Deserialize)]
pub struct Requests {
    /// The latest request of each message id.
    by_id: HashMap<u64, Request>,
    /// How many prompts the thread has had.
    pub prompts: u32,
}

#[derive(Serialize, Deserialize)]
struct Request {
    round: usize,
    /// The mark of its id, without its size.
    mark: Mark,
    prompts_before: u32,
    /// The fingerprint of its latest record's id.
    latest_record: u64,
    /// How many of its inner requests have been counted.
    inner: usize,
}

impl Requests {
    /// Counts an assistant record, and returns whether it is the first of its request.
    pub fn count(&mut self, thread: &mut ThreadFacts, record: &Record, at: u64) -> Option<bool> {
        let id = if record.message_id.exists() { record.message_id } else { record.request_id }.word();
        let (usage, iterations) = usage_and_iterations(record.usage)?;
        let key = if id.is_empty() { Mark::default().and(at) } else { Mark::of(id) }.value();
        // Some gateways give all answers one id. A new answer then follows a prompt, or a result that made it larger.
        let is_new = self.by_id.get(&key).is_none_or(|known| {
            let input = thread.rounds[known.round].usage.map_or(0, |known| known.input);
            let follows_result = || fingerprint(record.line.json.get("parentUuid").word()) != known.latest_record;
            self.prompts > known.prompts_before
                || input != usage.input && input.min(usage.input) > 0 && follows_result()
        });
        if is_new {
            thread.runs_on(record.model.word());
            let mark = Mark::of_id(id, at);
            let round = thread.request(mark.and(usage.input), at, usage);
            self.by_id.insert(key, Request { round, mark, prompts_before: self.prompts, latest_record: 0, inner: 0 });
        }
        let request = self.by_id.get_mut(&key)?;
        request.latest_record = fingerprint(record.uuid.word());
        let round = &mut thread.rounds[request.round];
        // An earlier block may have been written before the tokens were counted.
        if round.usage.is_some_and(|known| (usage.output, usage.input) > (known.output, known.input)) {
            (round.usage, round.mark) = (Some(usage), request.mark.and(usage.input).value());
        }
        // The usage of an answer leaves out what the server did for it, such as asking an advisor.
        let is_left_out = |inner: &Json| ["advisor_message", "compaction"].contains(&inner.get("type").word());
        for inner in iterations.items().filter(is_left_out).skip(request.inner) {
            request.inner += 1;
            let (model, usage) = (inner.get("model").word(), self::usage(inner)?);
            thread.request_to(model, request.mark.and(request.inner as u64).and(usage.input), at, usage);
        }
        Some(is_new)
    }

    /// Forgets all but the latest request, whose round must be the first of the next thread that is passed in. Returns
    /// the place that this round has now.
    pub fn keep_latest(&mut self) -> Option<usize> {
        let latest = self.by_id.values().map(|request| request.round).max()?;
        self.by_id.retain(|_, request| std::mem::take(&mut request.round) == latest);
        Some(latest)
    }
}

pub fn usage(json: Json) -> Option<TokenCounts> {
    Some(usage_and_iterations(json)?.0)
}

/// Claude Code's three input counts do not overlap, so the total input is their sum.
fn usage_and_iterations(json: Json) -> Option<(TokenCounts, Json)> {
    let [fresh, written, read, output, by_lifetime, iterations] = json.pick([
        "input_tokens",
        "cache_creation_input_tokens",
        "cache_read_input_tokens",
        "output_tokens",
        "cache_creation",
        "iterations",
    ]);
    let (cached_input, written) = (read.count().unwrap_or(0), written.count().unwrap_or(0));
    let usage = TokenCounts {
        input: fresh.count()?.saturating_add(written).saturating_add(cached_input),
        cached_input,
        cache_write: Some(written),
        long_cache_write: by_lifetime.get("ephemeral_1h_input_tokens").count().unwrap_or(0).min(written),
        output: output.count()?,
    };
    Some((usage, iterations))
}
