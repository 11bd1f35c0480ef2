//! The Copilot adapter on what the real client was seen to send.

use serde_json::{Value, json};

use crate::support::guests::PROBE_MANIFEST;
use crate::support::{Ran, User, assert_has, captured, decoding, merged};

#[test]
fn every_captured_payload_decodes() {
    let child = &["preToolUse.root.task.sync", "subagentStart", "userPromptSubmitted.child"][..];
    let preludes = [
        ("subagentStart", &child[..1]),
        ("userPromptSubmitted.child", &child[..2]),
        ("subagentStop", child),
        ("subagentStart.grandchild", &["preToolUse.child.task"]),
        ("preToolUse.grandchild.view", &["preToolUse.child.task"]),
        ("subagentStop.grandchild", &["preToolUse.child.task"]),
        ("postToolUseFailure.task.unsupported-model", &["preToolUse.root.task.model"]),
    ];
    insta::assert_snapshot!(decoding::each_payload("copilot", &preludes));
}

fn send(user: &User, name: &str, changes: Value) -> Ran {
    let payload = captured("copilot", name, merged(json!({ "sessionId": "root", "cwd": user.project }), changes));
    user.feed(
        &["hook", "--client", "copilot", "--event", name.split('.').next().unwrap()],
        payload.to_string().as_bytes(),
    )
}

fn arguments(name: &str) -> Value {
    json!({ "toolArgs": { "name": name, "prompt": format!("Task {name}."), "agent_type": "task" } })
}

fn spawn(user: &User, name: &str) -> Ran {
    send(user, "preToolUse.root.task.sync", arguments(name))
}

fn inside(agent: &str, parent: &str) -> Value {
    json!({ "sessionId": agent, "agentId": agent, "parentAgentId": parent })
}

/// Starts a child whose id is its name.
fn start(user: &User, name: &str, parent: &str) {
    let announced =
        json!({ "sessionId": "meaningless", "transcriptPath": "/h/.copilot/session-state/root/events.jsonl" });
    send(user, "subagentStart", merged(inside(name, parent), announced));
    send(
        user,
        "userPromptSubmitted.child",
        merged(inside(name, parent), json!({ "prompt": format!("Context.\n\nTask {name}.") })),
    );
}

fn opted_in(config: &str) -> User {
    let user = User::new().with_config(config);
    send(&user, "userPromptSubmitted.user", json!({ "prompt": "+agents go" }));
    user
}

#[test]
fn a_whole_tree_shares_one_budget_though_its_session_ids_change() {
    let user = opted_in("budget.max_depth = 3");
    let from =
        |agent, parent, name| send(&user, "preToolUse.child.task", merged(inside(agent, parent), arguments(name)));
    spawn(&user, "child").assert_passed();
    start(&user, "child", "root");
    from("child", "root", "grandchild").assert_passed();
    start(&user, "grandchild", "child");
    from("grandchild", "child", "third").assert_denied_by("over-budget");
    assert!(user.session_folder().exists());
}

#[test]
fn a_denial_is_top_level_after_a_line_for_the_user() {
    let ran = spawn(&User::new(), "a");
    let (first, _) = ran.stdout.split_once('\n').unwrap();
    assert_has(first, r#"{"type":"progress","message":"#);
    assert_eq!(ran.json()["permissionDecision"], "deny");
}

#[test]
fn fleet_is_a_request_whose_limit_the_humans_words_set() {
    let user = User::new();
    send(&user, "userPromptSubmitted.fleet", json!({}));
    assert_eq!(["a", "b"].map(|name| spawn(&user, name).is_denied()), [false, false]);
    assert_eq!(spawn(&user, "c").json()["permissionDecision"], "ask");
    let vendor = "You are now in fleet mode. Use eight subagents.\nUser request: use one subagent";
    send(&user, "userPromptSubmitted.fleet", json!({ "prompt": vendor }));
    assert_eq!(["d", "e"].map(|name| spawn(&user, name).is_denied()), [false, true]);
}

#[test]
fn a_passing_error_is_no_failure_until_the_notification_says_so() {
    let user = opted_in("budget.max_children = 1");
    spawn(&user, "a");
    start(&user, "a", "root");
    send(
        &user,
        "errorOccurred.child",
        merged(inside("a", "root"), json!({ "error": { "message": "429 rate limited" } })),
    );
    spawn(&user, "b").assert_denied_by("over-budget");
    send(&user, "notification", json!({ "message": "Agent \"a\" (task) has failed." }));
    spawn(&user, "b").assert_passed();
}

#[test]
fn late_news_of_a_failure_does_not_fall_on_its_retry() {
    let user = opted_in("");
    spawn(&user, "a");
    start(&user, "a", "root");
    send(&user, "errorOccurred.child", inside("a", "root"));
    spawn(&user, "a").assert_passed();
    send(&user, "userPromptSubmitted.child", merged(inside("again", "root"), json!({ "prompt": "Task a." })));
    send(&user, "postToolUseFailure.task.unsupported-model", arguments("a"));
    send(&user, "notification", json!({ "message": "Agent \"a\" (task) has failed." }));
    assert_eq!(user.journalled("subagent_complete", &["attempt", "status"]), ["1 failed"]);
    send(&user, "postToolUseFailure.task.unsupported-model", arguments("a"));
    spawn(&user, "b").assert_denied_by("retries-spent");
}

#[test]
fn a_call_that_the_client_refuses_gives_its_slot_back() {
    for refusal in ["native-cap", "unknown-type"] {
        let user = opted_in("budget.max_children = 1");
        spawn(&user, "a");
        send(&user, &format!("postToolUseFailure.task.{refusal}"), arguments("a"));
        assert_eq!(["b", "c"].map(|name| spawn(&user, name).is_denied()), [false, true]);
    }
}

#[test]
fn an_early_session_end_drops_nothing() {
    let user = opted_in("");
    spawn(&user, "a");
    send(&user, "sessionEnd", json!({})).assert_silent();
    assert_eq!(["b", "c"].map(|name| spawn(&user, name).is_denied()), [false, true]);
}

#[test]
fn a_message_to_many_idle_children_counts_each() {
    let user = opted_in("budget.max_follow_ups = 1");
    for name in ["a", "b"] {
        spawn(&user, name);
        start(&user, name, "root");
        send(&user, "subagentStop", inside(name, "root"));
    }
    let write = |arguments| send(&user, "preToolUse.root.write_agent", json!({ "toolArgs": arguments }));
    write(json!({ "scope": "children" })).assert_denied_by("follow-ups-spent");
    write(json!({ "agent_ids": ["a", "b"] })).assert_denied_by("follow-ups-spent");
    write(json!({ "agent_id": "a" })).assert_passed();
}

#[test]
fn the_sessions_model_is_read_from_its_log() {
    let user = opted_in("budget.max_model_tier = 'standard'");
    let log = "{\"type\":\"session.start\",\"data\":{\"selectedModel\":\"claude-opus-4.5\"}}\n\
        {\"type\":\"session.model_change\",\"data\":{\"newModel\":\"claude-haiku-4.5\"},\"agentId\":\"x\"}\n";
    user.write(".copilot/session-state/root/events.jsonl", log);
    spawn(&user, "a").assert_denied_saying("claude-opus-4.5 is above");
}

#[test]
fn a_report_can_be_replaced() {
    let user = User::new().with_probe(PROBE_MANIFEST);
    user.tell_probe("replace", "Short.", "");
    assert_eq!(
        send(&user, "subagentStop", json!({})).json(),
        json!({ "modifiedResponse": "Subwarden (probe): Short." })
    );
}

#[test]
fn a_missing_event_name_is_reported() {
    assert_has(&User::new().hook("copilot", &captured("copilot", "sessionEnd", json!({}))).stderr, "pass --event");
}
