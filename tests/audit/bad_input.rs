//! What real folders hold beside clean logs.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::rollout::Rollout;
use super::{edit, lines, text_of};
use crate::support::{User, assert_has, columns, fixture, records};

const FANOUTS: [&str; 4] =
    ["codex/rollouts/fanout", "codex/rollouts/legacy-0.145", "claude-code/logs/fanout", "copilot/logs/fanout"];

fn sorted_keys(mut value: Value) -> Value {
    value.sort_all_objects();
    value
}

#[test]
fn logs_as_other_programs_save_them_give_the_same_audit() {
    let rewrite = |text: &str, line: fn(Value) -> String| {
        text.lines().map(|old| line(serde_json::from_str(old).unwrap()) + "\n").collect::<String>()
    };
    let changes: [&dyn Fn(String) -> String; 5] = [
        &|text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        &|text| text.trim_end().to_owned(),
        &|text| format!("\n{}\n", text.replace('\n', "\n\n")),
        &|text| rewrite(&text, |record| format!("{record:#}").replace('\n', " ")),
        &|text| rewrite(&text, |record| sorted_keys(record).to_string()),
    ];
    for folder in FANOUTS {
        let user = User::new();
        user.copy(folder, "my project");
        let clean = user.audit(&["."]);
        for (number, change) in changes.iter().enumerate() {
            user.copy(folder, "my project")
                .iter()
                .filter(|log| !log.ends_with("workspace.yaml"))
                .for_each(|log| edit(log, change));
            assert_eq!(user.audit(&["."]), clean, "{folder}, change {number}");
        }
    }
}

#[test]
fn a_torn_last_line_or_a_damaged_one_only_adds_a_warning() {
    let user = User::new();
    let log = Rollout::root("Go.").request(100, 0).request(200, 0).request(400, 0).save(&user);
    let whole = fs::read_to_string(&log).unwrap();
    fs::write(&log, &whole[..whole.len() - 3]).unwrap();
    let audit = user.audit(&[]);
    assert_eq!((&audit["summary"]["totalTokens"], &audit["skipped"]), (&json!(320), &json!([])));
    assert_eq!(columns(&audit["warnings"], &["reason"]), ["its last line is half written, and was left out"]);

    // A client that died within a number, and was started again.
    let (before, after) = whole.split_once("\"input_tokens\":200").unwrap();
    fs::write(&log, format!("{before}\"input_tokens\":2{}\0\0\0\n", after.split_once('\n').unwrap().1)).unwrap();
    let audit = user.audit(&[]);
    assert_eq!(audit["summary"]["totalTokens"], 110 + 410, "the record that follows the tear is kept");
    assert_has(&columns(&audit["warnings"], &["reason"])[0], "2 lines, from line 5, are damaged");
}

#[test]
fn a_bad_file_is_listed_with_its_reason_and_the_rest_is_read() {
    let user = User::new();
    let log = Rollout::root("Go.").request(100, 0).save(&user);
    let (folder, text) = (log.parent().unwrap(), fs::read_to_string(&log).unwrap());
    let compressed =
        fs::read(user.copy("codex/rollouts/session-fork/archived_sessions", "elsewhere").remove(0)).unwrap();
    let utf16 = [0xff, 0xfe].into_iter().chain(text.encode_utf16().flat_map(u16::to_le_bytes)).collect();
    for (name, content) in [
        ("binary.jsonl", (0..=255).cycle().take(300_000).collect()),
        ("cut.jsonl.zst", compressed[..compressed.len() / 2].to_vec()),
        ("deep.jsonl", format!("{{\"a\":{}", "[".repeat(1_000_000)).into_bytes()),
        ("empty.jsonl", Vec::new()),
        ("headless.jsonl", text.split_once('\n').unwrap().1.into()),
        ("other.jsonl", b"{\"type\":\"purchase\",\"payload\":{}}\n".to_vec()),
        ("wide.jsonl", utf16),
    ] {
        fs::write(folder.join(name), content).unwrap();
    }
    assert!(Command::new("mkfifo").arg(folder.join("pipe.jsonl")).status().unwrap().success());
    std::os::unix::fs::symlink(folder, folder.join("loop")).unwrap();
    std::os::unix::fs::symlink("nowhere", folder.join("link.jsonl")).unwrap();

    let audit = user.audit(&[]);
    assert_eq!(audit["summary"]["totalTokens"], 110);
    let skipped = columns(&audit["skipped"], &["path", "reason"]).join("\n").replace(&text_of(folder), "");
    insta::assert_snapshot!(skipped);
    assert_eq!(fs::read_to_string(log).unwrap(), text);
}

#[test]
fn what_a_client_keeps_beside_its_logs_is_not_listed() {
    let user = User::new();
    user.copy("copilot/logs/plain", ".copilot");
    user.write(".copilot/session-state/x/checkpoints/index.md", "");
    user.write(".claude/projects/p/s/tool-results/out.txt", "");
    user.write(".claude/projects/p/memory/MEMORY.md", "");
    assert_eq!(user.audit(&[])["skipped"], json!([]));
}

#[test]
fn compressed_files_are_read_to_their_last_frame_and_yield_to_their_plain_form() {
    let user = User::new();
    let log = Rollout::root("Go.").request(100, 0).request(200, 0).save(&user);
    let text = fs::read_to_string(&log).unwrap();
    let frame = |part: &[u8]| ruzstd::encoding::compress_to_vec(part, ruzstd::encoding::CompressionLevel::Fastest);
    // `pzstd` writes a skippable frame before each frame of data.
    let frame = |part| [&b"\x50\x2a\x4d\x18\x04\0\0\0note"[..], &frame(part)].concat();
    fs::write(log.with_extension("jsonl.zst"), text.as_bytes().chunks(300).flat_map(frame).collect::<Vec<_>>())
        .unwrap();
    fs::write(&log, lines(records(&log).into_iter().take(4))).unwrap();
    assert_eq!(user.audit(&[])["summary"]["totalTokens"], 110);
    fs::remove_file(log).unwrap();
    assert_eq!(user.audit(&[])["summary"]["totalTokens"], 320);
}

#[test]
fn a_folder_is_walked_once_however_many_links_lead_to_it() {
    let user = User::new();
    for level in 0..30 {
        let folder = user.write(format!("levels/{level}/notes.txt"), "").with_file_name("");
        for link in ["a", "b"].into_iter().filter(|_| level < 29) {
            std::os::unix::fs::symlink(format!("../{}", level + 1), folder.join(link)).unwrap();
        }
    }
    assert_eq!(user.audit(&["../levels/0"])["skipped"].as_array().unwrap().len(), 30);
}

#[test]
fn a_huge_line_keeps_the_usage_that_follows_its_text() {
    let user = User::new();
    let huge = "a \\\"quoted\\\" \\u00e9 \\\\ 中文 ".repeat(400_000);
    edit(&user.copy("claude-code/logs/plain", ".claude")[0], |text| {
        text.replace(
            "\"content\":[{\"type\":\"text\",\"text\":\"",
            &format!("\"content\":[{{\"type\":\"text\",\"text\":\"{huge}"),
        )
    });
    let audit = user.audit(&[]);
    assert_eq!((&audit["summary"]["totalTokens"], &audit["warnings"]), (&json!(19_686), &json!([])));
}

#[test]
fn a_prompt_too_long_to_hold_leaves_the_opt_in_unknown() {
    let user = User::new();
    Rollout::root(&format!("{} +agents", "word ".repeat(1_000_000))).spawn("a", json!({})).save(&user);
    Rollout::child("a").save(&user);
    assert_eq!(columns(&user.audit(&[])["threads"], &["activationMode", "findings"]), ["null []", "null []"]);
}

#[test]
fn threads_that_name_each_other_as_parents_and_absurd_counts_are_still_reported() {
    let user = User::new();
    for (name, parent) in [("a", "b"), ("b", "a"), ("c", "c")] {
        let log = Rollout::child(name).request(u64::MAX, 0).request(u64::MAX, 0).save(&user);
        edit(&log, |text| text.replace("\"parent_thread_id\":\"root\"", &format!("\"parent_thread_id\":\"{parent}\"")));
    }
    assert_eq!(columns(&user.audit(&[])["threads"], &["threadId"]), ["c", "a", "b"]);
    assert_eq!(user.run(&["audit"]).code, Some(0));
    assert_eq!(user.run(&["simulate"]).code, Some(0));
}

#[test]
fn a_missing_path_is_an_error_and_an_empty_home_is_not() {
    let user = User::new();
    let missing = user.run(&["audit", "nowhere", &text_of(&fixture("incident"))]);
    assert_eq!((missing.code, missing.stdout.as_str()), (Some(2), ""));
    assert_has(&missing.stderr, "cannot read nowhere");
    let empty = user.run(&["audit", "--json"]);
    assert_eq!((empty.code, &empty.json()["threads"]), (Some(0), &json!([])));
    assert_has(&empty.stderr, "there are no session logs in");
}

#[test]
fn records_with_no_time_keep_their_tokens_and_joined_records_draw_a_warning() {
    for (folder, tokens) in
        [("codex/rollouts/plain", 5_440), ("claude-code/logs/plain", 19_686), ("copilot/logs/plain", 19_014)]
    {
        let user = User::new();
        let log = user.copy(folder, "my project").remove(0);
        edit(&log, |text| text.replace("\"timestamp\"", "\"other\""));
        assert_eq!(user.audit(&["."])["summary"]["totalTokens"], tokens, "{folder}");
        edit(&log, |text| text.replace('\n', "\r"));
        assert_has(&user.run(&["audit", "."]).stdout, "line 1 is damaged");
    }
}
