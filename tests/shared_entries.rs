//! Entries that several people share: the clients' plugin, a committed project install and managed files.

use serde_json::{Value, json};

use crate::support::codex::Codex;
use crate::support::manual::page;
use crate::support::{Ran, User, assert_has, captured, columns, succeed};

const CLIENTS: [&str; 3] = ["codex", "claude-code", "copilot"];

#[test]
fn the_plugin_has_the_entries_that_each_adapter_writes() {
    for client in CLIENTS {
        let generated = User::new().run(&["generate", "--client", client, "--binary", "subwarden", "--output", "-"]);
        let wanted = generated.stdout.replace("--managed-by subwarden", "--managed-by subwarden-plugin");
        assert_eq!(page(&format!("packaging/plugin/hooks/{client}.json")), wanted);
    }
}

#[test]
fn a_committed_install_names_nothing_of_this_machine_and_tells_a_colleague_what_is_missing() {
    let user = User::new().with_config("on_error = 'deny'");
    succeed(&user, &["install", "--client", &CLIENTS.join(","), "--scope", "project", "--binary", "subwarden"]);
    for file in [".codex/hooks.json", ".claude/settings.json", ".github/hooks/subwarden.json"] {
        let text = user.read(user.project.join(file));
        assert!(!text.contains('/'), "{text}");
        for (event, items) in serde_json::from_str::<Value>(&text).unwrap()["hooks"].as_object().unwrap() {
            let line = items[0]["bash"].as_str().or(items[0]["hooks"][0]["command"].as_str()).unwrap();
            let ran: Ran = user.program("/bin/sh").args(["-c", line]).env("PATH", "/nowhere").output().unwrap().into();
            let is_told = ran.json().to_string().contains("npm install -g subwarden");
            assert_eq!((ran.code, is_told), (Some(0), event.eq_ignore_ascii_case("SessionStart")), "{line}");
        }
    }
    assert_has(&user.run(&["doctor", "--client", "claude-code"]).stdout, "To fix it: npm install -g subwarden");
    assert_eq!(user.shell("subwarden doctor --client claude-code").code, Some(0));
}

#[test]
fn a_call_that_two_installations_deliver_is_answered_once() {
    let user = User::new();
    let codex = Codex::new(&user);
    let deliver = |payload: Value, marks: &[&str]| -> Vec<bool> {
        let arguments = |mark| ["hook", "--client", "codex", "--managed-by", mark];
        marks.iter().map(|mark| user.feed(&arguments(mark), payload.to_string().as_bytes()).is_denied()).collect()
    };
    let spawn = |name| codex.payload("PreToolUse", Codex::spawn_fields(name, json!({})));
    let (both, reversed) = (["subwarden", "subwarden-plugin"], ["subwarden-plugin", "subwarden"]);
    deliver(codex.payload("UserPromptSubmit", json!({ "prompt": "+agents=1" })), &both);
    assert_eq!(deliver(spawn("a"), &reversed), [false, false]);
    assert_eq!(deliver(spawn("b"), &both), [true, false]);
    // With one of them gone, the other still answers.
    assert_eq!(deliver(spawn("c"), &["subwarden-plugin"]), [true]);
    assert_eq!(user.journalled("gate", &["turn"]), ["1"]);
}

#[test]
fn an_editor_that_calls_the_hook_is_named_by_doctor() {
    let vs_code = json!({
        "timestamp": "2026-07-01T10:00:00.000Z", "session_id": "s", "hook_event_name": "PreToolUse",
        "tool_name": "runSubagent", "tool_input": {}, "tool_use_id": "t",
    });
    let cursor = json!({ "cursor_version": "3.2.0", "conversation_id": "c", "hook_event_name": "preToolUse", "tool_name": "Task" });
    let copilot = captured("copilot", "claude-format.PreToolUse", json!({}));
    for (client, payload, named) in [
        ("claude-code", &vs_code, Some("VS Code")),
        ("copilot", &vs_code, Some("VS Code")),
        ("claude-code", &cursor, Some("Cursor")),
        ("claude-code", &copilot, None),
    ] {
        let user = User::new();
        succeed(&user, &["install", "--client", client]);
        user.hook(client, payload).assert_silent();
        let checks = columns(&user.run(&["doctor", "--json", "--client", client]).json()["checks"], &["id", "message"]);
        let found = checks.iter().find_map(|check| check.strip_prefix("other_callers ")?.split(" called").next());
        assert_eq!(found, named);
    }
}

#[test]
fn managed_files_are_printed_for_another_platform() {
    let (user, print) = (User::new(), ["install", "--scope", "managed", "--print", "windows"]);
    assert_has(&user.run(&print).stderr, "is no full path on windows");
    let printed = succeed(&user, &[&print[..], &["--binary", r"C:\Program Files\Subwarden\subwarden.exe"]].concat());
    assert_eq!(
        columns(&printed.json()["files"], &["path"]),
        [
            r"C:\ProgramData\OpenAI\Codex\hooks.json",
            r"C:\ProgramData\OpenAI\Codex\requirements.toml",
            r"C:\Program Files\ClaudeCode\managed-settings.d\subwarden.json",
            r"C:\ProgramData\GitHub\Copilot\policy.d\subwarden.json",
        ]
    );
    assert!(!user.state_folder().exists());
}
