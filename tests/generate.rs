//! `subwarden generate`

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::codex::Codex;
use crate::support::{BINARY, Ran, User, assert_has, files_under, fixture};

fn generate(user: &User, more: &[&str]) -> Ran {
    user.run(&[&["generate", "--client", "codex"], more].concat())
}

fn command_in(config: &Value) -> &str {
    config["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap()
}

/// Codex silently skips an entry that has changed. A failure here is never fixed by editing a fixture.
#[test]
fn the_entries_never_change() {
    let user = User::new();
    for client in ["codex", "claude-code", "copilot"] {
        let generated = user.run(&["generate", "--client", client, "--output", "-", "--binary", "/bin/sh"]).stdout;
        let released = fs::read_to_string(fixture(&format!("{client}/hooks.json"))).unwrap();
        assert_eq!(generated.replace("/bin/sh", "/usr/local/bin/subwarden"), released);
    }
}

#[test]
fn it_writes_one_file_and_replaces_it_only_when_told() {
    let user = User::new();
    let theirs = user.write(".codex/hooks.json", "not even JSON");
    let ran = generate(&user, &[]);
    let output = user.project.join("codex-hooks.generated.json");
    assert_eq!((ran.code, files_under(&user.home)), (Some(0), vec![theirs.clone(), output.clone()]));
    assert_has(&ran.stdout, &format!("merge the generated hooks into {}", theirs.display()));
    assert_has(&ran.stdout, "approve the hooks");

    fs::write(&output, "edited").unwrap();
    let refused = generate(&user, &[]);
    assert_eq!((refused.code, user.read(&output).as_str()), (Some(2), "edited"));
    assert_has(&refused.stderr, "--force-output");
    assert_eq!(generate(&user, &["--force-output"]).code, Some(0));
    assert_has(&user.read(output), "--managed-by subwarden");
    assert_has(&generate(&user, &["--force-output", "--output", "../.codex/hooks.json"]).stderr, "subwarden install");
    assert_eq!(user.read(theirs), "not even JSON");
}

#[test]
fn a_fragment_is_the_hooks_object_alone() {
    let user = User::new();
    generate(&user, &["--fragment", "--output", "new folder/part.json"]);
    let fragment: Value = serde_json::from_str(&user.read(user.project.join("new folder/part.json"))).unwrap();
    assert_eq!(fragment, generate(&user, &["--output", "-"]).json()["hooks"]);
}

#[test]
fn any_path_survives_the_shell() {
    let user = User::new();
    let folder = user.project.join("it's $(touch pwned) `a` \"b\" ; & è");
    fs::create_dir(&folder).unwrap();
    symlink(BINARY, folder.join("subwarden")).unwrap();
    let relative = folder.strip_prefix(&user.project).unwrap().join("subwarden");
    let config = generate(&user, &["--output", "-", "--binary", relative.to_str().unwrap()]).json();
    let shell = user.program("/bin/bash").current_dir(&user.home).args(["-c", command_in(&config)]).spawn().unwrap();
    let payload = Codex::new(&user).payload("PreToolUse", Codex::spawn_fields("a", json!({})));
    user.finish(shell, payload.to_string().as_bytes()).assert_denied_by("no-opt-in");
    assert!(!user.home.join("pwned").exists());
}

#[test]
fn a_link_on_the_path_is_preferred_because_it_survives_upgrades() {
    let user = User::new();
    symlink(BINARY, user.home.join("subwarden")).unwrap();
    let ran =
        Ran::from(user.command(&["generate", "--client", "codex", "--json"]).env("PATH", &user.home).output().unwrap());
    assert_eq!(ran.json()["binary"], json!(user.home.join("subwarden")));
}

#[test]
fn a_windows_path_is_quoted_for_both_of_its_shells() {
    let user = User::new();
    for (binary, start) in [
        (r"D:\tools\subwarden.exe", r"D:\tools\subwarden.exe"),
        (r"C:\Program Files (x86)\subwarden.exe", r#"cmd /d /c call "C:\Program Files (x86)\subwarden.exe""#),
    ] {
        let config = generate(&user, &["--output", "-", "--binary", binary]).json();
        let handler = &config["hooks"]["Stop"][0]["hooks"][0];
        assert_eq!(handler["commandWindows"], format!("{start} hook --client codex --managed-by subwarden"));
    }
    let copilot =
        user.run(&["generate", "--client", "copilot", "--output", "-", "--binary", r"C:\it's $x\subwarden.exe"]).json();
    let expected = r"try { & 'C:\it''s $x\subwarden.exe' hook --client copilot --managed-by subwarden --event preToolUse } catch { }; exit 0";
    assert_eq!(copilot["hooks"]["preToolUse"][0]["powershell"], expected);
    let unquotable = generate(&user, &["--binary", r"C:\100%\subwarden.exe"]);
    assert_eq!(unquotable.code, Some(2));
    assert_has(&unquotable.stderr, "cannot be quoted");
}

#[test]
fn a_missing_binary_is_an_error_and_nothing_is_written() {
    let user = User::new();
    let ran = generate(&user, &["--binary", "nowhere/subwarden"]);
    assert_eq!((ran.code, files_under(&user.home)), (Some(2), Vec::new()));
    assert_has(&ran.stderr, "there is no program at");
}

#[test]
fn check_config_reports_and_changes_nothing() {
    let user = User::new();
    let home = user.home.join("other home");
    let check = || {
        let ran = generate(&user, &["--output", "-", "--json", "--check-config", "--home", home.to_str().unwrap()]);
        assert_eq!((ran.code, &ran.json()["schemaVersion"]), (Some(0), &json!(1)));
        ran.json()["checks"][0]["status"].clone()
    };
    assert_eq!(check(), "ok");
    for (config, status) in [
        ("[features]\nhooks = true", "ok"),
        ("# hooks = false\nmodel = 'x'", "ok"),
        ("\u{feff}[features]\r\nhooks = false\r\n", "failure"),
        ("features.codex_hooks = false", "failure"),
        ("codex_hooks = false", "warning"),
        ("[features", "warning"),
    ] {
        let path = user.write(home.join(".codex/config.toml"), config);
        assert_eq!((check(), user.read(path)), (json!(status), config.to_owned()));
    }
}
