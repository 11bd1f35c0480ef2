//! `trace` and `plugin trace`

use serde_json::json;

use crate::support::codex::Codex;
use crate::support::guests::PROBE_MANIFEST;
use crate::support::{User, assert_has, columns};

#[test]
fn a_trace_shows_what_a_component_read_and_said_and_what_it_never_used() {
    let user = User::new().with_probe(PROBE_MANIFEST);
    ["AGENTS.md", "CLAUDE.md", ".env"].into_iter().for_each(|file| drop(user.put(file, "text")));
    std::os::unix::fs::symlink("../.env", user.put("docs/a.md", "").with_file_name("link.md")).unwrap();
    let codex = Codex::new(&user);
    codex.prompt("+agents=8");
    user.tell_probe("read", "/project/CLAUDE.md", "");
    user.put(".subwarden/config.toml", "trace = true");
    codex.spawn("untraced");
    assert_eq!(user.journalled("trace", &["component"]), [""; 0], "a project cannot turn it on");
    assert_has(&user.plugin("trace probe").stdout, "config set trace true");

    let rewrite = r#"{"task_name":"b","fork_turns":"none"}"#;
    for (act, argument) in [
        ("read", "/project/AGENTS.md"),
        ("read", "/project/.env"),
        ("read", "/project/docs/link.md"),
        ("read", "/project/docs/missing.md"),
        ("say", "Send \u{1b}it."),
        ("rewrite", rewrite),
    ] {
        user.tell_probe(act, argument, "trace = true");
        codex.spawn("a");
    }
    let trace = user.plugin("trace probe --json").json();
    assert_eq!(trace["digests"], json!({ user.plugin("inspect probe --json").json()["sha256"].as_str().unwrap(): 6 }));
    assert_eq!(trace["opened"], json!({ "/project/AGENTS.md": 1 }));
    assert_eq!(trace["refused"], json!({ "/project/.env": 1, "/project/docs/link.md": 1 }));
    assert_eq!((&trace["contexts"], &trace["rewrites"]), (&json!({ r"Send \u{1b}it.": 1 }), &json!({ rewrite: 1 })));
    assert_eq!(
        columns(&trace["unused"], &["name"]),
        ["child-ended", "CLAUDE.md", "docs/**/*.md", "deny", "send-back", "replace-report", "save-artifact"]
    );
    assert_has(&user.plugin("trace probe").stdout, "Files that it was refused\n      1  /project/.env");
    for built_in in ["adapter-codex", "budget-policy"] {
        assert_eq!(user.plugin(&format!("trace {built_in} --json")).json()["calls"], 6);
    }
}
