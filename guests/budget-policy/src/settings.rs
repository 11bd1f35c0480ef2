//! The `[budget]` section of the configuration, including the price tiers of models.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};
pub use subwarden_sdk::tiers::Tier;
pub use subwarden_sdk::v0_2::mode::Mode;
use subwarden_sdk::v0_2::{Effort, Gate, GateMode};

#[derive(Deserialize)]
pub struct Settings {
    pub mode: Mode,
    pub ask: Ask,
    pub max_children: u32,
    pub max_requested_children: u32,
    pub plan_mode_children: u32,
    pub max_depth: u32,
    pub max_retries: u32,
    pub max_follow_ups: u32,
    alert_tokens: u64,
    max_child_tokens: u64,
    max_child_cost: f64,
    max_child_calls: u32,
    max_child_minutes: u32,
    max_repeated_calls: u32,
    pub max_turn_tokens: u64,
    pub max_turn_cost: f64,
    pub max_session_tokens: u64,
    pub max_session_cost: f64,
    /// By each role's name in lower case.
    #[serde(default)]
    roles: BTreeMap<String, RoleSettings>,
    exempt_roles: Vec<String>,
    pub max_exempt_children: u32,
    pub shell_agents: ShellAgents,
    pub max_model_tier: Tier,
    #[serde(deserialize_with = "effort")]
    pub max_effort: Effort,
    light_models: Vec<String>,
    standard_models: Vec<String>,
    heavy_models: Vec<String>,
    top_models: Vec<String>,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct RoleSettings {
    alert_tokens: Option<u64>,
    max_child_tokens: Option<u64>,
    max_child_cost: Option<f64>,
    max_child_calls: Option<u32>,
    max_child_minutes: Option<u32>,
    max_repeated_calls: Option<u32>,
}

/// What one subagent may use. 0 means no limit.
pub struct SubagentLimits {
    pub alert_tokens: u64,
    pub tokens: u64,
    pub cost: f64,
    pub calls: u32,
    pub minutes: u32,
    pub repeated_calls: u32,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ask {
    Never,
    Unsure,
    Always,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ShellAgents {
    Deny,
    Warn,
}

fn effort<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Effort, D::Error> {
    String::deserialize(deserializer).map(|name| Effort::from_name(&name))
}

impl Settings {
    /// Returns how many subagents of any role this turn may start.
    pub fn limit(&self, gate: &Gate) -> u32 {
        if gate.mode == GateMode::Off || gate.only_roles { 0 } else { self.workflow_limit(gate) }
    }

    /// Returns how many subagents this turn's workflows may run. `+workflow` needs no other opt-in.
    pub fn workflow_limit(&self, gate: &Gate) -> u32 {
        gate.children.map_or(self.max_children, |stated| stated.min(self.max_requested_children))
    }

    pub fn limits_for(&self, role: Option<&str>) -> SubagentLimits {
        let own = role.and_then(|role| self.roles.get(&role.trim().to_lowercase())).copied().unwrap_or_default();
        SubagentLimits {
            alert_tokens: own.alert_tokens.unwrap_or(self.alert_tokens),
            tokens: own.max_child_tokens.unwrap_or(self.max_child_tokens),
            cost: own.max_child_cost.unwrap_or(self.max_child_cost),
            calls: own.max_child_calls.unwrap_or(self.max_child_calls),
            minutes: own.max_child_minutes.unwrap_or(self.max_child_minutes),
            repeated_calls: own.max_repeated_calls.unwrap_or(self.max_repeated_calls),
        }
    }

    pub fn exempts(&self, role: Option<&str>) -> bool {
        role.is_some_and(|role| self.exempt_roles.iter().any(|exempt| exempt.eq_ignore_ascii_case(role.trim())))
    }

    pub fn tier(&self, model: &str) -> Option<Tier> {
        Tier::of(model, &Tier::ALL.map(|tier| self.patterns(tier)))
    }

    fn patterns(&self, tier: Tier) -> &[String] {
        match tier {
            Tier::Light => &self.light_models,
            Tier::Standard => &self.standard_models,
            Tier::Heavy => &self.heavy_models,
            Tier::Top => &self.top_models,
        }
    }
}
