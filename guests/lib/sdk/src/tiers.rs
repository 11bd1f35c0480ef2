//! Sorting models into the price tiers that the user configures.

use glob::{MatchOptions, Pattern};

/// Cheapest first.
#[derive(Clone, Copy, PartialEq, PartialOrd, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Light,
    Standard,
    Heavy,
    Top,
}

impl Tier {
    pub const ALL: [Self; 4] = [Self::Light, Self::Standard, Self::Heavy, Self::Top];

    /// Finds the cheapest tier with a matching pattern, so that a `-mini` of an expensive family is light.
    /// `patterns` has a list for each tier, in order.
    pub fn of(model: &str, patterns: &[impl AsRef<[String]>]) -> Option<Self> {
        Self::ALL.into_iter().zip(patterns).find(|(_, patterns)| holds(patterns.as_ref(), model)).map(|(tier, _)| tier)
    }
}

/// Names the most capable of a client's models that is within a ceiling, worded to follow "Call again with".
pub fn suggestion(models: &[String], ceiling: Tier, tier_of: impl Fn(&str) -> Option<Tier>) -> String {
    let allowed = models.iter().filter_map(|model| Some((tier_of(model).filter(|&tier| tier <= ceiling)?, model)));
    let best = allowed.rev().max_by_key(|&(tier, _)| tier as u8);
    best.map_or_else(
        || "your least expensive model".into(),
        |(_, model)| format!("the model {model}, or a cheaper one"),
    )
}

/// Whether one of a tier's glob patterns matches the model, in any letter case.
pub fn holds(patterns: &[String], model: &str) -> bool {
    let any_case = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
    patterns
        .iter()
        .any(|pattern| Pattern::new(pattern).is_ok_and(|pattern| pattern.matches_with(model.trim(), any_case)))
}
