//! Reads and renders Codex's role files. Each role is one TOML file.

use serde::Deserialize;
use subwarden_sdk::roles::{InstalledRole, Role, RoleFile, RoleKeeper};
use subwarden_sdk::setup::HOME;

use crate::Codex;
use crate::settings::Settings;

const BUILT_IN: [(&str, &str); 3] = [
    ("default", "A general agent for any bounded task."),
    ("explorer", "Answers narrow questions about the codebase."),
    ("worker", "Implements a bounded change."),
];

impl RoleKeeper for Codex {
    fn installed() -> Vec<InstalledRole> {
        Settings::read().roles().into_iter().chain(BUILT_IN.map(InstalledRole::built_in)).collect()
    }

    /// The catalog is only there once Codex has fetched it.
    fn models() -> Vec<String> {
        #[derive(Deserialize)]
        struct Catalog {
            models: Vec<Model>,
        }
        #[derive(Deserialize)]
        struct Model {
            slug: String,
        }
        let catalog = std::fs::read(format!("{HOME}/models_cache.json"))
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok());
        catalog.into_iter().flat_map(|Catalog { models }| models).map(|model| model.slug).collect()
    }

    fn render(role: &Role) -> RoleFile {
        let mut file = toml_edit::DocumentMut::new();
        for (key, value) in [
            ("name", Some(role.name.as_str())),
            ("description", Some(&role.purpose)),
            ("model", role.model.as_deref()),
            ("model_reasoning_effort", role.effort.as_deref()),
            // Codex does not apply this setting to a subagent, so the role's instructions repeat it.
            ("sandbox_mode", role.read_only.then_some("read-only")),
            ("developer_instructions", Some(&role.instructions)),
        ] {
            if let Some(value) = value {
                file[key] = toml_edit::value(value);
            }
        }
        RoleFile { path: format!(".codex/agents/{}.toml", role.name), content: format!("# {{stamp}}\n{file}") }
    }
}
