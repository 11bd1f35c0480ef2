//! Adding up token counts, and pricing them.

use super::{ModelPrice, Rates, TokenCounts};

impl TokenCounts {
    pub const NOTHING: Self = Self { input: 0, cached_input: 0, cache_write: None, long_cache_write: 0, output: 0 };

    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }

    pub fn plus(self, other: Self) -> Self {
        self.combine(other, u64::saturating_add)
    }

    /// Takes away as much of `other` as there is.
    pub fn minus(self, other: Self) -> Self {
        self.combine(other, u64::saturating_sub)
    }

    /// How far a running total has grown. None if it has fallen.
    pub fn since(self, before: Self) -> Option<Self> {
        (self.input >= before.input && self.output >= before.output).then(|| self.minus(before))
    }

    fn combine(self, other: Self, operation: fn(u64, u64) -> u64) -> Self {
        let is_known = self.cache_write.or(other.cache_write).is_some();
        Self {
            input: operation(self.input, other.input),
            cached_input: operation(self.cached_input, other.cached_input),
            cache_write: is_known.then(|| operation(self.cache_write.unwrap_or(0), other.cache_write.unwrap_or(0))),
            long_cache_write: operation(self.long_cache_write, other.long_cache_write),
            output: operation(self.output, other.output),
        }
    }
}

impl ModelPrice {
    /// What these tokens cost if their requests each had about `request_size` tokens of input.
    pub fn cost(&self, tokens: TokenCounts, request_size: u64) -> Option<f64> {
        let rates = self.rates.iter().rfind(|rates| request_size > rates.above).or(self.rates.first())?;
        Some(rates.cost(tokens))
    }
}

impl Rates {
    fn cost(&self, tokens: TokenCounts) -> f64 {
        let written = tokens.cache_write.unwrap_or(0);
        let parts = [
            (tokens.input.saturating_sub(tokens.cached_input).saturating_sub(written), self.input),
            (tokens.cached_input, self.cache_read),
            (written.saturating_sub(tokens.long_cache_write), self.cache_write),
            (written.min(tokens.long_cache_write), self.long_cache_write),
            (tokens.output, self.output),
        ];
        parts.into_iter().map(|(count, rate)| count as f64 * rate).sum()
    }
}
