//! `contract` and `status`, and contracts in the hook.

use std::fs;

use serde_json::{Value, json};

use crate::support::codex::{Codex, at_work};
use crate::support::{User, assert_has, columns, files_under, fixture, merged};

fn parser_contract() -> String {
    fs::read_to_string(fixture("contracts/parser.md")).unwrap()
}

#[test]
fn a_new_contract_must_be_filled_in_and_overlaps_are_found() {
    let user = User::new();
    assert_eq!(user.run(&["contract", "new", "Date parser"]).code, Some(0));
    assert_has(&user.run(&["contract", "new", "date-parser"]).stderr, "was left alone");
    assert_has(&user.run(&["contract", "new", "x", "--phase", "later"]).stderr, "must be discovery");
    assert_eq!(user.run(&["contract", "check"]).code, Some(1));

    let as_saved = format!("\u{feff}{}", parser_contract().replace('\n', "\r\n"));
    user.write("my project/.subwarden/contracts/date_parser.md", as_saved);
    assert_eq!(user.run(&["contract", "check"]).code, Some(0));
    user.write(
        "my project/.subwarden/contracts/other.md",
        parser_contract().replace("src/parser.rs, src/dates/", "src/dates/week.rs"),
    );
    assert_has(
        &columns(&user.run(&["contract", "check", "--json"]).json()["findings"], &["rule"]).join(" "),
        "overlap",
    );
}

#[test]
fn a_child_cannot_widen_its_contract_and_status_shows_how_it_stands() {
    let user = User::new();
    assert_has(&user.run(&["status"]).stdout, "No subagent");
    let codex = at_work(&user);
    user.write("my project/.subwarden/contracts/parser.md", parser_contract().replace("src/dates/\n", "**\n"));
    codex.child_runs("parser", "echo x > README.md").assert_denied_saying("does not let you write README.md");
    codex.child_runs("parser", "cat src/lib.rs").assert_passed();
    codex.tool("Bash", json!({ "command": "echo x > src/parser.rs" })).assert_passed();
    codex.launch("free", json!({}));
    codex.child_runs("free", "mv src/dates/a.rs b.rs").assert_denied_saying("parser");

    let status = user.run(&["status", "--json"]).json();
    assert_eq!(columns(&status["children"], &["taskName", "state"]), ["parser IMPLEMENTING", "free IMPLEMENTING"]);
    // The column of times differs from run to run, and so may its width.
    let is_time = |cell: &str| cell.starts_with(|c: char| c.is_ascii_digit()) && cell.ends_with('s');
    let row = |line: &str| {
        let cells = line.split("  ").map(str::trim).filter(|cell| !cell.is_empty());
        cells.map(|cell| if is_time(cell) { "TIME" } else { cell }).collect::<Vec<_>>().join(" | ")
    };
    let shown = user.run(&["status"]).stdout.replace(user.home.to_str().unwrap(), "~");
    insta::assert_snapshot!(shown.lines().map(row).collect::<Vec<_>>().join("\n"));
}

#[test]
fn a_child_that_dies_unannounced_frees_its_files_and_its_task_can_be_repaired() {
    let user = User::new();
    assert_has(&user.run(&["contract", "repair"]).stderr, "no stored session");
    let codex = at_work(&user);
    user.write("my project/.subwarden/contracts/rival.md", parser_contract());
    codex.spawn("rival").assert_denied_saying("src/parser.rs");
    codex.fail("parser", 1);
    codex.spawn("rival").assert_passed();
    assert_eq!(user.run(&["contract", "repair"]).code, Some(0));
    assert_eq!(user.run(&["contract", "check", ".subwarden/contracts/parser_repair.md"]).code, Some(0));
    assert_has(&codex.send("SessionStart", json!({ "source": "resume" })).context(), "FAILED");
}

#[test]
fn an_oversized_report_is_kept_whole_beside_the_checkpoints() {
    let user = User::new();
    let (codex, report) = (at_work(&user), "DONE\n".to_owned() + &"长".repeat(9000));
    assert_eq!(codex.finish_with("parser", &report).json()["decision"], "block");
    assert_eq!(codex.finish_with("parser", &report).json()["decision"], Value::Null);
    let files = files_under(&user.session_folder().join("artifacts"));
    assert!(files.iter().any(|file| user.read(file) == report), "{files:?}");
    assert!(files.iter().any(|file| file.to_str().unwrap().ends_with("task-state.json")), "{files:?}");
}

#[test]
fn without_a_contract_reading_and_reports_are_free() {
    let user = User::new();
    let codex = Codex::new(&user);
    codex.prompt("+agents go");
    codex.launch("free", json!({}));
    (0..15).for_each(|n| codex.child_runs("free", &format!("grep -r x{n} .")).assert_silent());
    assert_eq!(codex.finish_with("free", &"word ".repeat(600)).json(), Value::Null);
}

#[test]
fn a_linked_contract_that_would_not_bind_fails_the_check() {
    let user = User::new();
    user.write("my project/docs/parser.md", parser_contract());
    let folder = user.write("my project/.subwarden/contracts/README.md", "").with_file_name("parser.md");
    std::os::unix::fs::symlink("../../docs/parser.md", folder).unwrap();
    assert_has(&user.run(&["contract", "check"]).stderr, "binds no task");
}

#[test]
fn a_search_is_as_narrow_as_its_glob() {
    let user = User::new();
    let tell = |event, fields| {
        user.hook(
            "claude-code",
            &merged(json!({ "hook_event_name": event, "session_id": "s", "cwd": user.project }), fields),
        )
    };
    tell("UserPromptSubmit", json!({ "prompt": "+agents go" }));
    tell(
        "PreToolUse",
        json!({ "tool_name": "Agent", "tool_use_id": "a", "tool_input": { "prompt": parser_contract() } }),
    );
    tell("SubagentStart", json!({ "agent_id": "child" }));
    for (tool, input, is_denied) in [
        ("Glob", json!({ "pattern": "src/dates/*.rs" }), false),
        ("Glob", json!({ "pattern": "src/parser.rs" }), false),
        ("Grep", json!({ "pattern": "x", "glob": "docs/**" }), false),
        ("Grep", json!({ "pattern": "docs/x" }), true),
        ("Grep", json!({ "pattern": "x", "glob": "!docs/**" }), true),
        ("Glob", json!({ "pattern": "**/dates/*.rs" }), true),
    ] {
        let call =
            json!({ "agent_id": "child", "tool_name": tool, "tool_use_id": input.to_string(), "tool_input": input });
        assert_eq!(tell("PreToolUse", call).is_denied(), is_denied, "{input}");
    }
}

#[test]
fn status_takes_a_live_childs_tokens_from_its_log() {
    let user = User::new();
    user.copy("incident/sessions", ".codex/sessions");
    let threads = user.audit(&[])["threads"].take();
    let child = threads.as_array().unwrap().iter().find(|thread| thread["totalTokens"] == 8_751_782).unwrap();
    let codex = Codex::new(&user);
    codex.send("SubagentStart", codex.as_child(child["threadId"].as_str().unwrap()));
    assert_eq!(columns(&user.run(&["status", "--json"]).json()["children"], &["totalTokens"]), ["8751782"]);
}

#[test]
fn contracts_are_explained_only_where_they_are_required_or_in_use() {
    let is_explained = |user: &User| Codex::new(user).prompt("+agents go").context().contains("A contract is");
    let user = User::new();
    user.put(".subwarden/contracts/README.md", "");
    assert!(!is_explained(&user));
    user.put(".subwarden/contracts/a.md", "");
    assert!(is_explained(&user));
    assert!(is_explained(&User::new().with_config("contracts.required = true")));
}
