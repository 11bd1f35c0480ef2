//! The real Codex CLI. The model decides its multi-agent version.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::model::{Dialect, ROOT, Request, Step, Task, Usage, event, marked_name, without_nulls};
use super::scenarios::{hold_on, one_by_one};
use super::{Client, Lab};
use crate::support::{assert_has, merged};

pub(super) struct Codex<const VERSION: u8>;

impl<const VERSION: u8> Client for Codex<VERSION> {
    const NAME: &str = "codex";
    const RETIRED_MODEL: &str = "gpt-6-luna";
    const EXPENSIVE_MODEL: &str = "gpt-6.3-astra";
    const SEALS_TASKS: bool = VERSION == 2;
    const SKILLS: &str = ".agents/skills";
    const STYLE_CHECKER: (&str, &str) = (
        ".codex/agents/style-checker.toml",
        "name = 'style-checker'\ndescription = 'Checks style.'\ndeveloper_instructions = 'Check the style.'\n",
    );

    fn allow_inner_session(lab: &Lab) {
        let config = lab.user.read(".codex/config.toml");
        lab.user.write(".codex/config.toml", format!("sandbox_mode = 'danger-full-access'\n{config}"));
    }

    fn allow_four_at_once(lab: &Lab) {
        let config = lab.user.read(".codex/config.toml");
        lab.user.write(".codex/config.toml", format!("agents.max_concurrent_threads_per_session = 6\n{config}"));
    }

    fn set_up(lab: &Lab) {
        // v1 children only get the spawn tool when the native depth is raised.
        let (model, agents) = if VERSION == 1 { ("gpt-5.5", "agents.max_depth = 2") } else { ("gpt-6.2-sol", "") };
        let (port, project) = (lab.model.port, json!(lab.user.project));
        let config = format!(
            r#"model = "{model}"
model_provider = "scripted"
approval_policy = "never"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
projects.{project}.trust_level = "trusted"
{agents}
[model_providers.scripted]
name = "scripted"
base_url = "http://127.0.0.1:{port}/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"#
        );
        lab.user.write(".codex/config.toml", &config);
        lab.install(Self::NAME, &[]);
        assert_has(&lab.doctor(Self::NAME).stdout, "not approved");
        lab.user.write(".codex/config.toml", config + &approvals(lab));
    }

    fn command(lab: &Lab, prompt: &str, resume: bool) -> Command {
        let mut command = lab.program("codex");
        command.arg("exec").args(resume.then_some(["resume", "--last"]).into_iter().flatten()).arg(prompt);
        command
    }
}

/// The records that Codex writes when the user approves the hooks, from Codex's own hashes.
pub fn approvals(lab: &Lab) -> String {
    let mut server = lab.program("codex").arg("app-server").stderr(Stdio::null()).spawn().unwrap();
    let (mut input, mut replies) =
        (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut call = |id: u32, method: &str, params: Value| {
        writeln!(input, "{}", json!({ "id": id, "method": method, "params": params })).unwrap();
        let mut parsed = replies.by_ref().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        parsed.find(|reply| reply["id"] == id).unwrap()["result"].take()
    };
    call(1, "initialize", json!({ "clientInfo": { "name": "test", "version": "1" } }));
    let listing = call(2, "hooks/list", json!({ "cwds": [lab.user.project] }))["data"][0].take();
    drop(input);
    server.wait().unwrap();
    let hooks = listing["hooks"].as_array().unwrap();
    assert_eq!((hooks.len().max(1) % 11, &listing["warnings"]), (0, &json!([])), "Codex takes every entry as it is");
    let record = |hook: &Value| {
        // A plugin's entry has a second hash, of the plugin's files.
        let hashes =
            ["trusted_hash", "trusted_content_hash"].iter().zip(hook["currentHash"].as_str().unwrap().split('/'));
        let lines: String = hashes.map(|(key, hash)| format!("{key} = '{hash}'\n")).collect();
        format!("[hooks.state.{}]\n{lines}", hook["key"])
    };
    hooks.iter().filter(|hook| hook["trustStatus"] == "untrusted").map(record).collect()
}

fn items(request: &Request) -> impl DoubleEndedIterator<Item = &Value> {
    request.body["input"].as_array().into_iter().flatten()
}

impl<const VERSION: u8> Codex<VERSION> {
    fn call(id: &str, tool: &str, arguments: &Value) -> Value {
        let namespace = if VERSION == 1 { "multi_agent_v1" } else { "collaboration" };
        match tool {
            "exec" => json!({ "type": "custom_tool_call", "call_id": id, "name": tool, "input": arguments }),
            _ => {
                json!({ "type": "function_call", "call_id": id, "namespace": namespace, "name": tool, "arguments": arguments.to_string() })
            }
        }
    }

    fn spawn(task: &Task) -> Value {
        let common = json!({ "message": task.message(), "model": task.model, "reasoning_effort": task.effort, "agent_type": task.role });
        let own = match VERSION {
            1 => json!({ "fork_context": task.full_history }),
            // Leaving `fork_turns` out is how models fork by accident.
            _ => json!({ "task_name": task.name, "fork_turns": (!task.full_history).then_some("none") }),
        };
        Self::call(task.name, "spawn_agent", &without_nulls(merged(common, own)))
    }

    /// The ids or paths of the children that the thread has started, in order.
    fn started(request: &Request) -> Vec<String> {
        let outputs = items(request).filter_map(|item| serde_json::from_str::<Value>(item["output"].as_str()?).ok());
        outputs
            .filter_map(|output| Some(output["agent_id"].as_str().or(output["task_name"].as_str())?.to_owned()))
            .collect()
    }

    fn events(items: Vec<Value>, serial: usize) -> String {
        let id = format!("response_{serial}");
        let Usage { input, cached, output } = Usage::of(serial);
        let usage = json!({
            "input_tokens": input, "input_tokens_details": { "cached_tokens": cached },
            "output_tokens": output, "total_tokens": input + output,
        });
        let done = items.into_iter().map(|item| json!({ "type": "response.output_item.done", "item": item }));
        let all = [json!({ "type": "response.created", "response": { "id": id } })].into_iter().chain(done);
        all.chain([json!({ "type": "response.completed", "response": { "id": id, "usage": usage } })])
            .map(|data| event(&data))
            .collect()
    }
}

impl<const VERSION: u8> Dialect for Codex<VERSION> {
    fn thread(request: &Request) -> Option<String> {
        let metadata: Value = serde_json::from_str(request.headers.get("x-codex-turn-metadata")?).ok()?;
        if metadata["thread_source"] == "thread_title" {
            return None;
        }
        if metadata["parent_thread_id"].is_null() {
            return Some(ROOT.into());
        }
        let addressed = items(request).filter(|item| item["role"] == "user" || item["type"] == "agent_message");
        Some(addressed.rev().find_map(|item| marked_name(&item.to_string())).unwrap_or_else(|| "unmarked".into()))
    }

    fn results(request: &Request) -> BTreeMap<String, String> {
        let outputs = items(request).filter(|item| !item["output"].is_null());
        outputs.filter_map(|item| Some((item["call_id"].as_str()?.to_owned(), item["output"].to_string()))).collect()
    }

    /// `codex exec` exits with its children unfinished unless the root waits for their reports.
    fn wait(request: &Request, serial: usize) -> Option<String> {
        let reports = |child: &str| {
            let is_report = |item: &&Value| {
                item["author"] == child
                    || item["output"].as_str().is_some_and(|output| output.contains(&format!("\"{child}\":")))
            };
            items(request).filter(is_report).count()
        };
        let restarts = Self::results(request)
            .iter()
            .filter(|(id, result)| id.starts_with("restart") && !result.contains("Subwarden"))
            .count();
        let child = Self::started(request).into_iter().find(|child| reports(child) <= restarts)?;
        let arguments = if VERSION == 1 {
            json!({ "targets": [child], "timeout_ms": 60_000 })
        } else {
            json!({ "timeout_ms": 60_000 })
        };
        Some(Self::events(vec![Self::call(&format!("wait_{serial}"), "wait_agent", &arguments)], serial))
    }

    fn answer(request: &Request, step: &Step, serial: usize) -> String {
        let items = match step {
            Step::Spawn(tasks) => tasks.iter().map(Self::spawn).collect(),
            Step::Call { id, tool, arguments } => {
                let arguments =
                    arguments.to_string().replace("{child}", &Self::started(request).pop().unwrap_or_default());
                vec![Self::call(id, tool, &serde_json::from_str(&arguments).unwrap())]
            }
            // v1's model has plain tools, and v2's calls them from JavaScript.
            Step::Shell { id, command } if VERSION == 1 => {
                let arguments = json!({ "cmd": command }).to_string();
                vec![json!({ "type": "function_call", "call_id": id, "name": "exec_command", "arguments": arguments })]
            }
            Step::Shell { id, command } => {
                vec![Self::call(
                    id,
                    "exec",
                    &format!("text(await tools.exec_command({}))", json!({ "cmd": command })).into(),
                )]
            }
            Step::Create { id, path } => {
                let patch = json!(format!("*** Begin Patch\n*** Add File: {}\n+{id}\n*** End Patch\n", path.display()));
                vec![match VERSION {
                    1 => json!({ "type": "custom_tool_call", "call_id": id, "name": "apply_patch", "input": patch }),
                    _ => Self::call(id, "exec", &format!("text(await tools.apply_patch({patch}))").into()),
                }]
            }
            Step::When(..) => unreachable!("the server has waited"),
            Step::Say(text) => {
                vec![
                    json!({ "type": "message", "role": "assistant", "id": format!("msg_{serial}"), "content": [{ "type": "output_text", "text": text }] }),
                ]
            }
        };
        Self::events(items, serial)
    }

    fn refusal(model: &str) -> (u16, Value) {
        (
            400,
            json!({ "detail": format!("The '{model}' model is not supported when using Codex with a ChatGPT account.") }),
        )
    }
}

mod v1 {
    use super::*;

    hold_on!(Codex<1>);
    hold_on!(Codex<1>: a_full_history_fork_is_refused_and_its_correction_runs);

    /// This model calls its tools from JavaScript, where a rejection carries no call id.
    #[test]
    #[ignore = "needs the real client: run scripts/test-clients"]
    fn spawns_from_a_script_are_gated_and_a_rejected_model_is_found() {
        let lab = Lab::new::<Codex<1>>();
        lab.user.write(".codex/config.toml", lab.user.read(".codex/config.toml").replace("gpt-5.5", "gpt-5.6-luna"));
        let script = |id, model: &str| {
            let arguments = json!({ "message": Task::named(id).message(), "model": model });
            let source = format!(
                "const c = await tools.multi_agent_v1__spawn_agent({arguments}); await tools.multi_agent_v1__wait_agent({{targets: [c.agent_id]}})"
            );
            Step::Call { id, tool: "exec", arguments: source.into() }
        };
        let steps = [
            script("unknown", "gpt-5.4-mini"),
            script("costly", "gpt-6.3-astra"),
            script("modest", "gpt-5.6-luna"),
            script("extra", "gpt-5.6-luna"),
        ];
        lab.prompt("+agents=1 go", steps);
        assert_eq!(lab.model.children(), ["modest"]);
        lab.assert_denied("costly", "dearer-retry");
    }
}

mod v2 {
    use super::*;

    hold_on!(Codex<2>);
    hold_on!(Codex<2>: a_full_history_fork_is_refused_and_its_correction_runs);

    #[test]
    #[ignore = "needs the real client: run scripts/test-clients"]
    fn a_retry_on_the_default_model_runs_unless_it_inherits_a_high_effort() {
        let lab = Lab::new::<Codex<2>>();
        lab.user.write(
            ".codex/config.toml",
            format!("model_reasoning_effort = 'xhigh'\n{}", lab.user.read(".codex/config.toml")),
        );
        let first = Task { model: Some("gpt-6-luna"), ..Task::named("first") };
        let modest = Task { effort: Some("medium"), ..Task::named("modest") };
        lab.prompt("+agents=1 go", [first.into(), Task::named("inherits").into(), modest.into()]);
        assert_eq!(lab.model.children(), ["first", "modest"]);
        assert_has(&lab.model.result(ROOT, "inherits"), "not xhigh");
        assert_has(&lab.model.requests("modest")[0], r#""model":"gpt-6.2-sol""#);
    }

    #[test]
    #[ignore = "needs the real client: run scripts/test-clients"]
    fn a_finished_child_is_restarted_twice_and_no_more() {
        let lab = Lab::new::<Codex<2>>();
        let restart =
            |id| Step::Call { id, tool: "followup_task", arguments: json!({ "target": "a", "message": "more" }) };
        lab.prompt(
            "+agents go",
            one_by_one(&["a"]).into_iter().chain(["restart_1", "restart_2", "restart_3"].map(restart)),
        );
        assert_eq!(lab.model.requests("a").len(), 3);
        assert_has(&lab.model.result(ROOT, "restart_3"), "at most 2 times");
    }

    /// The adapter measures a numbered fork by the conversation's length because of this.
    #[test]
    #[ignore = "needs the real client: run scripts/test-clients"]
    fn codex_copies_every_turn_into_a_fork_of_one() {
        let lab = Lab::new::<Codex<2>>();
        lab.prompt("FIRST-TURN", []);
        let arguments = json!({ "task_name": "a", "message": Task::named("a").message(), "fork_turns": "1" });
        lab.resume("+agents go", [Step::Call { id: "a", tool: "spawn_agent", arguments }]);
        assert_has(&lab.model.requests("a")[0], "FIRST-TURN");
    }

    /// What `install` writes is what `generate` writes, and Codex takes its caps and defaults.
    #[test]
    #[ignore = "needs the real client: run scripts/test-clients"]
    fn the_generated_configuration_and_the_native_settings_work() {
        let lab = Lab::new::<Codex<2>>();
        let generated = lab.user.run(&[
            "generate",
            "--client",
            "codex",
            "--output",
            "-",
            "--binary",
            lab.user.binary.to_str().unwrap(),
        ]);
        let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap();
        assert_eq!(parse(&generated.stdout), parse(&lab.user.read(".codex/hooks.json")));
        lab.user.write(".codex/hooks.json", generated.stdout);
        lab.install("codex", &["--native-caps", "--subagent-model", "gpt-6.1-terra", "--subagent-effort", "high"]);
        lab.prompt("+agents=1 go", one_by_one(&["a", "b"]));
        assert_eq!(lab.model.children(), ["a"]);
        assert_has(&lab.model.requests("a")[0], r#""model":"gpt-6.1-terra""#);
        assert_has(&lab.model.requests("a")[0], r#""effort":"high""#);
    }
}
