//! The Gemini CLI adapter on what the real client was seen to send and to log.

use std::fs::OpenOptions;
use std::io::Write;

use serde_json::{Value, json};

use crate::doctor::failures;
use crate::support::guests::PROBE_MANIFEST;
use crate::support::{Ran, User, assert_has, captured, columns, decoding, merged, succeed};

const CHATS: &str = ".gemini/tmp/project/chats";
const MAIN: &str = "session-1.jsonl";

#[test]
fn every_captured_payload_decodes() {
    let spawn = &["BeforeAgent.user", "BeforeTool.root.invoke_agent"][..];
    let preludes = [("AfterTool.root.invoke_agent.completed", spawn), ("BeforeAgent.slash-command", spawn)];
    insta::assert_snapshot!(decoding::each_payload("gemini-cli", &preludes));
}

fn send(user: &User, name: &str, changes: Value) -> Ran {
    let common = json!({
        "session_id": "root", "cwd": user.project, "transcript_path": user.home.join(CHATS).join(MAIN),
        "timestamp": "2026-12-27T05:00:00.000Z", "a_new_field": [1],
    });
    user.hook("gemini-cli", &captured("gemini-cli", name, merged(common, changes)))
}

fn log(user: &User, file: &str, record: Value) {
    let path = user.home.join(CHATS).join(file);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    writeln!(OpenOptions::new().create(true).append(true).open(path).unwrap(), "{record}").unwrap();
}

/// Logs a response that makes these calls.
fn respond(user: &User, file: &str, id: &str, tokens: u64, calls: &[&Value]) {
    let call = |call: &&Value| json!({ "name": call["tool_name"], "args": call["tool_input"], "status": "scheduled" });
    let calls: Vec<_> = calls.iter().map(call).collect();
    log(user, file, json!({ "id": id, "type": "gemini", "tokens": { "input": tokens }, "toolCalls": calls }));
}

fn spawn(task: &str) -> Value {
    json!({ "tool_name": "invoke_agent", "tool_input": { "agent_name": "generalist", "prompt": task } })
}

fn read(path: &str) -> Value {
    json!({ "tool_name": "read_file", "tool_input": { "file_path": path } })
}

/// Returns the reason if the call is denied.
fn denial(user: &User, call: &Value) -> Option<String> {
    let reply = send(user, "BeforeTool.root.read_file", call.clone()).json();
    let is_denied = reply["decision"] == "deny";
    assert!(!is_denied || reply["systemMessage"].is_string(), "the user must be told: {reply}");
    is_denied.then(|| reply["reason"].as_str().unwrap().into())
}

fn start(user: &User, id: &str, task: &str) -> String {
    let file = format!("root/{id}.jsonl");
    log(user, &file, json!({ "sessionId": id, "startTime": "2026-12-27T05:00:01.000Z", "kind": "subagent" }));
    log(user, &file, json!({ "id": "task", "type": "user", "content": [{ "text": task }] }));
    file
}

#[test]
fn a_spent_subagent_is_denied_and_the_main_agent_never_on_a_guess() {
    let user = User::new().with_config("budget.max_child_tokens = 1000");
    send(&user, "BeforeAgent.plus-agents", json!({ "prompt": "+agents go" }));
    let (task, own, shared, mains) = (spawn("Look."), read("own"), read("shared"), read("main"));
    respond(&user, MAIN, "m1", 1, &[&task, &shared, &mains]);
    assert_eq!(denial(&user, &task), None);
    let child = start(&user, "child", "Your objective:\nLook.\nReport then.");
    respond(&user, &child, "c1", 5000, &[&own, &shared]);
    assert_has(&denial(&user, &own).unwrap(), "Report now");
    assert_eq!([&shared, &mains, &read("in no log")].map(|call| denial(&user, call)), [None, None, None]);
}

#[test]
fn a_rewritten_call_is_still_held_to_its_callers_contract() {
    let user = User::new().with_probe(&PROBE_MANIFEST.replace(r#"["spawn", "child-ended"]"#, r#"["tool-requested"]"#));
    send(&user, "BeforeAgent.plus-agents", json!({ "prompt": "+agents go" }));
    let contract = include_str!("../fixtures/contracts/survey.md");
    let (task, list) =
        (spawn(contract), json!({ "tool_name": "run_shell_command", "tool_input": { "command": "ls src" } }));
    respond(&user, MAIN, "m1", 1, &[&task]);
    assert_eq!(denial(&user, &task), None);
    respond(&user, &start(&user, "child", contract), "c1", 1, &[&list]);
    user.tell_probe("rewrite", r#"{"command":"echo > README.md"}"#, "");
    assert!(denial(&user, &list).is_some());
    assert_has(&user.journalled("tool-requested", &["verdict", "rule"]).concat(), "deny read-only");
}

#[test]
fn a_spawn_that_never_ran_gives_its_slot_back_and_a_failure_is_found() {
    let user = User::new();
    send(&user, "BeforeAgent.plus-agents", json!({ "prompt": "+agents=1 go" }));
    let (declined, failing) = (spawn("Declined."), spawn("Fails."));
    respond(&user, MAIN, "m1", 1, &[&declined]);
    assert_eq!(denial(&user, &declined), None);
    respond(&user, MAIN, "m2", 1, &[&failing]);
    assert_eq!(denial(&user, &failing), None);
    start(&user, "child", "Fails.");
    send(&user, "AfterTool.root.invoke_agent.http-400", failing);
    assert_eq!(user.journalled("subagent_complete", &["threadId", "status"]), ["null rejected", "child failed"]);
}

#[test]
fn context_waits_for_the_first_prompt_and_a_file_that_the_client_loads_is_not_sent() {
    for (settings, is_sent) in [("{}", true), (r#"{"context":{"fileName":["AGENTS.md"]}} // mine"#, false)] {
        let user = User::new();
        user.put("AGENTS.md", "THE-RULES");
        user.write(".gemini/settings.json", settings);
        assert_eq!(send(&user, "SessionStart.startup", json!({})).context(), "");
        let prompt = || send(&user, "BeforeAgent.user", json!({ "prompt": "Fix it." })).context();
        assert_eq!((prompt().contains("THE-RULES"), prompt()), (is_sent, String::new()));
    }
}

#[test]
fn copies_after_a_compression_and_rewound_messages_are_counted_once() {
    let user = User::new();
    let at = |second: u32| format!("2026-12-27T05:00:{second:02}.000Z");
    let said =
        |id: &str, second, text: &str| json!({ "id": id, "timestamp": at(second), "type": "user", "content": text });
    let spawned =
        json!([{ "id": "call", "name": "invoke_agent", "args": {}, "status": "success", "agentId": "child" }]);
    let response = |id: &str, second, input: Value, calls: &Value| json!({ "id": id, "timestamp": at(second), "type": "gemini", "tokens": { "input": input }, "toolCalls": calls });
    for record in [
        json!({ "sessionId": "root", "projectHash": "h", "startTime": at(0), "kind": "main" }),
        said("u1", 1, "+agents go"),
        response("r1", 2, json!(100), &json!([])),
        json!({ "$rewindTo": "u1" }),
        said("u2", 3, "Fix it."),
        said("s", 4, "<state_snapshot>Earlier.</state_snapshot>"),
        said("u1-copy", 4, "+agents go"),
        response("r1-copy", 4, Value::Null, &json!([])),
        response("r2", 5, json!(20), &spawned),
    ] {
        log(&user, MAIN, record);
    }
    let audit = user.audit(&[]);
    assert_eq!(audit["summary"]["rootTotalTokens"], 120);
    assert_has(&columns(&audit["findings"], &["rule"]).concat(), "no-opt-in");
}

#[test]
fn doctor_finds_each_way_of_turning_the_hooks_off() {
    for (path, content, found) in [
        (".gemini/settings.json", r#"{"hooksConfig":{"enabled":false}}"#, "turns hooks off"),
        (".gemini/settings.json", r#"{"hooksConfig":{"disabled":["subwarden"]}}"#, "/hooks enable subwarden"),
        (".gemini/extensions/extension-enablement.json", r#"{"subwarden":{"overrides":["!/*"]}}"#, "extensions enable"),
        (".gemini/extensions/subwarden/gemini-extension.json", "{}", "does not load our extension"),
    ] {
        let user = User::new();
        succeed(&user, &["install", "--client", "gemini-cli"]);
        assert_eq!(failures(&user, "gemini-cli"), "");
        user.write(path, content);
        assert_has(&failures(&user, "gemini-cli"), found);
    }
    let user = User::new();
    succeed(&user, &["install", "--client", "gemini-cli", "--scope", "project"]);
    assert_has(&failures(&user, "gemini-cli"), "this folder is not trusted");
    user.write(
        ".gemini/trustedFolders.json",
        json!({ user.home.join("x").to_str().unwrap(): "TRUST_PARENT" }).to_string(),
    );
    assert_eq!(failures(&user, "gemini-cli"), "");
}
