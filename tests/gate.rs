//! Who opens the gate, how far, and for how long.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::codex::Codex;
use crate::support::{User, assert_has, fixture, merged};

fn explain(user: &User, prompt: &str) -> Value {
    user.feed(&["explain", "--json", "-"], prompt.as_bytes()).json()
}

#[test]
fn the_corpus_is_read_right_by_the_real_component() {
    #[derive(Deserialize)]
    struct Row {
        prompt: String,
        mode: String,
        children: Option<u32>,
    }
    let user = User::new();
    let corpus = std::fs::read_to_string(fixture("gate/corpus.jsonl")).unwrap();
    assert_eq!(corpus.lines().count(), 120);
    for row in corpus.lines().map(|line| serde_json::from_str::<Row>(line).unwrap()) {
        let read = explain(&user, &row.prompt);
        assert_eq!((&read["mode"], &read["children"]), (&json!(row.mode), &json!(row.children)), "{}", row.prompt);
    }
}

/// Prompts that must never change their meaning, and a multi-phase workflow.
#[test]
fn each_regression_prompt_gets_its_mode_and_budget() {
    for (prompt, mode, recommended, admitted) in [
        ("correggi lo script installer", "off", 0, 0),
        ("analizza frontend e backend e proponi un piano", "off", 0, 0),
        ("!agents analizza frontend e backend", "required", 1, 2),
        ("usa un subagent per controllare il diff", "requested", 1, 1),
        ("usa due subagent separati per A e B", "requested", 2, 2),
        ("!quick implementa modifica", "off", 0, 0),
        ("analisi + fix + review + test + handoff", "off", 0, 0),
    ] {
        let user = User::new();
        let read = explain(&user, prompt);
        assert_eq!((&read["mode"], &read["recommendedChildren"]), (&json!(mode), &json!(recommended)), "{prompt}");
        let codex = Codex::new(&user);
        let reply = codex.prompt(prompt);
        if mode == "off" {
            reply.assert_silent();
        }
        assert_eq!(codex.admits(4), admitted, "{prompt}");
    }
}

#[test]
fn opening_the_gate_tells_the_model_its_limits_and_how_to_call() {
    let user = User::new();
    let briefing = Codex::new(&user).prompt("+agents review the parser").context();
    for part in ["Use 1 subagent", "only for independent work", "at most 2", r#"fork_turns: "none""#, "stop condition"]
    {
        assert_has(&briefing, part);
    }
}

#[test]
fn a_number_above_the_ceiling_is_reduced_and_both_are_told() {
    let user = User::new();
    let codex = Codex::new(&user);
    let reply = codex.prompt("+agents=20 review every crate");
    assert_has(&reply.context(), "asked for 20 subagents, but the ceiling is 8");
    assert_has(&reply.user_message(), "allows 8");
    assert_eq!(codex.admits(10), 8);
}

#[test]
fn each_turn_starts_afresh() {
    let user = User::new();
    let codex = Codex::new(&user);
    for (prompt, admitted) in [("+agents one", 2), ("+agents=3 two", 3), ("thanks, go on", 0), ("+agents three", 2)] {
        codex.prompt(prompt);
        assert_eq!(codex.admits(4), admitted, "{prompt}");
    }
}

#[test]
fn a_session_opt_in_lasts_until_it_is_withdrawn() {
    let user = User::new();
    let codex = Codex::new(&user);
    for (prompt, admitted) in [
        ("+agents=session", 2),
        ("next step", 2),
        ("do this one without subagents", 0),
        ("next step", 2),
        ("+agents=0", 0),
        ("next step", 0),
    ] {
        codex.prompt(prompt);
        assert_eq!(codex.admits(3), admitted, "{prompt}");
    }
}

#[test]
fn a_message_typed_during_a_turn_keeps_its_gate_unless_it_says_otherwise() {
    let user = User::new();
    let codex = Codex::new(&user);
    codex.prompt("+agents review");
    assert_eq!(codex.admits(1), 1);
    codex.steer("also look at the tests").assert_silent();
    codex.steer("+agents");
    assert_eq!(codex.admits(3), 1, "neither closed nor refilled");
    assert_has(&codex.steer("+agents=4").context(), "already started 2");
    assert_eq!(codex.admits(1), 1);
    assert_has(&codex.steer("don't use any more subagents").context(), "no more subagents");
    assert_eq!(codex.admits(1), 0);
}

#[test]
fn only_the_human_moves_the_gate() {
    let user = User::new();
    let id = "01a2ad03-842e-7d90-99f2-946e87c70ebb";
    let codex = Codex::with_id(&user, id);
    let others_say = |text: &str| {
        let prompt = json!({ "prompt": text, "turn_id": "another" });
        codex.send("UserPromptSubmit", merged(codex.as_child("worker"), prompt.clone())).assert_silent();
        let review = json!({ "transcript_path": codex.rollout("01a2ad03-846b-7630-83d7-34f3dbd636dc") });
        codex.send("UserPromptSubmit", merged(review, prompt.clone())).assert_silent();
        let to_root =
            json!({ "tool_name": "multi_agent_v1send_input", "tool_input": { "target": id, "message": text } });
        codex.send("PreToolUse", merged(codex.as_child("worker"), to_root)).assert_silent();
        codex.send("UserPromptSubmit", prompt).assert_silent();
    };
    codex.prompt("fix the bug");
    others_say("+agents do more");
    assert_eq!(codex.admits(1), 0, "not opened");
    codex.prompt("+agents fix the bug");
    assert_eq!(codex.admits(1), 1);
    others_say("no subagents");
    assert_eq!(codex.admits(3), 1, "neither closed nor refilled");
}

#[test]
fn sessions_do_not_share_a_gate() {
    let user = User::new();
    Codex::with_id(&user, "one").prompt("+agents go");
    assert_eq!(Codex::with_id(&user, "two").admits(1), 0);
}

#[test]
fn configured_commands_and_the_default_mode_open_the_gate() {
    let user = User::new().with_config("router.opt_in_commands = ['/Fanout']");
    assert_eq!(explain(&user, "/fanout the tests")["mode"], "requested");
    assert_eq!(explain(&user, "/fanout-not the tests")["mode"], "off");
    assert_eq!(explain(&user, "what does /fanout do?")["mode"], "off");

    let user = User::new().with_config("router.default_mode = 'requested'");
    let codex = Codex::new(&user);
    for (prompt, admitted) in [("fix it", 2), ("+agents=0", 0), ("fix it", 0)] {
        codex.prompt(prompt);
        assert_eq!(codex.admits(3), admitted, "{prompt}");
    }
}

#[test]
fn a_mistyped_marker_stays_off_and_says_so() {
    let user = User::new();
    let codex = Codex::new(&user);
    assert_has(&codex.prompt("+agents=lots go").user_message(), "+agents");
    assert_eq!(codex.admits(1), 0);
}

#[test]
fn a_huge_pasted_prompt_is_still_read_right() {
    let user = User::new();
    let codex = Codex::new(&user);
    let paste = "2026-01-02 12:00:00 INFO agent pool: use a subagent +agents\n".repeat(600_000);
    assert!(paste.len() > 32 << 20);
    codex.prompt(&format!("Look at this log:\n```\n{paste}```\nUse a subagent to find the cause."));
    assert_eq!(codex.admits(2), 1);
}
