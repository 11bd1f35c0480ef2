//! A spawn that a policy rewrites, under each client.

use serde_json::{Value, json};

use super::claude_code::ClaudeCode;
use super::codex::Codex;
use super::copilot::Copilot;
use super::model::Task;
use super::{Client, Lab};
use crate::support::guests::{PROBE_MANIFEST, built};
use crate::support::merged;

/// `arguments` are those of a spawn of the task `b`.
fn only_the_rewritten_call_counts<C: Client>(arguments: Value) {
    let lab = Lab::new::<C>();
    lab.user.add(&built("probe"), PROBE_MANIFEST);
    lab.user.tell_probe("rewrite", &arguments.to_string(), "");
    lab.prompt("+agents go", [Task::named("a").into()]);
    assert_eq!(lab.model.children(), ["b"]);
    assert_eq!(lab.user.journalled("subagent_spawn", &["taskId", "taskName"]), ["t1.1 b"]);
    assert_eq!(lab.user.journalled("subagent_complete", &["taskId"]), ["t1.1"]);

    let expensive = merged(arguments, json!({ "model": C::EXPENSIVE_MODEL }));
    let ceiling = format!(
        "budget = {{ max_model_tier = 'heavy', top_models = ['*{}*'], heavy_models = ['*-sol', '*opus-5*'] }}",
        C::EXPENSIVE_MODEL
    );
    lab.user.tell_probe("rewrite", &expensive.to_string(), &ceiling);
    lab.resume("+agents again", [Task::named("c").into()]);
    assert_eq!(lab.user.journalled("spawn", &["verdict", "rule"])[1..], ["change probe", "deny model-ceiling"]);
    assert_eq!(lab.model.requests("b").len(), 1);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn claude_code() {
    let task = json!({ "description": "b", "prompt": Task::named("b").message(), "run_in_background": false });
    only_the_rewritten_call_counts::<ClaudeCode>(task);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn codex() {
    let task = json!({ "task_name": "b", "message": Task::named("b").message(), "fork_turns": "none" });
    only_the_rewritten_call_counts::<Codex<2>>(task);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn copilot() {
    let task = json!({ "name": "b", "description": "b", "prompt": Task::named("b").message(), "agent_type": "general-purpose" });
    only_the_rewritten_call_counts::<Copilot>(task);
}
