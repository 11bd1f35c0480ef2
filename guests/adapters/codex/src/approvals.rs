//! Checks that the user has approved our entries, without which Codex skips them in silence.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use subwarden_sdk::setup::{Entry, Survey};
use subwarden_sdk::v0_2::Check;

const ID: &str = "trusted";

const APPROVE: &str = "Start `codex` and approve the hooks when it asks, or under /hooks.";

/// `config` is the user's, which holds the approvals.
pub fn check(survey: &mut Survey, config: &Value) {
    let mut projects = config["projects"].as_object().into_iter().flatten();
    let is_trusted = projects.any(|(folder, it)| survey.has_project_within(folder) && it["trust_level"] == "trusted");
    if !is_trusted && survey.entries.iter().any(|entry| survey.is_in_project(entry)) {
        let message = "Codex skips this project's hooks, since the project is not trusted.";
        let failure = Check::failure(ID, message, "Start `codex` and trust the project when it asks.");
        survey.turn_off(failure, Survey::is_in_project);
    }
    let is_skipped = |survey: &Survey, entry: &Entry| !is_approved(survey, entry, config);
    let skipped: Vec<_> =
        survey.entries.iter().filter(|entry| is_skipped(survey, entry)).map(|entry| entry.event.as_str()).collect();
    if !skipped.is_empty() {
        let which = if skipped.len() == survey.entries.len() { "all of them".into() } else { skipped.join(", ") };
        let message = format!("Codex silently skips entries that are not approved, or are switched off: {which}.");
        let failure = Check::failure(ID, message, APPROVE);
        survey.turn_off(failure, is_skipped);
    }
    // Codex also ties a plugin's approval to a hash of its files, and does not document how that is computed.
    if survey.entries.iter().all(|entry| entry.is_from_plugin() && !is_skipped(survey, entry)) {
        let message =
            "You have approved the plugin, but each update of it needs a new approval, which cannot be checked.";
        survey.checks.push(Check::warning(ID, message, APPROVE));
    }
    let message = match survey.entries.iter().all(|entry| survey.is_managed(entry)) {
        true => "Managed entries need no approval.",
        false => "You have approved every entry.",
    };
    survey.confirm(ID, message);
}

fn is_approved(survey: &Survey, entry: &Entry, config: &Value) -> bool {
    let (event, (group, place)) = (snake_case(&entry.event), entry.position);
    let (place, hash) = (format!(":{event}:{group}:{place}"), trust_hash(&event, entry));
    let is_file = |file: &str| match entry {
        _ if entry.is_from_plugin() => file.starts_with("subwarden@"),
        _ if survey.is_in_project(entry) => file.replace('\\', "/") == entry.file.replace('\\', "/"),
        // Codex resolves links in its home's path, so the user's own file is matched by its name.
        _ => file.rsplit(['/', '\\']).next() == entry.file.rsplit('/').next(),
    };
    let mut records = config["hooks"]["state"].as_object().into_iter().flatten();
    survey.is_managed(entry)
        || records.any(|(key, record)| {
            key.strip_suffix(&place).is_some_and(is_file)
                && record["trusted_hash"] == hash
                && record["enabled"] != false
                && (!entry.is_from_plugin() || record["trusted_content_hash"].is_string())
        })
}

/// Computes the hash that Codex stores for an approved entry: SHA-256 of this JSON, compact and with sorted keys.
fn trust_hash(event: &str, Entry { handler, matcher, .. }: &Entry) -> String {
    const DEFAULT_TIMEOUT: u64 = 600;
    let (is_async, timeout) = (handler["async"] == true, handler["timeout"].as_u64().unwrap_or(DEFAULT_TIMEOUT));
    let mut identity = json!({
        "event_name": event,
        "hooks": [{ "async": is_async, "command": handler["command"], "timeout": timeout, "type": handler["type"] }],
    });
    if let Some(matcher) = matcher {
        identity["matcher"] = matcher.clone();
    }
    format!("sha256:{:x}", Sha256::digest(identity.to_string()))
}

fn snake_case(name: &str) -> String {
    let spelt = name.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain([c.to_ascii_lowercase()]));
    spelt.skip(1).collect()
}
