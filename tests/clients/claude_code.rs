//! The real Claude Code.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::model::{
    Dialect, Moment, ROOT, Request, Step, Task, Usage, event, marked_in_messages, messages, with_child_id,
    without_nulls,
};
use super::scenarios::{self, hold_on, one_by_one};
use super::{Client, Lab};
use crate::support::{assert_has, columns};

pub struct ClaudeCode;

const KEY: &str = "dummy-key-for-a-scripted-model";

/// The input tokens of each request that the server reports as written to the cache.
const CACHE_WRITES: usize = 50;

impl Client for ClaudeCode {
    const NAME: &str = "claude-code";
    const RETIRED_MODEL: &str = "haiku";
    const EXPENSIVE_MODEL: &str = "fable";
    const CAN_ASK: bool = true;
    const CAN_HALT: bool = true;
    const SKILLS: &str = ".claude/skills";
    const STYLE_CHECKER: (&str, &str) = (".claude/agents/style-checker.md", super::STYLE_CHECKER_MARKDOWN);

    fn set_up(lab: &Lab) {
        let onboarded = json!({
            "hasCompletedOnboarding": true,
            "customApiKeyResponses": { "approved": [&KEY[KEY.len() - 20..]] },
            "projects": { lab.user.project.to_str().unwrap(): { "hasTrustDialogAccepted": true } },
        });
        lab.user.write(".claude.json", onboarded.to_string());
        lab.install(Self::NAME, &[]);
    }

    fn command(lab: &Lab, prompt: &str, resume: bool) -> Command {
        let mut command = lab.program("claude");
        command.args([
            "-p",
            prompt,
            "--permission-mode",
            "manual",
            "--allowedTools",
            "Agent,Workflow,SendMessage,Skill,Bash,Write",
        ]);
        command
            .args(resume.then_some("--continue"))
            .env("ANTHROPIC_BASE_URL", format!("http://127.0.0.1:{}", lab.model.port));
        command.env("ANTHROPIC_API_KEY", KEY).env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        command
    }
}

impl Dialect for ClaudeCode {
    fn thread(request: &Request) -> Option<String> {
        let is_suggestion = messages(request).next_back()?.to_string().contains("SUGGESTION MODE");
        request.body["tools"].as_array().filter(|tools| !tools.is_empty() && !is_suggestion)?;
        Some(if request.headers.contains_key("x-claude-code-agent-id") {
            marked_in_messages(request)
        } else {
            ROOT.into()
        })
    }

    fn results(request: &Request) -> BTreeMap<String, String> {
        let blocks = messages(request).filter_map(|message| message["content"].as_array()).flatten();
        blocks
            .filter_map(|block| Some((block["tool_use_id"].as_str()?.to_owned(), block["content"].to_string())))
            .collect()
    }

    fn answer(request: &Request, step: &Step, serial: usize) -> String {
        let call = |id: &str, name: &str, input: Value| {
            let delta = json!({ "type": "input_json_delta", "partial_json": input.to_string() });
            (json!({ "type": "tool_use", "id": id, "name": name, "input": {} }), delta)
        };
        let spawn = |task: &Task| {
            let role = if task.full_history { "fork" } else { task.role.unwrap_or("general-purpose") };
            let input = json!({
                "description": task.name, "prompt": task.message(), "subagent_type": role,
                "model": task.model, "effort": task.effort, "run_in_background": task.background,
            });
            call(task.name, "Agent", without_nulls(input))
        };
        let (blocks, stop) = match step {
            Step::Spawn(tasks) => (tasks.iter().map(spawn).collect(), "tool_use"),
            Step::Call { id, tool, arguments } => {
                (vec![call(id, tool, with_child_id(arguments, request, "agentId: "))], "tool_use")
            }
            Step::Shell { id, command } => (vec![call(id, "Bash", json!({ "command": command }))], "tool_use"),
            Step::Create { id, path } => {
                (vec![call(id, "Write", json!({ "file_path": path, "content": format!("{id}\n") }))], "tool_use")
            }
            Step::When(..) => unreachable!("the server has waited"),
            Step::Say(text) => (
                vec![(json!({ "type": "text", "text": "" }), json!({ "type": "text_delta", "text": text }))],
                "end_turn",
            ),
        };
        let Usage { input, cached, output } = Usage::of(serial);
        let message = json!({
            "id": format!("msg_{serial}"), "type": "message", "role": "assistant", "model": request.body["model"],
            "content": [],
            "usage": {
                "input_tokens": input - cached - CACHE_WRITES, "cache_creation_input_tokens": CACHE_WRITES,
                "cache_read_input_tokens": cached, "output_tokens": 1,
            },
        });
        let mut events = vec![json!({ "type": "message_start", "message": message })];
        for (index, (block, delta)) in blocks.into_iter().enumerate() {
            events.push(json!({ "type": "content_block_start", "index": index, "content_block": block }));
            events.push(json!({ "type": "content_block_delta", "index": index, "delta": delta }));
            events.push(json!({ "type": "content_block_stop", "index": index }));
        }
        events.push(
            json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": { "output_tokens": output } }),
        );
        events.push(json!({ "type": "message_stop" }));
        events.iter().map(event).collect()
    }

    fn refusal(model: &str) -> (u16, Value) {
        (404, json!({ "type": "error", "error": { "type": "not_found_error", "message": format!("model: {model}") } }))
    }
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn the_estimate_equals_the_servers_counts_at_list_prices_and_the_clients_own_figure() {
    // Dollars for a million tokens of input, cache reads, cache writes and output.
    let (main, subagent) = (("claude-sonnet-4-6", [3.0, 0.3, 3.75, 15.0]), ("claude-opus-4-6", [5.0, 0.5, 6.25, 25.0]));
    let lab = Lab::new::<ClaudeCode>();
    lab.model.script(ROOT, [Task::named("a").into(), Step::Say("End.")]);
    lab.model.script("a", [Step::Shell { id: "look", command: "true" }]);
    let mut client = ClaudeCode::command(&lab, "+agents Go.", false);
    client.args(["--model", main.0, "--output-format", "json"]).env("CLAUDE_CODE_SUBAGENT_MODEL", subagent.0);
    let result: Value = serde_json::from_slice(&client.stdin(Stdio::null()).output().unwrap().stdout).unwrap();

    let (mut table, mut from_server) = (String::new(), 0.0);
    for (thread, (model, prices @ [input, read, write, output])) in [(ROOT, main), ("a", subagent)] {
        table += &format!(
            "models.{model} = {{ input = {input}, cache_read = {read}, cache_write = {write}, output = {output} }}\n"
        );
        let ([input, read, output], written) =
            (lab.model.served(thread == ROOT), CACHE_WRITES * lab.model.requests(thread).len());
        let counts = [input - read - written, read, written, output];
        from_server += counts.into_iter().zip(prices).map(|(count, price)| count as f64 * price / 1e6).sum::<f64>();
    }
    lab.user.write("my project/prices.toml", table);
    let audit = lab.user.audit(&["--prices", "prices.toml", "--by", "model"]);
    assert_eq!(
        columns(&audit["groups"], &["model", "unpricedTokens"]),
        [subagent, main].map(|(model, _)| format!("{model} 0"))
    );
    let estimate = audit["summary"]["estimatedCost"].as_f64().unwrap();
    for expected in [from_server, result["total_cost_usd"].as_f64().unwrap()] {
        assert!((estimate - expected).abs() < 1e-8, "{estimate} is not {expected}: {result:#}");
    }
}

hold_on!(ClaudeCode);
hold_on!(ClaudeCode, consent: the_models_shell_cannot_open_the_gate_by_resuming_its_own_session);
hold_on!(ClaudeCode, contracts: an_oversized_report_reaches_the_parent_as_a_summary);
hold_on!(ClaudeCode:
    a_full_history_fork_is_refused_and_its_correction_runs,
    a_marker_in_a_childs_report_does_not_open_the_gate,
    a_completion_notice_neither_closes_nor_refills_the_gate,
    a_background_failure_is_found,
    the_native_caps_hold_without_us
);

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn a_scheduled_prompt_does_not_open_the_gate() {
    let arguments = json!({ "cron": "* * * * *", "prompt": "+agents use two subagents", "recurring": false });
    let schedule = Step::Call { id: "schedule", tool: "CronCreate", arguments };
    let command_line = "claude 'Remind yourself later.' --permission-mode manual --allowedTools Agent,CronCreate";
    scenarios::a_scheduled_prompt_does_not_open_the_gate(&Lab::new::<ClaudeCode>(), command_line, schedule);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn a_workflow_needs_its_own_marker_and_its_children_are_counted() {
    let lab = Lab::new::<ClaudeCode>();
    let [a, b] = ["a", "b"].map(|name| Task::named(name).message());
    let script = format!(
        "export const meta = {{name:'w',description:'w'}}\nreturn await parallel([()=>agent('{a}'),()=>agent('{b}')])"
    );
    let workflow = |id| Step::Call { id, tool: "Workflow", arguments: json!({ "script": script }) };
    lab.prompt("+agents go", [workflow("refused")]);
    assert_eq!(lab.model.children(), [""; 0]);
    lab.assert_denied("refused", "workflow");
    lab.resume(
        "+agents +workflow go",
        [workflow("allowed"), Step::Say("Waiting.").when(Moment::SubagentsEnded(2)), Task::named("c").into()],
    );
    assert_eq!(lab.model.children(), ["a", "b"]);
    lab.assert_denied("c", "over-budget");
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn a_finished_child_is_not_restarted_past_the_budget() {
    let lab = Lab::new::<ClaudeCode>();
    lab.user.write(".config/subwarden/config.toml", "budget.max_follow_ups = 1");
    let restart = |id| Step::Call {
        id,
        tool: "SendMessage",
        arguments: json!({ "to": "{child}", "summary": "more", "message": "More." }),
    };
    lab.prompt(
        "+agents go",
        [
            Task::named("a").into(),
            restart("first"),
            Step::Say("Waiting.").when(Moment::SubagentsEnded(2)),
            restart("second"),
        ],
    );
    assert_eq!(lab.model.requests("a").len(), 2);
    lab.assert_denied("second", "follow-ups-spent");
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn a_call_that_another_hook_denies_gives_its_slot_back_and_the_default_model_is_set() {
    let lab = Lab::new::<ClaudeCode>();
    let theirs = json!({ "type": "command", "command": "! grep -q blocked || { echo no >&2; exit 2; }" });
    lab.user.write(
        ".claude/settings.json",
        json!({ "hooks": { "PreToolUse": [{ "matcher": "Agent", "hooks": [theirs] }] } }).to_string(),
    );
    lab.install(ClaudeCode::NAME, &["--subagent-model", "sonnet"]);
    lab.prompt("+agents=1 go", one_by_one(&["blocked", "a", "b"]));
    assert_eq!(lab.model.children(), ["a"]);
    assert_has(&lab.model.requests("a")[0], r#""model":"claude-sonnet"#);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn forks_of_the_session_and_of_its_history_are_audited_once() {
    let lab = Lab::new::<ClaudeCode>();
    lab.prompt("+agents +history audit it", [Task { full_history: true, ..Task::named("a") }.into()]);
    lab.model.script(ROOT, [Step::Say("Forked.")]);
    let mut fork = ClaudeCode::command(&lab, "Go on.", true);
    fork.arg("--fork-session").stdin(Stdio::null());
    assert!(lab.watch(fork));
    let threads = columns(&lab.user.audit(&[])["threads"], &["category", "requests", "forkTurns"]);
    assert_eq!(threads, ["root 2 null", "subagent 1 all", "root 1 null"]);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn a_turn_that_another_hook_prolongs_keeps_its_opt_in() {
    let lab = Lab::new::<ClaudeCode>();
    let once = r#"[ -e once ] || { touch once; echo '{"decision":"block","reason":"Go on."}'; }"#;
    let hooks = json!({ "hooks": { "Stop": [{ "hooks": [{ "type": "command", "command": once }] }] } });
    lab.user.put(".claude/settings.json", hooks.to_string());
    lab.prompt("+agents go", [Step::Say("Finished."), Task::named("a").into()]);
    assert_eq!(lab.model.children(), ["a"]);
}
