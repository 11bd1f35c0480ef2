//! Broken input. Each call ends with exit code 0, and the next one works.

use std::fs::{self};
use std::io::Write;
use std::process::Command;

use serde_json::json;

use crate::support::codex::{Codex, HOOK, opted_in};
use crate::support::{User, assert_has, files_in, files_under, merged, wait_until};

#[test]
fn unreadable_input_is_journalled_and_changes_nothing() {
    let user = User::new();
    let codex = opted_in(&user);
    let spawn = codex.spawn_payload();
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
    let plain = codex.spawn_payload();
    user.feed(&HOOK, &["\u{feff}".as_bytes(), &plain, b"\r\n"].concat()).assert_denied_by("no-opt-in");
    let torn_emoji = String::from_utf8(plain).unwrap().replace("gAAAAAsealed", r"\ud83d");
    user.feed(&HOOK, torn_emoji.as_bytes()).assert_denied_by("no-opt-in");
    let strange =
        json!({ "new_field": [1], "model": { "id": 5 }, "cwd": null, "transcript_path": 3, "tool_input": "text" });
    codex.send("PreToolUse", merged(Codex::spawn_fields("a", json!({})), strange)).assert_denied_by("no-opt-in");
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
    for input in [Codex::new(&user).spawn_payload(), Vec::new()] {
        let mut child = user.command(&HOOK).spawn().unwrap();
        let mut held_open = child.stdin.take().unwrap();
        held_open.write_all(&input).unwrap();
        let ran = user.wait(child);
        assert_eq!((ran.code, ran.is_denied()), (Some(0), !input.is_empty()));
    }
}

#[test]
fn a_payload_that_pauses_after_a_brace_is_read_to_its_end() {
    let user = User::new();
    let payload = String::from_utf8(Codex::new(&user).spawn_payload()).unwrap().replace("sealed", "} sealed");
    let mut child = user.command(&HOOK).spawn().unwrap();
    let mut held_open = child.stdin.take().unwrap();
    for piece in payload.split_inclusive('}') {
        held_open.write_all(piece.as_bytes()).unwrap();
        wait_until(|| rustix::io::ioctl_fionread(&held_open).unwrap() == 0);
    }
    user.wait(child).assert_denied_by("no-opt-in");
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
