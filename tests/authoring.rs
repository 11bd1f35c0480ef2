//! Writing a component: `plugin new`, `plugin test` and `simulate --plugin`.

use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;

use serde_json::json;

use crate::support::codex::Codex;
use crate::support::guests::{PROBE_MANIFEST, built, with_manifest};
use crate::support::{Ran, User, assert_has, columns, fixture, incident, manual};

/// Runs one of cargo's commands on a new project. The crates are those that our own build has fetched.
fn cargo(project: &Path, arguments: &[&str]) -> &'static Path {
    let target = Path::new(concat!(env!("CARGO_TARGET_TMPDIR"), "/plugins"));
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(arguments).args(["--offline", "--quiet"]).current_dir(project).env("CARGO_TARGET_DIR", target);
    assert!(cargo.status().unwrap().success());
    if !project.join("target").exists() {
        std::os::unix::fs::symlink(target, project.join("target")).unwrap();
    }
    target
}

/// Follows the manual's commands, and returns the component that they make.
pub fn tutorial() -> &'static [u8] {
    static COMPONENT: OnceLock<Vec<u8>> = OnceLock::new();
    COMPONENT.get_or_init(|| {
        let user = User::new();
        let mut folder = user.project.clone();
        for line in manual::blocks("docs/plugins.md", "sh")[0].lines() {
            match line.split(' ').collect::<Vec<_>>()[..] {
                ["cd", name] => folder.push(name),
                ["cargo", ref arguments @ ..] => _ = cargo(&folder, arguments),
                ["subwarden", ref arguments @ ..] => {
                    let ran = Ran::from(user.command(arguments).current_dir(&folder).output().unwrap());
                    assert_eq!(ran.code, Some(0), "{line}: {ran:#?}");
                }
                _ => panic!("{line}"),
            }
        }
        let patch = json!({ "command": "*** Begin Patch\n*** Delete File: .env\n*** End Patch" });
        Codex::new(&user).tool("apply_patch", patch).assert_denied_saying("(guard): Leave .env alone");
        std::fs::read(folder.join("target/wasm32-wasip2/release/guard.wasm")).unwrap()
    })
}

#[test]
#[ignore = "builds the SDK afresh: run scripts/test-clients"]
fn a_new_adapter_builds_and_passes_its_cases() {
    let user = User::new();
    assert_eq!(user.run(&["plugin", "new", "my-client", "--adapter"]).code, Some(0));
    let target = cargo(&user.project.join("my-client"), &["build", "--release", "--target", "wasm32-wasip2"]);
    let built = target.join("wasm32-wasip2/release/my_client.wasm");
    let ran = user.run(&["plugin", "test", built.to_str().unwrap(), "--cases", "my-client/cases.toml"]);
    assert_eq!(ran.code, Some(0), "{ran:#?}");
}

#[test]
fn a_new_project_needs_a_plain_name_and_a_free_folder() {
    let user = User::new();
    user.write("my project/taken/mine.txt", "");
    assert_has(&user.run(&["plugin", "new", "taken"]).stderr, "cannot make the folder");
    assert_has(&user.run(&["plugin", "new", "../Up"]).stderr, "lower-case");
}

#[test]
fn cases_pass_fail_and_report_time_and_memory() {
    let user = User::new();
    user.write("my project/a.wasm", built("protected-files"));
    let own = fixture("../examples/protected-files/cases.toml");
    let passed = user.run(&["plugin", "test", "a.wasm", "--json", "--cases", own.to_str().unwrap()]);
    assert_eq!((passed.code, &passed.json()["memoryLimitMib"]), (Some(0), &json!(64)), "{passed:?}");
    assert!((1.0..4.0).contains(&passed.json()["peakMemoryMib"].as_f64().unwrap()));

    for (step, code, complaint) in [
        ("{ write = '.env' }", 1, r#"step 1: expected [], and got ["deny protected-file"]"#),
        ("{ write = 'a', says = 'Leave' }", 1, r#"expected "Leave""#),
        ("{ write = 'a', read = 'b' }", 2, "must have one of"),
        ("{ wirte = 'a' }", 2, "line 3"),
        ("{ write = ‘a’ }", 2, "line 3 has a curly quotation mark"),
    ] {
        user.write("my project/cases.toml", format!("\u{feff}[[case]]\r\nname = 'x'\r\nsteps = [{step}]"));
        let ran = user.run(&["plugin", "test", "a.wasm"]);
        assert_eq!(ran.code, Some(code));
        assert_has(&(ran.stdout + &ran.stderr), complaint);
    }
}

#[test]
fn a_policy_can_be_tried_on_past_logs_before_it_is_added() {
    let user = User::new().with_config("budget.mode = 'observe'");
    user.write(
        "my project/a.wasm",
        with_manifest(
            built("probe"),
            &PROBE_MANIFEST.replace("\"nothing\"", "\"deny\"").replace("default = \"\"", "default = \"No.\""),
        ),
    );
    let verdicts = |more: &[&str]| {
        columns(&user.run(&[&["simulate", "--json", &incident()], more].concat()).json()["spawns"], &["verdict"])
    };
    assert_eq!(verdicts(&["--plugin", "a.wasm"]), ["denied"; 9]);
    assert!(!verdicts(&[]).contains(&"denied".to_owned()));
}

#[test]
fn a_case_has_files_of_its_own_and_shows_what_the_guest_printed() {
    let user = User::new();
    user.put("a.wasm", with_manifest(built("probe"), PROBE_MANIFEST));
    user.put("CLAUDE.md", "beside the cases");
    let case = |act: &str, argument: &str, says: &str| {
        format!(
            "[[case]]\nname = '{act}'\nconfig = 'probe = {{ act = \"{act}\", argument = \"{argument}\" }}'\n\
             files.'docs/a.md' = 'its own'\n\
             steps = [{{ prompt = '+agents' }}, {{ spawn = {{}}, expect = ['warn probe'], says = '{says}' }}]\n"
        )
    };
    let cases = [
        case("read", "/project/docs/a.md", "its own"),
        case("read", "/project/CLAUDE.md", "NotFound"),
        case("panic", "", ""),
    ];
    user.put("cases.toml", cases.concat());
    let ran = user.plugin("test a.wasm");
    assert_has(&ran.stdout, "ok    read\nok    read\nFAIL  panic");
    assert_has(&ran.stdout, "panicked at tests/guests/probe/src/lib.rs");

    user.put("cases.toml", cases[0].replace("'docs/a.md'", "'../a.md'"));
    user.plugin("test a.wasm").assert_refused("must be a relative path");
}
