//! Shapes of real logs that are easy to miscount: each case in `fixtures/log-cases`, and others of its kind.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::rollout::Rollout;
use super::transcript::{Transcript, result_of, usage};
use super::{edit, lines, thread};
use crate::support::{User, assert_has, columns, files_in, fixture, merged, records};

macro_rules! cases {
    ($($case:ident),* $(,)?) => {
        $(#[test]
        fn $case() {
            check(&stringify!($case).replace('_', "-"));
        })*

        #[test]
        fn every_case_is_a_test() {
            assert_eq!(files_in(&fixture("log-cases")).len(), [$(stringify!($case)),*].len());
        }
    };
}

cases![
    claude_advisor_usage,
    claude_gateway_constant_id,
    claude_inline_sidechains,
    claude_inline_warmup,
    claude_progress_only_child,
    claude_warmup_block,
    codex_batch_job_audit,
    codex_counter_after_records,
    codex_default_wait_polling,
    codex_interleaved_counters,
    codex_replay_without_fork_id,
    copilot_child_tokens_given_to_root,
    missing_children_no_finding,
    requested_model_hidden,
];

fn check(case: &str) {
    #[derive(Deserialize)]
    struct Expected {
        command: Vec<String>,
        values: Map<String, Value>,
    }
    let (user, _) = user_with(case);
    let expected = std::fs::read(fixture("log-cases").join(case).join("expected.json")).unwrap();
    let Expected { command, values } = serde_json::from_slice(&expected).unwrap();
    let ran = user.run(&command.iter().map(String::as_str).collect::<Vec<_>>());
    for (name, value) in values {
        match name.split_once('.') {
            Some(("findings", rule)) => {
                assert_eq!(
                    columns(&ran.json()["findings"], &["rule"]).iter().filter(|found| *found == rule).count(),
                    value
                );
            }
            Some((object, field)) => assert_eq!(ran.json()[object][field], value, "{name}"),
            None => assert_has(&ran.stdout, value.as_str().unwrap()),
        }
    }
}

/// The case's logs are in the project's folder `logs`.
fn user_with(case: &str) -> (User, Vec<PathBuf>) {
    let user = User::new();
    let mut logs = user.copy(&format!("log-cases/{case}/logs"), "my project/logs");
    logs.sort();
    (user, logs)
}

fn summary(user: &User, arguments: &[&str], fields: &[&str]) -> String {
    columns(&json!([user.audit(arguments)["summary"]]), fields).concat()
}

#[test]
fn an_advisor_is_counted_under_its_own_model() {
    let audit = user_with("claude-advisor-usage").0.audit(&["logs"]);
    let thread = &audit["threads"][0];
    assert_eq!(columns(&thread["models"], &["model", "totalTokens"]), ["claude-opus-5 54000", "claude-sonnet-5 3300"]);
    assert_eq!(thread["model"], "claude-sonnet-5");
}

#[test]
fn one_long_id_counts_for_each_request_and_not_for_each_block_or_copy() {
    let block = |input| json!({ "message": { "id": "the-same-long-id-for-every-answer", "content": [], "usage": usage(input) } });
    let session = |id, first| {
        // A gateway may count the input only in an answer's last block.
        let first = Transcript::new(id).prompt("Go.").record("assistant", block(0)).record("assistant", block(first));
        first.record("user", result_of("a")).record("assistant", block(3000)).record("assistant", block(3000))
    };
    let user = User::new();
    session("one", 1000).save(&user);
    session("one", 1000).with(json!({ "agentId": "backup" })).save(&user);
    Transcript::new("two").at(50).prompt("Go.").record("assistant", block(2000)).save(&user);
    assert_eq!(columns(&user.audit(&[])["threads"], &["requests", "totalTokens"]), ["2 4020", "1 2010"]);
}

#[test]
fn chains_that_take_turns_are_told_apart_and_linked_to_their_calls() {
    let user = User::new();
    let link = |id: &str, parent: Option<&str>, fields| {
        merged(json!({ "isSidechain": true, "uuid": id, "parentUuid": parent }), fields)
    };
    let task = |text: &str| json!({ "message": { "content": text } });
    let answer = |input| json!({ "message": { "id": format!("m{input}"), "content": [], "usage": usage(input) } });
    Transcript::new("s")
        .prompt("Go.")
        .call("a", "Task", json!({ "subagent_type": "reader", "prompt": "Read the parser." }))
        .call("b", "Task", json!({ "subagent_type": "tester", "prompt": "Run every test." }))
        .record("user", link("b1", None, task("Run every test.")))
        .record("user", link("a1", None, task("Read the parser.")))
        .record("assistant", link("b2", Some("b1"), answer(200)))
        .record("user", link("b3", Some("b2"), result_of("ignored")))
        .record("assistant", link("a2", Some("a1"), answer(1000)))
        .record("assistant", link("b4", Some("b3"), answer(300)))
        .result("a", json!({}))
        .result("b", json!({}))
        .record("user", json!({ "sessionId": "resumed", "message": { "content": "Thanks." } }))
        .save(&user);
    assert_eq!(columns(&user.audit(&[])["threads"], &["agentRole", "totalTokens"])[1..], ["tester 520", "reader 1010"]);
    assert_eq!(user.run(&["simulate", "--json"]).json()["summary"]["spawns"], 2);
}

#[test]
fn a_subagents_own_log_takes_the_place_of_its_progress_records() {
    let (user, logs) = user_with("claude-progress-only-child");
    assert!(thread(&user.audit(&["logs"]), "a11aa11")["tokensUncertain"].is_string());
    let session = logs[0].file_stem().unwrap().to_str().unwrap();
    let own = Transcript::new(session).with(json!({ "isSidechain": true, "agentId": "a11aa11" }));
    own.prompt("Read it.").request("m", usage(20_000)).save(&user);
    let audit = user.audit(&["logs", "../.claude"]);
    assert_eq!(columns(&audit["threads"], &["totalTokens", "tokensUncertain"]), ["2220 null", "20010 null"]);
}

#[test]
fn a_replay_is_left_out_without_the_parents_file_or_its_metadata() {
    let (user, logs) = user_with("codex-replay-without-fork-id");
    std::fs::remove_file(&logs[0]).unwrap();
    assert_eq!(summary(&user, &["logs"], &["totalTokens", "fullHistorySpawns"]), "5050 1");
    let without_second = records(&logs[1]).into_iter().enumerate().filter(|(place, _)| *place != 1);
    edit(&logs[1], |_| lines(without_second.map(|(_, record)| record)));
    assert_eq!(summary(&user, &["logs"], &["totalTokens"]), "5050");
}

#[test]
fn counters_that_take_turns_may_each_repeat_or_start_from_zero() {
    let user = User::new();
    let readings = [(100, 100), (250, 150), (40, 40), (250, 150), (40, 40), (450, 200), (100, 60), (100, 60)];
    let tokens = |input: u64| json!({ "input_tokens": input, "output_tokens": 0 });
    let read = |rollout: Rollout, (total, last)| {
        rollout.event(
            "token_count",
            json!({ "info": { "total_token_usage": tokens(total), "last_token_usage": tokens(last) } }),
        )
    };
    readings.into_iter().fold(Rollout::root("Go."), read).save(&user);
    assert_eq!(columns(&user.audit(&[])["threads"], &["requests", "totalTokens"]), ["5 550"]);
}

#[test]
fn the_workers_of_a_job_belong_to_the_session_that_started_it() {
    let audit = user_with("codex-batch-job-audit").0.audit(&["logs"]);
    let root = audit["threads"][0]["threadId"].as_str().unwrap();
    assert_eq!(columns(&audit["threads"], &["parentThreadId", "activationMode"])[1..], vec![format!("{root} off"); 3]);
}

#[test]
fn threads_that_the_model_created_are_its_subagents() {
    let user = User::new();
    let created = |tool: &str, id: &str| {
        let result = json!({ "content": [{ "type": "text", "text": json!({ "threadId": id }).to_string() }] });
        json!({ "type": "McpToolCall", "id": tool, "server": "codex_tui", "tool": tool, "arguments": {}, "result": result })
    };
    let creator =
        Rollout::root("Go.").item(created("create_thread", "new")).item(created("fork_thread", "fork")).save(&user);
    let session =
        |id: &str| Rollout::new(id, 10, json!({ "source": "cli", "session_id": id })).event("task_started", json!({}));
    let task =
        "<codex_delegation>\n  <source_thread_id>root</source_thread_id>\n  <input>Read.</input>\n</codex_delegation>";
    let task = json!({ "type": "function_call_output", "name": "create_thread", "output": task });
    session("new").record("response_item", task).request(100, 0).save(&user);
    session("fork").request(200, 0).save(&user);
    let threads = || {
        columns(&user.audit(&[])["threads"], &["threadId", "category", "parentThreadId", "forkTurns", "activationMode"])
    };
    assert_eq!(threads()[1..], ["fork subagent root all off", "new subagent root none off"]);
    std::fs::remove_file(creator).unwrap();
    assert_eq!(threads(), ["fork root null null null", "new subagent root none null"]);
}

#[test]
fn a_total_that_includes_a_nested_subagent_is_counted_once_with_its_share_of_the_cache() {
    let user = User::new();
    let event = |kind: &str, agent: Option<&str>, data: Value| json!({ "type": kind, "data": data, "agentId": agent, "id": format!("{kind} {agent:?}"), "timestamp": "2026-09-01T10:00:00Z" });
    let tokens = json!({ "inputTokens": 10_000, "outputTokens": 0, "cacheReadTokens": 5000 });
    let mut events = vec![
        event("session.start", None, json!({ "sessionId": "s" })),
        event("subagent.started", Some("outer"), json!({ "toolCallId": "outer" })),
        event("tool.execution_start", Some("outer"), json!({ "toolCallId": "inner", "toolName": "task" })),
        event("subagent.started", Some("inner"), json!({ "toolCallId": "inner" })),
        event("subagent.completed", Some("inner"), json!({ "model": "m", "totalTokens": 1000 })),
        event("subagent.completed", Some("outer"), json!({ "model": "m", "totalTokens": 4000 })),
        event(
            "session.shutdown",
            None,
            json!({ "totalPremiumRequests": 1.5, "modelMetrics": { "m": { "usage": tokens } } }),
        ),
    ];
    user.write(".copilot/session-state/s/events.jsonl", lines(events.clone()));
    let counts =
        columns(&user.audit(&[])["threads"], &["threadId", "totalTokens", "cachedInputTokens", "premiumRequests"]);
    assert_eq!(counts, ["s 6000 3000 1.5", "outer 3000 1500 null", "inner 1000 500 null"]);
    assert_has(&user.run(&["audit"]).stdout, "Premium requests, as the client counted them: 1.5.");
    events.pop();
    user.write(".copilot/session-state/s/events.jsonl", lines(events));
    assert_eq!(summary(&user, &[], &["subagentTotalTokens", "uncertainThreads", "uncountedThreads"]), "4000 2 1");
}

#[test]
fn subagents_whose_logs_are_missing_are_in_the_headline_and_fail_the_audit() {
    let (user, logs) = user_with("missing-children-no-finding");
    let ran = user.run(&["audit", "logs", "--fail-on", "no-opt-in=1"]);
    assert_eq!(ran.code, Some(1));
    assert!(ran.stdout.starts_with("2 subagents ran, whose logs are missing."), "{}", ran.stdout);
    edit(&logs[0], |_| lines(records(&logs[0]).into_iter().take(2)));
    assert!(user.run(&["audit", "logs"]).stdout.starts_with("The logs do not show what came of 1 spawn call."));
}

#[test]
fn a_stray_date_is_no_time_at_work_and_draws_a_warning() {
    const YEAR: i64 = 365 * 24 * 60 * 60;
    for (second, warning) in [(200 * YEAR, "a date in the future"), (YEAR / 12 + 10, "jump by 30 days")] {
        let user = User::new();
        Rollout::root("Go.").request(100, 0).at(second).request(100, 0).report("").save(&user);
        let audit = user.audit(&[]);
        assert_eq!(columns(&audit["threads"], &["wallClockMs", "totalTokens"]), ["3000 220"]);
        assert_has(&columns(&audit["warnings"], &["reason"]).concat(), warning);
    }
}
