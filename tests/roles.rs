//! `roles`

use std::fs;

use serde_json::json;

use crate::support::{User, assert_has, columns, succeed};

#[test]
fn roles_are_rendered_alike_everywhere_and_drift_is_found() {
    let [user, other] = [User::new(), User::new()];
    for user in [&user, &other] {
        assert_eq!((user.run(&["roles", "sync"]).code, user.found("roles").len()), (Some(0), 0));
    }
    assert_eq!((user.project_files().len(), user.project_files()), (1 + 5 * 6, other.project_files()));
    assert_has(&user.run(&["roles", "sync"]).stdout, "up to date");
    assert!(user.found("rules").iter().all(|finding| !finding.contains("legacy")));
    let scout = [
        ".codex/agents/scout.toml",
        ".claude/agents/scout.md",
        ".github/agents/scout.agent.md",
        ".gemini/agents/scout.md",
        ".opencode/agents/scout.md",
    ];
    insta::assert_snapshot!(scout.map(|path| user.read(user.project.join(path))).join("\n"));

    user.put(scout[1], user.read(user.project.join(scout[1])) + "More.\n");
    fs::remove_file(user.project.join(scout[0])).unwrap();
    assert_eq!(user.found("roles"), [format!("{} role-edited", scout[1]), format!("{} role-missing", scout[0])]);
    assert_has(&user.run(&["doctor"]).stdout, "subwarden roles check");
    assert_eq!((user.run(&["roles", "sync"]).code, user.project_files()), (Some(0), other.project_files()));
}

#[test]
fn a_pin_of_a_retired_model_is_caught_before_use() {
    let user = User::new();
    user.put(
        ".codex/agents/old.toml",
        "name = 'old'\ndescription = 'x'\ndeveloper_instructions = 'x'\nmodel = 'gpt-5.4'\n",
    );
    user.put(".claude/agents/alias.md", "---\nname: alias\ndescription: x\nmodel: haiku\n---\n");
    assert_eq!(user.found("roles"), [".codex/agents/old.toml role-pin-unchecked"]);
    user.write(".codex/models_cache.json", json!({ "models": [{ "slug": "gpt-6.2-sol" }] }).to_string());
    assert_eq!(user.found("roles"), [".codex/agents/old.toml role-unknown-model"]);

    let user = User::new().with_config("rules.known_models = ['gpt-6.2-sol']");
    user.put(
        ".subwarden/roles.yaml",
        "roles:\n- name: a\n  purpose: x\n  permissions: write\n  models: { codex: { model: gpt-5.4 } }\n",
    );
    assert_has(&user.run(&["roles", "sync"]).stderr, "roles.yaml:5");
    assert_eq!(user.run(&["roles", "check"]).code, Some(1));
}

#[test]
fn a_mistake_in_the_roles_is_named() {
    let effort = "roles: [{ name: a, purpose: x, permissions: write, models: { codex: { effort: meduim } } }]";
    for (path, text, cause) in [
        (".subwarden/roles.yml", "roles: []", "rename it"),
        (".subwarden/roles.yaml", "", "it is empty"),
        (".subwarden/roles.yaml", effort, "\"meduim\", which is not one of"),
        (".claude/agents/mine.md", "---\nname: scout\ndescription: x\n---\n", "a role named scout too"),
    ] {
        let user = User::new();
        user.put(path, text);
        assert_has(&user.run(&["roles", "sync"]).stderr, cause);
        assert_eq!(user.project_files().len(), 1);
    }
}

#[test]
fn a_role_whose_definition_changed_is_stale() {
    let user = User::new();
    let define = |purpose| {
        user.put(".subwarden/roles.yaml", format!("roles: [{{ name: a, purpose: {purpose}, permissions: write }}]"))
    };
    define("Old.");
    succeed(&user, &["roles", "sync", "--client", "codex"]);
    define("New.");
    assert_eq!(user.found("roles"), [".codex/agents/a.toml role-stale"]);
    let checks = columns(&user.run(&["doctor", "--json"]).json()["checks"], &["id", "status"]);
    assert_has(&checks.join("\n"), "portable_agent_profile_drift warning");
}

#[test]
fn the_users_roles_are_synced_into_each_clients_home() {
    let user = User::new();
    let own = user.write(".claude/settings.json", "{}").with_file_name("agents");
    user.write(
        ".config/subwarden/roles.yaml",
        "roles:\n  - name: scout\n    purpose: Finds files.\n    permissions: read-only\n",
    );
    succeed(&user, &["roles", "sync", "--user"]);
    assert_has(&user.read(own.join("scout.md")), "Finds files.");
    assert!(user.project_files().is_empty() && !user.home.join(".codex").exists());
    succeed(&user, &["roles", "check", "--user"]);

    fs::remove_file(own.join("scout.md")).unwrap();
    let checked = user.run(&["roles", "check", "--user"]);
    assert_eq!(checked.code, Some(1));
    assert_has(&checked.stdout, "subwarden roles sync --user");

    let new = User::new();
    succeed(&new, &["roles", "sync", "--user", "--client", "codex"]);
    assert_has(&(new.read(".config/subwarden/roles.yaml") + &new.read(".codex/agents/scout.toml")), "scout");
}

#[test]
fn doctor_finds_a_pin_in_the_users_roles_inside_a_project_or_not() {
    let user = User::new();
    user.write(".codex/agents/old.toml", "name = 'old'\ndescription = 'x'\nmodel = 'gpt-5.4'\n");
    for folder in [&user.home, &user.project] {
        let doctor = user.command(&["doctor"]).current_dir(folder).output().unwrap();
        assert_eq!(String::from_utf8(doctor.stdout).unwrap().matches("pinned model \"gpt-5.4\"").count(), 1);
    }
}
