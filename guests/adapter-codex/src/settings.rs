//! The parts of Codex's own configuration that decide what a child runs on.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use subwarden_sdk::roles;
use subwarden_sdk::setup::HOME;

/// The folders that hold Codex configuration, the one that wins first.
const LAYERS: [&str; 2] = ["/project/.codex", HOME];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    agents: Agents,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Agents {
    default_subagent_model: Option<String>,
    default_subagent_reasoning_effort: Option<String>,
    #[serde(flatten)]
    others: BTreeMap<String, Declared>,
}

/// `[agents]` mixes plain settings with tables that declare roles.
#[derive(Deserialize)]
#[serde(untagged)]
enum Declared {
    Role { config_file: String },
    Other(serde::de::IgnoredAny),
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Role {
    name: Option<String>,
    pub model: Option<String>,
    pub model_reasoning_effort: Option<String>,
}

pub struct Settings(Vec<(&'static str, Agents)>);

impl Settings {
    /// Codex itself does not start on a file that is broken, so one reads as empty.
    pub fn read() -> Self {
        let layer = |folder| Some((folder, read::<Config>(&Path::new(folder).join("config.toml"))?.agents));
        Self(LAYERS.into_iter().filter_map(layer).collect())
    }

    pub fn default_model(&self) -> Option<&String> {
        self.0.iter().find_map(|(_, agents)| agents.default_subagent_model.as_ref())
    }

    pub fn default_effort(&self) -> Option<&String> {
        self.0.iter().find_map(|(_, agents)| agents.default_subagent_reasoning_effort.as_ref())
    }

    pub fn role(&self, name: &str) -> Option<Role> {
        let declared = self.0.iter().find_map(|(folder, agents)| match agents.others.get(name)? {
            // A file outside the grants may pin anything, and a model with no tier counts as dear.
            Declared::Role { config_file } => read(&Path::new(folder).join(config_file))
                .or_else(|| Some(Role { model: Some(format!("the model in {config_file}")), ..Role::default() })),
            Declared::Other(_) => None,
        });
        declared.or_else(|| {
            let files = roles::files_under(&["/project/.codex/agents", "/client/agents"]).into_iter();
            files.filter_map(|file| read::<Role>(&file)).find(|role| role.name.as_deref() == Some(name))
        })
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    toml::from_str(&fs::read_to_string(path).ok()?).ok()
}
