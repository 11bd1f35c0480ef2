//! Proposes limits from what the user's own subagents have used.

use serde::Serialize;
use subwarden_audit_document::{Audit, Category, Thread};
use subwarden_config::{Config, Meaning};

/// Fewer subagents say too little about what is usual.
pub const MIN_SUBAGENTS: usize = 5;

const MINUTE_MS: f64 = 60_000.0;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Measure {
    Tokens,
    Cost,
    Calls,
    Minutes,
}

#[derive(Serialize)]
pub struct Suggestion {
    pub subagents: usize,
    pub distributions: Vec<Distribution>,
    /// The subagents that passed a proposed limit, the largest first.
    pub cuts: Vec<Excess>,
}

#[derive(Serialize)]
pub struct Distribution {
    pub measure: Measure,
    /// How many subagents the logs give it for.
    pub subagents: usize,
    pub median: f64,
    pub p90: f64,
    pub p95: f64,
    pub max: f64,
    pub proposal: Option<Proposal>,
}

#[derive(Serialize)]
pub struct Proposal {
    pub section: String,
    pub key: String,
    pub limit: f64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Excess {
    pub client: String,
    pub session_id: String,
    pub thread_id: String,
    pub label: String,
    pub total_tokens: Option<u64>,
    pub passed: Vec<Measure>,
}

impl Measure {
    fn meaning(self) -> Meaning {
        match self {
            Self::Tokens => Meaning::ChildTokens,
            Self::Cost => Meaning::ChildCost,
            Self::Calls => Meaning::ChildCalls,
            Self::Minutes => Meaning::ChildMinutes,
        }
    }

    /// None where the logs show none of it, as for a subagent that failed at once.
    fn of(self, thread: &Thread) -> Option<f64> {
        let amount = match self {
            Self::Tokens => thread.total_tokens? as f64,
            Self::Cost => thread.estimated_cost.filter(|_| thread.unpriced_tokens == 0)?.into(),
            Self::Calls => thread.tool_calls.into(),
            Self::Minutes => thread.wall_clock_ms as f64 / MINUTE_MS,
        };
        (amount > 0.0).then_some(amount)
    }

    /// A lower limit would get in the way, however little past subagents have used.
    fn least_limit(self) -> f64 {
        match self {
            Self::Tokens => 100_000.0,
            Self::Cost => 0.1,
            Self::Calls | Self::Minutes => 10.0,
        }
    }
}

impl Suggestion {
    pub fn of(audit: &Audit, config: &Config) -> Self {
        let subagents: Vec<_> = audit.threads.iter().filter(|thread| thread.category == Category::Subagent).collect();
        let measures = [Measure::Tokens, Measure::Cost, Measure::Calls, Measure::Minutes];
        let distributions: Vec<_> =
            measures.into_iter().filter_map(|measure| Distribution::of(measure, &subagents, config)).collect();
        let excess = |thread: &&Thread| {
            let is_passed = |it: &&Distribution| {
                it.proposal.as_ref().is_some_and(|proposal| it.measure.of(thread) > Some(proposal.limit))
            };
            let passed: Vec<_> = distributions.iter().filter(is_passed).map(|it| it.measure).collect();
            (!passed.is_empty()).then(|| Excess {
                client: thread.client.clone(),
                session_id: thread.session_id.clone(),
                thread_id: thread.thread_id.clone(),
                label: thread.label(),
                total_tokens: thread.total_tokens,
                passed,
            })
        };
        let mut cuts: Vec<_> = subagents.iter().filter_map(excess).collect();
        cuts.sort_by_key(|cut| std::cmp::Reverse(cut.total_tokens));
        Self { subagents: subagents.len(), distributions, cuts }
    }
}

impl Distribution {
    fn of(measure: Measure, subagents: &[&Thread], config: &Config) -> Option<Self> {
        let mut amounts: Vec<_> = subagents.iter().filter_map(|thread| measure.of(thread)).collect();
        amounts.sort_by(f64::total_cmp);
        let last = amounts.len().checked_sub(1)?;
        // The rank is rounded down, so that one runaway among a few subagents does not set the limit.
        let [median, p90, p95, max] = [50, 90, 95, 100].map(|percent| amounts[last * percent / 100]);
        let limit = rounded_up(p95.max(2.0 * median).max(measure.least_limit())).min(u32::MAX.into());
        let key = config.key_for(measure.meaning()).filter(|_| amounts.len() >= MIN_SUBAGENTS);
        let proposal = key.map(|(section, key)| Proposal { section: section.into(), key: key.into(), limit });
        Some(Self { measure, subagents: amounts.len(), median, p90, p95, max, proposal })
    }
}

/// Rounds up to one significant digit.
fn rounded_up(amount: f64) -> f64 {
    let exponent = amount.log10().floor() as i32;
    let scale = 10_f64.powi(exponent.abs());
    if exponent < 0 { (amount * scale).ceil() / scale } else { (amount / scale).ceil() * scale }
}
