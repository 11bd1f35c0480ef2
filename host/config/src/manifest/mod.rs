//! What a component declares about itself, in TOML embedded in its bytes.

mod adapter;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Deserializer};
use subwarden_sandbox::{Glob, Limits, Source};
use subwarden_world::versions::World;
use subwarden_world::{EffectKind, EventKind, NamedKind};

use crate::project_files::stays_inside;
use crate::{Key, Schema, SummaryLine};

pub use adapter::{
    AdapterRole, ClientHome, ClientPlugins, Edits, Folders, Instructions, LogPlaces, ManagedFolder, Table,
};

const SECTION: &str = "subwarden-manifest";

/// The most that a manifest may ask for. A few slow calls must still fit a client's timeout.
const MAX_LIMITS: Requested = Requested { time_ms: 10_000, memory_mib: 1024, output_kib: 256 << 10 };

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub name: String,
    pub version: String,
    pub description: String,
    pub policy: Option<PolicyRole>,
    pub adapter: Option<AdapterRole>,
    pub classifier: Option<ClassifierRole>,
    pub indexer: Option<IndexerRole>,
    pub rules: Option<RulesRole>,
    pub contracts: Option<ContractsRole>,
    #[serde(default)]
    limits: Requested,
    #[serde(default)]
    pub read: Scopes,
    pub settings: Option<Schema>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PolicyRole {
    pub events: Vec<NamedKind>,
    /// Events that the policy sees only while the index asks for them. A shell command that names a client's program
    /// is such an event too.
    #[serde(default)]
    pub events_on_demand: Vec<NamedKind>,
    /// Events that it sees only from a subagent, while the gate is open, or once it has state in the session.
    #[serde(default)]
    pub events_while_delegating: Vec<NamedKind>,
    /// Events that it sees only from a subagent.
    #[serde(default)]
    pub events_from_subagents: Vec<NamedKind>,
    pub effects: Vec<EffectKind>,
    /// What `install` tells the user about the policy.
    #[serde(default)]
    pub summary: Vec<SummaryLine>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IndexerRole {
    /// The policy that reads the index, and whose settings it is built with.
    pub serves: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RulesRole {
    /// The files of a project that the host lists for it.
    #[serde(deserialize_with = "globs")]
    pub files: Vec<Glob>,
    /// The only files of a project that its plans may change.
    #[serde(deserialize_with = "globs")]
    pub writes: Vec<Glob>,
    /// The setting that names a team's policy folder.
    pub policy_setting: String,
}

impl RulesRole {
    pub fn may_write(&self, path: &Path) -> bool {
        self.writes.iter().any(|glob| glob.shows_file(path))
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ContractsRole {
    /// Where a project keeps its contracts.
    pub folder: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClassifierRole {
    /// The rules of its findings, so that a mistyped `--fail-on` is an error and not a pass.
    pub findings: Vec<String>,
    /// The rules whose findings the HTML report marks on a thread, each with its label.
    #[serde(default)]
    pub badges: BTreeMap<String, String>,
    /// The text setting that names the user's price table.
    pub prices_setting: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scopes {
    #[serde(deserialize_with = "globs")]
    pub project: Vec<Glob>,
    #[serde(deserialize_with = "globs")]
    pub client_home: Vec<Glob>,
    /// Files under the user's home folder. Only an adapter is granted them.
    #[serde(deserialize_with = "globs")]
    pub home: Vec<Glob>,
    /// Files in the client's managed folder. An adapter is granted them only to check the client's set-up.
    #[serde(deserialize_with = "globs")]
    pub managed: Vec<Glob>,
    /// Files in the working folder, if that is below the project's root. They are granted as `managed` ones are.
    #[serde(deserialize_with = "globs")]
    pub working: Vec<Glob>,
    /// Files of the project that can be listed, and not opened.
    #[serde(deserialize_with = "globs")]
    pub project_names: Vec<Glob>,
    #[serde(deserialize_with = "globs")]
    pub index: Vec<Glob>,
    /// In the working folder and those above it, when a session starts.
    #[serde(deserialize_with = "globs")]
    pub upward: Vec<Glob>,
    /// The project's files that any adapter lists under `[adapter.instructions]`.
    pub instruction_files: bool,
    /// For a rule checker, the same in each client's home, and the user's list of roles.
    pub user_instruction_files: bool,
    /// In the folder that one of the component's settings names.
    pub configured: BTreeMap<String, Globs>,
}

#[derive(Debug, Deserialize)]
pub struct Globs(#[serde(deserialize_with = "globs")] pub Vec<Glob>);

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Requested {
    time_ms: u64,
    memory_mib: usize,
    output_kib: usize,
}

impl Default for Requested {
    /// The time limit is several seconds, because on a busy machine a lost verdict is worse than a slow one.
    fn default() -> Self {
        Self { time_ms: 4_000, memory_mib: 64, output_kib: 1024 }
    }
}

impl Manifest {
    /// # Errors
    /// If the component has no manifest, or one that is malformed or asks for too much.
    pub fn of(source: &Source) -> Result<Self> {
        let manifest: Self = toml::from_slice(source.custom_section(SECTION)?).context("its manifest is malformed")?;
        let client = manifest.adapter.as_ref().map(|adapter| &adapter.client);
        client.into_iter().chain([&manifest.name]).try_for_each(|name| Self::check_name(name))?;
        let roles = [
            manifest.policy.is_some(),
            manifest.adapter.is_some(),
            manifest.classifier.is_some(),
            manifest.indexer.is_some(),
        ];
        ensure!(
            roles.into_iter().filter(|&has| has).count() == 1,
            "its manifest must have one of [policy], [adapter], [classifier] and [indexer]"
        );
        manifest.adapter.iter().try_for_each(AdapterRole::check)?;
        ensure!(
            manifest.settings.as_ref().is_none_or(|schema| !schema.section.is_empty()),
            "its settings need a section's name"
        );
        for key in manifest.read.configured.keys() {
            // Otherwise the component could choose a folder that the user never sees in a review.
            let setting = manifest.settings.as_ref().and_then(|schema| schema.keys.get(key));
            ensure!(
                setting.is_some_and(Key::is_unset_text),
                "the setting {key} names a folder, so it needs the default \"\" and no choices"
            );
        }
        manifest.contracts.iter().try_for_each(|role| ensure_stays_inside(&role.folder))?;
        let Requested { time_ms, memory_mib, output_kib } = MAX_LIMITS;
        let asked = &manifest.limits;
        ensure!(
            asked.time_ms <= time_ms && asked.memory_mib <= memory_mib && asked.output_kib <= output_kib,
            "its limits exceed time_ms = {time_ms}, memory_mib = {memory_mib} or output_kib = {output_kib}"
        );
        Ok(manifest)
    }

    /// # Errors
    /// If the name is not safe to use in a path and on a command line.
    pub fn check_name(name: &str) -> Result<()> {
        let plain = name.starts_with(|c: char| c.is_ascii_lowercase())
            && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
        ensure!(
            plain && name.len() <= 64,
            "{name:?} must be at most 64 lower-case letters, digits and hyphens, from a letter"
        );
        Ok(())
    }

    /// # Errors
    /// If `other` already has a role that only one component may have.
    pub fn check_compatible_with(&self, other: &Self) -> Result<()> {
        let (name, both) = (&other.name, |holds: fn(&Self) -> bool| holds(self) && holds(other));
        ensure!(!both(|it| it.may(EffectKind::SetGate)), "only {name} may move the gate");
        ensure!(!both(|it| it.indexer.is_some()), "{name} already builds the index");
        ensure!(!both(|it| it.classifier.is_some()), "{name} already builds the audit");
        ensure!(!both(|it| it.rules.is_some()), "{name} already checks the rules");
        ensure!(!both(|it| it.contracts.is_some()), "{name} already keeps the contracts");
        ensure!(!both(Self::states_the_budget), "{name} already has the settings that state the budget (`means`)");
        if let (Some(ours), Some(theirs)) = (&self.adapter, &other.adapter) {
            ensure!(ours.client != theirs.client, "{name} already serves the client {}", ours.client);
        }
        if let (Some(ours), Some(theirs)) = (&self.settings, &other.settings) {
            ensure!(ours.section != theirs.section, "{name} already has the settings under [{}]", ours.section);
        }
        Ok(())
    }

    /// Whether its settings define the budget that other policies, `install` and `audit` use.
    pub fn states_the_budget(&self) -> bool {
        self.settings.iter().flat_map(|schema| schema.keys.values()).any(|key| key.means.is_some())
    }

    pub fn limits(&self) -> Limits {
        let Requested { time_ms, memory_mib, output_kib } = self.limits;
        Limits { time: Duration::from_millis(time_ms), memory: memory_mib << 20, output: output_kib << 10 }
    }

    /// The worlds that the component must export.
    pub fn worlds(&self) -> impl Iterator<Item = World> {
        let adapter = self.adapter.as_ref();
        let claims = [
            (World::Policy, self.policy.is_some()),
            (World::Adapter, adapter.is_some()),
            (World::LogReader, adapter.is_some_and(|adapter| adapter.logs.is_some())),
            (World::RoleKeeper, adapter.is_some_and(|adapter| adapter.roles.is_some())),
            (World::Classifier, self.classifier.is_some()),
            (World::Indexer, self.indexer.is_some()),
            (World::RuleChecker, self.rules.is_some()),
            (World::ContractKeeper, self.contracts.is_some()),
        ];
        claims.into_iter().filter_map(|(world, is_claimed)| is_claimed.then_some(world))
    }

    /// All the kinds of event that the component may see.
    pub fn events(&self) -> impl Iterator<Item = EventKind> {
        self.policy.iter().flat_map(PolicyRole::all_events).map(|kind| kind.0)
    }

    pub fn may(&self, effect: EffectKind) -> bool {
        self.policy.as_ref().is_some_and(|policy| policy.effects.contains(&effect))
    }
}

impl Scopes {
    /// Every list of globs.
    pub fn lists_mut(&mut self) -> impl Iterator<Item = &mut Vec<Glob>> {
        let Self {
            project,
            client_home,
            home,
            managed,
            working,
            project_names,
            index,
            upward,
            configured,
            instruction_files: _,
            user_instruction_files: _,
        } = self;
        let lists = [project, client_home, home, managed, working, project_names, index, upward].into_iter();
        lists.chain(configured.values_mut().map(|globs| &mut globs.0))
    }
}

impl PolicyRole {
    pub fn all_events(&self) -> impl Iterator<Item = &NamedKind> {
        [&self.events, &self.events_on_demand, &self.events_while_delegating, &self.events_from_subagents]
            .into_iter()
            .flatten()
    }
}

fn ensure_stays_inside(path: &str) -> Result<()> {
    ensure!(stays_inside(path.as_ref()) && !path.is_empty(), "{path:?} must be a relative path without `.` or `..`");
    Ok(())
}

fn globs<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Glob>, D::Error> {
    Vec::<String>::deserialize(deserializer)?
        .iter()
        .map(|glob| glob.parse().map_err(serde::de::Error::custom))
        .collect()
}
