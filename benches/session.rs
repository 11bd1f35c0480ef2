//! The calls that both benchmarks time: captured payloads, in a home that holds a captured session.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

const PROMPT: &str = "The import job times out on large files. Look at the parser and the database layer, \
    and use a subagent to check the migrations. Don't change the public API, and keep `cargo test` green.";

const GEMINI_LOG: &str = ".gemini/tmp/project/chats/session.jsonl";

pub struct Client {
    pub name: &'static str,
    /// Payload files. The part before the first dot names the event.
    prompt: &'static str,
    spawn: &'static str,
    tool: &'static str,
}

pub const CLIENTS: [Client; 5] = [
    Client {
        name: "codex",
        prompt: "UserPromptSubmit.root",
        spawn: "PreToolUse.v2-spawn-role",
        tool: "PreToolUse.shell-root",
    },
    Client {
        name: "claude-code",
        prompt: "UserPromptSubmit.user",
        spawn: "PreToolUse.root.Agent.background",
        tool: "PreToolUse.root.Bash",
    },
    Client {
        name: "copilot",
        prompt: "userPromptSubmitted.user",
        spawn: "preToolUse.root.task.sync",
        tool: "preToolUse.root.bash",
    },
    Client {
        name: "gemini-cli",
        prompt: "BeforeAgent.user",
        spawn: "BeforeTool.root.invoke_agent",
        tool: "BeforeTool.root.run_shell_command",
    },
    Client {
        name: "opencode",
        prompt: "chat.message.plus-agents",
        spawn: "tool.execute.before.task",
        tool: "tool.execute.before.bash",
    },
];

pub struct Call {
    pub event: &'static str,
    pub payload: Vec<u8>,
}

pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures").join(path)
}

/// Fills a home with what a spawn makes an adapter read: settings, a role and a transcript.
pub fn furnish(home: &Path) {
    let write = |path: &str, content: &[u8]| {
        fs::create_dir_all(home.join(path).parent().unwrap()).unwrap();
        fs::write(home.join(path), content).unwrap();
    };
    let approval = |n| format!("[hooks.state.\"hooks.json:event:{n}:0\"]\ntrusted_hash = \"sha256:{n:064}\"\n");
    write(".codex/config.toml", (0..11).map(approval).collect::<String>().as_bytes());
    write(".codex/agents/scout.toml", b"name = 'scout'\ndescription = 'Looks'\ndeveloper_instructions = 'Look.'\n");
    let rollouts = fs::read_dir(fixture("codex/rollouts/fanout/sessions/2026/12/25")).unwrap();
    let root = rollouts.map(|entry| entry.unwrap().path()).min().unwrap();
    write(".codex/sessions/root.jsonl", &fs::read(root).unwrap());
    write(".claude/settings.json", &fs::read(fixture("claude-code/hooks.json")).unwrap());
    let chat = fixture("gemini-cli/logs/fanout/tmp/project/chats/session-2026-12-27T05-47-cd83b2dd.jsonl");
    write(GEMINI_LOG, &fs::read(chat).unwrap());
    for client in ["claude", "copilot", "gemini", "config/opencode"] {
        write(&format!(".{client}/agents/scout.md"), b"---\nname: scout\ndescription: Looks\n---\nLook.\n");
    }
    write("project/.git/HEAD", b"");
}

impl Client {
    /// A prompt that opens the gate, a spawn that passes, and a shell command. A session lasts ten turns.
    pub fn turn(&self, home: &Path, turn: usize) -> [Call; 3] {
        [self.prompt, self.spawn, self.tool].map(|file| {
            let mut payload: Value =
                serde_json::from_slice(&fs::read(fixture(&format!("{}/payloads/{file}.json", self.name))).unwrap())
                    .unwrap();
            let (session, id) = (json!(format!("session-{}", turn / 10)), json!(format!("{file}-{turn}")));
            let log = if self.name == "gemini-cli" { GEMINI_LOG } else { ".codex/sessions/root.jsonl" };
            for (field, value) in [
                ("/session_id", &session),
                ("/sessionId", &session),
                ("/sessionID", &session),
                ("/timestamp", &json!(turn)),
                ("/prompt_id", &json!(format!("turn-{turn}"))),
                ("/turn_id", &json!(format!("turn-{turn}"))),
                ("/tool_use_id", &id),
                ("/input/callID", &id),
                ("/prompt", &json!(PROMPT)),
                ("/output/parts/0/text", &json!(PROMPT)),
                ("/cwd", &json!(home.join("project"))),
                ("/directory", &json!(home.join("project"))),
                ("/transcript_path", &json!(home.join(log))),
            ] {
                if let Some(slot) = payload.pointer_mut(field) {
                    *slot = value.clone();
                }
            }
            Call { event: file.split('.').next().unwrap(), payload: payload.to_string().into_bytes() }
        })
    }
}
