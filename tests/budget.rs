//! Counting, depth, history, side doors and modes.

use serde_json::json;

use crate::support::codex::{Codex, opted_in};
use crate::support::guests::PROBE_MANIFEST;
use crate::support::{User, assert_has, files_under, merged};

#[test]
fn a_final_denial_tells_the_model_to_stop_and_the_user_how_to_allow() {
    let user = User::new();
    let codex = Codex::new(&user);
    assert_has(
        &codex.spawn("a").assert_denied_saying("do the work yourself, and do not try again").user_message(),
        "+agents",
    );
    codex.prompt("+agents go");
    codex.admits(2);
    assert_has(&codex.spawn("c").assert_denied_saying("This is final").user_message(), "+agents=3");
}

#[test]
fn ordinary_tools_are_left_alone() {
    let user = User::new();
    let codex = Codex::new(&user);
    codex.tool("Bash", json!({ "command": "ls" })).assert_silent();
    codex.tool("mcp__jobs__spawn_agent", json!({})).assert_silent();
}

#[test]
fn a_renamed_namespace_is_still_gated() {
    let user = User::new();
    Codex::new(&user).tool("teamspawn_agent", json!({ "task_name": "a" })).assert_denied_by("no-opt-in");
}

#[test]
fn a_call_seen_twice_is_charged_once() {
    let user = User::new();
    let codex = opted_in(&user);
    for name in ["a", "a", "b", "b", "a"] {
        codex.spawn(name).assert_passed();
    }
    assert_eq!(codex.admits(1), 0);
    assert_eq!(user.journalled("subagent_spawn", &["taskName"]), ["a", "b"]);
}

#[test]
fn an_enormous_name_is_charged_like_any_other() {
    let user = User::new();
    let codex = opted_in(&user);
    let name = json!({ "task_name": "n".repeat(2 << 20), "agent_type": "r".repeat(2 << 20) });
    codex.spawn_with("a", name).assert_silent();
    assert_eq!(codex.admits(3), 1);
}

#[test]
fn neither_finishing_nor_silence_gives_a_slot_back() {
    let user = User::new();
    let codex = opted_in(&user);
    codex.launch("finished", json!({}));
    codex.finish("finished");
    codex.spawn("never_heard_of_again").assert_passed();
    assert_eq!(codex.admits(1), 0);
}

#[test]
fn a_call_that_the_client_rejected_gives_its_slot_back() {
    for error in [
        "agent_name must use only lowercase letters, digits, and underscores",
        "failed to parse function arguments: unknown field `x`, expected one of `message`, `model`, `reasoning_effort`",
        "collab spawn failed: agent thread limit reached",
        "Tool call blocked by PreToolUse hook: that model is not supported here. Tool: spawn_agent",
    ] {
        let user = User::new();
        let codex = opted_in(&user);
        codex.spawn("bad").assert_passed();
        codex.reject("bad", error);
        codex.spawn_with("costly", json!({ "model": "gpt-6.3-astra" })).assert_passed();
        assert_eq!(codex.admits(3), 1, "{error}");
    }
}

#[test]
fn a_call_that_another_policy_denies_costs_nothing() {
    let user = User::new().with_probe(PROBE_MANIFEST);
    let codex = opted_in(&user);
    user.tell_probe("deny", "Not today.", "");
    assert_eq!(codex.admits(3), 0);
    codex.spawn_with("fork", json!({ "fork_turns": "all" })).assert_denied_saying("Subwarden (probe): Not today.");
    user.tell_probe("nothing", "", "");
    assert_eq!(codex.admits(3), 2);
}

#[test]
fn a_child_may_not_spawn_unless_the_depth_is_raised() {
    let nested = |codex: &Codex, parent: &str, name: &str| {
        codex.send("PreToolUse", merged(codex.as_child(parent), Codex::spawn_fields(name, json!({}))))
    };
    let user = User::new();
    let codex = opted_in(&user);
    codex.launch("child", json!({}));
    nested(&codex, "child", "grandchild").assert_denied_by("too-deep");
    nested(&codex, "never_seen_before", "grandchild").assert_denied_by("too-deep");

    let user = User::new().with_config("budget.max_depth = 2");
    let codex = opted_in(&user);
    codex.launch("child", json!({}));
    nested(&codex, "child", "grandchild").assert_passed();
    codex.start("grandchild", "child", 2);
    nested(&codex, "grandchild", "deeper").assert_denied_by("too-deep");
    nested(&codex, "child", "third").assert_denied_by("over-budget");
}

#[test]
fn a_full_history_fork_is_correctable_and_costs_no_slot() {
    let user = User::new();
    let codex = opted_in(&user);
    for turns in [json!("all"), json!(null), json!(""), json!("4"), json!(2), json!("whatever")] {
        codex
            .spawn_with("fork", json!({ "fork_turns": turns }))
            .assert_denied_saying(r#"Call again with `fork_turns: "none"`"#);
    }
    codex
        .tool("spawn_agent", json!({ "message": "m", "fork_context": true }))
        .assert_denied_saying("`fork_context: false`");
    codex
        .tool("spawn_agent", json!({ "message": "m", "task_name": "v2_with_no_namespace" }))
        .assert_denied_by("full-history");
    codex.spawn_with("fork", json!({ "fork_turns": " NONE " })).assert_passed();
    codex.tool("spawn_agent", json!({ "message": "m" })).assert_passed();
    assert_eq!(codex.admits(1), 0);
}

/// Codex copies every turn whatever the number, so what counts is the length of the conversation.
#[test]
fn a_numbered_fork_passes_while_the_conversation_has_at_most_three_turns() {
    let user = User::new();
    let codex = Codex::new(&user);
    for turn in 1..=4 {
        codex.prompt("+agents go");
        assert_eq!(codex.spawn_with(&format!("t{turn}"), json!({ "fork_turns": "2" })).is_denied(), turn > 3);
    }
    let forked = Codex::with_id(&user, "forked");
    forked.send("SessionStart", json!({ "source": "fork" }));
    forked.prompt("+agents go");
    forked.spawn_with("a", json!({ "fork_turns": "2" })).assert_denied_by("full-history");
}

#[test]
fn full_history_passes_with_the_users_marker_or_a_stated_reason() {
    let user = User::new();
    let codex = Codex::new(&user);
    codex.prompt("+agents +history continue");
    codex.spawn_with("a", json!({ "fork_turns": "all" })).assert_passed();
    codex.prompt("+agents continue");
    let fork = |message: &str| codex.tool("spawn_agent", json!({ "message": message, "fork_context": true }));
    fork("reason=history-required").assert_denied_by("full-history");
    fork("reason=history-required\nwhy-summary-insufficient=\nGo.").assert_denied_by("full-history");
    fork("Reason = history-required\r\nwhy-summary-insufficient=the exact wording matters").assert_passed();
}

#[test]
fn a_poor_or_oversized_task_draws_advice_and_no_denial() {
    let user = User::new();
    let codex = Codex::new(&user);
    codex.prompt("+agents=5 go");
    let spawn = |message: &str| codex.tool("spawn_agent", json!({ "message": message }));
    let good = "Objective: find dead code. Scope: src/. Output: a list. Stop after one pass. ";
    spawn(good).assert_silent();
    assert_has(&spawn("Review the backend").assert_passed().context(), "scope, expected output, stop condition");
    assert_has(&spawn("Scope: src/. Output: a list. Stop then.").assert_passed().context(), "lack: objective.");
    assert_has(&spawn(&good.repeat(300)).assert_passed().context(), "under 16 KiB");
    codex.spawn("encrypted").assert_silent();
}

#[test]
fn restarting_a_finished_child_has_a_budget_and_needs_the_gate() {
    let user = User::new();
    let codex = opted_in(&user);
    codex.launch("a", json!({}));
    for _ in 0..3 {
        codex.follow_up("a").assert_silent();
    }
    for target in ["a", "/root/a"] {
        codex.finish("a");
        codex.follow_up(target).assert_passed();
    }
    codex.finish("a");
    codex.tool("collaborationsend_message", json!({ "target": "a" })).assert_silent();
    codex.follow_up("a").assert_denied_by("follow-ups-spent");
    codex.prompt("now something else");
    codex.follow_up("a").assert_denied_by("no-opt-in");
    codex.prompt("+agents once more");
    codex.follow_up("a").assert_passed();
}

#[test]
fn an_exempt_role_needs_no_opt_in_and_no_slot_but_may_not_fork() {
    let user = User::new().with_config("budget.exempt_roles = ['Explorer']");
    let codex = Codex::new(&user);
    for name in ["a", "b", "c"] {
        codex.spawn_with(name, json!({ "agent_type": "explorer" })).assert_passed();
    }
    codex.spawn_with("d", json!({ "agent_type": "explorer", "fork_turns": "all" })).assert_denied_by("full-history");
    codex.spawn_with("e", json!({ "agent_type": "worker" })).assert_denied_by("no-opt-in");
    codex.steer("+agents");
    assert_eq!(codex.admits(3), 2);
}

#[test]
fn ceilings_apply_to_named_inherited_and_unknown_models() {
    let user = User::new().with_config("[budget]\nmax_model_tier = 'standard'\nmax_effort = 'medium'");
    let codex = opted_in(&user);
    codex.spawn("inherits").assert_denied_saying("gpt-6.2-sol is above the model ceiling");
    codex.spawn_with("unknown", json!({ "model": "brand-new" })).assert_denied_by("model-ceiling");
    codex
        .spawn_with("eager", json!({ "model": "gpt-6-luna", "reasoning_effort": "ultra" }))
        .assert_denied_saying("medium or lower");
    codex.spawn_with("modest", json!({ "model": "GPT-6.1-Terra", "reasoning_effort": "medium" })).assert_passed();
    user.write(".codex/config.toml", "[agents]\nmax_depth = 1\ndefault_subagent_model = 'gpt-6-luna'");
    codex.spawn("uses_the_default").assert_passed();
}

#[test]
fn warn_mode_tells_both_and_stops_nothing() {
    let user = User::new().with_config("budget.mode = 'warn'");
    let reply = Codex::new(&user).spawn("a");
    assert_has(&reply.assert_passed().user_message(), "has not asked");
    assert_has(&reply.context(), "has not asked");
    assert_eq!(user.journalled("subagent_spawn", &["taskName", "activationMode"]), ["a off"]);
}

#[test]
fn observe_mode_only_journals() {
    let user = User::new().with_config("budget.mode = 'observe'");
    let codex = Codex::new(&user);
    codex.spawn("a").assert_silent();
    codex.prompt("+agents go").assert_silent();
    assert_eq!(codex.admits(3), 3);
    assert_eq!(user.journalled("would_deny", &["rule"]), ["no-opt-in", "over-budget"]);
}

#[test]
fn nothing_stored_holds_prompt_text_or_is_open_to_others() {
    use std::os::unix::fs::PermissionsExt;
    let user = User::new();
    let codex = Codex::new(&user);
    codex.prompt("+agents=SECRET, or rather use a subagent on SECRET");
    codex.tool("spawn_agent", json!({ "message": "SECRET" }));
    codex.tool("spawn_agent", json!({ "message": "SECRET" }));
    let files = files_under(&user.state_folder());
    assert!(files.contains(&user.session_folder().join("state.json")) && !user.journal().is_empty());
    for file in files {
        assert!(!std::fs::read_to_string(&file).unwrap().contains("SECRET"), "{file:?}");
        for path in [&file, file.parent().unwrap()] {
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
        }
    }
}
