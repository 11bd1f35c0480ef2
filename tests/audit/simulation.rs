//! `simulate`.

use serde_json::json;

use super::rollout::Rollout;
use super::{edit, text_of};
use crate::support::{User, columns, files_under, fixture, incident};

fn rulings(user: &User, arguments: &[&str]) -> Vec<String> {
    let ran = user.run(&[&["simulate", "--json"], arguments].concat());
    assert_eq!(ran.code, Some(0), "{ran:#?}");
    columns(&ran.json()["spawns"], &["verdict", "rule", "totalTokens"])
}

#[test]
fn every_spawn_of_the_incident_is_denied_and_nothing_is_stored() {
    let user = User::new();
    insta::assert_snapshot!(user.run(&["simulate", &incident()]).stdout);
    let summary = &user.run(&["simulate", "--json", &incident()]).json()["summary"];
    assert_eq!((&summary["denied"], &summary["deniedChildTokens"]), (&json!(9), &json!(22_407_863)));
    assert_eq!(files_under(&user.home), [] as [std::path::PathBuf; 0]);
}

#[test]
fn past_sessions_meet_the_budget_and_the_retry_rule_on_every_client() {
    let user = User::new();
    let replay = |folder: &str| rulings(&user, &[&text_of(&fixture(folder))]);
    let fanout = ["denied full-history 4460", "allowed null 9930", "allowed null 0", "denied dearer-retry 10520"];
    // The retry names the parent's own model under 0.145, which leaves its effort too high.
    assert_eq!([replay("codex/rollouts/fanout"), replay("codex/rollouts/legacy-0.145")], [fanout; 2]);
    assert_eq!(replay("copilot/logs/failed-retry"), ["allowed null 0", "denied dearer-retry 13396"]);
    assert_eq!(replay("claude-code/logs/fanout"), ["allowed null 13748", "allowed null 13436"]);
}

#[test]
fn the_children_of_a_denied_child_never_start() {
    let user = User::new();
    let nested = text_of(&fixture("codex/rollouts/nested"));
    assert_eq!(
        rulings(&user, &[&nested]),
        ["allowed null 0", "denied full-history 12200", "denied parent-denied 6480"]
    );
}

#[test]
fn it_uses_todays_settings_and_those_of_the_sessions_project() {
    let user = User::new();
    let root = Rollout::root("+agents Go.").spawn("a", json!({})).spawn("b", json!({})).save(&user);
    Rollout::child("a").request(90, 0).save(&user);
    assert_eq!(rulings(&user, &[]), ["allowed null 100", "allowed null null"]);
    edit(&root, |text| text.replace("/home/dev/project", &text_of(&user.project)));
    user.write("my project/.subwarden/config.toml", "budget.max_children = 1");
    assert_eq!(rulings(&user, &[]), ["allowed null 100", "denied over-budget null"]);
    for mode in ["warn", "observe"] {
        user.write(".config/subwarden/config.toml", format!("budget.mode = \"{mode}\""));
        assert_eq!(rulings(&user, &[]), ["allowed null 100", "warned over-budget null"]);
    }
}

#[test]
fn without_the_prompt_or_the_call_the_answer_is_unknown() {
    let user = User::new();
    Rollout::child("a").request(90, 0).save(&user);
    assert_eq!(rulings(&user, &[]), ["unknown null 100"]);
    let root = Rollout::root("Go.").spawn("a", json!({})).save(&user);
    assert_eq!(rulings(&user, &[]), ["denied no-opt-in 100"]);
    edit(&root, |text| text.replace("UserMessage", "Removed"));
    assert_eq!(rulings(&user, &[]), ["unknown null 100"]);
    insta::assert_snapshot!(user.run(&["simulate"]).stdout);
}
