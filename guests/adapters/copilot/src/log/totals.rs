//! Reads the sums that are the only token counts in older logs: the session's at each shutdown, and a subagent's
//! when it completes.

use std::collections::BTreeMap;

use subwarden_sdk::v0_2::logs::{Json, TokenCounts};

pub fn usage(json: Json) -> Option<TokenCounts> {
    let [input, cached, written, output] =
        json.pick(["inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens"]);
    let (input, cached_input, output) = (input.count()?, cached.count().unwrap_or(0), output.count()?);
    Some(TokenCounts { input, cached_input, cache_write: written.count(), long_cache_write: 0, output })
}

/// The tokens of a compaction, under the names that Copilot 1.0.10 gives them.
pub fn oldest_usage(json: Json) -> Option<TokenCounts> {
    let [input, cached, output] = json.pick(["input", "cachedInput", "output"]);
    let (input, cached_input, output) = (input.count()?, cached.count().unwrap_or(0), output.count()?);
    Some(TokenCounts { input, cached_input, output, ..TokenCounts::NOTHING })
}

/// What a session has used, by model.
#[derive(Clone, Default)]
pub struct Used {
    pub models: BTreeMap<String, TokenCounts>,
    pub premium_requests: Option<f64>,
    /// The log holds more answers than these sums have requests.
    pub lacks_requests: bool,
    requests: u64,
}

#[derive(Default)]
pub struct Totals {
    at_last_shutdown: Option<Used>,
    answers_since: u64,
}

impl Totals {
    /// Counts one answer for each request. Copilot may log an answer in chunks, and it writes a message itself when
    /// it fetches a background report.
    pub fn count_answer(&mut self, message: Json) {
        let [model, calls, chunk, output] = message.pick(["model", "toolRequests", "chunkIndex", "outputTokens"]);
        let fetches_report = || calls.items().any(|call| call.get("name").word() == "read_agent");
        let is_own = !model.exists() && !output.exists() && fetches_report();
        self.answers_since += u64::from(!is_own && chunk.count().unwrap_or(0) == 0);
    }

    pub fn has_unread_answers(&self) -> bool {
        self.answers_since > 0
    }

    /// Returns what was used since the last shutdown.
    pub fn advance(&mut self, shutdown: Json) -> Option<Used> {
        let now = Some(Used::at(shutdown)).filter(|used| !used.models.is_empty())?;
        let answers = std::mem::take(&mut self.answers_since);
        // After a resume, some versions keep counting and others restart from zero. The number of responses
        // since the last shutdown tells which happened.
        let kept_counting = |before: &Used| {
            now.requests.abs_diff(before.requests.saturating_add(answers)) <= now.requests.abs_diff(answers)
        };
        let before = self.at_last_shutdown.replace(now.clone()).filter(kept_counting);
        let used = before.and_then(|before| now.since(&before)).unwrap_or(now);
        Some(Used { lacks_requests: used.requests < answers, ..used })
    }
}

impl Used {
    fn at(shutdown: Json) -> Self {
        let [metrics, premium] = shutdown.pick(["modelMetrics", "totalPremiumRequests"]);
        let premium_requests = premium.source().and_then(|number| serde_json::from_slice(number).ok());
        let mut used = Self { premium_requests, ..Self::default() };
        for (model, metrics) in metrics.entries() {
            let [requests, tokens] = metrics.pick(["requests", "usage"]);
            used.requests = used.requests.saturating_add(requests.get("count").count().unwrap_or(0));
            used.models.extend(usage(tokens).map(|tokens| (String::from_utf8_lossy(model).into_owned(), tokens)));
        }
        used
    }

    /// None if a sum has fallen.
    fn since(&self, before: &Self) -> Option<Self> {
        let mut grown = self.clone();
        for (model, &earlier) in &before.models {
            let tokens = grown.models.get_mut(model)?;
            *tokens = tokens.since(earlier)?;
        }
        grown.requests = self.requests.saturating_sub(before.requests);
        grown.premium_requests =
            self.premium_requests.map(|now| (now - before.premium_requests.unwrap_or(0.0)).max(0.0));
        Some(grown)
    }

    /// Takes a subagent's tokens out of its model's sum. The log does not say how much of its input was cached, so it
    /// gets the same share as the whole. Returns the model and the tokens, or `None` if no sum can hold them.
    pub fn take(&mut self, model: Option<&str>, tokens: TokenCounts) -> Option<(String, TokenCounts)> {
        let named = model.filter(|model| self.models.contains_key(*model));
        let holds = |(name, sum): &(&String, &mut TokenCounts)| {
            named.is_none_or(|named| named == *name) && sum.total() >= tokens.total()
        };
        let (name, sum) = self.models.iter_mut().find(holds)?;
        let output = tokens.output.min(sum.output).max(tokens.total().saturating_sub(sum.input));
        let input = tokens.total() - output;
        let share = |part: u64| (u128::from(part) * u128::from(input) / u128::from(sum.input.max(1))) as u64;
        let (cached_input, cache_write) = (share(sum.cached_input), sum.cache_write.map(share));
        let own = TokenCounts { input, cached_input, cache_write, long_cache_write: 0, output };
        *sum = sum.minus(own);
        Some((name.clone(), own))
    }
}

/// What is known of a subagent's tokens before its total arrives.
#[derive(Default)]
pub struct SubagentSum {
    /// The output of its answers since it last completed.
    pub output: u64,
    /// The tokens in its next total that are already counted, under itself or its own subagents.
    pub counted: u64,
}
