//! The configuration in force: the components' defaults, the machine's file, the user's, and then the project's,
//! which may only tighten until the user trusts it. A key that the machine's file locks can only be tightened.

pub mod bounded;
mod file;
pub mod json_schema;
mod layers;
mod machine;
pub mod manifest;
pub mod prices;
pub mod project_files;
mod schema;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::Serialize;
use subwarden_world::{BudgetMode, Limits, SubagentLimits};

use layers::{LayerRules, LockedValues};
use manifest::Manifest;
use schema::Direction;

/// A limit on exempt subagents that no turn reaches.
const NO_EXEMPT_LIMIT: u32 = 1000;

/// The limit on exempt subagents that `install` writes and `doctor` recommends.
pub const USUAL_EXEMPT_LIMIT: u32 = 4;

pub use layers::Layer;
pub use machine::MachineSettings;
pub use schema::{Key, Meaning, Schema, SummaryLine, Value};

pub const USER_FILE: &str = "config.toml";

/// The host's own keys stand at the top level.
const HOST_SECTION: &str = "";
const ON_ERROR: &str = "on_error";
const RETENTION_DAYS: &str = "retention_days";
const TRACE: &str = "trace";

/// The table within a section that holds the settings of each role.
const ROLES: &str = "roles";

#[derive(Clone, Default)]
pub struct Config {
    /// The keys, each holding the value in force as its `default`.
    sections: BTreeMap<String, BTreeMap<String, Key>>,
    /// The values that are set for a role, by section, role and key. A role's name is in lower case.
    for_roles: BTreeMap<String, BTreeMap<String, BTreeMap<String, Value>>>,
    /// The layer that set each value, by its dotted name.
    layers: BTreeMap<String, Layer>,
    /// By each locked key's dotted name.
    locks: BTreeMap<String, LockedValues>,
    machine_file: PathBuf,
    /// The errors for files and keys that were skipped.
    pub errors: Vec<String>,
    /// The project's settings that were ignored because it is not trusted.
    pub ignored: Vec<String>,
    /// The settings that were ignored because they would loosen a locked key.
    pub overruled: Vec<String>,
}

impl Config {
    /// Never fails: a bad file or key is left out and noted, and the rest applies. `trusted` is the
    /// digest of the project's file that the user agreed to.
    pub fn load<'a>(
        schemas: impl Iterator<Item = &'a Schema>,
        machine: &MachineSettings,
        user_folder: &Path,
        project: Option<&Path>,
        trusted: Option<&str>,
    ) -> Self {
        let user_file = user_folder.join(USER_FILE);
        let mut config = Self::of_machine(schemas, machine).with_users(&user_file, file::read_own(&user_file));
        if let Some(project) = project {
            let text = file::read_confined(project, project_files::SETTINGS);
            let rules = LayerRules {
                layer: Layer::Project,
                may_loosen: text
                    .as_ref()
                    .ok()
                    .zip(trusted)
                    .is_some_and(|(text, trusted)| project_files::digest(text) == trusted),
                has_own_components: text.as_ref().is_ok_and(|text| !text.is_empty())
                    && project.join(project_files::LOCK).symlink_metadata().is_ok(),
            };
            config.apply(rules, &project.join(project_files::SETTINGS), text.and_then(|text| file::parse(&text)));
        }
        config
    }

    /// The defaults under the machine's file alone.
    pub fn of_machine<'a>(schemas: impl Iterator<Item = &'a Schema>, machine: &MachineSettings) -> Self {
        let mut config = Self { sections: sections_of(schemas), machine_file: machine.path.clone(), ..Self::default() };
        config.apply_machine(machine);
        config
    }

    /// Applies a text as the user's file.
    pub fn with_users(mut self, path: &Path, text: Result<String, String>) -> Self {
        let rules = LayerRules { layer: Layer::User, may_loosen: true, has_own_components: false };
        self.apply(rules, path, text.and_then(|text| file::parse(&text)));
        self
    }

    /// Every value in force, with those for roles after their section's own.
    pub fn settings(&self) -> impl Iterator<Item = Setting<'_>> {
        self.sections.iter().flat_map(move |(section, keys)| {
            let general = keys.iter().map(|(key, setting)| (None, key, &setting.default));
            let roles = self.for_roles.get(section).into_iter().flatten();
            let for_roles =
                roles.flat_map(|(role, keys)| keys.iter().map(|(key, value)| (Some(role.as_str()), key, value)));
            general.chain(for_roles).map(move |(role, key, value)| {
                let (locked, key) = (self.locks.contains_key(&dotted(section, None, key)), dotted(section, role, key));
                Setting { layer: self.layers.get(&key).copied().unwrap_or(Layer::Default), key, value, locked }
            })
        })
    }

    /// The layer that set one of a component's keys.
    pub fn layer_of(&self, component: &Manifest, key: &str) -> Layer {
        let layer = component.settings.as_ref().and_then(|schema| self.layers.get(&dotted(&schema.section, None, key)));
        layer.copied().unwrap_or(Layer::Default)
    }

    pub fn is_locked(&self, section: &str, key: &str) -> bool {
        self.locks.contains_key(&dotted(section, None, key))
    }

    /// The declaration of a key.
    ///
    /// # Errors
    /// If there is no such key. The message suggests one.
    pub fn key(&self, section: Option<&str>, key: &str) -> Result<&Key, String> {
        let section = section.unwrap_or(HOST_SECTION);
        self.sections.get(section).and_then(|keys| keys.get(key)).ok_or_else(|| self.suggest(section, key))
    }

    /// Turns configuration errors into a failure. `hook` does not use this, because it must always reply.
    ///
    /// # Errors
    /// If any file or key was left out for a mistake.
    pub fn strict(self) -> Result<Self> {
        ensure!(self.errors.is_empty(), "{}", self.errors.join("\n"));
        Ok(self)
    }

    /// A component's section as a JSON object, with every key. Values for roles are under `roles`, if there are any,
    /// and the names of locked keys under `locked`, if the component asks for them.
    pub fn json_for(&self, component: &Manifest) -> String {
        let values: BTreeMap<_, _> = self.values_of(component).collect();
        let mut json = serde_json::json!(values);
        if let Some(roles) = component.settings.as_ref().and_then(|schema| self.for_roles.get(&schema.section)) {
            json[ROLES] = serde_json::json!(roles);
        }
        if let Some(schema) = component.settings.as_ref().filter(|schema| schema.lists_locked) {
            json[machine::LOCKED] =
                schema.keys.keys().filter(|key| self.is_locked(&schema.section, key)).cloned().collect();
        }
        json.to_string()
    }

    /// One of a component's settings, if it is a text.
    pub fn text_of(&self, component: &Manifest, key: &str) -> Option<&str> {
        match self.values_of(component).find(|(name, _)| *name == key)? {
            (_, Value::Text(text)) => Some(text),
            _ => None,
        }
    }

    /// Overrides a text setting with the value of a command-line flag.
    pub fn set_text(&mut self, component: &Manifest, key: &str, text: &str) {
        let keys = component.settings.as_ref().and_then(|schema| self.sections.get_mut(&schema.section));
        if let Some(key) = keys.and_then(|keys| keys.get_mut(key)) {
            key.default = Value::Text(text.into());
        }
    }

    /// The policy's summary lines that apply under the current settings.
    pub fn summary_of(&self, component: &Manifest) -> Vec<String> {
        let holds = |line: &&SummaryLine| {
            line.when.iter().all(|wanted| self.values_of(component).any(|setting| setting == wanted))
        };
        let fill = |text: String, (name, value): (&String, &Value)| match value {
            Value::Count(count) => text.replace(&format!("{{{name}}}"), &count.to_string()),
            _ => text,
        };
        let lines = component.policy.iter().flat_map(|policy| &policy.summary);
        lines.filter(holds).map(|line| self.values_of(component).fold(line.text.clone(), fill)).collect()
    }

    pub fn limits(&self) -> Limits {
        let count = |meaning| match self.key_that_means(meaning)? {
            (.., Value::Count(count)) => Some(*count),
            _ => None,
        };
        Limits {
            usual_children: count(Meaning::UsualChildren),
            most_children: count(Meaning::MostChildren),
            depth: count(Meaning::Depth),
        }
    }

    /// The limits of a subagent of any role, and then of each role that has some of its own.
    pub fn subagent_limits(&self) -> Vec<SubagentLimits> {
        let of = |role: Option<&String>| {
            let number = |meaning| {
                let (section, name, value) = self.key_that_means(meaning)?;
                role.and_then(|role| self.for_roles.get(section)?.get(role)?.get(name)).unwrap_or(value).number()
            };
            let count = |meaning| number(meaning).unwrap_or(0.0) as u32;
            SubagentLimits {
                role: role.cloned(),
                alert_tokens: count(Meaning::AlertTokens),
                tokens: count(Meaning::ChildTokens),
                calls: count(Meaning::ChildCalls),
                minutes: count(Meaning::ChildMinutes),
                cost: number(Meaning::ChildCost).unwrap_or(0.0),
            }
        };
        [None].into_iter().chain(self.for_roles.values().flat_map(BTreeMap::keys).map(Some)).map(of).collect()
    }

    /// Whether any key that limits what subagents use is set, for all roles or for one.
    pub fn limits_usage(&self) -> bool {
        let is_set = |key: &Key| {
            matches!(key.stricter, Some(Direction::Limit))
                && key.means != Some(Meaning::AlertTokens)
                && key.default.number() > Some(0.0)
        };
        !self.for_roles.is_empty() || self.sections.values().flat_map(BTreeMap::values).any(is_set)
    }

    /// The section and name of the key with this meaning.
    pub fn key_for(&self, meaning: Meaning) -> Option<(&str, &str)> {
        self.key_that_means(meaning).map(|(section, name, _)| (section, name))
    }

    /// The section, name and value of the key that lists exempt roles.
    pub fn exempt_roles(&self) -> Option<(&str, &str, &[String])> {
        match self.key_that_means(Meaning::ExemptRoles)? {
            (section, name, Value::List(roles)) => Some((section, name, roles)),
            _ => None,
        }
    }

    /// The section and name of the key that limits exempt subagents, if it is not below its default.
    pub fn unset_exempt_limit(&self) -> Option<(&str, &str)> {
        match self.key_that_means(Meaning::ExemptChildren)? {
            (section, name, Value::Count(limit)) if *limit >= NO_EXEMPT_LIMIT => Some((section, name)),
            _ => None,
        }
    }

    /// Whether this is the policy that keeps the budget, and it is set to deny.
    pub fn enforces_budget(&self, policy: &Manifest) -> bool {
        let mut keys = policy.settings.iter().flat_map(|schema| &schema.keys);
        keys.any(|(name, key)| key.means == Some(Meaning::BudgetMode) && self.text_of(policy, name) == Some("enforce"))
    }

    /// The patterns of each tier of models, cheapest first.
    pub fn model_tiers(&self) -> Vec<Vec<String>> {
        let patterns = |tier| match self.key_that_means(tier)? {
            (.., Value::List(patterns)) => Some(patterns.clone()),
            _ => None,
        };
        let tiers = [Meaning::LightModels, Meaning::StandardModels, Meaning::HeavyModels, Meaning::TopModels];
        tiers.into_iter().filter_map(patterns).collect()
    }

    /// None if no installed policy keeps a budget.
    pub fn budget_mode(&self) -> Option<BudgetMode> {
        let (.., mode) = self.key_that_means(Meaning::BudgetMode)?;
        Some(match mode {
            Value::Text(mode) if mode == "enforce" => BudgetMode::Enforce,
            Value::Text(mode) if mode == "warn" => BudgetMode::Warn,
            Value::Text(mode) if mode == "observe" => BudgetMode::Observe,
            other => BudgetMode::Other(serde_json::json!(other).to_string()),
        })
    }

    fn key_that_means(&self, meaning: Meaning) -> Option<(&str, &str, &Value)> {
        self.sections.iter().find_map(|(section, keys)| {
            let (name, key) = keys.iter().find(|(_, key)| key.means == Some(meaning))?;
            Some((section.as_str(), name.as_str(), &key.default))
        })
    }

    fn values_of(&self, component: &Manifest) -> impl Iterator<Item = (&String, &Value)> {
        let keys = component.settings.as_ref().and_then(|schema| self.sections.get(&schema.section));
        keys.into_iter().flatten().map(|(name, key)| (name, &key.default))
    }

    /// Whether a spawn is denied when any policy could not check it.
    pub fn fails_closed(&self) -> bool {
        matches!(self.host_value(ON_ERROR), Value::Text(choice) if choice == "deny")
    }

    /// How long sessions and journal entries are kept. None means forever.
    pub fn retention(&self) -> Option<Duration> {
        match self.host_value(RETENTION_DAYS) {
            &Value::Count(days @ 1..) => Some(Duration::from_secs(u64::from(days) * 24 * 60 * 60)),
            _ => None,
        }
    }

    pub fn traces(&self) -> bool {
        *self.host_value(TRACE) == Value::Switch(true)
    }

    fn host_value(&self, key: &str) -> &Value {
        &self.sections[HOST_SECTION][key].default
    }
}

/// One value in force, for `subwarden config`.
#[derive(Serialize)]
pub struct Setting<'a> {
    pub key: String,
    pub value: &'a Value,
    pub layer: Layer,
    pub locked: bool,
}

fn dotted(section: &str, role: Option<&str>, key: &str) -> String {
    match role {
        Some(role) => format!("{section}.{ROLES}.{role}.{key}"),
        None if section == HOST_SECTION => key.to_owned(),
        None => format!("{section}.{key}"),
    }
}

fn sections_of<'a>(schemas: impl Iterator<Item = &'a Schema>) -> BTreeMap<String, BTreeMap<String, Key>> {
    let declared = schemas.map(|schema| (schema.section.clone(), schema.keys.clone()));
    declared.chain([(HOST_SECTION.into(), host_keys())]).collect()
}

fn host_keys() -> BTreeMap<String, Key> {
    let key = |default, description: &str| Key {
        default,
        description: Some(description.into()),
        choices: Vec::new(),
        stricter: None,
        means: None,
        per_role: false,
        locked_with: Vec::new(),
    };
    let on_error = Key {
        choices: vec!["deny".into(), "allow".into()],
        stricter: Some(Direction::Earlier),
        ..key(
            Value::Text("allow".into()),
            "What happens to a spawn that a policy could not check. A spawn that the budget cannot count is always denied.",
        )
    };
    let retention = key(Value::Count(30), "How long sessions and the journal are kept. 0 keeps them forever.");
    let trace = key(Value::Switch(false), "Journal the files that each component opens, and the text that it adds.");
    [(ON_ERROR.into(), on_error), (RETENTION_DAYS.into(), retention), (TRACE.into(), trace)].into()
}
