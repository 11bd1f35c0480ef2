//! Sorting models into the price tiers that the user configures.

use glob::{MatchOptions, Pattern};

/// Whether one of a tier's glob patterns matches the model, in any letter case.
pub fn holds(patterns: &[String], model: &str) -> bool {
    let any_case = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
    patterns
        .iter()
        .any(|pattern| Pattern::new(pattern).is_ok_and(|pattern| pattern.matches_with(model.trim(), any_case)))
}
