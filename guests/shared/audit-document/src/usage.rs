//! Tokens and their estimated cost, by model and by day.

use std::fmt;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use subwarden_amounts::grouped;

#[derive(Debug, Default, Clone, Copy, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub struct Usage {
    /// All input, including cache reads and cache writes.
    pub input_tokens: u64,
    pub cached_input_tokens: u64,
    pub cache_write_tokens: u64,
    pub output_tokens: u64,
    pub total_tokens: u64,
    /// An estimate for the tokens that have a price. It is null without a price table, and if no token has one.
    pub estimated_cost: Option<Cost>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct ModelUsage {
    /// Null if the log does not name the model.
    pub model: Option<String>,
    /// Null if the log has only totals.
    pub requests: Option<u32>,
    #[serde(flatten)]
    pub usage: Usage,
    pub days: Box<[DayUsage]>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct DayUsage {
    /// The day in the user's time zone. Null if the log has no times.
    pub date: Option<Date>,
    pub requests: Option<u32>,
    #[serde(flatten)]
    pub usage: Usage,
}

impl Usage {
    pub fn plus(self, other: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            cached_input_tokens: self.cached_input_tokens.saturating_add(other.cached_input_tokens),
            cache_write_tokens: self.cache_write_tokens.saturating_add(other.cache_write_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
            total_tokens: self.total_tokens.saturating_add(other.total_tokens),
            estimated_cost: Cost::sum(self.estimated_cost, other.estimated_cost),
        }
    }
}

/// An amount in the currency of the price table.
// It is held in whole billionths, so that a sum is the same in any order.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(from = "f64", into = "f64")]
pub struct Cost(u64);

const BILLION: f64 = 1e9;

impl Cost {
    /// None only if both are unknown.
    pub fn sum(a: Option<Self>, b: Option<Self>) -> Option<Self> {
        a.or(b).map(|_| Self(a.unwrap_or_default().0.saturating_add(b.unwrap_or_default().0)))
    }
}

impl From<f64> for Cost {
    fn from(amount: f64) -> Self {
        Self((amount * BILLION).round() as u64)
    }
}

impl From<Cost> for f64 {
    fn from(cost: Cost) -> Self {
        cost.0 as f64 / BILLION
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.0.saturating_add(5_000_000) / 10_000_000 {
            0 if self.0 > 0 => out.write_str("<0.01"),
            cents => write!(out, "{}.{:02}", grouped(cents / 100), cents % 100),
        }
    }
}
