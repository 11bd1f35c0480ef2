//! The forms in which an audit or a comparison is shown.

use std::fs;

use serde_json::{Value, json};

use super::rollout::Rollout;
use super::text_of;
use crate::support::{User, assert_has, columns, fixture, incident};

pub const HOSTILE: &str = "</script><img src=x onerror=alert(1)> | [a](http://b) *c* \u{1b}[31m\u{202e}\n# {{script}}";

#[test]
fn the_terminal_and_markdown_show_the_incident() {
    let user = User::new();
    let ran = user.run(&["audit", &incident(), "--markdown", "audit.md"]);
    insta::assert_snapshot!(ran.stdout);
    insta::assert_snapshot!(user.read("my project/audit.md"));
    assert_eq!(ran.stderr, "subwarden: wrote audit.md\n");
}

#[test]
fn ndjson_has_the_threads_of_the_json_one_a_line() {
    let user = User::new();
    let ran = user.run(&["audit", &incident(), "--ndjson", "--json=audit.json"]);
    let unversioned = |line: &str| {
        let mut thread: Value = serde_json::from_str(line).unwrap();
        assert_eq!(thread.as_object_mut().unwrap().shift_remove("schemaVersion"), Some(json!(1)));
        thread
    };
    let saved: Value = serde_json::from_str(&user.read("my project/audit.json")).unwrap();
    assert_eq!(ran.stdout.lines().map(unversioned).collect::<Value>(), saved["threads"]);
    assert_eq!(ran.stdout.lines().count(), 22);
}

#[test]
fn text_from_logs_stays_text() {
    let user = User::new();
    Rollout::root("Go.").spawn("a", json!({ "task_name": HOSTILE })).save(&user);
    Rollout::child("a").record("turn_context", json!({ "model": "m<b>" })).save(&user);
    user.write(".codex/sessions/\u{1b}[2J<i>.txt", "");
    for arguments in [&["audit"][..], &["simulate"], &["audit", "--markdown", "-"], &["audit", "--json"]] {
        let shown = user.command(arguments).env("CLICOLOR_FORCE", "1").output().unwrap().stdout;
        let shown = String::from_utf8(shown).unwrap();
        assert!(
            shown.contains("img src=x")
                && !["\u{1b}[31m\u{202e}", "\u{202e}", "\u{1b}[2J", "\n# {{"].iter().any(|live| shown.contains(live)),
            "{shown}"
        );
    }
    let markdown = user.run(&["audit", "--markdown", "-"]).stdout;
    assert!(!markdown.contains('<'), "{markdown}");
    assert_has(&markdown, r"\| \[a\](http\://b) \*c\*");
}

#[test]
fn a_report_never_overwrites_a_log() {
    let user = User::new();
    let log = Rollout::root("Go.").save(&user);
    let (before, renamed) = (fs::read(&log).unwrap(), user.write("my project/log.txt", fs::read(&log).unwrap()));
    let (log_path, as_ndjson) = (text_of(&log), format!("--ndjson={}", log.display()));
    for arguments in [
        &["--html", &log_path, "log.txt"][..],
        &[&as_ndjson],
        &[".", "--json=log.txt"],
        &["log.txt", &as_ndjson],
        &["--json", "--ndjson"],
        &["--json=r", "--html", "./r"],
    ] {
        assert_eq!(user.run(&[&["audit"], arguments].concat()).code, Some(2), "{arguments:?}");
    }
    assert_eq!(user.run(&["audit", "--json", &log_path]).json()["summary"]["rootThreads"], 1);
    assert_eq!([fs::read(log).unwrap(), fs::read(renamed).unwrap()], [before.clone(), before]);
}

#[test]
fn compare_takes_logs_saved_audits_and_session_ids() {
    let user = User::new();
    user.copy("codex/rollouts/plain", ".codex");
    user.copy("codex/rollouts/fanout", ".codex");
    user.run(&["audit", &incident(), "--json=incident.json"]);
    let nested = text_of(&fixture("codex/rollouts/nested/sessions"));
    insta::assert_snapshot!(
        user.run(&["compare", "01a2ad06-49d1", &nested, "--label", "alone", "--label", "nested"]).stdout
    );

    let runs = &user.run(&["compare", "01a2ad06-49d1", "01a2ad06-543c", "incident.json", "--json"]).json()["runs"];
    assert_eq!(columns(runs, &["label", "completedRoots"]), ["01a2ad06-49d1 1", "01a2ad06-543c 1", "incident.json 1"]);
    assert_eq!(runs[1]["change"]["totalTokens"], 23_040 + 24_910 - 5_440);
    assert_eq!(runs[1]["kpis"]["subagentWallClockSavedMs"], -runs[1]["change"]["wallClockMs"].as_i64().unwrap());

    user.write("my project/newer.json", r#"{"schemaVersion": 2, "threads": []}"#);
    user.write("my project/other.json", r#"{"name": "x"}"#);
    for (run, cause) in [
        ("01a2ad06", "fits several sessions"),
        ("newer.json", "upgrade Subwarden"),
        ("other.json", "not the JSON of an audit"),
        ("nowhere", "cannot read nowhere"),
    ] {
        let ran = user.run(&["compare", "incident.json", run]);
        assert_eq!(ran.code, Some(2));
        assert_has(&ran.stderr, cause);
    }
}
