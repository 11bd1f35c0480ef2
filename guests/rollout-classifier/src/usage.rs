//! Splits a thread's tokens by model and by day, and estimates their cost.

use std::collections::BTreeMap;

use jiff::tz::Offset;
use rustc_hash::FxHashMap;
use subwarden_audit_document::{Cost, DayUsage, ModelUsage, Usage};
use subwarden_sdk::v0_2::ModelPrice;
use subwarden_sdk::v0_2::logs::{Round, ThreadFacts, TokenCounts};

use crate::report::timestamp;

const DAY_MS: u64 = 24 * 60 * 60 * 1000;

/// The number of requests and their usage, by day since the epoch.
type Days = BTreeMap<Option<u64>, (u32, Usage)>;

pub struct Pricing {
    /// The user's time zone: from each time on, its seconds east of UTC.
    offsets: Vec<(u64, i32)>,
    prices: Option<FxHashMap<String, ModelPrice>>,
}

impl Pricing {
    pub fn new(offsets: Vec<(u64, i32)>, prices: Option<Vec<ModelPrice>>) -> Self {
        let by_model = |prices: Vec<ModelPrice>| prices.into_iter().map(|price| (price.model.clone(), price)).collect();
        Self { offsets, prices: prices.map(by_model) }
    }

    /// The models that the user's price table lacks.
    pub fn unpriced<'m>(&self, models: &'m [ModelUsage]) -> impl Iterator<Item = &'m ModelUsage> {
        models.iter().filter(|model| self.prices.is_some() && model.usage.estimated_cost.is_none())
    }

    /// The usage of each model, the largest first. The rounds must be in order of time.
    pub fn by_model(&self, facts: &ThreadFacts, rounds: &[Round]) -> Box<[ModelUsage]> {
        let is_by_request = facts.metering.is_by_request();
        let mut models = BTreeMap::<_, (_, Days)>::new();
        for (round, tokens) in rounds.iter().filter_map(|round| Some((round, round.usage?))) {
            let model = facts.model_of(round);
            let (price, days) = models.entry(model).or_insert_with(|| (self.price_of(model), BTreeMap::new()));
            // A sum of many requests does not show how large each was.
            let size = if is_by_request { tokens.input } else { 0 };
            let cost = price.and_then(|price| price.cost(tokens, size));
            let (requests, usage) = days.entry(self.day_of(round.at)).or_default();
            (*requests, *usage) = (*requests + 1, usage.plus(priced(tokens, cost)));
        }
        let describe = |(model, (_, days)): (Option<&str>, (_, Days))| {
            let (requests, usage) = days
                .values()
                .fold((0, Usage::default()), |sum, &(requests, usage)| (sum.0 + requests, sum.1.plus(usage)));
            let days = days.into_iter().map(|(day, (requests, usage))| DayUsage {
                date: day.and_then(|day| Some(Offset::UTC.to_datetime(timestamp(day * DAY_MS)?).date())),
                requests: is_by_request.then_some(requests),
                usage,
            });
            let (model, requests) = (model.map(str::to_owned), is_by_request.then_some(requests));
            ModelUsage { model, requests, usage, days: days.collect() }
        };
        let mut models: Vec<_> =
            models.into_iter().map(describe).filter(|model| model.usage.total_tokens > 0).collect();
        models.sort_by_key(|model| std::cmp::Reverse(model.usage.total_tokens));
        models.into()
    }

    fn price_of(&self, model: Option<&str>) -> Option<&ModelPrice> {
        self.prices.as_ref()?.get(model?)
    }

    /// Days since the epoch, in the user's time zone. A time of 0 means that the log has no timestamps.
    fn day_of(&self, at: u64) -> Option<u64> {
        let zone = self.offsets[..self.offsets.partition_point(|&(from, _)| from <= at)].last();
        (at > 0).then(|| at.saturating_add_signed(zone.map_or(0, |&(_, seconds)| i64::from(seconds) * 1000)) / DAY_MS)
    }
}

fn priced(tokens: TokenCounts, cost: Option<f64>) -> Usage {
    Usage {
        input_tokens: tokens.input,
        cached_input_tokens: tokens.cached_input,
        cache_write_tokens: tokens.cache_write.unwrap_or(0),
        output_tokens: tokens.output,
        total_tokens: tokens.total(),
        estimated_cost: cost.map(Cost::from),
    }
}
