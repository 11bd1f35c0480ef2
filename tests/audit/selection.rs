//! Which logs are read, and which part of them is reported.

use serde_json::json;

use super::rollout::Rollout;
use super::text_of;
use crate::support::{Ran, User, assert_has, columns};

#[test]
fn with_no_path_it_reads_each_clients_folders_where_their_variables_put_them() {
    let user = User::new();
    user.copy("codex/rollouts/session-fork", "a");
    user.copy("claude-code/logs/plain", "b");
    user.copy("copilot/logs/plain", "c");
    user.copy("codex/rollouts/plain", ".codex");
    let mut audit = user.command(&["audit", "--json"]);
    audit.envs(
        [("CODEX_HOME", "a"), ("CLAUDE_CONFIG_DIR", "b"), ("COPILOT_HOME", "c")]
            .map(|(name, folder)| (name, user.home.join(folder))),
    );
    let clients = columns(&Ran::from(audit.output().unwrap()).json()["threads"], &["client"]);
    assert_eq!(clients, ["claude-code", "copilot", "codex", "codex", "codex", "codex"]);
}

#[test]
fn a_log_is_known_by_its_content_under_any_name() {
    let user = User::new();
    let log = user.copy("copilot/logs/plain", "logs").remove(0);
    let renamed = user.write(".codex/sessions/rollout-1.txt", std::fs::read(log).unwrap());
    assert_eq!(columns(&user.audit(&[&text_of(&renamed)])["threads"], &["client", "totalTokens"]), ["copilot 19014"]);
}

#[test]
fn since_and_until_cut_a_long_session_at_the_users_midnight() {
    const DAY: i64 = 24 * 60 * 60;
    let user = User::new();
    // It starts on 2026-09-21 at 14:13 UTC.
    Rollout::root("Go.").request(90, 0).at(DAY).request(190, 0).at(2 * DAY).request(390, 0).save(&user);
    let total = |arguments: &[&str]| user.audit(arguments)["summary"]["totalTokens"].clone();
    assert_eq!(total(&["--since", "2026-09-22"]), 600);
    assert_eq!(total(&["--until", "2026-09-22"]), 300);
    assert_eq!(total(&["--until", "2026-09-22T14:00"]), 100);
    assert_eq!(total(&["--since", "2026-09-22", "--until", "2026-09-22"]), 200);
    assert_eq!(user.audit(&["--since", "2026-09-24"])["threads"], json!([]));
    assert_eq!(user.run(&["audit", "--since", "2026-09-23", "--until", "2026-09-21"]).code, Some(2));

    let east =
        Ran::from(user.command(&["audit", "--json", "--until", "2026-09-23"]).env("TZ", "AEST-10").output().unwrap());
    assert_eq!(columns(&east.json()["days"], &["date", "root"]), ["2026-09-22 100", "2026-09-23 200"]);
}

#[test]
fn project_and_session_keep_whole_trees() {
    let user = User::new();
    user.copy("codex/rollouts/nested", ".codex");
    Rollout::root("Go.").save(&user);
    super::edit(&user.home.join(".codex/sessions/rollout-root.jsonl"), |text| {
        text.replace("/home/dev/project", &text_of(&user.project.join("src")))
    });
    let count = |arguments: &[&str]| user.audit(arguments)["threads"].as_array().unwrap().len();
    assert_eq!(
        [count(&["--project", "."]), count(&["--project", "/home/dev/"]), count(&["--project", "/home/dev/proj"])],
        [1, 3, 0]
    );
    assert_eq!([count(&["--session", "01A2AD06-617b"]), count(&["--session", "01a2ad06-653e"])], [3, 3]);
    let unknown = user.run(&["audit", "--session", "ffff"]);
    assert_eq!(unknown.code, Some(2));
    assert_has(&unknown.stderr, "has an id that starts with \"ffff\"");
}
