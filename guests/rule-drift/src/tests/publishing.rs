use super::{Folder, rules_of};
use crate::{Plan, PolicyBundle, check, publish, sync};

fn published(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::with(files);
    folder.apply(&publish(folder.root(), "2026-09-23").unwrap());
    folder
}

#[test]
fn an_empty_folder_starts_from_the_built_in_policy() {
    let folder = published(&[]);
    assert_eq!(PolicyBundle::from_folder(folder.root()).unwrap().version(), "2026-09-23");
    assert!(folder.read("BOOTSTRAP.md").contains("+agents"));
    assert_eq!(publish(folder.root(), "2026-09-23"), Ok(Plan::default()));
}

#[test]
fn a_manifest_has_plain_hashes_and_keeps_the_team_s_own_keys() {
    let folder =
        published(&[("A.md", "abc"), ("README.md", "x"), ("manifest.json", r#"{"schemaVersion":1,"owner":"x"}"#)]);
    let manifest: serde_json::Value = serde_json::from_str(&folder.read("manifest.json")).unwrap();
    let files =
        serde_json::json!({"A.md": {"sha256": "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"}});
    assert_eq!(
        manifest,
        serde_json::json!({"schemaVersion": 2, "owner": "x", "subagentPolicyVersion": "2026-09-23", "files": files})
    );
}

#[test]
fn a_team_s_policy_replaces_the_built_in_one() {
    let bundle = PolicyBundle::from_folder(published(&[("SUBAGENTS.md", "Ask first.\n")]).root()).unwrap();
    let folder = Folder::synced(&[]);
    assert_eq!(rules_of(&check(&folder.project(), &bundle)), ["block-outdated", "block-outdated"]);
    folder.apply(&sync(&folder.project(), &bundle));
    assert_eq!(check(&folder.project(), &bundle).findings, []);
    assert!(folder.read("AGENTS.md").contains("- `.subwarden/rules/SUBAGENTS.md`"));
}

#[test]
fn a_policy_file_may_change_its_line_endings_but_not_its_words() {
    let folder = published(&[("A.md", "a\nb\n")]);
    folder.write("A.md", "\u{feff}a\r\nb\r\n");
    assert!(PolicyBundle::from_folder(folder.root()).is_ok());
    folder.write("A.md", "a\nc\n");
    assert!(PolicyBundle::from_folder(folder.root()).unwrap_err().to_string().starts_with("A.md: it does not match"));
}

#[test]
fn what_could_break_a_marker_or_leave_the_folder_is_refused() {
    assert!(publish(Folder::with(&[]).root(), "1 -->").is_err());
    assert!(publish(Folder::with(&[("A.md", "<!-- subwarden:end -->")]).root(), "1").is_err());
    for (manifest, cause) in [
        (r#"{"schemaVersion":1}"#, "rules publish"),
        (
            r#"{"schemaVersion":2,"subagentPolicyVersion":"1","files":{"../A.md":{"sha256":""}}}"#,
            "directly in the folder",
        ),
    ] {
        let problem = PolicyBundle::from_folder(Folder::with(&[("manifest.json", manifest)]).root()).unwrap_err();
        assert!(problem.cause.contains(cause), "{problem}");
    }
}

#[test]
fn a_manifest_of_a_newer_format_is_neither_used_nor_replaced() {
    let folder = Folder::with(&[("manifest.json", r#"{"schemaVersion":3}"#)]);
    let problem = PolicyBundle::from_folder(folder.root()).unwrap_err();
    assert!(problem.cause.starts_with("it was written by a newer Subwarden (format 3;"), "{problem}");
    assert_eq!(publish(folder.root(), "1"), Err(problem));
}
