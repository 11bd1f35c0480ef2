//! What a command leaves of the user's files: every byte that it has no reason to change, and their owner.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};

use crate::support::{User, assert_has, files_in, incident, is_root, succeed};

#[test]
fn our_own_files_keep_their_byte_order_mark_and_line_endings() {
    let user = User::new();
    let config = user.write(".config/subwarden/config.toml", "\u{feff}# mine\n[budget]\r\nmax_children = 3\r\n");
    succeed(&user, &["install", "--client", "claude-code", "--exempt-roles"]);
    assert_eq!(
        user.read(config),
        "\u{feff}# mine\n[budget]\r\nmax_children = 3\r\nexempt_roles = [\"Explore\", \"Plan\"]\r\nmax_exempt_children = 4\r\n"
    );
    let lock = user.write(".config/subwarden/plugins.lock", "\u{feff}# mine\r\nversion = 1\r\n");
    succeed(&user, &["plugin", "disable", "rule-drift"]);
    assert_eq!(user.read(lock), "\u{feff}# mine\r\nversion = 1\r\ndisabled = [\"rule-drift\"]\r\n");
}

/// Installs with the caps, makes `edit`, and uninstalls. The file must be the original with that edit.
#[track_caller]
fn assert_only_their_edit_stays(client: &str, path: &str, original: &str, edit: (&str, &str)) {
    let user = User::new();
    user.write(path, original);
    succeed(&user, &["install", "--client", client, "--native-caps"]);
    // A second install must remember what the first one found.
    succeed(&user, &["install", "--client", client, "--native-caps"]);
    assert_ne!(user.read(path), original);
    user.write(path, user.read(path).replace(edit.0, edit.1));
    succeed(&user, &["uninstall", "--client", client]);
    assert_eq!(user.read(path), original.replace(edit.0, edit.1));
}

#[test]
fn mixed_line_endings_stay_as_they_are_inside_strings_too() {
    let toml = "model = 'dark'\r\nnotes = \"\"\"\none\r\ntwo\nthree\"\"\"\n\n[other]\r\nkey = 1\n";
    assert_only_their_edit_stays("codex", ".codex/config.toml", toml, ("dark", "light"));
    let json = "{\r\n  \"theme\": \"dark\",\n  \"env\": {\n    \"A\": \"1\"\r\n  }\n}\r\n";
    assert_only_their_edit_stays("claude-code", ".claude/settings.json", json, ("dark", "light"));
}

#[test]
fn uninstall_leaves_the_empty_lists_and_sections_that_the_user_had() {
    for (client, path, original) in [
        (
            "claude-code",
            ".claude/settings.json",
            "{\n  \"hooks\": {\n    \"Stop\": []\n  },\n  \"theme\": \"dark\"\n}\n",
        ),
        ("claude-code", ".claude/settings.json", "{\n  \"hooks\": {},\n  \"env\": {},\n  \"theme\": \"dark\"\n}\n"),
        ("codex", ".codex/hooks.json", "{\n  \"hooks\": {\n    \"Stop\": [],\n    \"dark\": []\n  }\n}\n"),
        ("codex", ".codex/config.toml", "model = 'dark'\n\n[agents]\n"),
        ("codex", ".codex/config.toml", "model = 'dark'\n\n[agents]"),
        ("copilot", ".copilot/settings.json", "{\n  \"subagents\": {\n    // mine\n  },\n  \"theme\": \"dark\"\n}\n"),
    ] {
        assert_only_their_edit_stays(client, path, original, ("dark", "light"));
    }
}

#[test]
fn uninstall_leaves_a_comment_that_the_user_put_among_our_caps() {
    for (client, path, original, (ours, commented)) in [
        ("copilot", ".copilot/settings.json", "{}", ("\"subagents\": {", "\"subagents\": {\n    // mine")),
        ("codex", ".codex/config.toml", "", ("[agents]", "[agents]\n# mine")),
        ("codex", ".codex/config.toml", "", ("[agents]", "[agents] # mine")),
    ] {
        let user = User::new();
        user.write(path, original);
        succeed(&user, &["install", "--client", client, "--native-caps"]);
        user.write(path, user.read(path).replace(ours, commented));
        succeed(&user, &["uninstall", "--client", client]);
        assert_has(&user.read(path), " mine");
        assert!(!user.read(path).contains("max"), "{}", user.read(path));
    }
}

#[test]
fn an_install_as_root_leaves_everything_to_the_user() {
    if !is_root() {
        return eprintln!("skipped: only root can write files for another user");
    }
    let user = User::new();
    user.write(".claude/settings.json", "{}");
    let all = || walkdir::WalkDir::new(&user.home).into_iter().map(|entry| entry.unwrap().into_path());
    all().for_each(|path| chown(path, Some(1234), Some(567)).unwrap());
    succeed(&user, &["install", "--client", "claude-code,codex,copilot", "--exempt-roles", "--native-caps"]);
    for path in all() {
        let found = path.metadata().unwrap();
        assert_eq!((found.uid(), found.gid()), (1234, 567), "{}", path.display());
    }
}

#[test]
fn a_report_that_cannot_be_written_leaves_the_old_one() {
    let user = User::new();
    let report = user.write("reports/audit.json", "the old report");
    std::os::unix::fs::symlink(&report, user.project.join("linked.json")).unwrap();
    let arguments = ["audit", "--no-cache", "--json=linked.json", &incident()];
    let ran = user.feed_limited("-f 1", &arguments, b"");
    assert_eq!((ran.code, user.read(&report).as_str()), (Some(2), "the old report"), "{ran:#?}");
    assert_eq!(files_in(report.parent().unwrap()).len(), 1, "no temporary file is left");
    assert_eq!(user.run(&arguments).code, Some(0));
    assert_has(&user.read(report), "schemaVersion");
    assert!(fs::symlink_metadata(user.project.join("linked.json")).unwrap().is_symlink());
    assert_has(&user.run(&["audit", "--json=/dev/stdout", &incident()]).stdout, "schemaVersion");
}
