//! Subwarden as a plugin of the client's own plugin system.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::HookCommand;

/// What the user is told when a session starts, if a shared entry finds no program on `PATH`.
pub const NOT_INSTALLED: &str = "Subwarden is not installed, so subagents are not checked. \
    To get it, run: npm install -g subwarden";

/// The command in the plugin's entries for this client.
pub fn plugin_command(client: &str) -> HookCommand {
    let arguments = ["hook", "--client", client, "--managed-by", "subwarden-plugin"].map(String::from).into();
    HookCommand { binary: "subwarden".into(), arguments, fail_closed: false }
}

/// The marketplaces from which our plugin is switched on under `enabledPlugins`. The first layer that names one decides.
pub fn enabled_plugins(layers: &[(String, Value)]) -> Vec<String> {
    let switches = layers.iter().rev().filter_map(|(_, settings)| settings["enabledPlugins"].as_object()).flatten();
    let ours: BTreeMap<_, _> = switches.filter_map(|(id, on)| Some((id.strip_prefix("subwarden@")?, on))).collect();
    ours.into_iter().filter(|(_, on)| **on == true).map(|(marketplace, _)| marketplace.to_owned()).collect()
}
