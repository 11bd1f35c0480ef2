//! Each way in which a log repeats tokens that are not its thread's own.

use std::fs;

use serde_json::{Value, json};

use super::rollout::Rollout;
use super::{edit, lines, text_of, thread};
use crate::support::{User, assert_has, columns, merged, records};

const LEGACY_FORK: &str = "01a2ad06-a886-7510-ad3d-82ad128ef531";
const CLAUDE_ROOT: &str = "900bbfa7-42d5-43ae-b372-ff0a850da115";
const COPILOT_ROOT: &str = "19fef764-df62-4849-abbf-268f9b73580a";

#[test]
fn the_same_logs_in_two_places_count_once() {
    for folder in
        ["codex/rollouts/legacy-0.145", "codex/rollouts/fanout", "claude-code/logs/fanout", "copilot/logs/fanout"]
    {
        let user = User::new();
        user.copy(folder, "my project/logs");
        let once = user.audit(&["logs"]);
        user.copy(folder, "my project/backup");
        assert_eq!(user.audit(&[".", "logs"])["summary"], once["summary"], "{folder}");
    }
}

#[test]
fn a_fork_that_replays_counters_is_exact_without_its_parent_if_its_turns_are_dated() {
    let user = User::new();
    let fork = user.copy("codex/rollouts/legacy-0.145", "logs").remove(1);
    let audit = user.audit(&[&text_of(&fork)]);
    assert_eq!(
        columns(&audit["threads"], &["threadId", "totalTokens", "tokensUncertain"]),
        [format!("{LEGACY_FORK} 4460 null")]
    );
}

#[test]
fn a_fork_with_unmarked_copies_needs_its_parent_and_says_so() {
    let user = User::new();
    let logs = user.copy("codex/rollouts/legacy-0.145", ".codex");
    logs.iter().for_each(|log| edit(log, |text| text.replace("\"turn_id\"", "\"other\"")));
    let fork = |audit: &Value| thread(audit, LEGACY_FORK).clone();
    assert_eq!(
        (&fork(&user.audit(&[]))["totalTokens"], &fork(&user.audit(&[]))["tokensUncertain"]),
        (&json!(4460), &Value::Null)
    );

    fs::remove_file(&logs[0]).unwrap();
    assert_eq!(
        (&fork(&user.audit(&[]))["totalTokens"], &user.audit(&[])["summary"]["uncertainThreads"]),
        (&json!(6900), &json!(1))
    );
    assert_has(&user.run(&["audit"]).stdout, "which it was forked from and whose log is missing");
}

#[test]
fn a_running_counter_may_repeat_start_anew_or_start_from_its_originals() {
    let reading = |rollout: Rollout, (total, last): (u64, u64)| {
        let usage = |input| json!({ "input_tokens": input, "cached_input_tokens": 0, "output_tokens": 0 });
        rollout.event(
            "token_count",
            json!({ "info": { "total_token_usage": usage(total), "last_token_usage": usage(last) } }),
        )
    };
    for (readings, own) in [
        (&[(100, 100), (100, 100), (250, 150), (250, 40)][..], 250),
        (&[(100, 100), (250, 150), (100, 100), (300, 200)], 550),
        (&[(100, 100), (400, 400)], 500),
        (&[(9100, 100), (9250, 150)], 250),
    ] {
        let user = User::new();
        readings.iter().copied().fold(Rollout::root("Go."), reading).save(&user);
        assert_eq!(user.audit(&[])["summary"]["totalTokens"], own, "{readings:?}");
    }
}

#[test]
fn a_repeated_usage_record_counts_once() {
    let user = User::new();
    let log = Rollout::root("Go.").request(100, 0).at(3).request(100, 0).request(200, 0).save(&user);
    assert_eq!(records(&log).iter().filter(|record| record["type"] == "token_usage_record").count(), 3);
    assert_eq!(user.audit(&[])["summary"]["totalTokens"], 320);
}

#[test]
fn a_forked_claude_code_session_keeps_only_its_own_requests() {
    let user = User::new();
    let logs = user.copy("claude-code/logs/fanout", ".claude");
    let original = logs.iter().find(|log| log.ends_with(format!("{CLAUDE_ROOT}.jsonl"))).unwrap();
    let (before, history) = (user.audit(&[]), records(original));
    let mut answer = history.iter().rfind(|record| record["type"] == "assistant").unwrap().clone();
    (answer["message"]["id"], answer["timestamp"]) = ("msg_own".into(), "2026-12-25T12:00:01Z".into());
    answer["message"]["usage"] = json!({ "input_tokens": 7, "output_tokens": 3 });
    let opening = json!({ "type": "queue-operation", "timestamp": "2026-12-25T12:00:00Z" });
    let copied = history.into_iter().filter(|record| record["type"] != "queue-operation");
    let fork = [opening]
        .into_iter()
        .chain(copied)
        .chain([answer])
        .map(|record| merged(record, json!({ "sessionId": "0-fork" })));
    user.write(".claude/projects/other/0-fork.jsonl", lines(fork));

    let audit = user.audit(&[]);
    assert_eq!(thread(&audit, CLAUDE_ROOT), thread(&before, CLAUDE_ROOT));
    assert_eq!((&thread(&audit, "0-fork")["totalTokens"], &audit["summary"]["spawnCalls"]), (&json!(10), &json!(2)));

    fs::remove_file(original).unwrap();
    assert_has(
        thread(&user.audit(&[]), "0-fork")["tokensUncertain"].as_str().unwrap(),
        "20,934 of its tokens are older",
    );
}

#[test]
fn a_forked_copilot_session_keeps_only_its_own_requests_with_or_without_the_original() {
    let user = User::new();
    let original = user.copy("copilot/logs/fanout", ".copilot").remove(0);
    let (fork_id, mut events) = ("00000000-0000-4000-8000-000000000000", records(&original));
    let event = |kind: &str, data: Value| json!({ "type": kind, "data": data, "id": kind, "timestamp": "2026-12-25T12:00:00Z" });
    let notice = |message: String| event("session.info", json!({ "infoType": "fork", "message": message }));
    edit(&original, |text| text + &lines([notice(format!("Forked this session into A (fork) ({fork_id})."))]));
    (events[0]["data"]["sessionId"], events[0]["data"]["startTime"]) = (fork_id.into(), "2026-12-25T12:00:00Z".into());
    events.push(notice(format!("Forked from A ({COPILOT_ROOT}) as A (fork) ({fork_id}).")));
    events.push(event("session.usage_record", json!({ "usage": { "inputTokens": 7, "outputTokens": 3 } })));
    user.write(".copilot/session-state/fork/events.jsonl", lines(events));

    assert_eq!(columns(&user.audit(&[])["threads"], &["totalTokens"]), ["20166", "13252", "12964", "10"]);
    fs::remove_file(original).unwrap();
    assert_eq!(columns(&user.audit(&[])["threads"], &["totalTokens", "forkedFrom"]), [format!("10 {COPILOT_ROOT}")]);
}

#[test]
fn compaction_is_the_clients_own_work() {
    let user = User::new();
    let (usage, at) =
        (json!({ "input_tokens": 5, "cache_read_input_tokens": 2, "output_tokens": 3 }), "2026-12-25T12:00:00Z");
    user.copy("claude-code/logs/fanout", ".claude");
    let call = json!({
        "isSidechain": true, "agentId": "model-calls", "attachment": { "type": "model_call", "came": { "requestId": "r", "usage": usage } },
        "type": "attachment", "timestamp": at, "sessionId": CLAUDE_ROOT,
    });
    user.write(format!(".claude/projects/p/{CLAUDE_ROOT}/subagents/model-calls/calls.jsonl.record"), lines([call]));
    let data = json!({ "compactionTokensUsed": { "inputTokens": 90, "outputTokens": 10 } });
    let compaction = json!({ "type": "session.compaction_complete", "data": data, "id": "c", "timestamp": at });
    edit(&user.copy("copilot/logs/fanout", ".copilot")[0], |text| text + &lines([compaction]));

    let audit = user.audit(&[]);
    let internal = columns(&audit["threads"], &["category", "parentThreadId", "totalTokens"]);
    let internal: Vec<_> = internal.iter().filter_map(|row| row.strip_prefix("host_internal_other ")).collect();
    assert_eq!(internal, [format!("{CLAUDE_ROOT} 10"), format!("{COPILOT_ROOT} 100")]);
    assert_eq!(
        (&audit["summary"]["subagents"], &audit["summary"]["rootTotalTokens"]),
        (&json!(4), &json!(20_934 + 20_166))
    );
}

#[test]
fn a_rollout_from_before_token_counts_has_none() {
    let user = User::new();
    let header = json!({ "id": "old", "timestamp": "2025-08-01T10:00:00Z", "instructions": null });
    user.write(
        ".codex/sessions/old.jsonl",
        lines([header, json!({ "record_type": "state" }), json!({ "type": "message" })]),
    );
    assert_eq!(columns(&user.audit(&[])["threads"], &["threadId", "category", "totalTokens"]), ["old root null"]);
}

#[test]
fn a_branch_that_marks_its_copies_or_has_no_children_leaves_the_original_its_tokens() {
    for marked in [true, false] {
        let user = User::new();
        let original = user.copy("claude-code/logs/fanout", ".claude").pop().unwrap();
        let start = records(&original).into_iter().take_while(|record| record["toolUseResult"].is_null());
        let mark = if marked { json!({ "sessionId": CLAUDE_ROOT }) } else { Value::Null };
        let branch = start.map(|record| merged(record, json!({ "sessionId": "0-branch", "forkedFrom": mark })));
        user.write(".claude/projects/0/0-branch.jsonl", lines(branch));
        let audit = user.audit(&[]);
        assert_eq!([CLAUDE_ROOT, "0-branch"].map(|id| thread(&audit, id)["totalTokens"].clone()), [20_934, 0]);
    }
}

#[test]
fn a_backup_that_caught_a_request_half_counted_does_not_lower_it() {
    let user = User::new();
    let whole = records(&user.copy("claude-code/logs/plain", ".claude")[0]);
    let mut stale = whole[..=whole.iter().position(|record| record["type"] == "assistant").unwrap()].to_vec();
    stale.last_mut().unwrap()["message"]["usage"]["output_tokens"] = 1.into();
    user.write(".claude/projects/0/backup.jsonl", lines(stale));
    assert_eq!(user.audit(&[])["summary"]["totalTokens"], 19_686);
}

#[test]
fn children_of_two_sessions_may_have_one_id() {
    let user = User::new();
    user.copy("claude-code/logs/fanout", ".claude");
    for log in user.copy("claude-code/logs/fanout", ".claude/projects/other") {
        edit(&log, |text| text.replace(CLAUDE_ROOT, "other").replace("2026-12-25", "2026-12-26"));
    }
    let session = ["null 20934", "Task child-a 13748", "Task child-b 13436"];
    assert_eq!(columns(&user.audit(&[])["threads"], &["taskName", "totalTokens"]), [session, session].concat());
}

#[test]
fn a_fork_whose_first_line_is_lost_is_not_taken_for_its_parent() {
    let user = User::new();
    edit(&user.copy("codex/rollouts/fanout", ".codex")[1], |text| text[40..].to_owned());
    let audit = user.audit(&[]);
    assert_eq!(
        (&audit["summary"]["rootTotalTokens"], &audit["summary"]["missingChildren"]),
        (&json!(23_040), &json!(1))
    );
    assert_has(&columns(&audit["skipped"], &["reason"])[0], "no readable `session_meta`");
}
