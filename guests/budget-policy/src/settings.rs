//! The `[budget]` section of the configuration, including the price tiers of models.

use serde::{Deserialize, Deserializer};
pub use subwarden_sdk::tiers::Tier;
pub use subwarden_sdk::v0_2::mode::Mode;
use subwarden_sdk::v0_2::{Effort, Gate, GateMode};

#[derive(Deserialize)]
pub struct Settings {
    pub mode: Mode,
    pub max_children: u32,
    pub max_requested_children: u32,
    pub max_depth: u32,
    pub max_retries: u32,
    pub max_follow_ups: u32,
    exempt_roles: Vec<String>,
    pub max_model_tier: Tier,
    #[serde(deserialize_with = "effort")]
    pub max_effort: Effort,
    light_models: Vec<String>,
    standard_models: Vec<String>,
    heavy_models: Vec<String>,
    top_models: Vec<String>,
}

fn effort<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Effort, D::Error> {
    String::deserialize(deserializer).map(|name| Effort::from_name(&name))
}

impl Settings {
    /// Returns how many subagents this turn may start.
    pub fn limit(&self, gate: &Gate) -> u32 {
        match (gate.mode, gate.children) {
            (GateMode::Off, _) => 0,
            (_, Some(stated)) => stated.min(self.max_requested_children),
            (_, None) => self.max_children,
        }
    }

    pub fn exempts(&self, role: Option<&str>) -> bool {
        role.is_some_and(|role| self.exempt_roles.iter().any(|exempt| exempt.eq_ignore_ascii_case(role.trim())))
    }

    pub fn tier(&self, model: &str) -> Option<Tier> {
        Tier::of(model, &Tier::ALL.map(|tier| self.patterns(tier)))
    }

    pub fn patterns(&self, tier: Tier) -> &[String] {
        match tier {
            Tier::Light => &self.light_models,
            Tier::Standard => &self.standard_models,
            Tier::Heavy => &self.heavy_models,
            Tier::Top => &self.top_models,
        }
    }
}
