//! One retry for a failed task, never a more expensive one.

use serde_json::json;

use crate::support::User;
use crate::support::codex::{Codex, opted_in};

fn after_a_light_model_failed(user: &User) -> Codex<'_> {
    let codex = opted_in(user);
    codex.launch("perf", json!({ "model": "gpt-5.4-mini", "reasoning_effort": "low" }));
    codex.fail("perf", 1);
    codex
}

#[test]
fn a_dearer_retry_is_refused_a_modest_one_runs_and_there_is_no_third() {
    let user = User::new();
    let codex = after_a_light_model_failed(&user);
    let costly = codex.spawn_with("other_name", json!({ "model": "gpt-5.6-sol", "reasoning_effort": "high" }));
    costly
        .assert_denied_saying("no model named")
        .assert_denied_saying("medium or lower")
        .assert_denied_saying("You can correct this");
    codex.launch("perf_again", json!({}));
    codex.fail("perf_again", 1);
    codex.spawn("perf_third").assert_denied_saying("This is final");
    codex.spawn("unrelated").assert_denied_by("retries-spent");

    let spawns = user.journalled("subagent_spawn", &["taskId", "attempt", "retryOf", "requestedModelProfile"]);
    assert_eq!(spawns, ["t1.1 1 null gpt-5.4-mini", "t1.1 2 perf default"]);
    let ends = user.journalled("subagent_complete", &["taskId", "attempt", "status", "errorClass"]);
    assert_eq!(ends, ["t1.1 1 failed unsupported_model", "t1.1 2 failed unsupported_model"]);

    codex.prompt("+agents try again");
    assert_eq!(codex.admits(3), 2);
}

#[test]
fn what_counts_as_dearer() {
    for (retry, denied) in [
        (json!({ "model": "gpt-6-luna", "reasoning_effort": "medium" }), false),
        (json!({ "model": "gpt-6.2-sol" }), false),
        (json!({ "model": "gpt-6.1-terra" }), true),
        (json!({ "model": "never-heard-of" }), true),
        (json!({ "reasoning_effort": "High" }), true),
        (json!({ "reasoning_effort": "persistent" }), true),
    ] {
        let user = User::new();
        assert_eq!(after_a_light_model_failed(&user).spawn_with("retry", retry.clone()).is_denied(), denied, "{retry}");
    }
}

#[test]
fn a_retry_may_keep_the_first_attempts_model_and_effort() {
    let user = User::new();
    let codex = opted_in(&user);
    let choice = json!({ "model": "never-heard-of", "reasoning_effort": "high" });
    codex.launch("a", choice.clone());
    codex.fail("a", 1);
    codex.spawn_with("b", json!({ "reasoning_effort": "xhigh" })).assert_denied_saying("high effort at most");
    codex.spawn_with("b", choice).assert_passed();
}

#[test]
fn an_effort_inherited_from_the_parent_counts() {
    let user = User::new();
    let codex = after_a_light_model_failed(&user);
    codex.record("root", "turn_context", json!({ "effort": "xhigh" }));
    codex.spawn("retry").assert_denied_saying("not xhigh");
    codex.spawn_with("retry", json!({ "reasoning_effort": "medium" })).assert_passed();
}

#[test]
fn a_roles_model_counts_wherever_the_role_is_defined() {
    let role = "\u{feff}name = 'deep'\r\nmodel = 'gpt-6.3-astra'\r\n";
    let setups: [&dyn Fn(&User); 4] = [
        &|user| drop(user.write(".codex/agents/any name.toml", role)),
        &|user| drop(user.write(user.project.join(".codex/agents/team/deep.toml"), role)),
        &|user| {
            user.write(".codex/agents/x.toml", "model = 'gpt-6.3-astra'");
            user.write(".codex/config.toml", "[agents.deep]\nconfig_file = './agents/x.toml'");
        },
        &|user| {
            user.write("dotfiles/deep.toml", role);
            std::os::unix::fs::symlink(user.home.join("dotfiles"), user.home.join(".codex/agents")).unwrap();
        },
    ];
    for setup in setups {
        let user = User::new();
        let codex = after_a_light_model_failed(&user);
        setup(&user);
        codex
            .spawn_with("retry", json!({ "agent_type": "deep", "model": "gpt-6-luna" }))
            .assert_denied_saying("a role that does not pin");
    }
}

#[test]
fn tiers_are_configurable() {
    let user = User::new().with_config("budget.light_models = ['*-mini', 'house-*']");
    after_a_light_model_failed(&user).spawn_with("retry", json!({ "model": "house-7b" })).assert_passed();
}

#[test]
fn a_retry_takes_no_new_slot() {
    let user = User::new();
    let codex = opted_in(&user);
    codex.launch("a", json!({}));
    codex.launch("b", json!({}));
    codex.fail("a", 1);
    assert_eq!(codex.admits(3), 1);
}

#[test]
fn a_rejected_model_makes_the_next_spawn_a_retry_in_the_same_slot() {
    let user = User::new();
    let codex = opted_in(&user);
    codex.spawn_with("a", json!({ "model": "gpt-5.4-mini" })).assert_passed();
    codex.reject("a", "Unknown model `gpt-5.4-mini` for spawn_agent. Available models: gpt-6.3-astra");
    codex.spawn_with("b", json!({ "model": "gpt-6.3-astra" })).assert_denied_by("dearer-retry");
    assert_eq!(codex.admits(4), 2);
}

#[test]
fn a_rejected_effort_is_no_baseline_for_the_retry() {
    let user = User::new();
    let codex = opted_in(&user);
    codex.spawn_with("a", json!({ "reasoning_effort": "bogus" })).assert_passed();
    codex.reject("a", "Reasoning effort `bogus` is not supported for model `gpt-6.2-sol`.");
    codex.spawn_with("b", json!({ "reasoning_effort": "high" })).assert_denied_saying("medium effort at most");
}

#[test]
fn a_retry_that_is_rejected_for_its_name_can_be_made_again() {
    let user = User::new();
    let codex = after_a_light_model_failed(&user);
    codex.spawn("retry").assert_passed();
    codex.reject("retry", "agent path `/root/perf` already exists");
    codex.spawn_with("retry2", json!({ "model": "gpt-6.3-astra" })).assert_denied_by("dearer-retry");
    codex.spawn("retry2").assert_passed();
}

#[test]
fn names_choose_among_several_failures() {
    let user = User::new();
    let codex = opted_in(&user);
    codex.launch("trip_perf", json!({ "model": "gpt-6-luna" }));
    codex.launch("fleet_perf", json!({ "model": "gpt-6.3-astra" }));
    codex.fail("trip_perf", 1);
    codex.fail("fleet_perf", 1);
    codex.spawn_with("fleet_perf_retry", json!({ "model": "gpt-6-astra" })).assert_passed();
    codex.spawn_with("anything", json!({ "model": "gpt-6-astra" })).assert_denied_by("dearer-retry");
    codex.spawn("anything").assert_passed();
    assert_eq!(user.journalled("subagent_spawn", &["retryOf"]), ["null", "null", "fleet_perf", "trip_perf"]);
}

#[test]
fn restarting_a_failed_child_is_its_retry() {
    let user = User::new();
    let codex = after_a_light_model_failed(&user);
    codex.follow_up("perf").assert_passed();
    codex.spawn_with("second_task", json!({ "model": "gpt-6.3-astra" })).assert_passed();
    codex.fail("perf", 2);
    codex.follow_up("perf").assert_denied_by("retries-spent");
}

#[test]
fn a_failed_child_that_was_replaced_cannot_be_restarted() {
    let user = User::new();
    let codex = after_a_light_model_failed(&user);
    codex.launch("retry", json!({}));
    codex.follow_up("perf").assert_denied_by("retries-spent");
}

#[test]
fn a_role_whose_file_cannot_be_read_is_taken_at_its_worst() {
    let user = User::new();
    let codex = after_a_light_model_failed(&user);
    user.write(
        ".codex/config.toml",
        "agents.far.config_file = '/elsewhere/far.toml'\nagents.near.config_file = 'roles/near.toml'",
    );
    user.write(".codex/roles/near.toml", "model = 'gpt-6-luna'");
    codex.spawn_with("retry", json!({ "agent_type": "far" })).assert_denied_by("dearer-retry");
    codex.spawn_with("retry", json!({ "agent_type": "near" })).assert_passed();
}

#[test]
fn an_interrupted_child_has_not_failed() {
    let user = User::new();
    let codex = opted_in(&user);
    codex.launch("a", json!({}));
    codex.record("a", "event_msg", json!({ "type": "turn_aborted", "turn_id": "a-1" }));
    assert_eq!(codex.admits(3), 1);
    assert_eq!(user.journalled("subagent_complete", &["status"]), ["cancelled"]);
}

#[test]
fn with_retries_off_a_failure_ends_delegation() {
    let user = User::new().with_config("budget.max_retries = 0");
    after_a_light_model_failed(&user).spawn("retry").assert_denied_by("retries-spent");
}
