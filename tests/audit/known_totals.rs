//! Logs whose true totals are known from elsewhere.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{text_of, thread};
use crate::support::{User, columns, files_in, fixture, incident};

const TOKENS: [&str; 4] = ["inputTokens", "cachedInputTokens", "outputTokens", "totalTokens"];

fn scenarios(folder: &str, at_least: usize) -> Vec<(Value, Value)> {
    let audit = |scenario: PathBuf| (User::new().audit(&[&text_of(&scenario)]), expected_in(&scenario));
    let scenarios: Vec<_> = files_in(&fixture(folder)).into_iter().map(audit).collect();
    assert!(scenarios.len() >= at_least);
    scenarios
}

fn expected_in(folder: &Path) -> Value {
    serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap()
}

fn pick(object: &Value, fields: &[&str]) -> Vec<Value> {
    fields.iter().map(|field| object[field].clone()).collect()
}

#[test]
fn the_incident_has_the_recorded_figures() {
    let audit = User::new().audit(&["--input", &incident()]);
    let figures = json!({
        "rootThreads": 1, "subagents": 9, "guardianReviews": 12, "failedSpawns": 4, "retrySpawns": 2,
        "fullHistorySpawns": 2, "maxDepth": 1, "rootTotalTokens": 12_008_986, "subagentTotalTokens": 22_407_863,
        "guardianTotalTokens": 419_499, "subagentToRootTokenRatio": 1.87, "inputTokens": 34_740_801,
        "cachedInputTokens": 33_445_632, "outputTokens": 95_547, "totalTokens": 34_836_348,
    });
    for (name, figure) in figures.as_object().unwrap() {
        assert_eq!(&audit["summary"][name], figure, "{name}");
    }
    let mut retry = audit["threads"]
        .as_array()
        .unwrap()
        .iter()
        .find(|thread| thread["taskName"] == "drag_fleet_perf_retry")
        .unwrap()
        .clone();
    assert_eq!(thread(&audit, retry["retryOf"].as_str().unwrap())["agentPath"], "/root/drag_fleet_perf");
    retry["file"] = "(the rollout)".into();
    insta::assert_json_snapshot!(
        json!({ "summary": audit["summary"], "kpis": audit["kpis"], "thread": retry, "days": audit["days"] })
    );
}

#[test]
fn codex_threads_match_what_the_server_sent() {
    for (audit, expected) in scenarios("codex/rollouts", 3) {
        let threads = expected["threads"].as_array().unwrap();
        assert_eq!(audit["threads"].as_array().unwrap().len(), threads.len());
        for truth in threads {
            let found = thread(&audit, truth["thread_id"].as_str().unwrap());
            let ours = [
                &TOKENS[..],
                &["requests", "parentThreadId", "model", "status", "errorClass", "agentPath", "forkedFrom"],
            ];
            let theirs = [
                "input_tokens",
                "cached_input_tokens",
                "output_tokens",
                "total_tokens",
                "responses",
                "parent_thread_id",
                "model",
                "status",
                "error_class",
                "agent_path",
                "forked_from_id",
            ];
            assert_eq!(pick(found, &ours.concat()), pick(truth, &theirs), "{truth}");
            assert_eq!(
                found["category"],
                truth["category"].as_str().unwrap().replace("guardian", "host_guardian_review")
            );
            assert_eq!(found["forkTurns"] == "all", truth["full_history"] == true);
            let first_attempt = found["retryOf"].as_str().map_or(&Value::Null, |id| &thread(&audit, id)["agentPath"]);
            assert_eq!((first_attempt, &found["tokensUncertain"]), (&truth["retry_of"], &Value::Null));
        }
        assert_eq!(
            pick(
                &audit["summary"],
                &["spawnCalls", "rejectedSpawns", "failedSpawns", "retrySpawns", "fullHistorySpawns", "maxDepth"]
            ),
            pick(
                &expected["summary"],
                &[
                    "spawn_calls",
                    "rejected_spawn_calls",
                    "failed_subagents",
                    "retries",
                    "full_history_spawns",
                    "max_depth"
                ]
            ),
        );
    }
}

#[test]
fn claude_code_and_copilot_threads_match_what_the_server_sent() {
    for (audit, expected) in [scenarios("claude-code/logs", 3), scenarios("copilot/logs", 3)].concat() {
        let threads = expected["threads"].as_array().unwrap();
        assert_eq!(audit["threads"].as_array().unwrap().len(), threads.len());
        for truth in threads {
            let found = thread(&audit, truth["agent_id"].as_str().or(truth["session_id"].as_str()).unwrap());
            let count = |name: &str| truth["tokens"][name].as_u64().unwrap_or(0);
            let input = count("input_tokens") + count("cache_creation_input_tokens") + count("cache_read_input_tokens");
            let (cached, output) =
                (count("cache_read_input_tokens") + count("cache_read_tokens"), count("output_tokens"));
            assert_eq!(pick(found, &TOKENS), [input, cached, output, input + output], "{truth}");
            assert_eq!(
                pick(found, &["category", "model", "requests", "sessionId"]),
                pick(truth, &["kind", "model", "requests", "session_id"])
            );
            assert_eq!(found["status"], truth["status"].as_str().unwrap_or("completed"));
            assert_eq!(found["retryOf"].is_null(), truth["retry_of"].is_null());
        }
        let dearer = columns(&audit["findings"], &["rule"]).into_iter().filter(|rule| rule == "dearer-retry").count();
        assert_eq!(dearer, expected["spawns"]["retries_with_costlier_model"]);
        assert_eq!(audit["summary"]["spawnCalls"], expected["spawns"]["spawn_tool_calls"]);
    }
}

#[test]
fn gemini_cli_and_opencode_threads_match_what_the_server_sent() {
    for (audit, expected) in [scenarios("gemini-cli/logs", 2), scenarios("opencode/logs", 2)].concat() {
        let threads = expected["threads"].as_array().unwrap();
        assert_eq!(audit["threads"].as_array().unwrap().len(), threads.len());
        for truth in threads {
            let found = thread(&audit, truth["agent_id"].as_str().or(truth["session_id"].as_str()).unwrap());
            let sum = |names: &[&str]| names.iter().filter_map(|name| truth["tokens"][name].as_u64()).sum::<u64>();
            let input = sum(&["promptTokenCount", "prompt_tokens"]);
            let cached = sum(&["cachedContentTokenCount", "cached_tokens"]);
            let output = sum(&["candidatesTokenCount", "thoughtsTokenCount", "completion_tokens"]);
            assert_eq!(pick(found, &TOKENS), [input, cached, output, input + output], "{truth}");
            assert_eq!(
                pick(found, &["category", "model", "requests", "sessionId", "agentRole"]),
                pick(truth, &["kind", "model", "requests", "session_id", "role"])
            );
            assert_eq!(pick(found, &["status", "project"]), ["completed", "/home/dev/project"]);
        }
        assert_eq!(
            pick(&audit["summary"], &["spawnCalls", "deniedSpawns"]),
            pick(&expected["spawns"], &["spawn_tool_calls", "denied_by_hook"])
        );
        assert_eq!((&audit["warnings"], &audit["findings"]), (&json!([]), &json!([])));
    }
}

/// Recordings of older versions belong to others, so they are read only where they lie beside the checkout.
#[test]
fn public_recordings_match_their_own_totals() {
    let corpus = fixture("../../shared/corpus/logs");
    if !corpus.is_dir() {
        return eprintln!("skipped: there are no public recordings in {}", corpus.display());
    }
    let audit = User::new().audit(&[&text_of(&corpus)]);
    for (file, truth) in expected_in(&corpus)["files"].as_object().unwrap() {
        let id = ["thread_id", "agent_id", "session_id"].into_iter().find_map(|key| truth[key].as_str()).unwrap();
        let tokens = if truth["own_tokens"].is_null() { &truth["final_tokens"] } else { &truth["own_tokens"] };
        // One file of Copilot's holds a whole session, and its totals are the session's.
        let threads = audit["threads"].as_array().unwrap().iter();
        let own = threads
            .filter(|thread| thread["threadId"] == id || thread["client"] == "copilot" && thread["sessionId"] == id);
        let sums =
            TOKENS.map(|field| json!(own.clone().filter_map(|thread| thread[field].as_u64()).reduce(|a, b| a + b)));
        assert_eq!(sums[..], pick(tokens, &["input", "cached_input", "output", "total"]), "{file}");
        assert_eq!(thread(&audit, id)["client"], truth["client"]);
    }
}
