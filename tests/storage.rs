//! Broken storage and caches, and pruning. Each call ends with exit code 0, and the next one works.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::codex::{Codex, HOOK, opted_in};
use crate::support::{BINARY, Ran, User, assert_has, files_in};

/// Runs a hook that can create files but put nothing in them, as on a full disk.
fn on_a_full_disk(user: &User, payload: &[u8]) -> Ran {
    let mut shell = user.program("/bin/sh");
    shell.args(["-c", "trap '' XFSZ; ulimit -f 0; exec \"$0\" hook --client codex", BINARY]);
    Ran::feeding(shell.spawn().unwrap(), payload)
}

#[test]
fn on_a_full_disk_the_verdict_stands_and_nothing_is_lost() {
    let user = User::new();
    let codex = opted_in(&user);
    codex.spawn("first").assert_passed();
    let before = fs::read(user.session_folder().join("state.json")).unwrap();

    let open = on_a_full_disk(&user, &codex.spawn_payload());
    assert_has(&open.assert_passed().user_message(), "cannot write");
    assert_has(&open.stderr, "cannot write the journal");
    user.write(".config/subwarden/config.toml", "on_error = 'deny'");
    on_a_full_disk(&user, &codex.spawn_payload()).assert_denied("could not be checked");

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
    codex.spawn("a").assert_denied("has not asked");
}

#[test]
fn with_no_usable_state_folder_the_gate_stays_shut_and_the_user_is_told() {
    let user = User::new();
    let codex = Codex::new(&user);
    let obstacle = user.write(user.state_folder(), "a file, where the folder should be");
    assert_has(&codex.prompt("+agents go").user_message(), "opt-ins and counts are not remembered");
    codex.spawn("a").assert_denied("has not asked");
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
    let ran = Ran::feeding(hook.spawn().unwrap(), &codex.spawn_payload());
    assert_has(&ran.assert_passed().user_message(), "permission denied");
    fs::set_permissions(&folder, Permissions::from_mode(0o700)).unwrap();
    assert_eq!(codex.admits(3), 2);
}

#[test]
fn a_corrupt_state_file_is_put_aside() {
    for garbage in [&b""[..], b"{\"schemaVersion\":1,\"sess", b"\0\xff", b"{\"schemaVersion\":1}"] {
        let user = User::new();
        let codex = opted_in(&user);
        fs::write(user.session_folder().join("state.json"), garbage).unwrap();
        assert_has(&codex.spawn("a").assert_denied("has not asked").user_message(), "state was damaged");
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
fn a_process_killed_while_it_holds_the_lock_frees_it() {
    let user = User::new().with_probe(crate::support::guests::PROBE_MANIFEST);
    let codex = opted_in(&user);
    user.tell_probe("sleep", "3600000", "");
    let mut holder = user.command(&HOOK).spawn().unwrap();
    holder.stdin.take().unwrap().write_all(&codex.spawn_payload()).unwrap();
    let lock = user.session_folder().join("lock");
    while File::open(&lock).unwrap().try_lock().is_ok() {
        assert!(holder.try_wait().unwrap().is_none(), "it ended without taking the lock");
        std::thread::sleep(std::time::Duration::from_millis(5));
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
    assert_has(&codex.spawn("c").assert_denied("budget of 2").user_message(), "another process holds");
}

#[test]
fn a_damaged_or_open_cache_entry_is_compiled_again_not_run() {
    let user = User::new().with_own_cache();
    let codex = Codex::new(&user);
    codex.spawn("warm").assert_denied("has not asked");
    let folder = user.cache.join("subwarden/components");
    let entries = files_in(&folder).into_iter().filter(|file| file.extension().unwrap() == "cwasm");
    let entry = entries.min_by_key(|file| file.metadata().unwrap().len()).unwrap();
    let good = fs::read(&entry).unwrap();
    let mut flipped = good.clone();
    flipped[good.len() / 3] ^= 0xff;
    for (bytes, mode) in [(&good[..good.len() / 2], 0o600), (&flipped, 0o600), (&good, 0o666)] {
        fs::write(&entry, bytes).unwrap();
        fs::set_permissions(&entry, Permissions::from_mode(mode)).unwrap();
        codex.spawn("a").assert_denied("has not asked");
        assert!(fs::read(&entry).unwrap() == good && entry.metadata().unwrap().permissions().mode() & 0o777 == 0o600);
    }
    let owner = |file: &std::path::Path| std::os::unix::fs::MetadataExt::uid(&file.metadata().unwrap());
    if std::os::unix::fs::chown(&entry, Some(owner(&folder) + 1), None).is_ok() {
        codex.spawn("a").assert_denied("has not asked");
        assert_eq!(owner(&entry), owner(&folder), "another user's entry is replaced");
    } else {
        eprintln!("skipped: only root can give a cache entry to another user");
    }
    fs::set_permissions(&folder, Permissions::from_mode(0o777)).unwrap();
    assert_has(&codex.spawn("a").assert_denied("has not asked").user_message(), "other users can write to it");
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
    for path in &old {
        let long_ago = std::time::SystemTime::now() - std::time::Duration::from_secs(8 * 24 * 3600);
        File::open(path).unwrap().set_modified(long_ago).unwrap();
    }
    Codex::with_id(&user, "new").send("SessionStart", json!({ "source": "startup" })).assert_silent();
    assert!(old.iter().all(|path| !path.exists()));
    assert!(user.session_folder().exists() && !user.journal().is_empty());
}
