//! `doctor`. That Codex's approvals are read right is tested against the real Codex.

use serde_json::{Value, json};

use crate::install::furnished;
use crate::support::codex::Codex;
use crate::support::{BINARY, User, assert_has, succeed};

fn installed(client: &str) -> User {
    let user = furnished();
    succeed(&user, &["install", "--client", client]);
    user
}

/// The checks that fail, as their id, message and remedy.
pub fn failures(user: &User, client: &str) -> String {
    let ran = user.run(&["doctor", "--json", "--client", client]);
    let failed: Vec<Value> =
        ran.json()["checks"].as_array().unwrap().iter().filter(|check| check["status"] == "failure").cloned().collect();
    assert_eq!(ran.code, Some(i32::from(!failed.is_empty())));
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    failed
        .iter()
        .map(|check| format!("{}: {} -> {}\n", text(&check["id"]), text(&check["message"]), text(&check["remedy"])))
        .collect()
}

fn edit(user: &User, path: &str, from: &str, to: &str) {
    let text = user.read(path);
    assert_has(&text, from);
    user.write(path, text.replacen(from, to, 1));
}

#[test]
fn a_missing_hook_fails_with_the_command_that_mends_it() {
    for client in ["claude-code", "copilot"] {
        let user = furnished();
        assert_eq!(
            failures(&user, client),
            format!("installed: The hook is not installed. -> subwarden install --client {client}\n")
        );
        succeed(&user, &["install", "--client", client]);
        assert_eq!(failures(&user, client), "");
    }
    assert_has(&User::new().run(&["doctor"]).stdout, "No client was found");
}

#[test]
fn an_entry_that_is_narrowed_misquoted_or_lost_is_found_and_install_mends_it() {
    for (from, to, found) in [
        ("\"PreToolUse\": [\r\n\t\t\t{", "\"PreToolUse\": [{\"matcher\":\"Bash\",", "entries_intact"),
        (BINARY, "/my tools/subwarden", "entries_intact"),
        (BINARY, "/gone/subwarden", "binary: The hook calls /gone/subwarden, which does not exist"),
        ("\"PreToolUse\"", "\"preToolUse\"", "installed: Events with no hook"),
    ] {
        let user = installed("claude-code");
        edit(&user, ".claude/settings.json", from, to);
        assert_has(&failures(&user, "claude-code"), found);
        succeed(&user, &["install", "--client", "claude-code"]);
        assert_eq!(failures(&user, "claude-code"), "", "{found}");
    }
}

#[test]
fn a_remedy_names_the_scope_of_the_entries() {
    let user = User::new();
    let gone = user.write("subwarden", "");
    succeed(&user, &["install", "--client", "claude-code", "--scope", "project", "--binary", gone.to_str().unwrap()]);
    std::fs::remove_file(gone).unwrap();
    assert_has(
        &failures(&user, "claude-code"),
        "does not exist. -> subwarden install --client claude-code --scope project",
    );
    user.write(".claude/settings.json", r#"{"hooks":null}"#);
    assert_has(&failures(&user, "claude-code"), "is not an object");
}

#[test]
fn a_hook_that_fires_twice_is_found() {
    for (client, fires_twice) in [("codex", true), ("copilot", true), ("claude-code", false)] {
        let user = installed(client);
        succeed(&user, &["install", "--client", client, "--scope", "project"]);
        user.write(".copilot/config.json", json!({ "trustedFolders": [user.project] }).to_string());
        user.write(".codex/config.toml", format!("projects.{}.trust_level = 'trusted'", json!(user.project)));
        let remedy = format!("-> subwarden uninstall --client {client} --scope project");
        assert_eq!(failures(&user, client).contains(&remedy), fires_twice, "{client}");
    }
}

#[test]
fn a_flag_that_turns_hooks_off_is_found() {
    for (client, path, content) in [
        ("codex", ".codex/config.toml", "features.hooks = false"),
        ("claude-code", "my project/.claude/settings.local.json", r#"{"disableAllHooks":true}"#),
        ("copilot", ".copilot/settings.json", r#"{"disableAllHooks":true}"#),
    ] {
        let user = installed(client);
        user.write(path, content);
        assert_has(&failures(&user, client), "turns hooks off");
    }
    let user = installed("codex");
    edit(&user, ".codex/hooks.json", "{", "{\"version\":1,");
    assert_has(&failures(&user, "codex"), "Codex ignores all of");
}

#[test]
fn an_untrusted_hook_is_found() {
    assert_has(&failures(&installed("codex"), "codex"), "trusted: Codex silently skips");
    let user = User::new();
    succeed(&user, &["install", "--client", "copilot", "--scope", "project"]);
    assert_has(&failures(&user, "copilot"), "trusted: Copilot skips");
    user.write(".copilot/config.json", format!("// managed\n{}", json!({ "trustedFolders": [user.home] })));
    assert_eq!(failures(&user, "copilot"), "");
}

#[test]
fn the_self_test_fails_when_nothing_would_be_denied_and_leaves_no_trace() {
    let user = installed("copilot").with_config("budget.mode = 'observe'\nbogus = 1");
    let found = failures(&user, "copilot");
    assert_has(&found, "self_test: A spawn that nobody asked for is not denied");
    assert_has(&found, "configuration:");
    assert!(user.journal().is_empty());
}

#[test]
fn it_reports_codexs_caps_and_when_each_event_fired() {
    let user = installed("codex");
    let check = |id: &str| {
        let report = user.run(&["doctor", "--json", "--client", "codex"]).json();
        report["checks"].as_array().unwrap().iter().find(|check| check["id"] == id).unwrap().to_string()
    };
    assert_has(&check("codex_agents_concurrency"), "is 6, lower than the 8 subagents that you may ask for");
    assert_has(&check("last_fired"), "has not called the hook yet");
    Codex::new(&user).prompt("go");
    assert_has(&check("last_fired"), "Last fired: prompt");

    user.write(".codex/config.toml", "agents.default_subagent_model = 'gpt-5.4'");
    assert_has(&check("codex_agents_concurrency"), "--native-caps");
    assert_has(&check("codex_subagent_defaults"), r#""status":"ok""#);
    user.write(".codex/models_cache.json", r#"{"models":[{"slug":"gpt-6-luna"}]}"#);
    assert_has(&check("codex_subagent_defaults"), "not in Codex's catalog");
}

#[test]
fn it_names_why_the_gate_does_not_work() {
    let user = User::new().with_config("budget.mode = 'observe'");
    let doctor = || user.run(&["doctor", "--client", "codex"]).stdout;
    assert_has(&doctor(), r#"is not denied. Nothing is denied, since budget.mode is "observe""#);
    user.run(&["plugin", "disable", "budget-policy"]);
    assert_has(&doctor(), "To fix it: subwarden plugin enable budget-policy");
    assert_has(&user.run(&["plugin", "disable", "prompt-router"]).stdout, "no prompt can allow subagents");
    assert_has(&doctor(), "To fix it: subwarden plugin enable prompt-router");
}
