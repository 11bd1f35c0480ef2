//! An opt-in ends with its turn, even when the next prompt never reaches the hook.

use serde_json::{Value, json};

use crate::support::codex::{Codex, HOOK, opted_in};
use crate::support::{Ran, User, assert_has, captured};

const NOT_READ: &str = "could not read this turn's prompt";

fn spawn_in(codex: &Codex, turn: &str, name: &str) -> Ran {
    let mut fields = Codex::spawn_fields(name, json!({}));
    fields["turn_id"] = turn.into();
    codex.send("PreToolUse", fields)
}

#[test]
fn a_codex_turn_whose_prompt_was_lost_has_no_allowance() {
    let user = User::new();
    let codex = Codex::new(&user);
    codex.prompt("+agents=8 go");
    codex.launch("early", json!({}));
    codex.send("Stop", json!({}));
    assert_has(&spawn_in(&codex, "lost", "a").assert_denied_saying(NOT_READ).user_message(), "did not reach Subwarden");
    spawn_in(&codex, "lost", "b").assert_denied_saying(NOT_READ);
    // A child that is still at work goes on.
    codex.child_runs("early", "ls").assert_passed();
    assert_eq!(user.journalled("gate", &["mode", "rule"]), ["required user-hotword-agents", "off prompt-not-read"]);
    codex.prompt("+agents go");
    assert_eq!(codex.admits(3), 2);
}

#[test]
fn a_prompt_that_could_not_be_stored_ends_the_allowance_too() {
    let user = User::new();
    let codex = opted_in(&user);
    let state = user.session_folder().join("state.json");
    let before = user.read(&state);
    let prompt = codex.payload("UserPromptSubmit", json!({ "prompt": "go on", "turn_id": "next" }));
    user.feed(&HOOK, prompt.to_string().as_bytes());
    user.write(&state, before);
    spawn_in(&codex, "next", "a").assert_denied_saying(NOT_READ);
}

#[test]
fn an_opt_in_for_the_session_outlasts_a_lost_prompt_and_is_not_refilled() {
    let user = User::new();
    let codex = Codex::new(&user);
    codex.prompt("+agents=session go");
    codex.spawn("a").assert_passed();
    spawn_in(&codex, "lost", "b").assert_passed();
    spawn_in(&codex, "lost-too", "c").assert_denied_by("over-budget");
}

#[test]
fn a_state_that_names_no_turn_keeps_its_allowance() {
    let user = User::new();
    let codex = opted_in(&user);
    let path = user.session_folder().join("state.json");
    let mut state: Value = serde_json::from_str(&user.read(&path)).unwrap();
    state["components"]["adapter-codex"].as_object_mut().unwrap().remove("seen_turns").unwrap();
    user.write(path, state.to_string());
    assert_eq!(codex.admits(3), 2);
}

#[test]
fn on_claude_code_a_notification_continues_the_turn_and_a_lost_prompt_does_not() {
    let user = User::new();
    let send = |name: &str, id: &str, mut fields: Value| {
        (fields["session_id"], fields["prompt_id"]) = ("root".into(), id.into());
        user.hook("claude-code", &captured("claude-code", name, fields))
    };
    let spawn = |id, call: &str| send("PreToolUse.root.Agent.background", id, json!({ "tool_use_id": call }));
    let notify = |id| send("UserPromptSubmit.user", id, json!({ "prompt": "<task-notification>Done." }));
    let stop = |id| send("UserPromptSubmit.user", id, json!({ "hook_event_name": "Stop" }));
    send("UserPromptSubmit.user", "first", json!({ "prompt": "+agents=8 go" }));
    stop("first");
    notify("news");
    spawn("news", "a").assert_passed();
    stop("news");
    // The lost turn calls no tool, and a notification follows it.
    stop("lost");
    notify("more news");
    spawn("more news", "b").assert_denied_saying(NOT_READ);

    send("UserPromptSubmit.user", "second", json!({ "prompt": "+agents=8 go" }));
    spawn("lost again", "c").assert_denied_saying(NOT_READ);
}

#[test]
fn on_copilot_work_after_a_stop_needs_a_prompt_or_a_notification() {
    let (user, clock) = (User::new(), std::cell::Cell::new(0));
    let send = |event: &str, name: &str, mut fields: Value| {
        (fields["sessionId"], fields["timestamp"]) = ("root".into(), clock.replace(clock.get() + 1).into());
        let payload = captured("copilot", name, fields).to_string();
        user.feed(&["hook", "--client", "copilot", "--event", event], payload.as_bytes())
    };
    let prompt = |text: &str| send("userPromptSubmitted", "userPromptSubmitted.user", json!({ "prompt": text }));
    let stop = || send("agentStop", "userPromptSubmitted.user", json!({}));
    let spawn = || send("preToolUse", "preToolUse.root.task.sync", json!({}));
    prompt("+agents=8 go");
    stop();
    prompt("<system_notification>\nAgent \"a\" (task) has finished.");
    spawn().assert_passed();
    stop();
    spawn().assert_denied_saying(NOT_READ);
    spawn().assert_denied_saying(NOT_READ);
}
