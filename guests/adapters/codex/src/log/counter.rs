//! Derives each request's usage from the running token counter, which is all that older rollouts have.

use subwarden_sdk::logs::{Json, Mark, Usage};

pub fn usage(json: Json) -> Option<Usage> {
    let [input, cached, output] = json.pick(["input_tokens", "cached_input_tokens", "output_tokens"]);
    Some(Usage { input: input.count()?, cached_input: cached.count().unwrap_or(0), output: output.count()? })
}

#[derive(Default)]
pub struct Counter {
    total: Option<Usage>,
    /// How often the counter has restarted. It goes into the mark, because a reading can recur after a restart
    /// without being a copy.
    starts: u64,
}

impl Counter {
    pub fn has_begun(&self) -> bool {
        self.total.is_some()
    }

    /// Returns the usage since the last reading. The mark comes from the reading, which a fork's copy repeats.
    pub fn advance(&mut self, info: Json) -> Option<(Mark, Usage)> {
        let [total, last] = info.pick(["total_token_usage", "last_token_usage"]);
        let (total, last) = (usage(total)?, usage(last));
        let used = match self.total.replace(total) {
            // The reading is a repeat. Its last request is an old one, or an estimate after a compaction.
            Some(before) if before == total => Usage::NOTHING,
            // The counter restarted, after a resume or in a fork.
            _ if last == Some(total) => {
                self.starts += 1;
                total
            }
            Some(before) => total.since(before).or(last).unwrap_or(total),
            // A fork's counter may start from its original's, though no reading was copied.
            None => last.unwrap_or(total),
        };
        let mark = Mark::default().and(self.starts).and(total.input).and(total.cached_input).and(total.output);
        (used != Usage::NOTHING).then_some((mark, used))
    }
}
