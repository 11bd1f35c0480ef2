//! One user's way through the product, on every platform.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

struct User {
    home: PathBuf,
    project: PathBuf,
    binary: PathBuf,
}

impl User {
    fn under(folder: &Path) -> Self {
        let home = folder.join("zoë's home");
        let (project, binary) =
            (home.join("my project"), home.join(format!("subwarden{}", std::env::consts::EXE_SUFFIX)));
        fs::create_dir_all(project.join(".git")).unwrap();
        fs::copy(env!("CARGO_BIN_EXE_subwarden"), &binary).unwrap();
        Self { home, project, binary }
    }

    /// What it printed, if it went well and had nothing to warn of.
    #[track_caller]
    fn feed(&self, mut command: Command, input: &str) -> String {
        for variable in
            ["XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "COPILOT_HOME"]
        {
            command.env_remove(variable);
        }
        command.envs(["HOME", "USERPROFILE"].map(|variable| (variable, &self.home)));
        command.envs(["APPDATA", "LOCALAPPDATA"].map(|variable| (variable, self.home.join(variable))));
        command.current_dir(&self.project).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.success() && stderr.is_empty(), "{command:?}\n{stdout}\n{stderr}");
        stdout
    }

    #[track_caller]
    fn run(&self, arguments: &[&str]) -> String {
        let mut command = Command::new(&self.binary);
        command.args(arguments);
        self.feed(command, "")
    }

    #[track_caller]
    fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.run(&[arguments, &["--json"]].concat())).unwrap()
    }

    fn write(&self, path: &str, content: &str) {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Calls the hook by the command line in Codex's settings, through the shell.
    #[track_caller]
    fn hook(&self, event: &str, mut payload: Value) -> String {
        let settings: Value = serde_json::from_slice(&fs::read(self.home.join(".codex/hooks.json")).unwrap()).unwrap();
        (payload["hook_event_name"], payload["session_id"], payload["cwd"]) =
            (json!(event), json!("s"), json!(self.project));
        self.feed(shell(settings["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap()), &payload.to_string())
    }

    #[track_caller]
    fn spawn(&self, name: &str) -> String {
        let input = json!({ "task_name": name, "message": "gAAAAAsealed", "fork_turns": "none" });
        self.hook(
            "PreToolUse",
            json!({ "tool_name": "collaborationspawn_agent", "tool_use_id": name, "tool_input": input }),
        )
    }
}

#[cfg(unix)]
fn shell(line: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", line]);
    command
}

#[cfg(windows)]
fn shell(line: &str) -> Command {
    let mut command = Command::new("cmd.exe");
    std::os::windows::process::CommandExt::raw_arg(command.arg("/C"), format!("\"{line}\""));
    command
}

#[test]
fn from_install_to_uninstall() {
    let folder = tempfile::tempdir().unwrap();
    let user = User::under(folder.path());
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures");
    user.run(&["install", "--client", "codex,claude-code,copilot"]);
    user.run(&["doctor", "--client", "claude-code,copilot"]);

    user.write(".agents/skills/ledger/SKILL.md", "---\r\nname: ledger\r\ndescription: Closes the month.\r\n---\r\n");
    user.write(".subwarden/contracts/a.md", &fs::read_to_string(fixtures.join("contracts/parser.md")).unwrap());
    user.write(".subwarden/contracts/b.md", &fs::read_to_string(fixtures.join("contracts/parser.md")).unwrap());
    user.hook("SessionStart", json!({ "source": "startup" }));
    assert!(
        user.hook("UserPromptSubmit", json!({ "turn_id": "1", "prompt": "Use the ledger skill." })).contains("ledger")
    );
    assert!(user.spawn("unasked").contains("has not asked for subagents"));
    user.hook("UserPromptSubmit", json!({ "turn_id": "2", "prompt": "+agents go" }));
    assert_eq!(user.spawn("a"), "");
    assert!(user.spawn("b").contains("src/parser.rs"));
    assert_eq!(user.spawn("c"), "");
    assert!(user.spawn("d").contains("budget of 2 subagents is spent"));
    assert_eq!(user.run(&["log", "--verdict", "deny", "--json"]).lines().count(), 3);

    for _cached in [false, true] {
        let audit = user.json(&["audit", fixtures.join("incident/sessions").to_str().unwrap()]);
        assert_eq!(audit["summary"]["subagentTotalTokens"], 22_407_863);
    }

    user.write("docs/AGENTS.md", "Keep it short.\r\n");
    user.run(&["rules", "sync", "--apply"]);
    user.run(&["roles", "sync"]);
    assert_eq!(
        [&user.json(&["rules", "check", "--strict"])["status"], &user.json(&["roles", "check"])["status"]],
        ["ok"; 2]
    );

    user.write(".subwarden/config.toml", "budget.max_children = 3\r\n");
    user.run(&["trust", "--yes"]);
    assert_eq!(user.json(&["explain", "+agents"])["maxChildren"], 3);
    user.run(&["plugin", "add", "--yes", fixtures.join("compatibility/policy-0.1.0.wasm").to_str().unwrap()]);
    let patch = json!({ "command": "*** Begin Patch\n*** Delete File: .env\n*** End Patch" });
    assert!(
        user.hook("PreToolUse", json!({ "tool_name": "apply_patch", "tool_use_id": "p", "tool_input": patch }))
            .contains("deny")
    );

    user.run(&["uninstall"]);
    assert!([".codex", ".claude", ".copilot"].iter().all(|client| !user.home.join(client).exists()));
}
