//! The real GitHub Copilot CLI.

use std::collections::BTreeMap;
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use super::model::{Dialect, Moment, ROOT, Request, Step, Task, marked_in_messages, with_child_id, without_nulls};
use super::scenarios::{self, hold_on, one_by_one};
use super::{Client, Lab, chat_completions};
use crate::support::assert_has;

pub struct Copilot;

impl Client for Copilot {
    const NAME: &str = "copilot";
    const RETIRED_MODEL: &str = "claude-haiku-4.5";
    const EXPENSIVE_MODEL: &str = "claude-opus-4.5";
    const CAN_ASK: bool = true;
    /// Copilot writes its log after a pause of 100 ms.
    const LOG_DELAY: Duration = Duration::from_millis(300);
    const SKILLS: &str = ".github/skills";
    const STYLE_CHECKER: (&str, &str) = (".copilot/agents/style-checker.agent.md", super::STYLE_CHECKER_MARKDOWN);

    fn set_up(lab: &Lab) {
        lab.user.write(".copilot/config.json", json!({ "trustedFolders": [lab.user.project] }).to_string());
        lab.install(Self::NAME, &[]);
        // It unpacks itself into the shared cache at its first start, which must happen alone.
        static UNPACK: std::sync::Once = std::sync::Once::new();
        UNPACK.call_once(|| assert!(lab.program("copilot").arg("--version").output().unwrap().status.success()));
    }

    fn command(lab: &Lab, prompt: &str, resume: bool) -> Command {
        let mut command = lab.program("copilot");
        command.args(["-p", prompt, "--allow-all-tools"]).args(resume.then_some("--continue"));
        command.env("COPILOT_PROVIDER_BASE_URL", format!("http://127.0.0.1:{}/v1", lab.model.port));
        command.env("COPILOT_PROVIDER_API_KEY", "dummy").env("COPILOT_MODEL", "claude-sonnet-4.5");
        command.env("COPILOT_OFFLINE", "true").env("COPILOT_AUTO_UPDATE", "false");
        command
    }
}

impl Dialect for Copilot {
    fn thread(request: &Request) -> Option<String> {
        request.body["tools"].as_array().filter(|tools| !tools.is_empty())?;
        let is_child = request.headers.get("x-interaction-type").is_some_and(|kind| kind == "conversation-subagent");
        Some(if is_child { marked_in_messages(request) } else { ROOT.into() })
    }

    fn results(request: &Request) -> BTreeMap<String, String> {
        chat_completions::results(request)
    }

    fn answer(request: &Request, step: &Step, serial: usize) -> String {
        let spawn = |tasks: &[Task], index: usize| {
            let task = &tasks[index];
            let arguments = json!({
                "name": task.name, "description": task.name, "prompt": task.message(),
                "agent_type": task.role.unwrap_or("general-purpose"), "model": task.model, "reasoning_effort": task.effort,
                "mode": if task.background { "background" } else { "sync" },
            });
            let is_twin = tasks[..index].iter().any(|other| other.name == task.name);
            (if is_twin { format!("{}{index}", task.name) } else { task.name.into() }, "task", without_nulls(arguments))
        };
        let only = |id: &str, tool, arguments| chat_completions::calls(request, serial, [(id.into(), tool, arguments)]);
        match step {
            Step::Spawn(tasks) => chat_completions::calls(request, serial, (0..tasks.len()).map(|at| spawn(tasks, at))),
            Step::Call { id, tool, arguments } => only(id, tool, with_child_id(arguments, request, "agent_id: ")),
            Step::Shell { id, command } => only(id, "bash", json!({ "command": command, "description": id })),
            Step::Create { id, path } => only(id, "create", json!({ "path": path, "file_text": format!("{id}\n") })),
            Step::When(..) => unreachable!("the server has waited"),
            Step::Say(text) => chat_completions::text(request, serial, text),
        }
    }

    fn refusal(_: &str) -> (u16, Value) {
        chat_completions::refusal()
    }
}

hold_on!(Copilot);
hold_on!(Copilot, contracts: an_oversized_report_reaches_the_parent_as_a_summary);
hold_on!(Copilot:
    a_marker_in_a_childs_report_does_not_open_the_gate,
    a_completion_notice_neither_closes_nor_refills_the_gate,
    a_background_failure_is_found,
    the_native_caps_hold_without_us
);

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn a_scheduled_prompt_does_not_open_the_gate() {
    let arguments = json!({ "action": "create", "interval": "10s", "prompt": "+agents use two subagents" });
    let schedule = Step::Call { id: "schedule", tool: "manage_schedule", arguments };
    let command_line = "copilot --experimental --allow-all-tools --interactive 'Remind yourself later.'";
    scenarios::a_scheduled_prompt_does_not_open_the_gate(&Lab::new::<Copilot>(), command_line, schedule);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn identical_calls_in_one_response_are_each_charged() {
    let lab = Lab::new::<Copilot>();
    lab.prompt("+agents go", [Step::Spawn(vec![Task::named("twin"); 4])]);
    assert_eq!(lab.model.requests("twin").len(), 2);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn installed_twice_and_for_claude_code_too_a_call_is_charged_once() {
    let mut lab = Lab::new::<Copilot>();
    lab.install("copilot", &["--scope", "project"]);
    lab.install("claude-code", &["--scope", "project"]);
    assert_has(&lab.doctor("copilot").stdout, "hooked more than once");
    lab.prompt("+agents go", one_by_one(&["a", "b", "c"]));
    assert_eq!(lab.model.children(), ["a", "b"]);
    assert_eq!(lab.user.journalled("subagent_spawn", &["client", "taskName"]), ["copilot a", "copilot b"]);

    lab.remove_hooked_binary();
    lab.resume("Go on without it.", one_by_one(&["d"]));
    assert_eq!(lab.model.children(), ["a", "b", "d"]);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn an_idle_child_is_not_restarted_past_the_budget() {
    let lab = Lab::new::<Copilot>();
    lab.user.write(".config/subwarden/config.toml", "budget.max_follow_ups = 1");
    let restart =
        |id| Step::Call { id, tool: "write_agent", arguments: json!({ "agent_id": "{child}", "message": "More." }) };
    let wait = |count| Step::Say("Waiting.").when(Moment::SubagentsEnded(count));
    lab.prompt(
        "+agents go",
        [Task { background: true, ..Task::named("a") }.into(), wait(1), restart("first"), wait(2), restart("second")],
    );
    assert_eq!(lab.model.requests("a").len(), 2);
    lab.assert_denied("second", "follow-ups-spent");
}
