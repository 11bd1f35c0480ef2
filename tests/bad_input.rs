//! Broken input, storage and caches. Each call ends with exit code 0, and the next one works.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::json;

use crate::support::codex::{Codex, opted_in};
use crate::support::{BINARY, Ran, User, assert_has, files_in, files_under, merged};

const HOOK: [&str; 3] = ["hook", "--client", "codex"];

fn spawn_payload(codex: &Codex) -> Vec<u8> {
    codex.payload("PreToolUse", Codex::spawn_fields("a", json!({}))).to_string().into_bytes()
}

#[test]
fn unreadable_input_is_journalled_and_changes_nothing() {
    let user = User::new();
    let codex = opted_in(&user);
    let spawn = spawn_payload(&codex);
    let oversized = [br#"{"prompt":""#.as_slice(), &vec![b'a'; 64 << 20], b"\"}"].concat();
    let cases: [(&[u8], &str); 9] = [
        (b"", "no input"),
        (b"not json", "not a JSON object"),
        (b"[1]", "not a JSON object"),
        (b"\xff\xfe{\0}\0", "not a JSON object"),
        (b"{}", "no `hook_event_name`"),
        (br#"{"hook_event_name":"Stop","session_id":7}"#, "no `session_id`"),
        (&spawn[..spawn.len() / 2], "not valid JSON"),
        (&[b"{\"a\":".as_slice(), &[b'['; 100_000]].concat(), "not valid JSON"),
        (&oversized, "larger than 64 MiB"),
    ];
    for (input, cause) in cases {
        let ran = user.feed(&HOOK, input);
        assert_eq!((ran.code, ran.stdout.as_str()), (Some(0), ""), "{cause}");
        assert_has(&ran.stderr, cause);
    }
    assert_eq!(user.journalled("error", &["rule"]), ["bad-input"; 9]);
    assert_eq!(codex.admits(3), 2);
}

#[test]
fn odd_but_readable_input_is_still_judged() {
    let user = User::new();
    let codex = Codex::new(&user);
    let plain = spawn_payload(&codex);
    user.feed(&HOOK, &["\u{feff}".as_bytes(), &plain, b"\r\n"].concat()).assert_denied("has not asked");
    let torn_emoji = String::from_utf8(plain).unwrap().replace("gAAAAAsealed", r"\ud83d");
    user.feed(&HOOK, torn_emoji.as_bytes()).assert_denied("has not asked");
    let strange =
        json!({ "new_field": [1], "model": { "id": 5 }, "cwd": null, "transcript_path": 3, "tool_input": "text" });
    codex.send("PreToolUse", merged(Codex::spawn_fields("a", json!({})), strange)).assert_denied("has not asked");
    codex.send("EventOfTheFuture", json!({})).assert_silent();
}

#[test]
fn a_bad_command_line_still_exits_zero() {
    let user = User::new();
    for (arguments, cause) in [
        (&["hook"][..], "--client"),
        (&["hook", "--client", "codex", "--nonsense"], "--nonsense"),
        (&["hook", "--client", "nobody"], "no adapter for the client \"nobody\""),
    ] {
        let ran = user.run(arguments);
        assert_eq!((ran.code, ran.stdout.as_str()), (Some(0), ""));
        assert_has(&ran.stderr, cause);
    }
}

#[test]
fn input_that_never_closes_is_judged_on_what_arrived() {
    let user = User::new();
    for input in [spawn_payload(&Codex::new(&user)), Vec::new()] {
        let mut child = user.command(&HOOK).spawn().unwrap();
        let mut held_open = child.stdin.take().unwrap();
        held_open.write_all(&input).unwrap();
        let ran = Ran::from(child.wait_with_output().unwrap());
        assert_eq!((ran.code, ran.is_denied()), (Some(0), !input.is_empty()));
    }
}

#[test]
fn a_session_id_cannot_lead_out_of_the_state_folder() {
    let user = User::new();
    for id in ["../../../../escaped", "/etc/escaped", "..\\..\\escaped", "nul\0byte", &"long".repeat(5000)] {
        let codex = Codex::with_id(&user, id);
        codex.prompt("+agents go");
        assert_eq!(codex.admits(3), 2, "{id:.40}");
    }
    assert!(files_under(&user.home).iter().all(|file| file.starts_with(user.state_folder())));
    assert_eq!(files_in(&user.state_folder().join("sessions")).len(), 5);
}

#[test]
fn a_transcript_path_cannot_lead_to_other_files() {
    let user = User::new();
    let codex = opted_in(&user);
    let fifo = user.home.join(".codex/sessions/pipe.jsonl");
    fs::create_dir_all(fifo.parent().unwrap()).unwrap();
    assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());
    let outside = user.write("outside.jsonl", "{\"type\":\"turn_context\",\"payload\":{\"effort\":\"high\"}}\n");
    user.write(".config/subwarden/config.toml", "budget.max_effort = 'low'");
    for (name, path) in
        [("a", fifo), ("b", user.home.join(".codex/sessions/../../").join(outside.file_name().unwrap()))]
    {
        codex
            .send("PreToolUse", merged(Codex::spawn_fields(name, json!({})), json!({ "transcript_path": path })))
            .assert_silent();
    }
}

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

    let open = on_a_full_disk(&user, &spawn_payload(&codex));
    assert_has(&open.assert_passed().user_message(), "cannot write");
    assert_has(&open.stderr, "cannot write the journal");
    user.write(".config/subwarden/config.toml", "on_error = 'deny'");
    on_a_full_disk(&user, &spawn_payload(&codex)).assert_denied("could not be checked");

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
    let ran = Ran::feeding(hook.spawn().unwrap(), &spawn_payload(&codex));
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
    holder.stdin.take().unwrap().write_all(&spawn_payload(&codex)).unwrap();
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
