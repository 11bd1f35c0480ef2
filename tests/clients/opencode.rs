//! The real OpenCode.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::{Value, json};

use super::consent::in_role;
use super::model::{Dialect, Moment, ROOT, Request, Step, Task, marked_in_messages, with_child_id, without_nulls};
use super::scenarios::{hold_on, one_by_one};
use super::terminal::ESCAPE;
use super::{Client, Lab, chat_completions};
use crate::support::{assert_has, wait_until};

pub struct OpenCode;

impl Client for OpenCode {
    const NAME: &str = "opencode";
    const RETIRED_MODEL: &str = "claude-haiku-4.5";
    const EXPENSIVE_MODEL: &str = "claude-opus-4.5";
    const SKILLS: &str = ".opencode/skills";
    const STYLE_CHECKER: (&str, &str) = (".config/opencode/agents/style-checker.md", super::STYLE_CHECKER_MARKDOWN);

    fn set_up(lab: &Lab) {
        let limits = json!({ "limit": { "context": 200_000, "output": 8000 } });
        let provider = json!({
            "npm": "@ai-sdk/openai-compatible",
            "options": { "baseURL": format!("http://127.0.0.1:{}/v1", lab.model.port), "apiKey": "dummy" },
            "models": { "claude-sonnet-4.5": limits, Self::RETIRED_MODEL: limits, Self::EXPENSIVE_MODEL: limits },
        });
        let settings = json!({
            "share": "disabled", "enabled_providers": ["mock"], "provider": { "mock": provider },
            "model": "mock/claude-sonnet-4.5", "small_model": "mock/claude-sonnet-4.5",
            "subagent_depth": 2, "snapshot": false,
            // The scripted model repeats itself, as no real one would.
            "permission": { "doom_loop": "allow" },
            "agent": { "general": { "permission": { "task": "allow" } } },
        });
        lab.user.write(".config/opencode/opencode.json", settings.to_string());
        lab.install(Self::NAME, &[]);
    }

    fn command(lab: &Lab, prompt: &str, resume: bool) -> Command {
        let mut command = lab.program("opencode");
        command.arg("run").args(resume.then_some("--continue")).args(["--", prompt]);
        for feature in ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"] {
            command.env(format!("OPENCODE_DISABLE_{feature}"), "1");
        }
        // It installs a package at each start. Offline, that fails at once and does no harm.
        command.env("npm_config_offline", "true").env("OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS", "true");
        command
    }
}

impl Dialect for OpenCode {
    fn thread(request: &Request) -> Option<String> {
        request.body["tools"].as_array().filter(|tools| !tools.is_empty())?;
        Some(if request.headers.contains_key("x-parent-session-id") {
            marked_in_messages(request)
        } else {
            ROOT.into()
        })
    }

    fn results(request: &Request) -> BTreeMap<String, String> {
        chat_completions::results(request)
    }

    fn answer(request: &Request, step: &Step, serial: usize) -> String {
        let spawn = |task: &Task| {
            let arguments = json!({
                "description": task.name, "prompt": task.message(), "subagent_type": task.role.unwrap_or("general"),
                "background": task.background.then_some(true),
            });
            (task.name.into(), "task", without_nulls(arguments))
        };
        let only = |id: &str, tool, arguments| chat_completions::calls(request, serial, [(id.into(), tool, arguments)]);
        match step {
            Step::Spawn(tasks) => chat_completions::calls(request, serial, tasks.iter().map(spawn)),
            Step::Call { id, tool, arguments } => only(id, tool, with_child_id(arguments, request, r#"<task id=\""#)),
            Step::Shell { id, command } => only(id, "bash", json!({ "command": command, "description": id })),
            Step::Create { id, path } => only(id, "write", json!({ "filePath": path, "content": format!("{id}\n") })),
            Step::When(..) => unreachable!("the server has waited"),
            Step::Say(text) => chat_completions::text(request, serial, text),
        }
    }

    fn refusal(_: &str) -> (u16, Value) {
        chat_completions::refusal()
    }
}

hold_on!(any OpenCode);
hold_on!(OpenCode: a_grandchild_is_refused, an_opt_in_does_not_pass_to_a_turn_whose_prompt_was_lost);
hold_on!(OpenCode, consent: a_mention_starts_that_role_and_a_mentioned_file_starts_nothing);
hold_on!(OpenCode, contracts: an_oversized_report_reaches_the_parent_as_a_summary);

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn a_known_task_id_is_a_follow_up_and_an_unknown_one_is_a_spawn() {
    let lab = Lab::new::<OpenCode>();
    // Both copies of the bridge are loaded, and only one may answer.
    lab.install(OpenCode::NAME, &["--scope", "project"]);
    lab.user.write(".config/subwarden/config.toml", "budget.max_follow_ups = 1");
    let restart = |id, task_id| {
        let arguments = json!({ "description": id, "prompt": "More.", "subagent_type": "general", "task_id": task_id });
        Step::Call { id, tool: "task", arguments }
    };
    let steps = [restart("first", "{child}"), restart("second", "{child}"), restart("made_up", "ses_none")];
    lab.prompt("+agents=1 go", [Task::named("a").into()].into_iter().chain(steps));
    assert_eq!((lab.model.children(), lab.model.requests("a").len()), (vec!["a".into()], 2));
    lab.assert_denied("second", "follow-ups-spent");
    lab.assert_denied("made_up", "over-budget");
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn a_failed_role_gets_no_costlier_retry() {
    let lab = Lab::new::<OpenCode>();
    for (role, model) in [("old", OpenCode::RETIRED_MODEL), ("costly", OpenCode::EXPENSIVE_MODEL)] {
        lab.user
            .put(&format!(".opencode/agents/{role}.md"), format!("---\ndescription: d\nmodel: mock/{model}\n---\nGo."));
    }
    lab.prompt("+agents=4 go", [in_role("first", "old"), in_role("second", "costly")]);
    lab.assert_denied("second", "dearer-retry");
    assert_eq!(lab.user.journalled("subagent_complete", &["status", "errorClass"]), ["failed unsupported_model"]);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn the_subagent_of_a_typed_subtask_command_is_never_denied() {
    let lab = Lab::new::<OpenCode>();
    lab.user.write(".config/subwarden/config.toml", "contracts.required = true");
    let command = format!("---\ndescription: d\nagent: general\nsubtask: true\n---\n{}", Task::named("sub").message());
    lab.user.put(".opencode/commands/sub.md", command);
    lab.model.script(ROOT, one_by_one(&["extra"]));
    let mut run = OpenCode::command(&lab, "", false);
    let environment: Vec<_> =
        run.get_envs().filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned()))).collect();
    run = lab.program("opencode");
    run.envs(environment).args(["run", "--command", "sub", "it"]).stdin(std::process::Stdio::null());
    assert!(lab.watch(run));
    assert_eq!(lab.model.children(), ["sub"]);
    assert_eq!(lab.user.run(&["audit", "--fail-on", "no-opt-in"]).code, Some(0));
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn a_hook_that_hangs_is_given_up_on() {
    let lab = Lab::new::<OpenCode>();
    let bridge = ".config/opencode/plugins/subwarden.js";
    lab.user.write(bridge, lab.user.read(bridge).replace(r#""timeoutMs":30000"#, r#""timeoutMs":300"#));
    let hanging = lab.user.write("hanging", "#!/bin/sh\nexec sleep 600\n");
    fs::set_permissions(&hanging, Permissions::from_mode(0o700)).unwrap();
    lab.user.write(bridge, lab.user.read(bridge).replace(lab.user.binary.to_str().unwrap(), hanging.to_str().unwrap()));
    lab.prompt("Fix it.", one_by_one(&["a"]));
    assert_eq!(lab.model.children(), ["a"]);
    assert_has(&lab.doctor(OpenCode::NAME).stdout, "differs from the plugin that we write");
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn in_the_terminal_only_a_new_turn_closes_the_gate_and_a_live_database_is_audited() {
    let lab = Lab::new::<OpenCode>();
    lab.model.script("a", [Step::Say("Done. +agents=8").when(Moment::TurnEnded)]);
    let first = Task { background: true, ..Task::named("a") };
    let steps = [
        first.into(),
        Step::Say("Waiting."),
        Task::named("b").into(),
        Task::named("c").into(),
        Step::Say("Late.").when(Moment::Released),
    ];
    let mut terminal = lab.terminal("opencode --prompt '+agents review it'", steps);
    terminal.wait_for("Subwarden").finish();
    lab.assert_denied("c", "over-budget");

    terminal.press(&[ESCAPE, ESCAPE, ""]);
    lab.model.script(ROOT, [Task::named("d").into(), Step::Say("End.")]);
    terminal.send("fix the typo").finish();
    lab.assert_denied("d", "no-opt-in");
    assert_eq!(lab.model.children(), ["a", "b"]);
    assert_eq!(lab.user.journalled("subagent_complete", &["status"]), ["completed"; 2]);

    assert!(lab.user.home.join(".local/share/opencode/opencode.db-wal").exists());
    let [input, _, output] = lab.model.served(false);
    wait_until(|| lab.user.audit(&[])["summary"]["subagentTotalTokens"] == input + output);
    lab.model.release();
}
