//! Hook calls beyond the captured ones: with many skills or policies installed, and late in a long session.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::session::{CLIENTS, Call, fixture};

/// Each takes the words of a real description, in another order and among words of its own.
pub fn install_skills(home: &Path, count: usize) {
    let mut folders: Vec<_> =
        fs::read_dir(fixture("routing/plain-skills")).unwrap().map(|entry| entry.unwrap().path()).collect();
    folders.sort();
    let mut random = fastrand::Rng::with_seed(1);
    for (n, folder) in folders.iter().cycle().take(count).enumerate() {
        let text = fs::read_to_string(folder.join("SKILL.md")).unwrap();
        let mut words: Vec<String> =
            text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).map(Into::into).collect();
        words.extend((0..8).map(|_| (0..7).map(|_| random.lowercase()).collect::<String>()));
        random.shuffle(&mut words);
        let name = format!("{}-{n}", folder.file_name().unwrap().display());
        let skill = home.join(".agents/skills").join(&name);
        fs::create_dir_all(&skill).unwrap();
        fs::write(
            skill.join("SKILL.md"),
            format!("---\nname: {name}\ndescription: {}\n---\nSteps.\n", words.join(" ")),
        )
        .unwrap();
    }
}

pub fn prompt(home: &Path, turn: usize) -> Call {
    let [prompt, ..] = CLIENTS[0].turn(home, turn);
    prompt
}

fn codex_call(home: &Path, event: &'static str, fields: Value) -> Call {
    let mut payload =
        json!({ "hook_event_name": event, "session_id": "long", "turn_id": "1", "cwd": home.join("project") });
    payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    Call { event, payload: payload.to_string().into_bytes() }
}

/// An ordinary prompt, and a command of the main agent.
pub fn turn_alone(home: &Path, turn: usize) -> [Call; 2] {
    let (id, input) = (turn.to_string(), json!({ "command": "cargo test" }));
    [
        codex_call(home, "UserPromptSubmit", json!({ "turn_id": id, "prompt": "The import job times out. Fix it." })),
        codex_call(home, "PreToolUse", json!({ "tool_name": "Bash", "tool_use_id": id, "tool_input": input })),
    ]
}

/// The calls that start a child under an implementation contract.
pub fn start_child(home: &Path) -> [Call; 4] {
    let input = json!({ "message": fs::read_to_string(fixture("contracts/parser.md")).unwrap() });
    let spawn = json!({ "tool_name": "spawn_agent", "tool_use_id": "s", "tool_input": input, "tool_response": r#"{"agent_id":"child"}"# });
    [
        codex_call(home, "UserPromptSubmit", json!({ "prompt": "+agents go" })),
        codex_call(home, "PreToolUse", spawn.clone()),
        codex_call(home, "PostToolUse", spawn),
        codex_call(home, "SubagentStart", json!({ "agent_id": "child", "agent_type": "default" })),
    ]
}

/// That child writes a file that it has not written before.
pub fn child_writes(home: &Path, call: usize) -> Call {
    child_runs(home, call, &format!("cd src && grep -n week parser.rs > dates/{call}.txt && cargo test parser"))
}

pub fn child_runs(home: &Path, call: usize, command: &str) -> Call {
    let fields = json!({ "agent_id": "child", "tool_name": "Bash", "tool_use_id": call.to_string(), "tool_input": { "command": command } });
    codex_call(home, "PreToolUse", fields)
}

/// Adds copies of a small policy that sees every tool call, each under a name of its own.
pub fn add_policies(home: &Path, count: usize) {
    let (mut bytes, file) = (fs::read(fixture("compatibility/policy-0.1.0.wasm")).unwrap(), home.join("policy.wasm"));
    let name = b"\"protected-files\"";
    let places: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(name)).collect();
    for letter in (b'a'..).take(count) {
        places.iter().for_each(|at| bytes[at + 1] = letter);
        fs::write(&file, &bytes).unwrap();
        let mut add = Command::new(crate::support::subwarden());
        assert!(
            add.env_clear()
                .env("HOME", home)
                .args(["plugin", "add", "--yes"])
                .arg(&file)
                .output()
                .unwrap()
                .status
                .success()
        );
    }
}
