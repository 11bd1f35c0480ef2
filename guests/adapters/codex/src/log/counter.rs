//! Derives each request's usage from the running token counter, which is all that older rollouts have.

use serde::{Deserialize, Serialize};
use subwarden_sdk::v0_2::logs::{Json, Mark, TokenCounts};

/// How many counters are followed. Each process that writes to a rollout has its own.
const MAX_COUNTERS: usize = 8;

pub fn usage(json: Json) -> Option<TokenCounts> {
    let [input, cached, written, output] =
        json.pick(["input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens"]);
    let (input, cached_input, output) = (input.count()?, cached.count().unwrap_or(0), output.count()?);
    Some(TokenCounts { input, cached_input, cache_write: written.count(), long_cache_write: 0, output })
}

#[derive(Default, Serialize, Deserialize)]
pub struct Counter {
    /// The last reading of each counter. The one that was read last is at the end.
    readings: Vec<TokenCounts>,
    /// How often a counter has started from zero. It goes into the mark, because a reading can recur after that
    /// without being a copy.
    starts: u64,
    /// Two counters have taken turns, so the growth from one reading to the next means nothing.
    is_interleaved: bool,
}

/// A reading that shows a new request.
pub struct Growth {
    /// It comes from the reading, which a fork's copy repeats.
    pub mark: Mark,
    /// All that was used since the counter's last reading.
    pub used: TokenCounts,
    /// What the last request used.
    pub last: TokenCounts,
}

impl Counter {
    pub fn has_begun(&self) -> bool {
        !self.readings.is_empty()
    }

    pub fn advance(&mut self, info: Json) -> Option<Growth> {
        let [total, last] = info.pick(["total_token_usage", "last_token_usage"]);
        let (total, last) = (usage(total)?, usage(last));
        let size = |tokens: TokenCounts| (tokens.input, tokens.output);
        let place_of = |tokens| self.readings.iter().rposition(|&reading| size(reading) == size(tokens));
        let latest = self.readings.len().checked_sub(1);
        let (repeated, continued) = (place_of(total), last.and_then(|last| place_of(total.since(last)?)));
        let grown = self.readings.last().filter(|_| !self.is_interleaved).and_then(|&before| total.since(before));

        let (counter, used) = match (repeated, continued, last, grown) {
            // A repeat's last request is an old one, or an estimate after a compaction.
            (Some(_), ..) if repeated == latest || continued.is_none() => (repeated, TokenCounts::NOTHING),
            (_, Some(_), Some(last), _) => (continued, last),
            // A counter starts from zero after a resume, and in a fork.
            (.., Some(last), _) if size(last) == size(total) => {
                self.starts += 1;
                (None, total)
            }
            // Some readings were not written.
            (.., Some(grown)) => (latest, grown),
            // A counter may start from a total that was counted elsewhere, such as in a fork's original.
            _ => (None, last.unwrap_or(total)),
        };
        self.is_interleaved |= counter.is_some() && counter != latest;
        counter.map(|place| self.readings.remove(place));
        self.readings.drain(..self.readings.len().saturating_sub(MAX_COUNTERS - 1));
        self.readings.push(total);

        let mark = Mark::default().and(self.starts).and(total.input).and(total.cached_input).and(total.output);
        (used.total() > 0).then_some(Growth { mark, used, last: last.unwrap_or(used) })
    }
}
