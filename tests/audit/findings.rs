//! Each finding, and the near case that must not raise it.

use serde_json::{Value, json};

use super::rollout::Rollout;
use super::thread;
use crate::support::{User, assert_has, columns, incident};

fn findings(rollouts: impl IntoIterator<Item = Rollout>) -> Vec<String> {
    let user = User::new();
    rollouts.into_iter().for_each(|rollout| drop(rollout.save(&user)));
    columns(&user.audit(&[])["findings"], &["rule", "threadId"])
}

fn delegating() -> Rollout {
    Rollout::root("+agents Go.").spawn("a", json!({}))
}

#[test]
fn a_spawn_needs_an_opt_in_in_its_own_turn_or_a_standing_one() {
    let later_turn = |first: &str| Rollout::root(first).report("").prompt("Go on.").spawn("a", json!({}));
    assert_eq!(findings([later_turn("Use a subagent if it helps."), Rollout::child("a")]), ["no-opt-in a"]);
    assert_eq!(findings([later_turn("+agents=session"), Rollout::child("a")]), [""; 0]);
    let typed_meanwhile =
        Rollout::root("Go.").event("user_message", json!({ "message": "+agents" })).spawn("a", json!({}));
    assert_eq!(findings([typed_meanwhile, Rollout::child("a")]), [""; 0]);
    assert_eq!(findings([Rollout::child("a")]), [""; 0], "with no prompt to read, nothing is claimed");
}

#[test]
fn a_required_delegation_is_missed_only_by_a_turn_that_ran_to_its_end() {
    assert_eq!(findings([Rollout::root("+agents Go.").report("Done.")]), ["missing-delegation root"]);
    assert_eq!(findings([Rollout::root("+agents Go.").event("turn_aborted", json!({}))]), [""; 0]);
    assert_eq!(findings([Rollout::root("You may use subagents.").report("Done.")]), [""; 0]);
    assert_eq!(findings([delegating().report("Done.")]), [""; 0]);
}

#[test]
fn a_retry_is_dearer_by_its_named_model_or_its_effort() {
    let retried = |asked: Value, model: &str, effort: &str| {
        let error = json!({ "error": { "message": "boom" } });
        let first = Rollout::child("a").record("turn_context", json!({ "model": "gpt-5.6-luna", "effort": "low" }));
        let retry =
            Rollout::child("a_retry").at(30).record("turn_context", json!({ "model": model, "effort": effort }));
        findings([delegating().at(20).spawn("a_retry", asked), first.event("task_complete", error), retry])
    };
    assert_eq!(retried(json!({ "model": "gpt-5.6-sol" }), "gpt-5.6-sol", "low"), ["dearer-retry a_retry"]);
    assert_eq!(retried(json!({}), "gpt-5.6-luna", "high"), ["dearer-retry a_retry"]);
    assert_eq!(retried(json!({}), "gpt-5.6-sol", "medium"), [""; 0], "the client's default is the right fallback");
}

#[test]
fn a_nameless_retry_is_known_by_its_task() {
    let task = "Read every handler under src/api, list those that skip the permission check, and give the file and line of each. Change nothing.";
    let retry_of = |second_task: &str| {
        let user = User::new();
        let nameless = |task: &str| json!({ "task_name": null, "fork_turns": null, "message": task });
        Rollout::root("+agents Go.").spawn("a", nameless(task)).at(20).spawn("b", nameless(second_task)).save(&user);
        Rollout::child("a").event("task_complete", json!({ "error": { "message": "boom" } })).save(&user);
        Rollout::child("b").save(&user);
        columns(
            &json!([thread(&user.audit(&[]), "b")]),
            &["retryOf", "retryInferredFrom", "attempt", "delegationTaskId"],
        )
    };
    assert_eq!(retry_of(&format!("Second try. {task}")), ["a task_text 2 a"]);
    assert_eq!(
        retry_of("Run the database migrations on a scratch copy, and report the first that fails."),
        ["null null 1 b"]
    );
}

#[test]
fn a_child_is_stalled_only_if_it_provably_changed_nothing_and_had_to_be_chased() {
    let nudging = || delegating().at(50).call("send_message", json!({ "target": "a" }));
    let reading = |count| Rollout::child("a").commands(count, "read");
    assert_eq!(findings([nudging(), reading(6)]), ["stalled a", "nudges a"]);
    assert_eq!(
        findings([delegating().at(50).call("interrupt_agent", json!({ "target": "/root/a" })), reading(6)]),
        ["stalled a", "nudges a"]
    );
    assert_eq!(findings([nudging(), reading(5)]), ["nudges a"]);
    assert_eq!(findings([nudging(), reading(6).commands(1, "unknown")]), ["nudges a"]);
    assert_eq!(
        findings([nudging(), reading(6).item(json!({ "type": "FileChange", "status": "completed" }))]),
        ["nudges a"]
    );
    assert_eq!(findings([nudging(), reading(6).at(60).report("BLOCKED: no schema")]), ["nudges a"]);
    assert_eq!(
        findings([nudging(), reading(6).report("Found it.")]),
        [""; 0],
        "a message to a finished child is a follow-up"
    );
}

#[test]
fn polling_is_many_short_waits_in_one_turn() {
    let waits = |count, timeout: u64| {
        (0..count).fold(Rollout::root("Go."), |root, _| root.call("wait_agent", json!({ "timeout_ms": timeout })))
    };
    assert_eq!(findings([waits(4, 10_000).call("list_agents", json!({}))]), ["short-polling root"]);
    assert_eq!(findings([waits(4, 10_000).report("").prompt("Go on.").call("list_agents", json!({}))]), [""; 0]);
    assert_eq!(findings([waits(9, 300_000)]), [""; 0]);
    let by_default = |root: Rollout, _| root.call("wait_agent", json!({}));
    assert_eq!(findings([(0..5).fold(Rollout::root("Go."), by_default)]), ["short-polling root"]);
}

#[test]
fn a_wait_that_a_result_ended_is_no_poll() {
    let wait = |root: Rollout, place: i64| root.at(100 * place).call("wait_agent", json!({ "timeout_ms": 30_000 }));
    let root = || (1..=5).fold(delegating(), wait).request(1, 0);
    assert_eq!(findings([root(), Rollout::child("a").at(510).report("")]), [""; 0]);
    assert_eq!(findings([root(), Rollout::child("a").at(450).report("")]), ["short-polling root"]);
}

#[test]
fn a_result_is_unread_if_the_caller_made_no_request_after_it() {
    let (stopped, late) = (|| delegating().request(1, 0).report(""), || Rollout::child("a").at(50).report("Found it."));
    assert_eq!(findings([stopped(), late()]), ["unread-result a"]);
    assert_eq!(findings([stopped().at(60).prompt("And?").request(2, 0).report(""), late()]), [""; 0]);
    assert_eq!(findings([delegating().request(1, 0), late()]), [""; 0], "its caller is still working");
}

#[test]
fn large_uncached_requests_and_long_reports_come_with_their_tokens() {
    let user = User::new();
    delegating().request(204_869, 0).request(204_869, 1).request(99_999, 0).save(&user);
    Rollout::child("a")
        .report(&"é".repeat(8_000))
        .event("task_started", json!({}))
        .report(&"é".repeat(11_000))
        .save(&user);
    assert_eq!(
        columns(&user.audit(&[])["findings"], &["rule", "tokens"]),
        ["cache-miss 204869", "oversized-report 2000"]
    );
    let user = user.with_config("[audit]\nlarge_request_tokens = 300000\nmax_report_characters = 20000");
    assert_eq!(user.audit(&[])["findings"], json!([]));
}

#[test]
fn a_thread_has_its_calls_mutations_turns_and_working_time() {
    let user = User::new();
    for (folder, expected) in
        [("codex/rollouts/v1", "1 1"), ("claude-code/logs/plain", "2 1"), ("copilot/logs/plain", "2 1")]
    {
        user.copy(folder, folder);
        assert_eq!(
            columns(&user.audit(&[&format!("../{folder}")])["threads"], &["mutations", "turns"])[0],
            expected,
            "{folder}"
        );
    }
    Rollout::root("Go.").commands(2, "read").report("").at(1000).prompt("More.").request(1, 0).report("").save(&user);
    assert_eq!(columns(&user.audit(&[])["threads"], &["toolCalls", "turns", "wallClockMs"]), ["2 2 9000"]);
}

#[test]
fn fail_on_sets_the_exit_code_and_refuses_names_that_could_never_fail() {
    let user = User::new();
    let run = |limits: &str| user.run(&["audit", &incident(), "--fail-on", limits]);
    for (limits, code) in [
        ("no-opt-in", 1),
        ("no-opt-in=9", 0),
        ("any", 1),
        ("nesting,stalled,maxDepth=1,skipped", 0),
        ("subagent-to-root-token-ratio>1.5", 1),
        ("failedSpawnRate=0.5", 0),
        ("no-optin-typo", 2),
        ("maxDepth=deep", 2),
    ] {
        assert_eq!(run(limits).code, Some(code), "{limits}");
    }
    assert_has(&run("retrySpawns=1").stderr, "--fail-on retrySpawns: found 2, and the most allowed is 1");
    assert_has(&run("typo").stderr, "dearer-retry");
}
