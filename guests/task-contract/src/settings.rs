//! The `[contracts]` section.

use serde::Deserialize;
use subwarden_sdk::{Session, tiers};

use crate::contract::Phase;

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
}

impl Tier {
    /// The cheapest with a matching pattern, so that a `-mini` of a dear family is light.
    pub fn of(model: &str, session: &Session) -> Option<Self> {
        let mut tiers = [Self::Light, Self::Standard, Self::Heavy, Self::Top].into_iter().zip(session.model_tiers());
        tiers.find(|(_, patterns)| tiers::holds(patterns, model)).map(|(tier, _)| tier)
    }

    pub fn patterns(self, session: &Session) -> Vec<String> {
        session.model_tiers().into_iter().nth(self as usize).unwrap_or_default()
    }
}
