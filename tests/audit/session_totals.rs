//! Older Copilot logs, whose tokens come from the session's total at each shutdown.

use std::fs;

use serde_json::{Value, json};

use super::{edit, lines};
use crate::support::{User, assert_has, columns, merged, records};

fn event(kind: &str, data: Value) -> Value {
    json!({ "type": kind, "data": data, "timestamp": "2026-08-05T12:00:00Z" })
}

fn answer() -> Value {
    event("assistant.message", json!({}))
}

fn shutdown(requests: u32, input: u32) -> Value {
    let model = json!({ "requests": { "count": requests }, "usage": { "inputTokens": input, "outputTokens": 0 } });
    merged(event("session.shutdown", json!({ "modelMetrics": { "m": model } })), json!({ "id": input.to_string() }))
}

fn audit_of(events: impl IntoIterator<Item = Value>) -> Value {
    let (user, start) = (User::new(), event("session.start", json!({ "sessionId": "s" })));
    user.write(".copilot/session-state/s/events.jsonl", lines([start].into_iter().chain(events)));
    user.audit(&[])
}

#[test]
fn an_older_copilot_log_splits_the_sessions_total_only_if_it_has_the_subagents_totals() {
    let user = User::new();
    let log = user.copy("copilot/logs/fanout", ".copilot").remove(0);
    let mut events: Vec<_> =
        records(&log).into_iter().filter(|event| event["type"] != "session.usage_record").collect();
    // A resume that asks nothing repeats the total.
    events.push(merged(events.last().unwrap().clone(), json!({ "id": "again" })));
    fs::write(&log, lines(events)).unwrap();
    assert_eq!(columns(&user.audit(&[])["threads"], &["totalTokens"]), ["20166", "13252", "12964"]);
    edit(&log, |text| text.replace("totalTokens", "other"));
    let audit = user.audit(&[]);
    assert_eq!(columns(&audit["threads"], &["totalTokens"]), ["46382", "null", "null"]);
    assert_eq!(audit["summary"]["subagentToRootTokenRatio"], Value::Null);
    assert_has(&user.run(&["audit"]).stdout, "one total for the session");
}

#[test]
fn an_older_copilot_counts_on_after_a_resume_or_starts_from_zero() {
    for (requests, total) in [(3, 1000), (1, 1400)] {
        let audit = audit_of([answer(), answer(), shutdown(2, 400), answer(), shutdown(requests, 1000)]);
        assert_eq!(columns(&audit["threads"], &["totalTokens", "tokensUncertain"]), [format!("{total} null")]);
    }
}

#[test]
fn a_compaction_is_added_to_the_sessions_total() {
    for used in [
        json!({ "inputTokens": 2000, "cacheReadTokens": 1500, "outputTokens": 200 }),
        json!({ "input": 2000, "cachedInput": 1500, "output": 200 }),
    ] {
        let compaction = event("session.compaction_complete", json!({ "compactionTokensUsed": used }));
        let audit = audit_of([answer(), compaction, shutdown(1, 1000)]);
        assert_eq!(
            columns(&audit["threads"], &["category", "cachedInputTokens", "totalTokens"]),
            ["root 0 1000", "host_internal_other 1500 2200"]
        );
        assert_eq!(audit["summary"]["totalTokens"], 3200);
    }
}

#[test]
fn a_total_that_covers_fewer_requests_than_the_log_holds_is_uncertain() {
    let audit = audit_of([answer(), answer(), answer(), shutdown(2, 400)]);
    assert_eq!(audit["summary"]["totalTokens"], 400);
    assert_has(&columns(&audit["threads"], &["tokensUncertain"])[0], "fewer requests than the log holds");
}

#[test]
fn a_later_chunk_and_copilots_own_fetch_of_a_report_are_not_requests() {
    let message = |data| event("assistant.message", data);
    let fetch = json!({ "toolRequests": [{ "name": "read_agent" }] });
    let chunks = [0, 1].map(|index| message(json!({ "model": "m", "chunkIndex": index, "chunkCount": 2 })));
    let audit = audit_of(chunks.into_iter().chain([message(fetch), shutdown(1, 400)]));
    assert_eq!(columns(&audit["threads"], &["totalTokens", "tokensUncertain"]), ["400 null"]);
}
