//! Limits that a shell, a container or a service manager puts on the process.

use std::os::unix::process::CommandExt;

use serde_json::json;

use crate::support::codex::{Codex, HOOK, opted_in};
use crate::support::guests::PROBE_MANIFEST;
use crate::support::{User, assert_has, files_in, incident, is_root};

#[test]
#[cfg(target_os = "linux")]
fn the_gate_and_an_audit_work_in_two_gibibytes_of_addresses() {
    let user = User::new().with_probe(PROBE_MANIFEST);
    let unlimited = user.audit(&[&incident()]);
    for gibibytes in [2, 4, 12] {
        let (limit, codex) = (format!("-v {}", gibibytes << 20), Codex::with_id(&user, &gibibytes.to_string()));
        let send =
            |event, fields| user.feed_limited(&limit, &HOOK, codex.payload(event, fields).to_string().as_bytes());
        let spawn = |name| send("PreToolUse", Codex::spawn_fields(name, json!({})));
        spawn("unasked").assert_denied_by("no-opt-in");
        send("UserPromptSubmit", json!({ "prompt": "+agents=1 go" }));
        assert_has(&spawn("asked").assert_passed().user_message(), "Subwarden (probe)");
        spawn("third").assert_denied_by("over-budget");
        assert_eq!(user.feed_limited(&limit, &["audit", "--json", "--no-cache", &incident()], b"").json(), unlimited);
        assert_eq!(user.feed_limited(&limit, &["demo"], b"").code, Some(0));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn an_audit_with_too_little_memory_fails_and_never_reports_less() {
    let user = User::new();
    let unlimited = user.audit(&[&incident()]);
    let limits = (100..=500).step_by(20).map(|mebibytes| format!("-v {}", mebibytes << 10));
    let runs: Vec<_> =
        limits.map(|limit| user.feed_limited(&limit, &["audit", "--json", "--no-cache", &incident()], b"")).collect();
    for ran in runs.iter().filter(|ran| ran.code == Some(0)) {
        assert_eq!(ran.json(), unlimited);
    }
    assert!(runs.iter().any(|ran| ran.code == Some(2) && ran.stderr.contains("ulimit")), "{runs:#?}");
}

#[test]
fn a_journal_over_the_limit_on_file_sizes_does_not_cost_the_denial() {
    let user = User::new();
    let codex = opted_in(&user);
    codex.admits(2);
    let [journal] = files_in(&user.state_folder().join("journal")).try_into().unwrap();
    user.write(journal, "\n".repeat(1 << 20));
    let ran = user.feed_limited("-f 64", &HOOK, &codex.spawn_payload());
    assert_eq!(ran.assert_denied_saying("budget of 2").code, Some(0));
    assert_has(&ran.stderr, "cannot write the journal");
}

#[test]
fn with_few_descriptors_no_unasked_spawn_passes() {
    let user = User::new();
    let codex = Codex::new(&user);
    codex.prompt("go");
    for descriptors in [4, 5, 6, 8, 16] {
        let ran = user.feed_limited(&format!("-n {descriptors}"), &HOOK, &codex.spawn_payload());
        assert!(ran.is_denied(), "with {descriptors}: {ran:#?}");
    }
}

#[test]
fn a_user_with_no_home_is_told_so_and_the_gate_stays_shut() {
    if !is_root() {
        return eprintln!("skipped: only root can become a user that has no entry in passwd");
    }
    // That user may not be able to reach the build where it is.
    let (mut user, public) = (User::new(), tempfile::tempdir().unwrap());
    assert!(user.program("/bin/cp").arg(&user.binary).arg(public.path()).status().unwrap().success());
    std::fs::set_permissions(&public, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    user.binary = public.path().join("subwarden");
    let run = |arguments: &[&str], input: &[u8]| {
        let mut command = user.command(arguments);
        command.env_clear().current_dir("/").uid(54_321).gid(54_321);
        user.finish(command.spawn().unwrap(), input)
    };
    assert_has(
        &run(&HOOK, &Codex::new(&user).spawn_payload()).assert_denied_saying("has not asked").user_message(),
        "set HOME",
    );
    for command in [&["explain", "go"][..], &["doctor"]] {
        let ran = run(command, b"");
        assert_eq!(ran.code, Some(2));
        assert_has(&ran.stderr, "set HOME");
    }
}
