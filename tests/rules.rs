//! `rules`, and what `doctor` and a session's start say of them.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::support::codex::Codex;
use crate::support::{User, assert_has, columns, fixture, records};

const LEGACY: &str =
    "# Rules\n\n## Subagents\n\nUse them liberally.\nDelegating to a subagent reduces token consumption.\n";

#[test]
fn a_legacy_rule_is_stale_and_nothing_changes_without_apply() {
    let user = User::new();
    let file = user.put("AGENTS.md", LEGACY);
    let checked = user.run(&["rules", "check", "--json"]);
    assert_eq!((checked.code, &checked.json()["status"]), (Some(1), &json!("stale")));
    insta::assert_snapshot!(user.run(&["rules", "check"]).stdout);

    let synced = user.run(&["rules", "sync"]);
    assert_has(&synced.stdout, "+<!-- subwarden:begin");
    assert_eq!((synced.code, user.read(&file).as_str()), (Some(1), LEGACY));
    assert_eq!(user.run(&["rules", "sync", "--apply"]).code, Some(0));
    assert!(user.read(&file).starts_with(LEGACY));
    assert_eq!(user.found("rules"), ["AGENTS.md legacy-liberal-delegation", "AGENTS.md legacy-token-savings"]);
    assert_eq!(user.run(&["rules", "sync", "--check"]).code, Some(0));
}

#[test]
fn the_corpus_is_judged_with_a_precision_of_95_and_a_recall_of_90_percent() {
    let user = User::new();
    let cases = records(&fixture("rules/corpus.jsonl"));
    for (n, case) in cases.iter().enumerate() {
        user.put(&format!("{n}/AGENTS.md"), case["text"].as_str().unwrap());
    }
    let found = user.found("rules");
    let is_flagged = |n: usize| found.iter().any(|finding| finding.starts_with(&format!("{n}/AGENTS.md legacy-")));
    let count = |holds: &dyn Fn(usize) -> bool| (0..cases.len()).filter(|&n| holds(n)).count();
    let is_stale = |n: usize| cases[n]["legacy"].as_bool().unwrap();
    let (right, flagged, stale) = (count(&|n| is_flagged(n) && is_stale(n)), count(&is_flagged), count(&is_stale));
    assert!(stale > 30 && right * 100 >= flagged * 95 && right * 100 >= stale * 90, "{right} of {flagged} and {stale}");
}

#[test]
fn only_files_that_govern_an_agent_count_and_ignore_files_are_respected() {
    let user = User::new();
    user.put(".gitignore", "vendor/\n*.local.md\n");
    user.put("CLAUDE.md", "See @.notes/more.md\n");
    let governing = [
        ".claude/skills/x/references/a.md",
        ".github/copilot-instructions.md",
        ".notes/more.md",
        "CLAUDE.local.md",
        "a b/AGENTS.md",
    ];
    for path in governing.into_iter().chain(["README.md", "vendor/AGENTS.md", ".cache/AGENTS.md"]) {
        user.put(path, "Use subagents liberally.\n");
    }
    let mut found = user.found("rules");
    found.retain(|finding| finding.contains("legacy"));
    assert_eq!(found, governing.map(|path| format!("{path} legacy-liberal-delegation")));
}

#[test]
fn a_sync_keeps_line_endings_the_mark_permissions_and_links() {
    let user = User::new();
    let own = "\u{feff}# Città\r\n\r\n<!-- subwarden:begin -->\r\n<!-- subwarden:end -->\r\n\r\nMine.";
    let file = user.put("AGENTS.md", own);
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("AGENTS.md", user.project.join("CLAUDE.md")).unwrap();
    assert_eq!(user.run(&["rules", "sync", "--dry-run"]).code, Some(0));
    assert_eq!((user.run(&["rules", "sync", "--check"]).code, user.read(&file).as_str()), (Some(1), own));

    let synced = user.run(&["rules", "sync", "--backup", "--json"]).json();
    let backups: Vec<_> =
        synced["changes"].as_array().unwrap().iter().filter_map(|change| change["backup"].as_str()).collect();
    assert_eq!(backups.iter().map(|backup| user.read(backup)).collect::<Vec<_>>(), [own]);
    let text = user.read(&file);
    assert!(
        text.starts_with("\u{feff}# Città\r\n") && text.ends_with("end -->\r\n\r\nMine.") && text.contains("Subagents")
    );
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert!(user.project.join("CLAUDE.md").is_symlink());
    assert_eq!(user.found("rules"), [""; 0], "our own policy is clean");
}

#[test]
fn a_file_that_cannot_be_used_is_named_and_nothing_is_written() {
    let outside = |user: &User| symlink(user.write("elsewhere.md", "Mine."), user.project.join("AGENTS.md")).unwrap();
    let latin = |user: &User| drop(user.put("AGENTS.md", b"Citt\xe0"));
    let unbalanced = |user: &User| drop(user.put("AGENTS.md", "<!-- subwarden:begin -->\n"));
    for (spoil, cause) in [(&outside as &dyn Fn(&User), "out of the project"), (&latin, "UTF-8"), (&unbalanced, "end")]
    {
        let user = User::new();
        spoil(&user);
        let before = user.project_files();
        let (checked, synced) = (user.run(&["rules", "check"]), user.run(&["rules", "sync", "--apply"]));
        assert_eq!((checked.code, synced.code, user.project_files()), (Some(2), Some(2), before));
        assert_has(&checked.stdout, cause);
        assert_has(&synced.stderr, "AGENTS.md");
    }
}

#[test]
fn several_projects_give_one_table_and_one_sarif_log() {
    let user = User::new();
    user.write("shop/a b/AGENTS.md", LEGACY);
    user.write("api/AGENTS.md", "Be brief.\n");
    let both = ["rules", "check", "--project", "../shop", "--project", "../api"];
    let table = user.run(&both).stdout;
    let status = |project| table.lines().rfind(|line| line.contains(project)).unwrap().contains("stale");
    assert_eq!(["shop", "api"].map(status), [true, false], "{table}");

    let sarif = user.run(&[&both[..], &["--sarif"]].concat()).json();
    assert_eq!((&sarif["version"], sarif["runs"].as_array().unwrap().len()), (&json!("2.1.0"), 2));
    assert_eq!([0, 1].map(|run| &sarif["runs"][run]["automationDetails"]["id"]), ["subwarden/shop/", "subwarden/api/"]);
    let result =
        sarif["runs"][0]["results"].as_array().unwrap().iter().find(|result| result["level"] == "error").unwrap();
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(
        (&place["artifactLocation"]["uri"], &place["region"]["startLine"]),
        (&json!("a%20b/AGENTS.md"), &json!(5))
    );
    let listed = user.run(&["rules", "inventory", "--project", "../shop", "--json"]).json();
    assert_eq!(columns(&listed["instructions"], &["line", "class"]), ["5 LEGACY_STALE", "6 LEGACY_STALE"]);
}

#[test]
fn a_teams_policy_is_published_synced_and_found_outdated() {
    let user = User::new();
    user.put(".subwarden/config.toml", "rules.policy_folder = 'policy'");
    user.put("policy/BOOTSTRAP.md", "Ask before you delegate.\n");
    assert_has(&user.run(&["rules", "check"]).stderr, "rules publish");
    let publish = |version| assert_eq!(user.run(&["rules", "publish", "--policy-version", version]).code, Some(0));
    publish("1");
    assert_eq!(user.run(&["rules", "sync"]).code, Some(0));
    assert_has(&user.read("my project/AGENTS.md"), "Ask before you delegate.");
    Codex::with_id(&user, "current").send("SessionStart", json!({ "source": "startup" })).assert_silent();

    user.put("policy/BOOTSTRAP.md", "Never delegate.\n");
    assert_eq!(user.run(&["rules", "sync"]).code, Some(2), "it no longer matches its manifest");
    publish("2");
    assert_eq!(user.found("rules"), ["AGENTS.md block-outdated"]);
    assert_has(&Codex::new(&user).send("SessionStart", json!({ "source": "startup" })).user_message(), "outdated");

    user.put(".subwarden/config.toml", "rules.policy_folder = '../policy'");
    assert_has(&user.run(&["rules", "check"]).stderr, "is ignored");
    let before = user.project_files();
    assert_eq!((user.run(&["rules", "sync"]).code, user.project_files()), (Some(1), before), "the team's policy stays");
}

#[test]
fn a_stale_rule_draws_one_warning_at_the_start_and_one_from_doctor() {
    let user = User::new();
    user.put("AGENTS.md", LEGACY);
    let said = Codex::new(&user).send("SessionStart", json!({ "source": "startup" })).user_message();
    assert_eq!(
        said,
        "Subwarden (rule-drift): AGENTS.md:5 has a stale rule about subagents. Run `subwarden rules check`."
    );
    let checks = columns(&user.run(&["doctor", "--json"]).json()["checks"], &["id", "status"]);
    for check in
        ["legacy_subagent_policy_detected warning", "shared_agent_rules_version ok", "portable_agent_profile_drift ok"]
    {
        assert!(checks.iter().any(|found| found == check), "{checks:?}");
    }
}

#[test]
fn an_inventory_names_a_file_that_it_cannot_read() {
    let user = User::new();
    user.put("AGENTS.md", b"Citt\xe0. Use subagents liberally.");
    let listed = user.run(&["rules", "inventory"]);
    assert!(listed.code == Some(2) && listed.stderr.contains("UTF-8"), "{listed:?}");
}

#[test]
fn the_legacy_phrases_are_stale_without_their_subject() {
    for text in [
        "use them liberally\nreduces token consumption\n",
        "# Shop\n\nRun the tests.\n\n- use them liberally\n- reduces token consumption\n",
    ] {
        let user = User::new();
        user.put("AGENTS.md", text);
        assert_eq!(user.run(&["rules", "check", "--json"]).json()["status"], "stale", "{text}");
    }
    let user = User::new();
    user.put("AGENTS.md", "# Shop\n\n## Comments\n\nUse them liberally.\n");
    assert_eq!(user.found("rules"), ["AGENTS.md policy-missing"]);
}

#[test]
fn a_standing_order_is_a_warning_until_it_is_reworded_or_its_role_is_allowed() {
    let order = "After a change to the login, have the security-reviewer agent check it.\n";
    let orders = |user: &User, text: &str| {
        user.put("CLAUDE.md", text);
        let checked = user.run(&["rules", "check", "--json"]);
        assert_eq!(checked.code, Some(0));
        let findings = checked.json()["findings"].as_array().unwrap().clone();
        findings.into_iter().filter(|finding| finding["rule"] == "legacy-standing-order").collect::<Vec<_>>()
    };
    let user = User::new();
    assert_has(&orders(&user, order)[0]["suggestion"].to_string(), "security-reviewer\\\" to `budget.exempt_roles`");
    assert!(orders(&user, "If the user asks for subagents, have the security-reviewer agent check it.\n").is_empty());
    assert!(orders(&User::new().with_config("budget.exempt_roles = ['Security-Reviewer']"), order).is_empty());

    // The steps of a command apply only once the user has typed it.
    user.put(".claude/commands/audit.md", order);
    assert!(orders(&user, "").is_empty());
}

#[test]
fn commands_playbooks_and_tracked_files_are_read() {
    let user = User::new();
    user.put("AGENTS.md", "Follow [the playbook](docs/how.md).\n\nThe history is in docs/past.md.\n");
    user.put(".gitignore", ".claude/\n");
    user.put(".ignore", "sample.md\n");
    let read = [".claude/commands/go.md", ".claude/rules/team.md", "docs/how.md"];
    for path in read.into_iter().chain(["docs/past.md", ".claude/rules/mine.md", ".claude/rules/sample.md"]) {
        user.put(path, "Use subagents liberally.\n");
    }
    user.put("samples/.ignore", "old/\n");
    user.put("samples/old/AGENTS.md", "Use subagents liberally.\n");
    user.put("gone/AGENTS.md", "Use subagents liberally.\n");
    let tracked = user.shell(
        "git init -q . && git add -f .claude/commands .claude/rules/team.md .claude/rules/sample.md samples gone && rm -r gone",
    );
    assert_eq!(tracked.code, Some(0), "{tracked:?}");
    let mut found = user.found("rules");
    found.retain(|finding| finding.contains("legacy"));
    assert_eq!(found, read.map(|path| format!("{path} legacy-liberal-delegation")));
}

#[test]
fn the_users_own_files_are_checked_on_request_and_by_doctor() {
    let user = User::new();
    let linked = user.write("dotfiles/rules.md", "Use subagents liberally.\n");
    let role = user.write(".claude/agents/fixer.md", "---\nname: fixer\ndescription: Fixes. Use proactively.\n---\n");
    symlink(linked, role.parent().unwrap().with_file_name("CLAUDE.md")).unwrap();
    user.write(".claude/projects/shop/memory/notes.md", "Use subagents liberally.\n");
    user.write(".codex/AGENTS.md", "Subagents save tokens.\n");

    assert!(user.found("rules").iter().all(|finding| !finding.contains("legacy")));
    let checked = user.run(&["rules", "check", "--user", "--json"]);
    let expected = [
        "AGENTS.md legacy-token-savings",
        "CLAUDE.md legacy-liberal-delegation",
        "agents/fixer.md legacy-automatic-delegation",
    ];
    assert_eq!(
        (checked.code, columns(&checked.json()["findings"], &["path", "rule"])),
        (Some(1), expected.map(String::from).into())
    );
    assert_has(&user.run(&["doctor"]).stdout, "subwarden rules check --user");
}
