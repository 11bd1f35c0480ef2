//! The real Gemini CLI.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::consent::{DOUBTFUL, add_skill};
use super::model::{Dialect, ROOT, Request, Step, Task, Usage, marked_name};
use super::scenarios::{hold_on, one_by_one};
use super::terminal::ENTER;
use super::{Client, Lab};
use crate::support::assert_has;

pub struct GeminiCli;

const OPTIONS: [&str; 2] = ["--model", "gemini-2.5-pro"];

const ALLOWED_TOOLS: &str = r#"
[[rule]]
toolName = ["run_shell_command", "write_file", "activate_skill"]
decision = "allow"
priority = 100
allowRedirection = true
"#;

impl Client for GeminiCli {
    const NAME: &str = "gemini-cli";
    const RETIRED_MODEL: &str = "gemini-1.0-pro";
    const EXPENSIVE_MODEL: &str = "gemini-2.5-pro";
    const CAN_ASK: bool = true;
    const UNANSWERED: &str = "denied by policy";
    const SHELL: &str = "run_shell_command";
    const SKILLS: &str = ".gemini/skills";
    const STYLE_CHECKER: (&str, &str) = (".gemini/agents/style-checker.md", super::STYLE_CHECKER_MARKDOWN);

    fn set_up(lab: &Lab) {
        let settings = json!({
            "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false },
            "telemetry": { "enabled": false },
            "privacy": { "usageStatisticsEnabled": false },
            "security": { "auth": { "selectedType": "gemini-api-key" } },
            // The scripted model repeats itself, as no real one would.
            "model": { "disableLoopDetection": true },
            "agents": { "overrides": { "generalist": { "runConfig": { "maxTurns": 100 } } } },
        });
        lab.user.write(".gemini/settings.json", settings.to_string());
        lab.user.write(".gemini/policies/tools.toml", ALLOWED_TOOLS);
        trust(lab, "TRUST_FOLDER");
        lab.install(Self::NAME, &[]);
    }

    fn acknowledge_role(lab: &Lab, role: &str) {
        let digest = format!("{:x}", Sha256::digest(lab.user.read(format!("my project/.gemini/agents/{role}.md"))));
        let acknowledged = json!({ lab.user.project.to_str().unwrap(): { role: digest } });
        lab.user.write(".gemini/acknowledgments/agents.json", acknowledged.to_string());
    }

    fn command(lab: &Lab, prompt: &str, resume: bool) -> Command {
        let mut command = lab.program("gemini");
        command.args(["--prompt", prompt]).args(OPTIONS).args(resume.then_some("--resume=latest"));
        command.env("GOOGLE_GEMINI_BASE_URL", format!("http://127.0.0.1:{}", lab.model.port));
        // Without the last, it starts itself a second time with more memory.
        command.env("GEMINI_API_KEY", "dummy").env("GEMINI_CLI_NO_RELAUNCH", "true");
        command
    }
}

fn trust(lab: &Lab, level: &str) {
    lab.user.write(".gemini/trustedFolders.json", json!({ lab.user.project.to_str().unwrap(): level }).to_string());
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Only a subagent is offered this tool.
fn report_tool(request: &Request) -> Option<&Value> {
    items(&request.body["tools"][0]["functionDeclarations"]).find(|tool| tool["name"] == "complete_task")
}

impl Dialect for GeminiCli {
    fn thread(request: &Request) -> Option<String> {
        request.body["tools"][0]["functionDeclarations"].as_array().filter(|tools| !tools.is_empty())?;
        let marked = || marked_name(&request.body["contents"].to_string()).unwrap_or_else(|| "unmarked".into());
        Some(report_tool(request).map_or(ROOT.into(), |_| marked()))
    }

    fn results(request: &Request) -> BTreeMap<String, String> {
        let result = |part: &Value| {
            let id = part["functionResponse"]["id"].as_str()?.rsplit("__").next()?;
            Some((id.to_owned(), part["functionResponse"]["response"].to_string()))
        };
        items(&request.body["contents"]).flat_map(|message| items(&message["parts"])).filter_map(result).collect()
    }

    fn answer(request: &Request, step: &Step, serial: usize) -> String {
        let call = |id: &str, name: &str, arguments: Value| json!({ "functionCall": { "id": id, "name": name, "args": arguments }, "thoughtSignature": "c2ln" });
        let spawn = |task: &Task| {
            let arguments = json!({ "agent_name": task.role.unwrap_or("generalist"), "prompt": task.message() });
            call(task.name, "invoke_agent", arguments)
        };
        let parts = match (step, report_tool(request)) {
            (Step::Spawn(tasks), _) => tasks.iter().map(spawn).collect(),
            (Step::Call { id, tool, arguments }, _) => vec![call(id, tool, arguments.clone())],
            (Step::Shell { id, command }, _) => vec![call(id, Self::SHELL, json!({ "command": command }))],
            (Step::Create { id, path }, _) => {
                vec![call(id, "write_file", json!({ "file_path": path, "content": format!("{id}\n") }))]
            }
            (Step::When(..), _) => unreachable!("the server has waited"),
            (Step::Say(text), None) => vec![json!({ "text": text })],
            (Step::Say(text), Some(tool)) => {
                let is_nested = tool["parametersJsonSchema"]["properties"]["result"]["type"] == "object";
                let result = if is_nested { json!({ "response": text }) } else { json!(text) };
                vec![call(&format!("report{serial}"), "complete_task", json!({ "result": result }))]
            }
        };
        let Usage { input, cached, output } = Usage::of(serial);
        let response = json!({
            "candidates": [{ "index": 0, "content": { "role": "model", "parts": parts }, "finishReason": "STOP" }],
            "usageMetadata": {
                "promptTokenCount": input, "cachedContentTokenCount": cached, "candidatesTokenCount": output - 3,
                "thoughtsTokenCount": 3, "totalTokenCount": input + output,
            },
            "responseId": format!("response_{serial}"),
        });
        // Its own requests, which offer no tools, are not streamed.
        if Self::thread(request).is_some() { format!("data: {response}\r\n\r\n") } else { response.to_string() }
    }

    fn refusal(_: &str) -> (u16, Value) {
        (
            400,
            json!({ "error": { "code": 400, "status": "INVALID_ARGUMENT", "message": "The model is not supported." } }),
        )
    }
}

hold_on!(any GeminiCli);
hold_on!(GeminiCli: an_opt_in_does_not_pass_to_a_turn_whose_prompt_was_lost);
hold_on!(GeminiCli, consent: a_mention_starts_that_role_and_a_mentioned_file_starts_nothing);
hold_on!(GeminiCli, contracts: an_oversized_report_reaches_the_parent_as_a_summary);

fn interface(prompt: &str) -> String {
    format!("gemini {} --prompt-interactive '{prompt}'", OPTIONS.join(" "))
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn in_the_terminal_the_user_is_asked_and_sees_why_a_spawn_is_denied() {
    let lab = Lab::new::<GeminiCli>();
    lab.user.write(".config/subwarden/config.toml", "budget.max_children = 1");
    add_skill::<GeminiCli>(&lab, "sweep", "Use a subagent to sweep the code.");
    let mut terminal =
        lab.terminal(&interface(DOUBTFUL), [one_by_one(&["yes", "over"]), vec![Step::Say("End.")]].concat());
    terminal.wait_for("Allow once").wait_for("Role:").press(&["", ENTER]).wait_for("Subwarden").finish();
    lab.assert_denied("over", "over-budget");

    lab.model.script(ROOT, [Task::named("swept").into(), Step::Say("Finished.")]);
    terminal.press(&[""]).send("/sweep it").finish();
    assert_eq!(lab.model.children(), ["swept", "yes"]);
    assert_eq!(lab.user.journalled("gate", &["rule"]).last().unwrap(), "user-command");
}

/// The manual says so, and would have to change with the client.
#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn yolo_mode_answers_a_question_with_yes_and_keeps_a_denial() {
    let lab = Lab::new::<GeminiCli>();
    for (ask, name) in [("unsure", "asked"), ("never", "denied")] {
        lab.user.write(".config/subwarden/config.toml", format!("budget.ask = '{ask}'"));
        lab.model.script(ROOT, one_by_one(&[name]));
        let mut command = GeminiCli::command(&lab, DOUBTFUL, false);
        command.arg("--yolo").stdin(std::process::Stdio::null());
        assert!(lab.watch(command));
    }
    assert_eq!(lab.model.children(), ["asked"]);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn the_extension_holds_in_a_folder_that_is_not_trusted() {
    let lab = Lab::new::<GeminiCli>();
    trust(&lab, "DO_NOT_TRUST");
    assert_eq!(lab.doctor(GeminiCli::NAME).code, Some(0));
    lab.terminal(&interface("Fix it."), [Task::named("a").into(), Step::Say("End.")]).finish();
    lab.assert_denied("a", "no-opt-in");
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn a_projects_rules_come_with_the_first_prompt_and_its_settings_can_hold_the_hooks() {
    let lab = Lab::new::<GeminiCli>();
    assert_eq!(lab.user.run(&["uninstall", "--client", GeminiCli::NAME]).code, Some(0));
    lab.install(GeminiCli::NAME, &["--scope", "project"]);
    lab.user.put("AGENTS.md", "THE-PROJECTS-RULES");
    lab.user.put(".gemini/commands/fan.toml", "prompt = 'Use two subagents on {{args}}.'");
    // Context at the session's start would keep this command from being expanded.
    lab.prompt("/fan the parser", one_by_one(&["a", "b", "c"]));
    assert_has(&lab.model.requests(ROOT)[0], "THE-PROJECTS-RULES");
    assert_eq!(lab.model.children(), ["a", "b"]);
}
