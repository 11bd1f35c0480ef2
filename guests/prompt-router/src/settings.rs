//! The `[router]` section. `packs` is not here: it reaches the router compiled into the index.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Settings {
    pub default_mode: DefaultMode,
    pub opt_in_commands: Vec<String>,
    pub hints: bool,
    pub load_agents_md: bool,
    pub fallback_root: String,
    pub child_notice: bool,
    /// Reminders whose check denies, whatever their level.
    pub block: Vec<String>,
    /// Tools, and openings of statements, that pass every check.
    pub block_allow: Vec<String>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum DefaultMode {
    Off,
    Requested,
}
