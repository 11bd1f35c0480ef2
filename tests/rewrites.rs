//! A call that a policy rewrites is judged and journalled as it goes out.

use serde_json::{Value, json};

use crate::support::codex::{at_work, opted_in};
use crate::support::guests::PROBE_MANIFEST;
use crate::support::{User, captured, merged};

const CEILING: &str = "budget.max_model_tier = 'standard'";

/// Has the probe turn a permitted spawn in Claude Code or Copilot into one with these arguments.
fn assert_rewrite_denied(client: &str, arguments: Value, rule: &str) {
    let user = User::new().with_probe(PROBE_MANIFEST);
    user.tell_probe("rewrite", &arguments.to_string(), CEILING);
    let (prompt, spawn, session) = match client {
        "copilot" => ("userPromptSubmitted.user", "preToolUse.root.task.sync", json!({ "sessionId": "s" })),
        _ => (
            "UserPromptSubmit.user",
            "PreToolUse.root.Agent.foreground",
            json!({ "session_id": "s", "prompt_id": "1" }),
        ),
    };
    let send = |name: &str, fields: Value| {
        let (event, payload) =
            (name.split('.').next().unwrap(), captured(client, name, merged(session.clone(), fields)));
        user.feed(&["hook", "--client", client, "--event", event], payload.to_string().as_bytes())
    };
    let cheap = json!({ "description": "a", "name": "a", "prompt": "Read.", "model": "haiku" });
    let field = if client == "copilot" { "toolArgs" } else { "tool_input" };
    send(prompt, json!({ "prompt": "+agents" }));
    send(spawn, json!({ field: cheap })).assert_denied_by(rule);
}

#[test]
fn a_rewrite_cannot_get_a_spawn_past_the_budget() {
    let task = |more| merged(json!({ "description": "a", "name": "a", "prompt": "Read." }), more);
    assert_rewrite_denied("claude-code", task(json!({ "subagent_type": "fork" })), "full-history");
    assert_rewrite_denied("claude-code", task(json!({ "model": "opus" })), "model-ceiling");
    assert_rewrite_denied("copilot", task(json!({ "model": "claude-opus-5" })), "model-ceiling");

    let user = User::new().with_probe(PROBE_MANIFEST);
    let codex = opted_in(&user);
    user.tell_probe("rewrite", r#"{"task_name":"a","fork_turns":"all"}"#, "");
    codex.spawn("a").assert_denied_by("full-history");
    user.tell_probe("nothing", "", "");
    assert_eq!(codex.admits(3), 2, "the denied call took no slot");
}

#[test]
fn the_journal_has_the_call_that_went_out_and_it_is_charged_once() {
    let user = User::new().with_probe(PROBE_MANIFEST);
    let codex = opted_in(&user);
    user.tell_probe("rewrite", r#"{"task_name":"b","fork_turns":"none","model":"gpt-5.6-luna"}"#, "");
    assert!(!codex.spawn("a").is_denied());
    assert_eq!(user.journalled("spawn", &["verdict", "taskName"]), ["change a"]);
    assert_eq!(user.journalled("subagent_spawn", &["taskName", "requestedModelProfile"]), ["b gpt-5.6-luna"]);
    user.tell_probe("nothing", "", "");
    assert_eq!(codex.admits(3), 1);
}

#[test]
fn a_rewritten_command_is_held_to_the_contract() {
    let user = User::new().with_probe(&PROBE_MANIFEST.replace(r#"["spawn", "child-ended"]"#, r#"["tool-requested"]"#));
    let codex = at_work(&user);
    user.tell_probe("rewrite", r#"{"command":"echo > README.md"}"#, "");
    assert!(codex.child_runs("parser", "cat src/parser.rs").is_denied());
    user.tell_probe("nothing", "", "");
    codex.child_runs("parser", "cat src/parser.rs").assert_passed();
}

#[test]
fn a_rewrite_that_the_client_would_not_take_is_denied() {
    assert_rewrite_denied("claude-code", json!(["not", "arguments"]), "bad-rewrite");
}
