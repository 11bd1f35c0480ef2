//! Reads the session's totals at each shutdown, which are the only token counts in older logs.

use subwarden_sdk::logs::{Json, Usage};

pub fn usage(json: Json) -> Option<Usage> {
    let [input, cached, output] = json.pick(["inputTokens", "cacheReadTokens", "outputTokens"]);
    Some(Usage { input: input.count()?, cached_input: cached.count().unwrap_or(0), output: output.count()? })
}

#[derive(Default)]
pub struct Totals {
    /// The tokens and the requests at the last shutdown.
    last: Option<(Usage, u64)>,
    answers_since: u64,
}

impl Totals {
    pub fn count_answer(&mut self) {
        self.answers_since += 1;
    }

    pub fn were_read(&self) -> bool {
        self.last.is_some()
    }

    pub fn has_unread_answers(&self) -> bool {
        self.answers_since > 0
    }

    /// Returns the usage since the last shutdown.
    pub fn advance(&mut self, models: Json) -> Option<Usage> {
        let total = models.items().filter_map(|model| usage(model.get("usage"))).reduce(Usage::plus)?;
        let requests = models.items().filter_map(|model| model.get("requests").get("count").count());
        let (requests, answers) = (requests.fold(0, u64::saturating_add), std::mem::take(&mut self.answers_since));
        // After a resume, some versions keep counting and others restart from zero. The number of responses
        // since the last shutdown tells which happened.
        let kept_counting = |&(_, before): &(Usage, u64)| {
            requests.abs_diff(before.saturating_add(answers)) <= requests.abs_diff(answers)
        };
        let before = self.last.replace((total, requests)).filter(kept_counting);
        Some(before.and_then(|(before, _)| total.since(before)).unwrap_or(total))
    }
}
