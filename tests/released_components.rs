//! What was built against a released WIT package keeps working, and its source keeps compiling.

use std::fs;

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::guests::built;
use crate::support::{User, assert_has, columns, files_in, fixture, succeed};

const RELEASE: &str = "compatibility/0.1.0";

#[test]
fn the_released_wit_files_are_unchanged() {
    let line = |file: &std::path::PathBuf| {
        format!("{:x}  {}\n", Sha256::digest(fs::read(file).unwrap()), file.file_name().unwrap().display())
    };
    let found: String = files_in(&fixture("../wit/deps/plugin-0.1.0")).iter().map(line).collect();
    assert_eq!(found, fs::read_to_string(fixture(RELEASE).join("wit.sha256")).unwrap(), "add a version instead");
}

#[test]
fn a_released_component_works_in_all_eight_worlds() {
    use_in_all_worlds(&fs::read(fixture(RELEASE).join("all-worlds.wasm")).unwrap());
}

#[test]
fn its_source_works_with_the_present_sdk() {
    use_in_all_worlds(&built("all-worlds-0-1"));
}

fn use_in_all_worlds(code: &[u8]) {
    let user = User::new();
    let said = |line: &str| user.run(&line.split(' ').collect::<Vec<_>>());
    for built_in in ["rollout-classifier", "catalog-builder", "rule-drift", "task-contract"] {
        succeed(&user, &["plugin", "disable", built_in]);
    }
    for kind in ["policy", "adapter", "classifier", "indexer"] {
        let manifest = fs::read_to_string(fixture(RELEASE).join(kind).with_extension("toml")).unwrap();
        user.add(code, &manifest);
    }

    // The adapter and the policy, beside the built-in gate and budget.
    let hook = |payload: &str| user.feed(&["hook", "--client", "old"], payload.as_bytes()).stdout;
    assert_eq!(["a", "+agents go", "a", "a"].map(hook), ["NO no-opt-in\n", "", "", "NO seen-before\n"]);
    assert_eq!(user.journalled("old_fact", &["tasks"]), ["0", "1", "1"]);
    said("install --client old");
    assert_has(&user.read(".old/hook.txt"), "hook --client old");
    assert_has(&succeed(&user, &["doctor", "--client", "old"]).stdout, "--managed-by subwarden (old_check)");
    said("uninstall --client old");
    assert!(!user.home.join(".old/hook.txt").exists());

    // The log reader and the classifier.
    user.write(".old/logs/a.old.jsonl", "{}\n{}\n");
    assert_eq!(user.audit(&[])["summary"]["rootTotalTokens"], 200);
    assert_eq!(columns(&said("simulate --json").json()["spawns"], &["taskName", "totalTokens"]), ["replayed 7"]);

    // The indexer, the role keeper and the rule checker.
    assert_eq!(said("catalog build --user --client old --output -").json(), json!(["old-role"]));
    user.put("A.md", "text");
    assert_has(&said("rules check").stdout, "error[old-rule]: found A.md");
    assert_has(&said("rules inventory").stdout, "old-class");
    said("rules sync --apply");
    said("roles sync --client old --apply");
    let written = ["LIST.md", ".old/roles/scout.txt"].map(|file| user.read(user.project.join(file)));
    assert_eq!(written, ["A.md", "Look around."]);

    // The contract keeper.
    said("contract new parser --phase research");
    assert_has(&said("contract check").stdout, "error[old-rule]: says research");
    assert_eq!(columns(&said("status --json").json()["children"], &["taskName", "state"]), ["a old-state"]);
}
