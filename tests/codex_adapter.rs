//! The Codex adapter on what the real Codex was seen to send and write.

use serde_json::json;

use crate::support::codex::opted_in;
use crate::support::guests::PROBE_MANIFEST;
use crate::support::{User, decoding, fixture, records};

#[test]
fn every_captured_payload_decodes() {
    let v1_child = &["PreToolUse.v1-spawn", "PostToolUse.v1-spawn", "SubagentStart.v1"][..];
    let v2_child = &["PreToolUse.v2-spawn-fork-omitted", "PostToolUse.v2-spawn-fork-omitted", "SubagentStart.v2"][..];
    let grandchild = [v2_child, &["PreToolUse.v2-spawn-from-child", "PostToolUse.v2-spawn-from-child"]].concat();
    let preludes = [
        ("SubagentStart.v1", &v1_child[..2]),
        ("SubagentStop.v1", v1_child),
        ("PostToolUse.v1-close_agent", v1_child),
        ("SubagentStart.v2", &v2_child[..2]),
        ("SubagentStop.v2", v2_child),
        ("PreToolUse.v2-followup_task", &[v2_child, &["SubagentStop.v2"]].concat()),
        ("SubagentStart.v2-grandchild", &grandchild),
        ("SubagentStop.v2-grandchild", &grandchild),
        ("PreToolUse.shell-grandchild", &grandchild),
    ];
    insta::assert_snapshot!(decoding::each_payload("codex", &preludes));
}

/// Replays a captured session with its rollouts in place, less the calls of `without`.
fn replay(scenario: &str, without: &str) -> User {
    let user = User::new().with_config("budget.mode = 'observe'\nrouter.default_mode = 'requested'");
    std::os::unix::fs::symlink(fixture(&format!("codex/rollouts/{scenario}")), user.home.join(".codex")).unwrap();
    for payload in records(&fixture(&format!("codex/payloads/sequences/{scenario}.jsonl"))) {
        if !payload["tool_name"].as_str().is_some_and(|tool| tool.ends_with(without)) {
            user.hook("codex", &payload).assert_silent();
        }
    }
    user
}

#[test]
fn a_v2_failure_is_found_in_the_childs_rollout() {
    let user = replay("fanout", "list_agents");
    let spawns = user.journalled("subagent_spawn", &["taskName", "contextStrategy", "retryOf"]);
    assert_eq!(
        spawns,
        [
            "frontend_audit full-history null",
            "backend_audit isolated null",
            "perf isolated null",
            "perf_retry isolated call_perf"
        ]
    );
    assert!(
        user.journalled("subagent_complete", &["callId", "errorClass"]).contains(&"call_perf unsupported_model".into())
    );
    assert_eq!(
        user.journalled("would_deny", &["rule"]),
        ["full-history", "over-budget", "dearer-retry", "dearer-retry"]
    );
}

#[test]
fn a_v1_failure_is_found_in_the_childs_rollout() {
    let ends = replay("v1", "wait_agent").journalled("subagent_complete", &["callId", "status"]);
    assert_eq!(ends.last().unwrap(), "call_c failed");
}

#[test]
fn a_nested_spawn_is_seen() {
    assert!(replay("nested", "list_agents").journalled("would_deny", &["rule"]).contains(&"too-deep".into()));
}

/// It has no rollouts here, as with `--ephemeral`.
#[test]
fn guardian_reviews_are_not_children() {
    let user = replay("guardian", "list_agents");
    assert_eq!(user.journalled("subagent_spawn", &["taskId"]), ["t1.1"]);
    assert_eq!(user.journalled("subagent_complete", &["taskId", "status"]), ["t1.1 completed"]);
}

#[test]
fn a_child_that_ends_before_it_is_linked_still_closes_its_task() {
    let user = User::new();
    let codex = opted_in(&user);
    let call = json!({ "tool_name": "spawn_agent", "tool_use_id": "call", "tool_input": {}, "tool_response": r#"{"agent_id":"quick"}"# });
    codex.send("PreToolUse", call.clone());
    codex.finish("quick");
    codex.send("PostToolUse", call);
    assert_eq!(user.journalled("subagent_complete", &["callId", "threadId", "status"]), ["call quick completed"]);
}

#[test]
fn a_rewrite_and_a_report_sent_back_take_codexs_shapes() {
    let user = User::new().with_probe(PROBE_MANIFEST);
    let codex = opted_in(&user);
    user.tell_probe("rewrite", r#"{"task_name":"a","fork_turns":"none"}"#, "");
    let rewritten = json!({ "hookEventName": "PreToolUse", "permissionDecision": "allow", "updatedInput": { "task_name": "a", "fork_turns": "none" } });
    assert_eq!(codex.spawn("a").json(), json!({ "hookSpecificOutput": rewritten }));
    codex.start("a", "root", 1);
    user.tell_probe("send-back", "Shorter.", "");
    assert_eq!(codex.finish("a").json(), json!({ "decision": "block", "reason": "Subwarden (probe): Shorter." }));
    assert_eq!(user.journalled("subagent_complete", &["status"]), [""; 0], "it is still at work");
}
