//! The `[contracts]` section.

use serde::Deserialize;

use crate::contract::Phase;
use crate::region::names_meet;

#[derive(Deserialize)]
pub struct Settings {
    pub(crate) mode: Mode,
    pub(crate) required: bool,
    pub(crate) single_writer: bool,
    lease_minutes: u32,
    pub(crate) discovery_reads: u32,
    pub(crate) discovery_turns: u32,
    pub(crate) calls_before_write: u32,
    pub(crate) turns_before_write: u32,
    pub(crate) extra_reads: u32,
    pub(crate) max_report_words: u32,
    pub(crate) max_report_characters: u32,
    pub(crate) check_commands: Vec<String>,
    pub(crate) scratch_paths: Vec<String>,
    discovery_max_tier: Tier,
    implementation_max_tier: Tier,
    validation_max_tier: Tier,
    light_models: Vec<String>,
    standard_models: Vec<String>,
    heavy_models: Vec<String>,
    top_models: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Enforce,
    Warn,
    Observe,
}

/// Cheapest first.
#[derive(Clone, Copy, PartialEq, PartialOrd, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Light,
    Standard,
    Heavy,
    Top,
}

impl Settings {
    /// At least a minute, since a lease of nothing would turn ownership off unannounced.
    pub(crate) fn lease_ms(&self) -> u64 {
        u64::from(self.lease_minutes.max(1)) * 60_000
    }

    pub(crate) fn ceiling(&self, phase: Phase) -> Tier {
        match phase {
            Phase::Discovery => self.discovery_max_tier,
            Phase::Implementation => self.implementation_max_tier,
            Phase::Validation => self.validation_max_tier,
        }
    }

    /// The cheapest tier with a matching pattern, so that a `-mini` of a dear family is light.
    pub(crate) fn tier(&self, model: &str) -> Option<Tier> {
        [Tier::Light, Tier::Standard, Tier::Heavy, Tier::Top]
            .into_iter()
            .find(|&tier| self.patterns(tier).iter().any(|pattern| names_meet(pattern, model.trim())))
    }

    pub(crate) fn patterns(&self, tier: Tier) -> &[String] {
        match tier {
            Tier::Light => &self.light_models,
            Tier::Standard => &self.standard_models,
            Tier::Heavy => &self.heavy_models,
            Tier::Top => &self.top_models,
        }
    }
}
