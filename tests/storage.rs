//! Broken storage, pruning, and reading the journal. Each call ends with exit code 0, and the next one works.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::support::codex::{Codex, HOOK, opted_in};
use crate::support::{BINARY, Ran, User, assert_has, files_in};

/// Runs a hook that can create files but put nothing in them, as on a full disk.
fn on_a_full_disk(user: &User, payload: &[u8]) -> Ran {
    user.feed_limited("-f 0", &HOOK, payload)
}

#[test]
fn on_a_full_disk_a_spawn_that_cannot_be_counted_is_denied_and_nothing_is_lost() {
    let user = User::new();
    let codex = opted_in(&user);
    codex.spawn("first").assert_passed();
    let before = fs::read(user.session_folder().join("state.json")).unwrap();

    let open = on_a_full_disk(&user, &codex.spawn_payload());
    assert_has(&open.assert_denied_saying("could not be counted").user_message(), "cannot write");
    assert_has(&open.stderr, "cannot write the journal");
    let restart =
        json!({ "tool_name": "collaborationfollowup_task", "tool_use_id": "r", "tool_input": { "target": "x" } });
    let shell = json!({ "tool_name": "Bash", "tool_use_id": "s", "tool_input": { "command": "ls" } });
    let call = |fields| on_a_full_disk(&user, codex.payload("PreToolUse", fields).to_string().as_bytes());
    call(restart).assert_denied_saying("could not be counted");
    call(shell).assert_passed();
    // What the budget would not stop, or not count, needs no counting.
    for config in ["budget.mode = 'warn'", "budget.exempt_roles = ['scout']"] {
        user.write(".config/subwarden/config.toml", config);
        call(Codex::spawn_fields("free", json!({ "agent_type": "scout" }))).assert_passed();
    }
    user.write(".config/subwarden/config.toml", "on_error = 'deny'");
    on_a_full_disk(&user, &codex.spawn_payload()).assert_denied_saying("could not be checked");

    assert_eq!(fs::read(user.session_folder().join("state.json")).unwrap(), before);
    assert_eq!(files_in(&user.session_folder()).len(), 2, "no temporary file is left");
    assert_eq!(codex.admits(2), 1);
}

#[test]
fn a_turn_that_cannot_be_saved_does_not_inherit_the_last_ones_gate() {
    let user = User::new();
    let codex = opted_in(&user);
    let ordinary = codex.payload("UserPromptSubmit", json!({ "prompt": "go on", "turn_id": "next" }));
    on_a_full_disk(&user, ordinary.to_string().as_bytes());
    codex.spawn("a").assert_denied_by("no-opt-in");
}

#[test]
fn with_no_usable_state_folder_the_gate_stays_shut_and_the_user_is_told() {
    let user = User::new();
    let codex = Codex::new(&user);
    let obstacle = user.write(user.state_folder(), "a file, where the folder should be");
    assert_has(&codex.prompt("+agents go").user_message(), "opt-ins and counts are not remembered");
    codex.spawn("a").assert_denied_saying("has not asked");
    fs::remove_file(obstacle).unwrap();
    codex.prompt("+agents go");
    assert_eq!(codex.admits(3), 2);
}

#[test]
fn a_read_only_state_folder_is_reported_and_left_as_it_is() {
    use std::os::unix::fs::MetadataExt;
    let user = User::new();
    let codex = opted_in(&user);
    let folder = user.session_folder();
    fs::set_permissions(&folder, Permissions::from_mode(0o500)).unwrap();
    // Root ignores permissions unless it gives up the capability to.
    let mut hook = user.command(&HOOK);
    if folder.metadata().unwrap().uid() == 0 {
        hook = user.program("/usr/bin/setpriv");
        hook.args(["--bounding-set=-dac_override", "--inh-caps=-dac_override", BINARY]).args(HOOK);
    }
    let ran = user.finish(hook.spawn().unwrap(), &codex.spawn_payload());
    assert_has(&ran.assert_denied_saying("could not be counted").user_message(), "permission denied");
    assert_eq!(user.journalled("subagent_spawn", &["taskName"]), [""; 0]);
    assert_eq!(user.journalled("spawn", &["verdict", "rule"]), ["deny not-counted"]);
    fs::set_permissions(&folder, Permissions::from_mode(0o700)).unwrap();
    assert_eq!(codex.admits(3), 2);
}

#[test]
fn a_corrupt_state_file_is_put_aside() {
    for garbage in [&b""[..], b"{\"schemaVersion\":1,\"sess", b"\0\xff", b"{\"schemaVersion\":1}"] {
        let user = User::new();
        let codex = opted_in(&user);
        fs::write(user.session_folder().join("state.json"), garbage).unwrap();
        assert_has(&codex.spawn("a").assert_denied_by("no-opt-in").user_message(), "state was damaged");
        assert_eq!(fs::read(user.session_folder().join("state.corrupt")).unwrap(), garbage);
        codex.prompt("+agents go");
        assert_eq!(codex.admits(3), 2);
    }
}

#[test]
fn a_component_whose_state_is_corrupt_starts_afresh_and_still_decides() {
    let user = User::new();
    let codex = opted_in(&user);
    let path = user.session_folder().join("state.json");
    let mut state: serde_json::Value = serde_json::from_str(&user.read(&path)).unwrap();
    state["components"] = json!({ "budget-policy": 7, "adapter-codex": "x" });
    fs::write(path, state.to_string()).unwrap();
    assert_has(&codex.spawn("a").assert_passed().user_message(), "budget-policy could not read its stored state");
    assert_eq!(codex.admits(3), 1);
}

#[test]
fn a_spawn_that_would_overfill_the_state_is_denied_and_the_next_turn_works() {
    let user = User::new();
    let codex = opted_in(&user);
    let path = user.session_folder().join("state.json");
    let mut state: serde_json::Value = serde_json::from_str(&user.read(&path)).unwrap();
    let ledger = &mut state["components"]["budget-policy"];
    ledger["workflows"] = json!([""]);
    ledger["workflows"] = json!(["x".repeat((1 << 20) - ledger.to_string().len())]);
    fs::write(path, state.to_string()).unwrap();
    assert_has(
        &codex.spawn("a").assert_denied_saying("could not be counted").user_message(),
        "budget-policy gave an answer larger",
    );
    assert_eq!(codex.admits(3), 0);
    codex.prompt("+agents go");
    assert_eq!(codex.admits(3), 2);
}

#[test]
fn an_adapter_whose_state_is_full_denies_one_spawn_and_starts_afresh() {
    let user = User::new();
    let codex = opted_in(&user);
    let path = user.session_folder().join("state.json");
    let mut state: serde_json::Value = serde_json::from_str(&user.read(&path)).unwrap();
    state["components"]["adapter-codex"]["turn_id"] = "x".repeat(1 << 20).into();
    fs::write(path, state.to_string()).unwrap();
    codex.spawn("a").assert_denied_saying("could not be counted");
    assert_eq!(codex.admits(3), 2);
}

#[test]
fn a_process_killed_while_it_holds_the_lock_frees_it() {
    let user = User::new().with_probe(crate::support::guests::PROBE_MANIFEST);
    let codex = opted_in(&user);
    user.tell_probe("sleep", "3600000", "");
    let mut holder = user.command(&HOOK).spawn().unwrap();
    holder.stdin.take().unwrap().write_all(&codex.spawn_payload()).unwrap();
    let lock = user.session_folder().join("lock");
    while File::open(&lock).unwrap().try_lock().is_ok() {
        assert!(holder.try_wait().unwrap().is_none(), "it ended without taking the lock");
        std::thread::sleep(Duration::from_millis(5));
    }
    holder.kill().unwrap();
    holder.wait().unwrap();
    user.tell_probe("nothing", "", "");
    assert_eq!(codex.admits(3), 2);
}

#[test]
fn a_lock_that_is_never_freed_costs_the_count_but_not_the_verdict() {
    let user = User::new();
    let codex = opted_in(&user);
    codex.admits(2);
    let held = File::open(user.session_folder().join("lock")).unwrap();
    held.lock().unwrap();
    assert_has(&codex.spawn("c").assert_denied_by("over-budget").user_message(), "another process holds");
}

#[test]
fn a_torn_journal_line_costs_only_itself() {
    let user = User::new();
    let codex = opted_in(&user);
    let [journal] = files_in(&user.state_folder().join("journal")).try_into().unwrap();
    File::options().append(true).open(journal).unwrap().write_all(b"{\"schemaVersion\":1,\"ti").unwrap();
    codex.spawn("a");
    assert_has(&user.run(&["log"]).stderr, "skipped 1");
    assert_eq!(user.journalled("subagent_spawn", &["taskName"]), ["a"]);
}

#[test]
fn old_sessions_and_journals_are_pruned_when_a_session_starts() {
    let user = User::new().with_config("retention_days = 7");
    opted_in(&user);
    let old = [user.session_folder(), user.write(user.state_folder().join("journal/2020-01-01.jsonl"), "")];
    old.iter().for_each(|path| age(path, 8));
    Codex::with_id(&user, "new").send("SessionStart", json!({ "source": "startup" })).assert_silent();
    assert!(old.iter().all(|path| !path.exists()));
    assert!(user.session_folder().exists() && !user.journal().is_empty());
}

fn age(path: &Path, days: u64) {
    File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(days * 24 * 3600)).unwrap();
}

#[test]
fn a_session_that_is_resumed_after_forty_days_is_kept() {
    let user = User::new();
    let codex = Codex::new(&user);
    codex.prompt("+agents=session go");
    age(&user.session_folder(), 40);
    codex.send("SessionStart", json!({ "source": "resume" }));
    codex.prompt("go on");
    assert_eq!(codex.admits(3), 2);
}

#[test]
fn many_old_sessions_go_a_few_at_a_time_and_one_in_use_stays() {
    let user = User::new();
    let sessions = user.state_folder().join("sessions");
    for n in 0..100 {
        age(user.write(sessions.join(format!("codex-{n}/lock")), "").parent().unwrap(), 40);
    }
    let held = File::open(sessions.join("codex-7/lock")).unwrap();
    held.lock().unwrap();
    let codex = Codex::new(&user);
    let left = ["SessionStart", "Stop", "Stop", "Stop"].map(|event| {
        codex.send(event, json!({}));
        files_in(&sessions).len()
    });
    assert_eq!(left, [69, 37, 5, 2]);
    assert!(sessions.join("codex-7").exists());
}

#[test]
fn the_end_of_a_long_journal_is_shown_without_reading_the_rest() {
    let user = User::new();
    let entry = |n: usize| {
        let (verdict, message) = (if n.is_multiple_of(900) { "deny" } else { "note" }, "m".repeat(n % 7 * n % 500));
        let entry = json!({
            "schemaVersion": 1, "time": "2026-01-01T00:00:00Z", "client": "codex", "session": "s", "turn": n,
            "event": "e", "verdict": verdict, "component": "c", "rule": "r", "message": message,
        });
        format!("{entry}\n")
    };
    let day = |lines: std::ops::Range<usize>| lines.map(entry).collect::<String>();
    user.write(user.state_folder().join("journal/2026-01-01.jsonl"), format!("damaged\n{}", day(0..1000)));
    user.write(user.state_folder().join("journal/2026-01-02.jsonl"), day(1000..2000) + "{\"torn");
    let last = |options: &[&str]| {
        let ran = user.run(&[&["log", "--json", "-n"], options].concat());
        let turn = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["turn"].as_u64().unwrap();
        (ran.stdout.lines().map(turn).collect::<Vec<_>>(), ran.stderr.contains("damaged"))
    };
    for count in [0, 5, 1000, 1200] {
        assert_eq!(last(&[&count.to_string()]), ((2000 - count..2000).collect(), false));
    }
    assert_eq!(last(&["9", "--verdict", "deny"]), (vec![0, 900, 1800], true));
}
