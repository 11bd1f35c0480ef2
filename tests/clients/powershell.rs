//! The commands for Windows. The real PowerShell runs them here, with a stand-in for the Windows path.

use serde_json::{Value, json};

use super::claude_code::ClaudeCode;
use super::copilot::Copilot;
use super::model::{ROOT, Step};
use super::scenarios::{COMPLEX_PROMPT, one_by_one};
use super::{Client, Lab};
use crate::support::codex::Codex;
use crate::support::{Ran, User, assert_has, captured, succeed};

const WINDOWS_PATH: &str = r"C:\my tools\subwarden.exe";

fn generated(user: &User, client: &str, binary: &str) -> Value {
    user.run(&["generate", "--client", client, "--binary", binary, "--output", "-"]).json()
}

/// Runs a line with the folder `path` under the home folder first on `PATH`.
fn run(user: &User, line: &Value, path: &str, input: &Value) -> Ran {
    let mut shell = user.program(std::env::var_os("SUBWARDEN_POWERSHELL").unwrap());
    shell.args(["-NoProfile", "-NonInteractive", "-Command", line.as_str().unwrap()]);
    shell
        .env("PATH", format!("{}:/usr/bin:/bin", user.home.join(path).display()))
        .env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
    user.finish(shell.env("POWERSHELL_TELEMETRY_OPTOUT", "1").spawn().unwrap(), input.to_string().as_bytes())
}

fn spawn_of(user: &User, client: &str) -> Value {
    match client {
        "codex" => serde_json::from_slice(&Codex::new(user).spawn_payload()).unwrap(),
        "copilot" => captured(client, "preToolUse.root.task.sync", json!({})),
        _ => captured(client, "PreToolUse.root.Agent.foreground", json!({})),
    }
}

#[test]
#[ignore = "needs PowerShell: run scripts/test-clients"]
fn a_path_with_a_space_and_an_apostrophe_is_quoted() {
    let mut user = User::new();
    user.link_binary("my tools");
    let entry = &generated(&user, "copilot", r"C:\zoë's home\my tools\subwarden")["hooks"]["preToolUse"][0];
    let root = format!("{}/", user.home.parent().unwrap().display());
    let line = json!(entry["powershell"].as_str().unwrap().replace(r"C:\", &root).replace('\\', "/"));
    run(&user, &line, "nowhere", &spawn_of(&user, "copilot")).assert_denied_by("no-opt-in");

    std::fs::remove_file(&user.binary).unwrap();
    run(&user, &line, "nowhere", &spawn_of(&user, "copilot")).assert_silent();
}

#[test]
#[ignore = "needs PowerShell: run scripts/test-clients"]
fn the_commands_that_search_the_path_run_and_fail_open() {
    let mut user = User::new();
    user.link_binary("my tools");
    for (client, spawn, start) in [
        ("claude-code", "/PreToolUse/0/hooks/0/command", Some("/SessionStart/0/hooks/0/command")),
        ("copilot", "/preToolUse/0/powershell", Some("/sessionStart/0/powershell")),
        ("codex", "/PreToolUse/0/hooks/0/commandWindows", None),
    ] {
        let hooks = &generated(&user, client, "subwarden")["hooks"];
        let (line, payload) = (hooks.pointer(spawn).unwrap(), spawn_of(&user, client));
        run(&user, line, "my tools", &payload).assert_denied_by("no-opt-in");
        if let Some(start) = start {
            assert_eq!(run(&user, line, "nowhere", &payload).code, Some(0));
            let told = run(&user, hooks.pointer(start).unwrap(), "nowhere", &json!({}));
            assert_has(&told.json().to_string(), "npm install -g subwarden");
        }
    }
}

/// Puts Claude Code's entries for Windows into the project, with this machine's path in place of the Windows one.
fn with_entries_for_windows<C: Client>() -> Lab {
    let lab = Lab::new::<C>();
    succeed(&lab.user, &["uninstall"]);
    let entries = generated(&lab.user, "claude-code", WINDOWS_PATH).to_string();
    lab.user.put(
        ".claude/settings.json",
        entries.replace(&json!(WINDOWS_PATH).to_string(), &json!(lab.user.binary).to_string()),
    );
    lab
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn claude_codes_entries_for_windows_need_no_shell_and_do_not_disturb_copilot() {
    let lab = with_entries_for_windows::<ClaudeCode>();
    lab.prompt(COMPLEX_PROMPT, one_by_one(&["unasked"]));
    lab.assert_denied("unasked", "no-opt-in");

    let lab = with_entries_for_windows::<Copilot>();
    lab.prompt("Go.", [Step::Shell { id: "own", command: "echo worked" }]);
    assert_has(&lab.model.result(ROOT, "own"), "worked");
}
