//! Each stored format: what a release wrote opens whole, and what a later one wrote is left alone.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::codex::{Codex, at_work};
use crate::support::{Ran, User, assert_has, captured, columns, files_under, fixture, incident, merged, succeed};

const STATE: &str = ".local/state/subwarden";
const LOCK: &str = ".config/subwarden/plugins.lock";
const REFUSAL: &str = "version 9 and this Subwarden reads version 1; upgrade Subwarden";

/// The golden file, as if this user had stored it.
fn golden(user: &User, name: &str) -> String {
    fs::read_to_string(fixture("formats/1").join(name)).unwrap().replace("/home/user", user.home.to_str().unwrap())
}

/// How a file is found is part of its format.
fn keyed(folder: &str, prefix: &str, key: impl AsRef<Path>) -> PathBuf {
    format!("{STATE}/{folder}/{prefix}-{:.32x}", Sha256::digest(key.as_ref().to_str().unwrap())).into()
}

fn restore(user: &User, name: &str, to: impl AsRef<Path>) -> PathBuf {
    user.write(to, golden(user, name))
}

/// Raises a file's version, and shows that `work` names the cause and changes no byte of it.
#[track_caller]
fn assert_newer_is_refused(user: &User, file: &Path, version: &str, work: impl Fn() -> Ran) -> Ran {
    assert_has(&user.read(file), version);
    let newer = user.read(file).replace(version, &version.replace('1', "9"));
    user.write(file, &newer);
    let ran = work();
    assert_has(&format!("{}{}", ran.stdout, ran.stderr), "upgrade Subwarden");
    assert_eq!(user.read(file), newer);
    user.write(file, newer.replace(&version.replace('1', "9"), version));
    ran
}

const JSON_VERSION: &str = r#""schemaVersion":1"#;

/// Each golden session has an open gate, and has used one of its two slots.
#[test]
fn a_session_goes_on_with_its_gate_and_its_count() {
    let user = User::new();
    let spawn = |client, call: &str| match client {
        "codex" => {
            let codex = Codex::new(&user);
            codex.send("PreToolUse", merged(Codex::spawn_fields(call, json!({})), json!({ "turn_id": "turn-1" })))
        }
        "claude-code" => {
            let own = json!({ "session_id": "root", "cwd": user.project, "tool_use_id": call });
            user.hook(client, &captured(client, "PreToolUse.root.Agent.background", own))
        }
        _ => {
            let own = json!({ "sessionId": "root", "cwd": user.project, "toolArgs": { "name": call, "prompt": call } });
            let payload = captured(client, "preToolUse.root.task.sync", own).to_string();
            user.feed(&["hook", "--client", client, "--event", "preToolUse"], payload.as_bytes())
        }
    };
    for client in ["codex", "claude-code", "copilot"] {
        let file =
            restore(&user, &format!("state-{client}.json"), keyed("sessions", client, "root").join("state.json"));
        let refused = assert_newer_is_refused(&user, &file, JSON_VERSION, || spawn(client, "early"));
        assert_has(&refused.assert_denied_by("no-opt-in").stderr, REFUSAL);

        assert_eq!(spawn(client, "second").assert_passed().stderr, "", "{client}");
        spawn(client, "third").assert_denied_by("over-budget");
    }
    assert_has(&succeed(&user, &["contract", "repair", "parser", "--print"]).stdout, "src/parser.rs");
}

#[test]
fn a_journal_is_read_with_every_field() {
    let user = User::new();
    let file = restore(&user, "journal.jsonl", format!("{STATE}/journal/2026-12-25.jsonl"));
    assert_eq!(succeed(&user, &["log", "--json"]).stdout, user.read(&file));
    let refused = assert_newer_is_refused(&user, &file, JSON_VERSION, || user.run(&["log", "--json"]));
    assert_eq!(refused.stdout, "");
}

#[test]
fn a_lock_file_loads_its_component_and_keeps_the_other_off() {
    let user = User::new();
    let file = restore(&user, "plugins.lock", LOCK);
    let component = fs::read(fixture("compatibility/policy-0.1.0.wasm")).unwrap();
    user.write(
        format!(".config/subwarden/plugins/protected-files-{:.12x}.wasm", Sha256::digest(&component)),
        component,
    );
    let listed = columns(&succeed(&user, &["plugin", "list", "--json"]).json()["components"], &["name", "status"]);
    assert_eq!(listed[listed.len() - 2..], ["protected-files added", "rule-drift disabled"]);
    for arguments in
        [&["plugin", "list"][..], &["plugin", "enable", "rule-drift"], &["plugin", "remove", "protected-files"]]
    {
        assert_ne!(assert_newer_is_refused(&user, &file, "version = 1", || user.run(arguments)).code, Some(0));
    }
}

#[test]
fn a_second_version_lock_keeps_its_publisher_and_grant_and_trust_in_that_publisher_holds() {
    let (user, lock) = (User::new(), fs::read_to_string(fixture("formats/2/plugins.lock")).unwrap());
    let component = fs::read(fixture("compatibility/policy-0.1.0.wasm")).unwrap();
    let copy = format!("plugins/protected-files-{:.12x}.wasm", Sha256::digest(&component));
    let assert_loaded = || {
        let inspected = user.plugin("inspect protected-files --json").json();
        assert_eq!(inspected["publisher"], "team");
        assert!(columns(&inspected["powers"], &["name", "withheld"]).contains(&"deny true".into()));
    };
    user.write(LOCK, &lock);
    user.write(format!(".config/subwarden/{copy}"), &component);
    assert_loaded();

    user.plugin("remove protected-files").assert_fine();
    let entry = lock.split("\n\n").find(|part| part.starts_with("[[component]]")).unwrap();
    user.put(".subwarden/plugins.lock", format!("version = 2\n{entry}"));
    user.put(&format!(".subwarden/{copy}"), &component);
    user.shell("git init -q").assert_fine();
    restore(&user, "trust-in-publisher.json", keyed("trust", "project", user.project.join(".git")));
    assert_loaded();
}

#[test]
fn a_trust_record_still_trusts() {
    let user = User::new();
    user.put(".subwarden/config.toml", "router.default_mode = 'requested'\n");
    let file = restore(&user, "trust.json", keyed("trust", "project", &user.project));
    let explain = || user.run(&["explain", "go", "--json"]);
    assert_eq!(explain().json()["mode"], "requested");
    assert_eq!(assert_newer_is_refused(&user, &file, JSON_VERSION, explain).json()["mode"], "off");

    // A later version may share nothing with this one but its number.
    user.write(&file, r#"{"schemaVersion":1,"settings":[]}"#);
    for option in ["--yes", "--revoke"] {
        assert_eq!(assert_newer_is_refused(&user, &file, JSON_VERSION, || user.run(&["trust", option])).code, Some(2));
    }
}

#[test]
fn an_install_record_gives_back_the_original_files() {
    let user = User::new();
    let file = restore(&user, "install.json", keyed("installs", "codex", user.home.join(".codex")));
    let record: Value = serde_json::from_str(&user.read(&file)).unwrap();
    for (path, contents) in record["files"].as_object().unwrap() {
        user.write(path, contents["written"].as_str().unwrap());
    }
    for command in ["install", "uninstall"] {
        let refused = assert_newer_is_refused(&user, &file, JSON_VERSION, || user.run(&[command, "--client", "codex"]));
        assert_eq!(refused.code, Some(2));
    }
    succeed(&user, &["uninstall"]);
    assert_eq!(files_under(&user.home.join(".codex")), [user.home.join(".codex/config.toml")]);
    assert_eq!(user.read(".codex/config.toml"), "# Mine.\n[agents]\nmax_concurrent_threads_per_session = 6\n");
}

/// Only other programs read checkpoints, so what must hold is that today's have each field of the released ones.
#[test]
fn checkpoints_keep_their_fields() {
    let [user, downgraded] = [User::new(), User::new()];
    let checkpoint = |user: &User, name| user.session_folder().join(format!("artifacts/task-contract/1-parser.{name}"));
    let codex = at_work(&downgraded);
    let file = checkpoint(&downgraded, "task-state.json");
    assert_newer_is_refused(&downgraded, &file, r#""schemaVersion": 1"#, || codex.finish_with("parser", REPORT));

    at_work(&user).finish_with("parser", REPORT);
    for name in ["task-state.json", "completed-work.json", "validation-report.json"] {
        let today = user.read(checkpoint(&user, name));
        assert_keeps(
            &serde_json::from_str(&golden(&user, name)).unwrap(),
            &serde_json::from_str(&today).unwrap(),
            name,
        );
    }
}

const REPORT: &str = "FAILED\nChanged: none\nValidation: none\nDeviations: none\nBlocker: The rule is not stated.";

/// Each field of `released` is in `today`, with a value of its kind.
fn assert_keeps(released: &Value, today: &Value, path: &str) {
    assert_eq!(std::mem::discriminant(released), std::mem::discriminant(today), "{path}");
    match released {
        Value::Object(fields) => fields.iter().for_each(|(name, value)| {
            let path = format!("{path}.{name}");
            assert_keeps(value, today.get(name).unwrap_or_else(|| panic!("{path} is gone")), &path);
        }),
        Value::Array(items) => items.iter().enumerate().for_each(|(at, item)| assert_keeps(item, &today[at], path)),
        _ => {}
    }
}

#[test]
fn a_managed_block_and_a_role_file_are_known_as_ours_and_unedited() {
    let user = User::new();
    let block = restore(&user, "managed-block.md", "my project/AGENTS.md");
    restore(&user, "policy-copy.md", "my project/.subwarden/rules/SUBAGENTS.md");
    restore(&user, "roles.yaml", "my project/.subwarden/roles.yaml");
    let role = restore(&user, "role.toml", "my project/.codex/agents/scout.toml");
    for (command, file) in [("rules", &block), ("roles", &role)] {
        // The built-in policy may have moved on.
        let findings = user.found(command);
        assert!(findings.iter().all(|found| found.ends_with("-outdated") || found.ends_with("-stale")), "{findings:?}");
        for arguments in [&[command, "check"][..], &[command, "sync", "--apply"]] {
            assert_eq!(assert_newer_is_refused(&user, file, "format=1", || user.run(arguments)).code, Some(2));
        }
        succeed(&user, &[command, "sync"]);
    }
    assert!(user.read(&block).starts_with("# Ours\n\nRun the tests.\n"));
}

#[test]
fn a_saved_audit_can_be_compared_and_todays_has_its_fields() {
    // Findings are compared by their place, and the released audit has none about the alert.
    let user = User::new().with_config("budget.alert_tokens = 0");
    let file = restore(&user, "audit.json", "my project/before.json");
    let compare = || user.run(&["compare", "before.json", &incident(), "--json"]);
    let runs = compare().json()["runs"].take();
    assert_eq!((&runs[0]["summary"]["subagents"], &runs[1]["change"]["totalTokens"]), (&json!(9), &json!(0)));
    assert_keeps(&serde_json::from_str(&user.read(&file)).unwrap(), &user.audit(&[&incident()]), "audit");
    assert_eq!(assert_newer_is_refused(&user, &file, JSON_VERSION, compare).code, Some(2));
}
