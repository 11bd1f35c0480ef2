//! A project's looser settings, components and packs, before and after `trust`.

use serde_json::json;

use crate::support::codex::Codex;
use crate::support::guests::{PROBE_MANIFEST, built, with_manifest};
use crate::support::{User, assert_has};

const SETTINGS: &str = "my project/.subwarden/config.toml";
const LOCK: &str = "my project/.subwarden/plugins.lock";

fn ship(user: &User, component: &[u8]) {
    user.pin_in("my project/.subwarden", component);
}

fn trust(user: &User) -> String {
    let ran = user.run(&["trust", "--yes"]);
    assert_eq!(ran.code, Some(0), "{ran:?}");
    ran.stdout
}

#[test]
fn looser_settings_apply_only_while_their_bytes_are_trusted() {
    let user = User::new();
    let admitted = |session| {
        let codex = Codex::with_id(&user, session);
        (codex.prompt("+agents go").user_message().contains("subwarden trust"), codex.admits(5))
    };
    user.write(SETTINGS, "budget.max_children = 3\r\n");
    assert_has(&user.run(&["trust"]).stderr, "--yes");
    assert_eq!(admitted("before"), (true, 2));
    assert_has(&trust(&user), "  | budget.max_children = 3\n");
    assert_eq!(admitted("trusted"), (false, 3));
    user.write(SETTINGS, "budget.max_children = 4\r\n");
    assert_eq!(admitted("changed"), (true, 2));
    trust(&user);
    assert_eq!((user.run(&["trust", "--revoke"]).code, admitted("revoked")), (Some(0), (true, 2)));
}

#[test]
fn a_fresh_clone_runs_no_code_and_wider_grants_need_trust_again() {
    let user = User::new();
    ship(&user, &with_manifest(built("probe"), PROBE_MANIFEST));
    user.write(SETTINGS, "probe = { act = 'deny', argument = 'Not here.' }");
    let codex = Codex::new(&user);
    assert_has(&codex.prompt("+agents=8 go").user_message(), "subwarden trust");
    codex.spawn("told once").assert_silent();
    assert_eq!(user.run(&["rules", "check"]).code, Some(0), "its settings are no mistake");

    assert_has(&trust(&user), "docs/**/*.md");
    codex.spawn("trusted").assert_denied_saying("Not here.");
    let wider = with_manifest(built("probe"), &PROBE_MANIFEST.replace("CLAUDE.md", ".env"));
    user.write("my project/.subwarden/added.wasm", &wider);
    assert_has(&codex.spawn("altered").assert_passed().user_message(), "not the pinned one");
    ship(&user, &wider);
    codex.spawn("pinned anew").assert_passed();
}

#[test]
fn even_a_trusted_project_cannot_replace_disable_or_reach_outside() {
    let user = User::new();
    let refusal = || user.run(&["trust", "--yes"]).stderr;
    ship(
        &user,
        &with_manifest(built("probe"), &PROBE_MANIFEST.replace("name = \"probe\"", "name = \"budget-policy\"")),
    );
    assert_has(&refusal(), "cannot replace budget-policy");
    ship(&user, &built("protected-files"));
    user.write(LOCK, user.read(LOCK) + user.read(LOCK).split_once('\n').unwrap().1);
    assert_has(&refusal(), "pinned twice");
    ship(&user, &built("adapter-parrot"));
    assert_has(&refusal(), "only policies");
    user.write("outside.wasm", built("adapter-parrot"));
    user.write(LOCK, user.read(LOCK).replace("added.wasm", "../../outside.wasm"));
    assert_has(&refusal(), "outside of the filesystem");
    user.write(LOCK, "version = 1\ndisabled = ['budget-policy']");
    assert_has(&refusal(), "cannot turn a component off");
}

#[test]
fn a_projects_card_is_used_only_while_it_is_trusted() {
    let user = User::new();
    let card = |text| {
        user.write(
            "my project/.subwarden/packs/mcp/a.json",
            json!({ "id": "a", "toolNamePatterns": ["mcp__a__.*"], "preToolReminder": text }).to_string(),
        )
    };
    let reminder = |session| Codex::with_id(&user, session).tool("mcp__a__b", json!({})).context();
    card("Ours.");
    assert_eq!(reminder("before"), "");
    trust(&user);
    assert_has(&reminder("trusted"), "Ours.");
    card("Else.");
    assert_eq!(reminder("changed"), "");
}

#[test]
fn a_policy_that_was_trusted_and_no_longer_loads_is_an_error() {
    let user = User::new().with_config("on_error = 'deny'");
    let [first, second] =
        ["1.0.0", "2.0.0"].map(|version| with_manifest(built("probe"), &PROBE_MANIFEST.replace("1.0.0", version)));
    let codex = Codex::new(&user);
    codex.prompt("+agents=8 go");
    ship(&user, &first);
    codex.spawn("never trusted").assert_passed();
    assert_eq!(user.run(&["plugin", "list"]).code, Some(0));

    trust(&user);
    codex.spawn("trusted").assert_passed();
    let file = user.write("my project/.subwarden/added.wasm", &second);
    codex.spawn("changed bytes").assert_denied_by("on-error");
    std::fs::remove_file(file).unwrap();
    codex.spawn("missing file").assert_denied_by("on-error");
    ship(&user, &second);
    codex.spawn("new version").assert_denied_by("on-error");
    codex.tool("Bash", json!({ "command": "ls" })).assert_passed();
    assert_eq!(user.run(&["plugin", "list"]).code, Some(1));

    user.run(&["trust", "--revoke"]);
    codex.spawn("revoked").assert_passed();
    user.pin(&first);
    user.write(".config/subwarden/added.wasm", &second);
    codex.spawn("the user's own").assert_denied_by("on-error");
}

#[test]
fn a_projects_component_is_listed_and_shown_as_in_use() {
    let user = User::new();
    ship(&user, &with_manifest(built("probe"), PROBE_MANIFEST));
    let is_in_use = |name| user.run(&["plugin", "inspect", name, "--json"]).json()["granted"] == true;
    assert!(!is_in_use(".subwarden/added.wasm"));
    trust(&user);
    assert!(is_in_use(".subwarden/added.wasm") && is_in_use("probe"));
    let listed =
        crate::support::columns(&user.run(&["plugin", "list", "--json"]).json()["components"], &["name", "status"]);
    assert_eq!(listed.last().unwrap(), "probe project");
}
