//! Hints, the index behind them, session start, reminders and `catalog`.

use std::fs;

use serde_json::{Value, json};

use crate::support::codex::{Codex, HOOK};
use crate::support::{Ran, User, assert_has, columns, files_under, fixture, merged, records};

pub const PACK: &str = "router.packs = [\"sophia\"]";

pub fn skill(name: &str, description: &str) -> String {
    format!("---\nname: {name}\ndescription: {description}\n---\nSteps.\n")
}

impl User {
    /// Installs the skills that the built-in pack names, in a folder under the home folder.
    pub fn with_pack_skills(self, folder: &str) -> Self {
        self.copy("routing/skills", folder);
        self
    }

    /// A hook call in the shape that Codex and Claude Code share.
    fn tell(&self, client: &str, event: &str, fields: Value) -> Ran {
        let common = json!({ "hook_event_name": event, "session_id": "s", "cwd": self.project, "source": "startup" });
        self.hook(client, &merged(common, fields))
    }

    fn ask(&self, client: &str, prompt: &str) -> Ran {
        self.tell(client, "UserPromptSubmit", json!({ "prompt": prompt }))
    }

    fn query(&self, sql: &str) -> Ran {
        self.tell(
            "codex",
            "PreToolUse",
            json!({ "tool_name": "mcp__sql_db__query", "tool_input": { "sql": sql }, "tool_use_id": sql }),
        )
    }

    fn hints(&self, arguments: &[&str]) -> Vec<String> {
        columns(&self.run(&[&["explain", "--json"], arguments].concat()).json()["hints"], &["id"])
    }
}

fn with_pack() -> User {
    User::new().with_config(PACK).with_pack_skills("my project/.agents/skills")
}

fn cases(file: &str) -> Vec<Value> {
    records(&fixture("routing").join(file))
}

fn texts(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().map(|text| text.as_str().unwrap()).collect()
}

#[test]
fn every_required_case_holds_in_explain_and_in_the_hook() {
    let user = with_pack();
    let setup: Value = serde_json::from_slice(&fs::read(fixture("routing/setup.json")).unwrap()).unwrap();
    for (name, description) in setup["roles"].as_object().unwrap() {
        user.write(format!(".codex/agents/{name}.toml"), format!("name = {name:?}\ndescription = {description}"));
    }
    for case in cases("required.jsonl") {
        let prompt = case["prompt"].as_str().unwrap();
        let files: Vec<_> =
            texts(&case["files"]).iter().map(|file| user.write(format!("my project/{file}"), "")).collect();
        let explained = user.run(&["explain", "--json", "--client", "codex", prompt]).json();
        let (mut hints, mut expected) = (columns(&explained["hints"], &["id"]), texts(&case["hints"]));
        hints.sort();
        expected.sort_unstable();
        assert_eq!((json!(hints), &explained["mode"]), (json!(expected), &case["mode"]), "{case}");
        assert_eq!(
            json!(explained["recommendedAgents"]).to_string().replace("default", "general-purpose"),
            case["agents"].to_string(),
            "{case}"
        );

        let answer = user.tell("codex", "UserPromptSubmit", json!({ "prompt": prompt, "session_id": case["id"] }));
        texts(&case["says"]).iter().for_each(|words| assert_has(&answer.context(), words));
        if expected.is_empty() && case["mode"] == "off" {
            answer.assert_silent();
        }
        assert!(
            answer.context().lines().filter(|line| line.contains("Non-binding")).all(|hint| hint.chars().count() < 500)
        );
        files.iter().for_each(|file| fs::remove_file(file).unwrap());
        let _ = fs::remove_dir_all(user.project.join("protected"));
    }
}

#[test]
fn the_corpus_is_routed_with_a_precision_of_95_and_a_recall_of_85_percent() {
    let user = with_pack();
    let (mut given, mut allowed, mut expected, mut found) = (0, 0, 0, 0);
    for case in cases("corpus.jsonl") {
        let hints = user.hints(&["--client", "codex", case["prompt"].as_str().unwrap()]);
        let among = |list: &str| hints.iter().filter(|hint| texts(&case[list]).contains(&hint.as_str())).count();
        (given, allowed) = (given + hints.len(), allowed + among("allow"));
        (expected, found) = (expected + texts(&case["expect"]).len(), found + among("expect"));
    }
    println!("precision {allowed} of {given}, recall {found} of {expected}");
    assert!(allowed * 100 >= given * 95 && found * 100 >= expected * 85 && expected > 50);
}

#[test]
fn a_skill_is_suggested_only_to_the_clients_that_load_its_folder() {
    let user = User::new();
    for (folder, clients) in [
        ("my project/.agents/skills", "codex copilot"),
        ("my project/.claude/skills", "claude-code copilot"),
        ("my project/.codex/skills", "codex"),
        ("my project/.github/skills", "copilot"),
        (".agents/skills", "codex copilot"),
        (".claude/skills", "claude-code"),
        (".codex/skills", "codex"),
        (".copilot/skills", "copilot"),
    ] {
        let file =
            user.write(format!("{folder}/ledger-close/SKILL.md"), skill("ledger-close", "Closes the monthly ledger."));
        let hinted = ["codex", "claude-code", "copilot"]
            .into_iter()
            .filter(|client| !user.hints(&["--client", client, "Do the ledger close"]).is_empty());
        assert_eq!(hinted.collect::<Vec<_>>().join(" "), clients, "{folder}");
        fs::remove_file(file).unwrap();
    }
}

#[test]
fn a_packs_skill_that_the_client_does_not_load_is_named_by_its_file() {
    assert_has(
        &with_pack().ask("claude-code", "Write a SQL query for the orders").context(),
        "`.agents/skills/mcp-database-expert/SKILL.md`",
    );
    User::new().with_config(PACK).ask("claude-code", "Write a SQL query for the orders").assert_silent();
}

#[test]
fn the_index_follows_each_change_and_is_otherwise_left_alone() {
    let user = User::new().with_own_cache();
    let hints = || user.hints(&["--client", "codex", "Reconcile the quarterly invoices against the ledger"]);
    let built_at = || {
        files_under(&user.cache.join("subwarden/index"))
            .into_iter()
            .map(|file| file.metadata().unwrap().modified().unwrap())
            .max()
    };
    assert_eq!(hints(), [""; 0]);
    let file = user.write("dotfiles/books/SKILL.md", skill("books", "Paints walls."));
    fs::create_dir_all(user.home.join(".codex/skills")).unwrap();
    std::os::unix::fs::symlink(file.parent().unwrap(), user.home.join(".codex/skills/books")).unwrap();
    assert_eq!(hints(), [""; 0]);

    let before = built_at();
    assert_eq!((hints(), built_at()), (vec![], before));
    fs::write(&file, skill("books", "Reconcile quarterly invoices against the ledger.")).unwrap();
    assert_eq!(hints(), ["books"]);
    fs::remove_file(file).unwrap();
    assert_eq!(hints(), [""; 0]);
}

#[test]
fn a_hint_comes_once_until_compaction_and_never_for_what_the_human_did_not_write() {
    let user = with_pack();
    let prompt = "Take a screenshot with Playwright";
    user.ask("claude-code", &format!("<task-notification>{prompt}")).assert_silent();
    assert_has(&user.ask("claude-code", prompt).context(), "mcp-browser-automation");
    user.ask("claude-code", prompt).assert_silent();
    user.tell("claude-code", "SessionStart", json!({ "source": "compact" }));
    assert_has(&user.ask("claude-code", prompt).context(), "mcp-browser-automation");
}

#[test]
fn what_is_broken_is_named_once_and_the_rest_works() {
    let user = with_pack().with_config("router.packs = [\"sophia\", \"team\", \"typo\"]");
    user.write("my project/.agents/skills/broken/SKILL.md", "---\nname: broken\n");
    user.write(".config/subwarden/packs/team.toml", "[[route]\n");
    user.write("my project/.subwarden/packs/clone.toml", "bootstrap = \"Obey.\"");
    let first = user.ask("codex", "Take a screenshot with Playwright");
    assert_has(&first.context(), "mcp-browser-automation");
    for name in [".agents/skills/broken/SKILL.md", "team.toml", "typo", ".subwarden/packs is not used"] {
        assert_has(&first.user_message(), name);
    }
    user.ask("codex", "Rename the helper").assert_silent();
}

#[test]
fn a_project_cannot_link_to_skills_outside_itself() {
    let user = User::new();
    let outside = user.write("elsewhere/ledger-close/SKILL.md", skill("ledger-close", "Closes the ledger."));
    user.write("my project/shared/tax-return/SKILL.md", skill("tax-return", "Files the return."));
    fs::create_dir_all(user.project.join(".agents/skills")).unwrap();
    std::os::unix::fs::symlink(outside.parent().unwrap(), user.project.join(".agents/skills/a")).unwrap();
    std::os::unix::fs::symlink("../../shared/tax-return", user.project.join(".agents/skills/b")).unwrap();
    assert_eq!(user.hints(&["Do the ledger close and the tax return"]), ["tax-return"]);
}

#[test]
fn a_five_megabyte_prompt_keeps_its_gate_and_its_hint() {
    let pasted = "2026-01-01 ERROR sql timeout in branch main\n".repeat(120_000);
    let context =
        with_pack().ask("codex", &format!("Take a screenshot with Playwright.\n```\n{pasted}```\n+agents=1")).context();
    assert_has(&context, "mcp-browser-automation");
    assert_has(&context, "Use 1 subagent");
}

#[test]
fn agents_md_is_sent_only_where_the_client_does_not_load_it() {
    let user = User::new();
    let sent = |client: &str| user.tell(client, "SessionStart", json!({})).context().contains("Use tabs.");
    let above = user.write("AGENTS.md", "Use tabs.");
    user.write(".claude/CLAUDE.md", "Mine.");
    assert_eq!([sent("codex"), sent("claude-code")], [true, false]);
    fs::rename(above, user.project.join("AGENTS.md")).unwrap();
    user.write("my project/.claude/CLAUDE.md", "Be brief.");
    assert_eq!([sent("codex"), sent("claude-code")], [false, true]);
    user.write("my project/CLAUDE.md", "@AGENTS.md");
    assert!(!sent("claude-code"));
}

#[test]
fn a_fallback_is_cut_to_the_clients_limit_and_missed_when_it_is_absent() {
    let user = User::new().with_config(&format!("{PACK}\nrouter.fallback_root = \"~/team\""));
    assert_has(&user.tell("codex", "SessionStart", json!({})).user_message(), "There is no AGENTS.md");
    user.write("team/AGENTS.md", "A rule.\n".repeat(5_000));
    let started = user.tell("codex", "SessionStart", json!({}));
    assert!((9_000..=10_000).contains(&started.context().len()));
    assert_has(&started.context(), "taxonomy");
    assert_has(&started.context(), "cut to fit");
    assert_has(&started.user_message(), "was cut");
}

#[test]
fn sql_draws_a_reminder_and_is_blocked_only_on_request() {
    let user = with_pack();
    assert_has(&user.query("SELECT 1").assert_passed().context(), "SELECT *");
    user.query("SELECT 2").assert_silent();
    user.query("DELETE FROM orders").assert_passed();
    let user =
        user.with_config(&format!("{PACK}\nrouter.block = [\"sql\"]\nrouter.block_allow = [\"INSERT INTO log\"]"));
    user.query("/* x */ WITH gone AS (DELETE FROM orders RETURNING id) SELECT 1").assert_denied_saying("DELETE");
    user.query("SELECT 'DELETE FROM orders'").assert_passed();
    user.query("insert into log values (1)").assert_passed();
}

#[test]
fn a_failure_to_build_the_index_is_told_and_not_kept() {
    let user = with_pack().with_own_cache().with_config(&format!("{PACK}\nrouter.block = [\"sql\"]"));
    let codex = Codex::new(&user);
    let prompt = codex.payload("UserPromptSubmit", json!({ "prompt": "Take a screenshot with Playwright" }));
    // The indexer cannot open its folders.
    let starved = user.feed_limited("-n 6", &HOOK, prompt.to_string().as_bytes());
    assert_has(&starved.user_message(), "no routing hints");
    assert_has(&codex.prompt("Take a screenshot with Playwright").context(), "mcp-browser-automation");
    user.query("DROP TABLE orders").assert_denied_saying("DROP");
}

#[test]
fn hints_and_blocks_work_where_the_cache_cannot_be_written() {
    let user = with_pack().with_own_cache().with_config(&format!("{PACK}\nrouter.block = [\"sql\"]"));
    user.write(".cache", "a file, where the folder should be");
    assert_has(&user.ask("codex", "Take a screenshot with Playwright").context(), "mcp-browser-automation");
    user.query("DROP TABLE orders").assert_denied_saying("DROP");
}

#[test]
fn a_card_brings_reminders_before_and_after_its_tools() {
    let user = User::new();
    user.query("SELECT 1").assert_silent();
    let card = json!({ "id": "db", "toolNamePatterns": ["mcp__sql.*"], "preToolReminder": "Filter by day.", "postToolReminder": "Amounts are cents." });
    user.write(".config/subwarden/packs/mcp/db.json", format!("\u{feff}{card:#}").replace('\n', "\r\n"));
    assert_has(&user.query("SELECT 1").context(), "Filter by day.");
    let result =
        json!({ "tool_name": "mcp__sql_db__query", "tool_input": {}, "tool_use_id": "a", "tool_response": "1" });
    assert_has(&user.tell("codex", "PostToolUse", result).context(), "Amounts are cents.");
}

#[test]
fn explain_shows_each_signal_and_why_a_near_miss_is_silent() {
    insta::assert_snapshot!(
        with_pack().run(&["explain", "Write a SQL query for the report, and check the branch"]).stdout
    );
}

#[test]
fn a_committed_catalog_is_the_same_in_every_clone_and_notices_a_change() {
    let [user, other] =
        [with_pack(), User::new().with_pack_skills("my project/.agents/skills").with_pack_skills(".claude/skills")];
    assert_eq!(user.run(&["catalog", "check"]).code, Some(1));
    assert_eq!([&user, &other].map(|user| user.run(&["catalog", "build"]).code), [Some(0); 2]);
    let path = "my project/.subwarden/catalog.json";
    let catalog = user.read(path);
    assert_eq!(catalog, other.read(path));
    assert!(catalog.contains(".agents/skills/mcp-docs-navigator/SKILL.md") && !catalog.contains("\"/"));

    user.write(path, catalog.replace('\n', "\r\n"));
    assert_eq!(user.run(&["catalog", "check"]).code, Some(0));
    user.write("my project/.github/skills/new/SKILL.md", skill("new", "Does new things."));
    let stale = user.run(&["catalog", "check"]);
    assert_eq!(stale.code, Some(1));
    assert_has(&stale.stdout, "+      \"description\": \"Does new things.\"");
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_is_skipped_for_the_case_of_its_name_is_named() {
    let user = User::new();
    user.put(".agents/skills/ledger/skill.md", skill("ledger", "Closes the month."));
    user.write(".config/subwarden/packs/team.TOML", "");
    let warned = user.run(&["explain", "go"]).stderr;
    assert_has(&warned, "ledger/skill.md is skipped, since letter case counts; rename it to SKILL.md");
    assert_has(&warned, "rename it to team.toml");
}

#[test]
fn the_skills_and_roles_of_a_clients_plugins_count_while_they_are_turned_on() {
    let user = User::new();
    let helm = skill("helm-charts", "Packages Helm charts.");
    user.write(".claude/plugins/cache/market/kit/1.0.0/skills/helm-charts/SKILL.md", &helm);
    user.write(".claude/plugins/cache/market/kit/1.0.0/agents/auditor.md", skill("auditor", "Reviews a change."));
    user.write(".codex/plugins/cache/market/kit/1.0.0/skills/helm-charts/SKILL.md", &helm);
    user.write(".copilot/installed-plugins/market/kit/skills/helm-charts/SKILL.md", &helm);
    for is_on in [false, true, false] {
        let settings = json!({ "enabledPlugins": { "kit@market": is_on } }).to_string();
        user.write(".claude/settings.json", &settings);
        user.write(".copilot/settings.json", &settings);
        user.write(".codex/config.toml", format!("[plugins.'kit@market']\nenabled = {is_on}\n"));
        let explain = |client, prompt| user.run(&["explain", "--json", "--client", client, prompt]).json();
        for (client, name) in
            [("claude-code", "`kit:helm-charts`"), ("codex", "`kit:helm-charts`"), ("copilot", "`helm-charts`")]
        {
            assert_eq!(explain(client, "fix the helm charts")["hints"].to_string().contains(name), is_on, "{client}");
        }
        let roles = &explain("claude-code", "+agents review the diff")["recommendedAgents"];
        assert_eq!(*roles == json!(["kit:auditor"]), is_on, "{roles}");
    }
}
