//! Adding up token counts.

use super::TokenCounts;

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
