//! The `[router]` settings. `packs` is missing because `catalog-builder` compiles the packs into the index.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Settings {
    pub default_mode: DefaultMode,
    pub opt_in_commands: Vec<String>,
    pub words: bool,
    pub hints: bool,
    pub load_agents_md: bool,
    pub fallback_root: String,
    pub child_notice: bool,
    /// The ids of reminders whose check denies the call, whatever their level.
    pub block: Vec<String>,
    /// Tool names and statement prefixes that are exempt from every check.
    pub block_allow: Vec<String>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum DefaultMode {
    Off,
    Requested,
}
