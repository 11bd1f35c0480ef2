//! Reads the parts of Codex's own configuration that decide a subagent's model and effort.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use subwarden_sdk::roles::{self, InstalledRole};
use subwarden_sdk::setup::HOME;

/// The folders that hold Codex configuration, from highest precedence to lowest.
const LAYERS: [&str; 2] = ["/project/.codex", HOME];

const ROLE_FOLDERS: [&str; 2] = ["/project/.codex/agents", "/client/agents"];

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
    #[serde(alias = "max_threads")]
    max_concurrent_threads_per_session: Option<u32>,
    #[serde(flatten)]
    others: BTreeMap<String, Declared>,
}

/// `[agents]` mixes plain settings with tables that declare roles.
#[derive(Deserialize)]
#[serde(untagged)]
enum Declared {
    Role { config_file: String, description: Option<String> },
    Other(serde::de::IgnoredAny),
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Role {
    name: Option<String>,
    description: Option<String>,
    pub model: Option<String>,
    pub model_reasoning_effort: Option<String>,
    pub service_tier: Option<String>,
}

pub struct Settings(Vec<(&'static str, Agents)>);

impl Settings {
    /// An invalid file is treated as empty, because Codex itself does not start with one.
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

    pub fn concurrency_cap(&self) -> Option<u32> {
        self.0.iter().find_map(|(_, agents)| agents.max_concurrent_threads_per_session)
    }

    /// Returns the roles that the settings declare, followed by those in the role folders.
    pub fn roles(&self) -> Vec<InstalledRole> {
        let installed = |file: &Path, name: Option<&String>, description: Option<&String>| {
            let role: Role = read(file)?;
            let description = description.cloned().or(role.description).unwrap_or_default();
            Some(InstalledRole {
                name: name.cloned().or(role.name)?,
                description,
                file: Some(file.to_str()?.into()),
                model: role.model,
            })
        };
        let declared = self.0.iter().flat_map(|(folder, agents)| {
            agents.others.iter().filter_map(move |(name, declared)| match declared {
                Declared::Role { config_file, description } => {
                    installed(&Path::new(folder).join(config_file), Some(name), description.as_ref())
                }
                Declared::Other(_) => None,
            })
        });
        declared
            .chain(roles::files_under(&ROLE_FOLDERS).iter().filter_map(|file| installed(file, None, None)))
            .collect()
    }

    pub fn role(&self, name: &str) -> Option<Role> {
        let declared = self.0.iter().find_map(|(folder, agents)| match agents.others.get(name)? {
            // A file that we may not read could pin any model. This placeholder has no tier, so it counts as expensive.
            Declared::Role { config_file, .. } => read(&Path::new(folder).join(config_file))
                .or_else(|| Some(Role { model: Some(format!("the model in {config_file}")), ..Role::default() })),
            Declared::Other(_) => None,
        });
        declared.or_else(|| {
            let files = roles::files_under(&ROLE_FOLDERS).into_iter();
            files.filter_map(|file| read::<Role>(&file)).find(|role| role.name.as_deref() == Some(name))
        })
    }
}

/// The ids of the plugins that are turned on.
pub fn plugins() -> Vec<String> {
    #[derive(Deserialize)]
    struct Config {
        plugins: BTreeMap<String, Plugin>,
    }
    #[derive(Deserialize)]
    struct Plugin {
        enabled: Option<bool>,
    }
    let plugins = read::<Config>(&Path::new(HOME).join("config.toml")).into_iter().flat_map(|config| config.plugins);
    plugins.filter(|(_, plugin)| plugin.enabled != Some(false)).map(|(id, _)| id).collect()
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    toml::from_str(&fs::read_to_string(path).ok()?).ok()
}
