//! Components of WIT 0.1 and 0.2 side by side.

use std::fs;

use serde_json::{Value, json};

use crate::support::codex::{Codex, opted_in};
use crate::support::guests::{PROBE_0_2_MANIFEST, PROBE_MANIFEST, built, with_manifest};
use crate::support::{User, assert_has, captured, columns, fixture, merged, succeed};

const ADAPTER: &str = r#"
name = "new-adapter"
version = "1.0.0"
description = "A test adapter."
[adapter]
client = "new"
home.default = ".new"
logs.folders = ["logs"]
instructions = { startup = [".newrules"], entry_points = [["NEW.md"]], files = [".newrules", "NEW.md"] }
"#;

const CLASSIFIER: &str = r#"
name = "new-classifier"
version = "1.0.0"
description = "A test classifier."
classifier.findings = []
"#;

/// Adds the component that was built by the release of WIT 0.1.
fn add_released(user: &User, kind: &str) {
    // As a policy it also keeps contracts and checks rules, which only one component may do.
    for built_in in ["task-contract", "rule-drift"] {
        user.run(&["plugin", "disable", built_in]);
    }
    let folder = fixture("compatibility/0.1.0");
    let manifest = fs::read_to_string(folder.join(kind).with_extension("toml")).unwrap();
    user.add(&fs::read(folder.join("all-worlds.wasm")).unwrap(), &manifest);
}

/// A user with the 0.2 probe as a policy, set to one act.
fn acting(act: &str) -> User {
    let user = User::new();
    user.add(&built("probe-0-2"), PROBE_0_2_MANIFEST);
    user.with_config(&format!("new.act = '{act}'"))
}

fn with_adapter(user: User) -> User {
    user.add(&built("probe-0-2"), ADAPTER);
    user
}

/// Sends an event through the 0.2 adapter, and returns the outcome.
fn send(user: &User, body: Value, is_able: bool) -> Value {
    let abilities = json!({ "ask": is_able, "halt": is_able });
    let ran = user.hook("new", &json!({ "events": [{ "actor": "Root", "body": body }], "abilities": abilities }));
    assert_eq!(ran.stderr, "");
    ran.json()
}

fn prompt(text: &str, origin: &str) -> Value {
    json!({ "Prompt": { "text": text, "origin": origin, "starts_turn": origin == "Human", "signs": [] } })
}

fn spawn(call: &str) -> Value {
    json!({ "Spawn": {
        "call": call, "route": "Direct", "task_name": "a", "history": "Isolated", "requested": {}, "defaults": {},
        "model_from_role": false, "started_by_user": false, "input": "{}",
    } })
}

fn verdicts(user: &User) -> Vec<String> {
    user.journalled("spawn", &["verdict", "component", "rule"])
}

#[test]
fn under_a_0_2_adapter_policies_of_both_versions_decide_on_one_call() {
    let user = with_adapter(acting("ask"));
    add_released(&user, "policy");
    send(&user, prompt("+agents go", "Human"), true);
    let asked = send(&user, spawn("1"), true);
    assert_eq!((&asked["question"]["rule"], &asked["denial"]), (&json!("probe-ask"), &Value::Null));
    // The 0.1 policy saw the first call go ahead, and denies a call that it has seen before.
    let denied = send(&user, spawn("1"), true);
    assert_eq!((&denied["question"], &denied["denial"]["rule"]), (&Value::Null, &json!("seen-before")));
    assert_eq!(verdicts(&user), ["ask new-probe probe-ask", "deny old-policy seen-before"]);
}

#[test]
fn under_a_0_1_adapter_both_decide_too_and_a_question_becomes_a_denial() {
    let user = acting("would-deny");
    ["policy", "adapter"].into_iter().for_each(|kind| add_released(&user, kind));
    let hook = |payload: &str| user.feed(&["hook", "--client", "old"], payload.as_bytes()).stdout;
    assert_eq!(["+agents go", "a"].map(hook), ["", ""]);
    assert_eq!(user.journalled("would_deny", &["rule", "problem"]), ["probe-objects It would have."]);

    user.write(".config/subwarden/config.toml", "new.act = 'ask'");
    assert_eq!(["b", "a"].map(hook), ["NO probe-ask\n"; 2]);
    assert_eq!(verdicts(&user)[1..], ["deny new-probe probe-ask", "deny old-policy seen-before"]);
}

#[test]
fn each_built_in_adapter_asks_only_where_its_client_can() {
    let user = acting("ask");
    opted_in(&user).spawn("a").assert_denied_by("probe-ask");

    let claude = |name: &str, fields: Value| user.hook("claude-code", &captured("claude-code", name, fields));
    let ids = json!({ "session_id": "s", "prompt_id": "p", "cwd": user.project });
    claude("UserPromptSubmit.user", merged(ids.clone(), json!({ "prompt": "+agents=4 go" })));
    for (mode, decision) in [("default", "ask"), ("dontAsk", "deny"), ("new-mode", "deny")] {
        let call = json!({ "permission_mode": mode, "tool_use_id": mode });
        let reply = claude("PreToolUse.root.Agent.foreground", merged(ids.clone(), call)).json();
        assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], decision, "{mode}");
    }
}

#[test]
fn the_new_events_reach_only_0_2_policies() {
    let user = with_adapter(acting("echo"));
    let old = PROBE_MANIFEST.replace(r#"["spawn", "child-ended"]"#, r#"["extension", "prompt"]"#);
    user.add(&built("probe"), &old);
    let tokens = json!({ "input": 9, "cached_input": 4, "cache_write": 2, "long_cache_write": 0, "output": 1 });
    let usage = json!({ "Usage": { "models": [{ "model": "m", "requests": 1, "tokens": tokens }] } });
    let answer = json!({ "Answer": { "question": "Commit?", "reply": "Yes" } });
    for event in [usage, answer, json!({ "FinalMessage": "Shall I?" })] {
        let outcome = send(&user, event.clone(), false);
        let echo = json!({ "event": event, "budget": "Enforce", "roles": [] });
        assert_has(outcome["contexts"][0]["text"].as_str().unwrap(), &echo.to_string());
        assert_eq!(outcome["warnings"], json!([]), "the 0.1 probe warns of each event that it sees");
    }
    assert_eq!(columns(&send(&user, prompt("+agents", "Unknown"), false)["warnings"], &["rule"]), ["probe"]);
    assert_eq!(send(&user, spawn("1"), false)["denial"]["rule"], "no-opt-in");

    user.put("added.wasm", with_manifest(built("probe"), &old.replace("extension", "usage")));
    let refused = user.run(&["plugin", "add", "--yes", "added.wasm"]);
    assert_has(&refused.stderr, "the event usage, which needs subwarden:plugin@0.2.0");
}

#[test]
fn an_answer_moves_the_gate_and_its_new_parts_are_stored() {
    let user = with_adapter(User::new());
    succeed(&user, &["plugin", "disable", "prompt-router"]);
    user.add(&built("probe-0-2"), &PROBE_0_2_MANIFEST.replace("\"halt\"", "\"set-gate\""));
    let user = user.with_config("new.act = 'allow-scouts'");
    send(&user, json!({ "Answer": { "question": "Scouts?", "reply": "Yes" } }), false);
    assert_eq!(user.journalled("gate", &["rule", "tokens"]), ["probe-answer 500"]);

    let user = user.with_config("new.act = 'echo'");
    let seen = send(&user, json!({ "FinalMessage": "" }), false);
    assert_has(seen["contexts"][0]["text"].as_str().unwrap(), r#""roles":[{"roles":["scout"],"subagents":1}]"#);
}

#[test]
fn log_readers_and_classifiers_of_both_versions_work_together() {
    let user = with_adapter(User::new());
    user.write(".new/logs/team/a.new", "12345");
    assert_eq!(columns(&user.audit(&[])["threads"], &["threadId", "inputTokens"]), ["team/a.new 5"]);

    add_released(&user, "adapter");
    user.write(".old/logs/deep/a.old.jsonl", "{}\n{}\n");
    succeed(&user, &["plugin", "disable", "rollout-classifier"]);
    user.add(&built("probe-0-2"), CLASSIFIER);
    // The probe reports the cache writes as tokens, and the rounds that lack them as threads.
    let summary = &user.audit(&[])["summary"];
    assert_eq!((&summary["rootTotalTokens"], &summary["rootThreads"]), (&json!(3), &json!(2)));
}

#[test]
fn a_client_may_need_several_files() {
    let user = with_adapter(User::new());
    let report = succeed(&user, &["generate", "--client", "new", "--json"]).json();
    assert_eq!(report["otherFiles"][0]["destination"], json!(user.home.join(".new/plugins/bridge.js")));
    assert_eq!(user.read(user.project.join("new-hooks.generated.2.bridge.js")), "// The bridge.");
    assert_has(&user.read(user.project.join("new-hooks.generated.json")), "hook --client new");
}

#[test]
fn a_new_clients_instruction_files_are_checked() {
    let user = User::new();
    user.put(".newrules", "Use subagents liberally.\n");
    user.put("NEW.md", "# Rules\n");
    assert_eq!(succeed(&user, &["rules", "check", "--json"]).json()["projects"][0]["filesChecked"], 0);

    let user = with_adapter(user);
    assert_has(&user.run(&["rules", "check"]).stdout, ".newrules:1");
    assert_has(&Codex::new(&user).send("SessionStart", json!({ "source": "startup" })).user_message(), ".newrules:1");
    user.put(".newrules", "");
    succeed(&user, &["rules", "sync", "--apply"]);
    assert_has(&user.read(user.project.join("NEW.md")), "subwarden");
    assert!(!user.project.join("AGENTS.md").exists());
}
