//! `explain`, `log` and `demo`.

use std::io::{BufRead, BufReader};

use serde_json::json;

use crate::support::codex::{Codex, opted_in};
use crate::support::{Ran, User, assert_has, files_under};

#[test]
fn explain_gives_the_gate_and_its_reasons_and_stores_nothing() {
    let user = User::new();
    let prompt = "Use twelve subagents to review the crates.";
    insta::assert_snapshot!(user.run(&["explain", "--client", "codex", prompt]).stdout);
    insta::assert_snapshot!(user.run(&["explain", "--json", prompt]).stdout);
    insta::assert_snapshot!(user.run(&["explain", "Don't use subagents. The README says `+agents`."]).stdout);
    assert_eq!(files_under(&user.home), [] as [std::path::PathBuf; 0]);
}

#[test]
fn explain_takes_the_named_projects_limits() {
    let user = User::new();
    user.write("other/.subwarden/config.toml", "budget.max_children = 1");
    let project = "../other";
    assert_eq!(user.run(&["explain", "+agents", "--json", "--project", project]).json()["maxChildren"], 1);
    assert_eq!(user.run(&["explain", "+agents", "--project", "missing"]).code, Some(2));
}

#[test]
fn a_spawn_and_its_end_are_journalled_with_these_fields() {
    let user = User::new();
    let codex = opted_in(&user);
    codex.launch("look", json!({ "agent_type": "scout" }));
    codex.finish("look");
    codex.spawn_with("fork", json!({ "fork_turns": "all" }));
    let lines = user.journal().into_iter().map(|mut entry| {
        entry["time"].take().as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
        entry.to_string()
    });
    insta::assert_snapshot!(lines.collect::<Vec<_>>().join("\n"));
}

#[test]
fn log_filters_and_names_the_component_and_rule() {
    let user = User::new();
    Codex::with_id(&user, "first-session").spawn("a");
    Codex::with_id(&user, "second-session").prompt("+agents go");
    let count = |filter: &[&str]| user.run(&[&["log", "--json"], filter].concat()).stdout.lines().count();
    for (filter, entries) in [
        (&[][..], 3),
        (&["--session", "sec"], 2),
        (&["--client", "codex"], 3),
        (&["--client", "copilot"], 0),
        (&["--verdict", "deny,advise"], 2),
        (&["--since", "1h"], 3),
        (&["--since", "2d"], 3),
        (&["--since", "2999-01-01"], 0),
        (&["-n", "1"], 1),
    ] {
        assert_eq!(count(filter), entries, "{filter:?}");
    }
    assert_has(&user.run(&["log"]).stdout, "deny   spawn taskName=a (budget-policy: no-opt-in)");
    assert_eq!(user.run(&["log", "--since", "whenever"]).code, Some(2));
}

#[test]
fn log_keeps_a_models_text_from_the_terminal() {
    let user = User::new();
    Codex::with_id(&user, "\u{1b}[2J").spawn("a\u{1b}]0;title\u{7}\nforged line\u{202e}");
    let shown = Ran::from(user.command(&["log"]).env("CLICOLOR_FORCE", "1").output().unwrap()).stdout;
    assert_has(&shown, r"taskName=a\u{1b}]0;title\u{7} forged line\u{202e}");
    assert!(!shown.contains("\u{1b}[2J"));
    Codex::with_id(&user, "id\u{202e}").spawn("b");
    assert_has(&user.run(&["log", "--json"]).stdout, r"id\u202e");
}

#[test]
fn log_follows_new_entries() {
    let user = User::new();
    let mut follower = user.command(&["log", "--follow", "--json"]).spawn().unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines();
    for name in ["first", "second"] {
        Codex::new(&user).spawn(name);
        assert_has(&lines.next().unwrap().unwrap(), name);
    }
    follower.kill().unwrap();
    follower.wait().unwrap();
}

#[test]
fn demo_shows_the_incident_and_touches_nothing_of_the_users() {
    let user = User::new().with_own_cache().with_config("this is not even TOML");
    let before = files_under(&user.home);
    let ran = user.run(&["demo"]);
    assert_eq!((ran.code, ran.stderr.as_str(), files_under(&user.home)), (Some(0), "", before));
    insta::assert_snapshot!(ran.stdout);
}
