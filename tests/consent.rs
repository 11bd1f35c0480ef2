//! Consent and side doors in what the real clients do not offer offline, and in `explain`.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::codex::Codex;
use crate::support::{Ran, User, assert_has, captured, files_in, fixture, merged};

#[test]
fn each_reported_sequence_of_hook_calls_gets_its_decisions() {
    #[derive(Deserialize)]
    struct Call {
        args: Vec<String>,
        payload: Value,
        expect: String,
    }
    let cases = std::fs::read_dir(fixture("hook-cases")).unwrap().map(|case| case.unwrap().path());
    for case in cases {
        let user = User::new().with_config(&std::fs::read_to_string(case.join("config.toml")).unwrap_or_default());
        let events = std::fs::read_to_string(case.join("events.jsonl")).unwrap();
        for line in events.replace("/home/dev", user.home.to_str().unwrap()).lines() {
            let Call { args, payload, expect } = serde_json::from_str(line).unwrap();
            let ran = user.feed(&args.iter().map(String::as_str).collect::<Vec<_>>(), payload.to_string().as_bytes());
            assert_eq!(ran.assert_judged().is_denied(), expect == "deny", "{}: {line}", case.display());
        }
    }
}

#[test]
fn explain_reads_a_clients_mentions_and_commands_and_shows_doubt() {
    let user = User::new();
    user.put(".claude/commands/fan.md", "\u{feff}---\r\ndescription: d\r\n---\r\nLaunch 3 subagents.\r\n");
    for (client, prompt, mode, asks, limit) in [
        (None, "@agent-lint go", "off", true, 0),
        (None, "/fan", "off", false, 0),
        (None, "The review must be done by a subagent.", "off", true, 0),
        (Some("claude-code"), "@agent-lint and @\"db (agent)\" go", "requested", false, 2),
        (Some("claude-code"), "/fan the parser", "requested", true, 3),
        (Some("claude-code"), "/fan the parser, without subagents", "off", false, 0),
        (Some("claude-code"), "/batch rename it", "requested", true, 8),
        (Some("claude-code"), "@agent-lint-pro go. Do not use @agent-lint", "requested", false, 1),
        (Some("claude-code"), "ultracode: port it", "requested", true, 2),
        (Some("claude-code"), "do not use ultracode for this", "off", false, 0),
        (Some("claude-code"), "what is ultracode used for", "off", false, 0),
        (Some("codex"), "/simplify", "off", false, 0),
        (Some("copilot"), "/research caching", "requested", true, 8),
    ] {
        let client = client.map(|client| format!("--client={client}"));
        let read = user.run(&[&["explain", "--json", prompt][..], &Vec::from_iter(client.as_deref())].concat()).json();
        assert_eq!(
            (&read["mode"], read["ask"] == true, &read["maxChildren"]),
            (&json!(mode), asks, &json!(limit)),
            "{prompt}"
        );
    }
}

#[test]
fn without_words_only_markers_and_structure_count() {
    let user = User::new().with_config("router.words = false");
    let mode = |prompt| user.run(&["explain", "--json", "--client=claude-code", prompt]).json()["mode"].take();
    assert_eq!(
        ["use two subagents", "+agents", "@agent-lint go", "/simplify"].map(mode),
        ["off", "required", "requested", "requested"]
    );
}

fn claude(user: &User, name: &str, fields: Value) -> Ran {
    let ids = json!({ "session_id": "s", "prompt_id": "p", "cwd": user.project });
    user.hook("claude-code", &captured("claude-code", name, merged(ids, fields)))
}

#[test]
fn tools_that_start_work_elsewhere_are_gated() {
    let user = User::new().with_config("budget.shell_agents = 'deny'");
    claude(&user, "UserPromptSubmit.user", json!({ "prompt": "Fix it." }));
    let tool = |name, input| claude(&user, "PreToolUse.root.Bash", json!({ "tool_name": name, "tool_input": input }));
    tool("RemoteTrigger", json!({ "action": "run" })).assert_denied_by("no-opt-in");
    tool("RemoteTrigger", json!({ "action": "list" })).assert_passed();
    tool("Monitor", json!({ "command": "codex exec go" })).assert_denied_by("shell-agent");

    let codex = Codex::new(&user);
    codex.tool("codex_appcreate_thread", json!({ "prompt": "Go." })).assert_denied_by("no-opt-in");
    codex.tool("mcp__chat__create_thread", json!({ "prompt": "Go." })).assert_passed();

    for (name, rule) in [
        ("execution_subagent", "no-opt-in"),
        ("search_code_subagent", "no-opt-in"),
        ("run_dynamic_workflow", "workflow"),
    ] {
        let payload =
            json!({ "sessionId": "c", "timestamp": 1, "cwd": user.project, "toolName": name, "toolArgs": {} });
        user.feed(&["hook", "--client", "copilot", "--event", "preToolUse"], payload.to_string().as_bytes())
            .assert_denied_by(rule);
    }
}

#[test]
fn a_channel_message_neither_opens_nor_closes_the_gate() {
    let user = User::new();
    claude(&user, "UserPromptSubmit.user", json!({ "prompt": "+agents=1 go" }));
    let message = "<channel source=\"chat\">no subagents</channel>";
    claude(&user, "UserPromptSubmit.user", json!({ "prompt_id": "q", "prompt": message }));
    claude(&user, "PreToolUse.root.Agent.foreground", json!({})).assert_passed();
}

/// Both sessions' hooks have the same parent here, so only the prompt itself shows the nesting.
#[test]
fn a_prompt_that_a_shell_call_passed_opens_nothing_until_that_turn_ends() {
    let user = User::new();
    let outer = Codex::with_id(&user, "outer");
    outer.prompt("Fix it.");
    let call = outer.tool("Bash", json!({ "command": "nohup codex exec 'use three subagents' &" }));
    assert_has(&call.user_message(), "budget.shell_agents");
    outer.tool("Bash", json!({ "command": "grep -rn 'use two subagents' .claude src" })).assert_silent();
    let admitted = |id, prompt| {
        let codex = Codex::with_id(&user, id);
        codex.prompt(prompt);
        codex.admits(1)
    };
    assert_eq!([admitted("inner", "use three subagents"), admitted("users", "use two subagents")], [0, 1]);
    outer.send("Stop", json!({}));
    assert_eq!(admitted("later", "use three subagents"), 1);
    assert_eq!(files_in(&user.state_folder().join("shell-calls")).len(), 0);
}

#[test]
fn a_menu_choice_permits_subagents_only_if_that_option_does() {
    let menu = "1. Inline: I do it here\n2. Parallel: three subagents, one for each module\n\nWhich approach?";
    for (reply, admitted) in [("2", 3), ("1", 0), ("yes", 0)] {
        let user = User::new();
        let codex = Codex::new(&user);
        codex.prompt("Plan the migration.");
        codex.send("Stop", json!({ "last_assistant_message": menu }));
        codex.prompt(reply);
        assert_eq!(codex.admits(4), admitted, "{reply}");
    }
}

#[test]
fn the_number_in_a_reply_wins_and_a_yes_brings_new_slots() {
    for (question, reply, admitted) in [
        ("May I start subagents for this, and if so how many?", "3", 3),
        ("May I start subagents for this, and if so how many?", "yes, 4", 4),
        ("May I start 5 subagents for this?", "yes, but only 1", 1),
        ("Shall I use subagents?\n1. Yes\n2. No", "1", 2),
        ("Shall I use subagents?\n1. Yes\n2. No", "2", 0),
    ] {
        let user = User::new();
        user.put(".agents/skills/audit/SKILL.md", "Launch 3 subagents.");
        let codex = Codex::new(&user);
        codex.prompt("$audit");
        assert_eq!(codex.admits(3), 3);
        // A later message without a question leaves this one open.
        for message in [question, "The build has finished."] {
            codex.send("Stop", json!({ "last_assistant_message": message }));
        }
        codex.prompt(reply);
        assert_eq!(codex.admits(5), admitted, "{question} {reply}");
    }
}

#[test]
fn a_yes_within_a_turn_adds_to_what_was_spent() {
    let user = User::new();
    let codex = Codex::new(&user);
    codex.prompt("+agents go");
    assert_eq!(codex.admits(2), 2);
    let questions = json!({ "questions": [{ "id": "more", "question": "Shall I launch 3 more subagents?" }] });
    let response = json!({ "answers": { "more": { "answers": ["Yes"] } } }).to_string();
    codex.send(
        "PostToolUse",
        json!({ "tool_name": "request_user_input", "tool_input": questions, "tool_response": response }),
    );
    assert_eq!(codex.admits(5), 3);
}

#[test]
fn a_command_with_a_number_keeps_its_slots_for_an_answer_and_not_for_the_session() {
    let user = User::new();
    user.put(".agents/skills/audit/SKILL.md", "Launch 3 subagents.");
    let codex = Codex::new(&user);
    codex.prompt("$audit +agents=5");
    codex.send("Stop", json!({ "last_assistant_message": "Which folder?" }));
    codex.prompt("src");
    assert_eq!(codex.admits(6), 5);
    for first in ["$audit +agents=session", "+agents=session use a subagent to check this"] {
        codex.prompt(first);
        codex.prompt("next step");
        assert_eq!(codex.admits(4), 2, "{first}");
    }
}

#[test]
fn plan_mode_does_not_undo_a_refusal() {
    let user = User::new();
    for prompt in ["plan it without subagents", "also look at the tests"] {
        claude(&user, "UserPromptSubmit.user", json!({ "prompt": prompt, "permission_mode": "plan" }));
    }
    claude(&user, "PreToolUse.root.Agent.foreground", json!({ "tool_input": { "subagent_type": "Explore" } }))
        .assert_denied_by("no-opt-in");
}

#[cfg(unix)]
#[test]
fn a_linked_skill_is_read_and_a_plugin_does_not_hide_a_built_in_one() {
    let user = User::new();
    user.put("tools/forky/SKILL.md", "---\ncontext: fork\n---\nGo.");
    user.put(".claude/skills/README", "");
    std::os::unix::fs::symlink("../../tools/forky", user.project.join(".claude/skills/forky")).unwrap();
    user.write(".claude/plugins/cache/market/kit/1.0.0/commands/code-review.md", "Review it.");
    for skill in ["forky", "code-review"] {
        claude(&user, "PreToolUse.root.Skill", json!({ "tool_input": { "skill": skill } }))
            .assert_denied_by("no-opt-in");
    }
}

#[test]
fn a_native_cap_below_the_users_number_means_waves() {
    let user = User::new();
    user.write(".codex/config.toml", "agents.max_threads = 2");
    let codex = Codex::new(&user);
    let reply = codex.prompt("+agents=5 go");
    assert_has(&reply.context(), "waves of 2");
    assert_has(&reply.user_message(), "own cap is 2");
    assert!(!codex.prompt("+agents=2 go").context().contains("waves"));
}

#[test]
fn doctor_recommends_a_limit_for_exempt_roles() {
    let remedies = |config| User::new().with_config(config).run(&["doctor", "--client", "codex"]).stdout;
    assert_has(&remedies("budget.exempt_roles = ['Explore']"), "budget.max_exempt_children = 4");
    assert!(!remedies("[budget]\nexempt_roles = ['Explore']\nmax_exempt_children = 9").contains("max_exempt_children"));
}
