//! The `[budget]` section of the configuration, including the price tiers of models.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};
pub use subwarden_sdk::tiers::Tier;
pub use subwarden_sdk::v0_2::mode::Mode;
use subwarden_sdk::v0_2::{Effort, Gate, GateMode};

pub const LOCKED: &str = "An administrator has locked that limit.";

#[derive(Deserialize)]
#[serde(remote = "Self")]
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
    max_turn_tokens: u64,
    max_turn_cost: f64,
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
    /// The keys that an administrator has locked.
    #[serde(default)]
    locked: Vec<String>,
}

/// A locked number of subagents also bounds the other number, which could otherwise get around it.
impl<'de> Deserialize<'de> for Settings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut settings = Self::deserialize(deserializer)?;
        if let Some(most) = settings.locked_children() {
            settings.max_children = settings.max_children.min(most);
            settings.max_requested_children = settings.max_requested_children.min(most);
        }
        Ok(settings)
    }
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

    /// The most subagents that a turn may start by any kind of consent, if an administrator has locked a number.
    pub fn locked_children(&self) -> Option<u32> {
        let limits = [("max_children", self.max_children), ("max_requested_children", self.max_requested_children)];
        limits.into_iter().filter(|(key, _)| self.is_locked(key)).map(|(_, limit)| limit).min()
    }

    /// The turn's limit on tokens, given the one in its prompt.
    pub fn turn_tokens(&self, stated: Option<u64>) -> u64 {
        self.stated_or_set("max_turn_tokens", stated, self.max_turn_tokens)
    }

    /// The turn's limit on cost, given the one in its prompt.
    pub fn turn_cost(&self, stated: Option<f64>) -> f64 {
        self.stated_or_set("max_turn_cost", stated, self.max_turn_cost)
    }

    /// A prompt can only tighten a locked limit. 0 means no limit.
    fn stated_or_set<T: Copy + Default + PartialOrd>(&self, key: &str, stated: Option<T>, set: T) -> T {
        let is_free = !self.is_locked(key) || set == T::default();
        stated.filter(|&stated| is_free || stated > T::default() && stated < set).unwrap_or(set)
    }

    /// The advice on how to loosen a key, unless the user cannot follow it.
    pub fn advice(&self, key: &str, advice: &'static str) -> &'static str {
        if self.is_locked(key) { LOCKED } else { advice }
    }

    fn is_locked(&self, key: &str) -> bool {
        self.locked.iter().any(|locked| locked == key)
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
