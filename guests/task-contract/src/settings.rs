//! The `[contracts]` section.

use serde::Deserialize;
pub use subwarden_sdk::tiers::Tier;
pub use subwarden_sdk::v0_2::mode::Mode;

use crate::contract::Phase;
use crate::paths::PathBase;
use crate::region::Region;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RequiredFields {
    All,
    Goal,
}

#[derive(Deserialize)]
pub struct Settings {
    pub(crate) mode: Mode,
    pub(crate) required: bool,
    pub(crate) fields: RequiredFields,
    shared_paths: Vec<String>,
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

impl Settings {
    /// The lease is at least a minute, because a lease of zero would silently turn ownership off.
    pub(crate) fn lease_ms(&self) -> u64 {
        u64::from(self.lease_minutes.max(1)) * 60_000
    }

    /// Whether the user lets several subagents write all of this region.
    pub(crate) fn is_shared(&self, region: &Region, project: Option<&str>) -> bool {
        let mut paths = self.shared_paths.iter().filter(|path| !path.trim().is_empty());
        paths.any(|path| Region::tree(PathBase { project, cwd: None }.normalise(path)).covers(region))
    }

    pub(crate) fn ceiling(&self, phase: Phase) -> Tier {
        match phase {
            Phase::Discovery => self.discovery_max_tier,
            Phase::Implementation => self.implementation_max_tier,
            Phase::Validation => self.validation_max_tier,
        }
    }
}
