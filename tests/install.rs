//! `install` and `uninstall`.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::Value;
use subwarden::setup::Plan;
use subwarden_runtime::Adapter;

use crate::support::{User, assert_has, files_in, files_under, succeed};

/// Settings as people have them: other hooks, odd layout, CRLF, a byte order mark, comments.
const THEIRS: [(&str, &str); 5] = [
    (
        ".codex/hooks.json",
        r#"{"hooks":{"PreToolUse":[{"matcher":"Bash","hooks":[{"type":"command","command":"theirs"}]}],"Stop":[]}}"#,
    ),
    (".codex/config.toml", "\u{feff}# mine\r\nmodel = 'x'\r\n\r\n[agents]\r\nmax_threads   = 6 # plenty\r\n"),
    (
        ".claude/settings.json",
        "\u{feff}{\r\n\t\"z\": 1.50,\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [{ \"hooks\": [{ \"type\": \"command\", \"command\": \"theirs \\u00e8\" }] }]\r\n\t},\r\n\t\"a\": {}\r\n}",
    ),
    (".copilot/settings.json", "// mine\n{\n    \"subagents\": { \"maxDepth\": 4 }, // deep\n}\n"),
    (".copilot/hooks/theirs.json", r#"{"version":1,"hooks":{"preToolUse":[{"type":"command","bash":"theirs"}]}}"#),
];

pub fn furnished() -> User {
    let user = User::new();
    for (path, content) in THEIRS {
        user.write(path, content);
    }
    user
}

/// Every file of the user's but our own state.
fn contents(user: &User) -> BTreeMap<PathBuf, String> {
    let theirs = files_under(&user.home).into_iter().filter(|file| !file.starts_with(user.state_folder()));
    theirs.map(|file| (file.clone(), user.read(file))).collect()
}

fn json_at(user: &User, path: &str) -> Value {
    serde_json::from_str(user.read(path).trim_start_matches('\u{feff}')).unwrap()
}

#[test]
fn install_then_uninstall_gives_back_the_original_bytes() {
    for options in [&[][..], &["--native-caps"], &["--force-policy"]] {
        let user = furnished();
        let before = contents(&user);
        succeed(&user, &["install"]);
        succeed(&user, &[&["install"], options].concat());
        let installed = contents(&user);
        assert_ne!(installed, before);
        assert_has(&succeed(&user, &[&["install"], options].concat()).stdout, "Nothing to change");
        assert_eq!(contents(&user), installed);
        succeed(&user, &["uninstall"]);
        assert_eq!(contents(&user), before, "{options:?}");
    }
}

#[test]
fn an_extension_and_a_plugin_leave_no_byte_or_folder_behind() {
    let user = User::new();
    user.write(".gemini/settings.json", "{} // mine");
    user.put(".gemini/settings.json", THEIRS[2].1);
    user.write(".config/opencode/plugins/theirs.js", "export const Theirs = async () => ({})");
    let before = contents(&user);
    for scope in ["user", "project"] {
        succeed(&user, &["install", "--scope", scope]);
    }
    assert_eq!(contents(&user).len(), before.len() + 4);
    for scope in ["user", "project"] {
        succeed(&user, &["uninstall", "--scope", scope]);
    }
    assert_eq!(contents(&user), before);
    assert!(!user.home.join(".gemini/extensions").exists() && !user.project.join(".opencode").exists());
}

#[test]
fn other_hooks_keep_their_places_and_the_file_its_style() {
    let user = furnished();
    succeed(&user, &["install", "--force-policy"]);
    let codex = json_at(&user, ".codex/hooks.json");
    assert_eq!(codex["hooks"]["PreToolUse"][0]["hooks"][0]["command"], "theirs");
    assert_has(codex["hooks"]["PreToolUse"][1]["hooks"][0]["command"].as_str().unwrap(), "--managed-by subwarden");
    assert_eq!(user.read(".codex/config.toml"), THEIRS[1].1.replace('6', "2"));

    let claude = user.read(".claude/settings.json");
    assert!(claude.starts_with("\u{feff}{\r\n\t\"z\": 1.50,\r\n") && claude.contains("theirs \\u00e8"), "{claude}");
    assert_eq!(claude.matches('\n').count(), claude.matches("\r\n").count());
    assert_eq!(
        json_at(&user, ".claude/settings.json").as_object().unwrap().keys().collect::<Vec<_>>(),
        ["z", "hooks", "a", "env"]
    );
    assert_has(&user.read(".copilot/settings.json"), "// deep");
}

#[test]
fn uninstall_keeps_what_changed_since_and_restores_the_caps() {
    let user = furnished();
    succeed(&user, &["install", "--force-policy"]);
    let approval = "\r\n[hooks.state.x]\r\ntrusted_hash = 'y'\r\n";
    user.write(".codex/config.toml", user.read(".codex/config.toml") + approval);
    user.write(
        ".claude/settings.json",
        user.read(".claude/settings.json").replace("1.50", "7").replace("DEPTH\": \"1\"", "DEPTH\": \"5\""),
    );
    user.write(".copilot/hooks/subwarden.json", user.read(".copilot/hooks/subwarden.json") + "\n");
    succeed(&user, &["uninstall"]);
    assert_eq!(user.read(".codex/config.toml"), THEIRS[1].1.to_owned() + approval);
    let expected = serde_json::json!({
        "z": 7,
        "hooks": { "Stop": [{ "hooks": [{ "type": "command", "command": "theirs è" }] }] },
        "a": {},
        "env": { "CLAUDE_CODE_MAX_SUBAGENT_SPAWN_DEPTH": "5" },
    });
    assert_eq!(json_at(&user, ".claude/settings.json"), expected);
    assert!(!user.home.join(".copilot/hooks/subwarden.json").exists());
}

#[test]
fn an_outdated_or_doubled_entry_is_replaced_in_its_place() {
    let user = User::new();
    let old = r#"{"type":"command","command":"/old/subwarden hook --client codex --managed-by subwarden"}"#;
    let theirs = r#"{"type":"command","command":"theirs"}"#;
    user.write(
        ".codex/hooks.json",
        format!(r#"{{"hooks":{{"Stop":[{{"hooks":[{old}]}},{{"hooks":[{theirs},{old}]}}]}}}}"#),
    );
    succeed(&user, &["install"]);
    let text = user.read(".codex/hooks.json");
    assert_eq!((text.matches("/old/").count(), text.matches("--managed-by").count()), (0, 11));
    assert_eq!(json_at(&user, ".codex/hooks.json")["hooks"]["Stop"][1]["hooks"][0]["command"], "theirs");
    succeed(&user, &["uninstall"]);
    assert_eq!(
        json_at(&user, ".codex/hooks.json").to_string(),
        format!(r#"{{"hooks":{{"Stop":[{{"hooks":[{theirs}]}}]}}}}"#)
    );
}

#[test]
fn caps_are_proposed_or_kept_unless_asked_for() {
    let user = furnished();
    let told = succeed(&user, &["install"]).stdout;
    assert_has(&told, "Kept agents.max_threads = 6. To make it 2, add --force-policy.");
    assert_has(&told, "Proposed as a backstop: subagents.maxConcurrency = 2. To write it, add --native-caps.");
    assert_eq!([user.read(THEIRS[1].0), user.read(THEIRS[3].0)], [THEIRS[1].1, THEIRS[3].1]);
    succeed(&user, &["install", "--native-caps"]);
    let copilot = user.read(".copilot/settings.json");
    assert!(copilot.contains("\"maxDepth\": 4") && copilot.contains("\"maxConcurrency\": 2"), "{copilot}");
    assert_has(&succeed(&user, &["install", "--client", "copilot", "--subagent-model", "x"]).stdout, "no setting here");
}

#[test]
fn it_ends_by_saying_what_is_denied_and_offers_the_exemption() {
    let user = furnished().with_config("# mine\n[budget]\nmax_children = 3\n");
    let told = succeed(&user, &["install"]).stdout;
    for part in [
        "approve the hooks",
        "more than 3 in a turn",
        "put +agents in a prompt",
        "Explore (claude-code), Plan (claude-code).",
        "--exempt-roles",
    ] {
        assert_has(&told, part);
    }
    assert!(!user.read(".codex/config.toml").contains("trusted_hash"));
    succeed(&user, &["install", "--exempt-roles"]);
    assert_eq!(
        user.read(".config/subwarden/config.toml"),
        "# mine\n[budget]\nmax_children = 3\nexempt_roles = [\"Explore\", \"Plan\"]\nmax_exempt_children = 4\n"
    );
    assert!(!succeed(&user, &["install"]).stdout.contains("Explore"));
    assert_has(&succeed(&user.with_config("budget.mode = 'warn'"), &["install"]).stdout, "Nothing is denied");
}

#[test]
fn it_warns_when_the_client_will_not_run_hooks_and_refuses_an_unknown_effort() {
    let user = furnished().with_config("budget.exempt_roles = ['mine'] # why\n");
    user.write(".claude/settings.json", r#"{"disableAllHooks":true}"#);
    assert_has(&succeed(&user, &["install", "--exempt-roles"]).stdout, "settings.json turns hooks off");
    assert_has(&user.read(".config/subwarden/config.toml"), r#"['mine', "Explore", "Plan"] # why"#);
    assert_has(&user.run(&["install", "--client", "codex", "--subagent-effort", "bogus"]).stderr, "low, medium, high");
}

#[test]
#[cfg(target_os = "linux")]
fn in_a_terminal_it_asks_about_the_exemption() {
    for (answer, exempted) in [("\n", false), ("Yes\n", true)] {
        let user = furnished();
        let mut terminal = user.program("/usr/bin/script");
        terminal.env("PROGRAM", crate::support::BINARY).args([
            "--quiet",
            "--command",
            "\"$PROGRAM\" install",
            "/dev/null",
        ]);
        assert_has(&user.finish(terminal.spawn().unwrap(), answer.as_bytes()).stdout, "Exempt them? [y/N]");
        assert_eq!(user.home.join(".config/subwarden/config.toml").exists(), exempted);
    }
}

#[test]
fn a_dry_run_shows_a_diff_and_writes_nothing() {
    let user = furnished();
    let before = files_under(&user.home);
    let shown = succeed(&user, &["install", "--dry-run", "--force-policy", "--exempt-roles"]).stdout;
    for part in ["--- /dev/null", "-max_threads   = 6", "+max_threads   = 2", "+exempt_roles"] {
        assert_has(&shown, part);
    }
    assert_eq!((files_under(&user.home), user.read(THEIRS[1].0)), (before, THEIRS[1].1.to_owned()));
}

#[test]
fn it_backs_up_and_compiles_nothing() {
    let user = User::new().with_own_cache();
    user.write(THEIRS[0].0, THEIRS[0].1);
    succeed(&user, &["install"]);
    let [backup] = files_under(&user.state_folder().join("backups")).try_into().unwrap();
    assert_eq!(user.read(backup), THEIRS[0].1);
    assert!(!user.cache.exists());
}

#[test]
fn only_the_clients_present_are_touched() {
    let user = User::new();
    assert_has(&user.run(&["install"]).stderr, "found no client");
    fs::set_permissions(user.write("bin/copilot", ""), Permissions::from_mode(0o755)).unwrap();
    assert!(user.command(&["install"]).env("PATH", user.home.join("bin")).output().unwrap().status.success());
    assert!(user.home.join(".copilot/hooks/subwarden.json").exists() && !user.home.join(".claude").exists());
}

#[test]
fn a_project_install_stays_in_the_project_and_leaves_no_folders() {
    let user = furnished();
    let before = contents(&user);
    succeed(&user, &["install", "--scope", "project"]);
    let added: Vec<_> = contents(&user)
        .into_iter()
        .filter(|(file, text)| before.get(file) != Some(text))
        .map(|(file, _)| file)
        .collect();
    assert_eq!(
        added,
        [".claude/settings.json", ".codex/hooks.json", ".github/hooks/subwarden.json"]
            .map(|file| user.project.join(file))
    );
    succeed(&user, &["uninstall", "--scope", "project"]);
    assert_eq!(files_in(&user.project), [user.project.join(".git")]);

    symlink(user.home.join(".claude"), user.project.join(".claude")).unwrap();
    assert_has(
        &user.run(&["install", "--scope", "project", "--client", "claude-code"]).stderr,
        "leads out of the project",
    );
    assert_eq!(user.read(THEIRS[2].0), THEIRS[2].1);
}

#[test]
fn a_file_that_does_not_parse_is_named_with_its_line_and_left_alone() {
    for (path, content, message) in [
        (".claude/settings.json", &b"{\n  \"a\": 1\n  \"b\": 2\n}"[..], "settings.json:3:"),
        (".claude/settings.json", b"{\n// no comments here\n}", "settings.json:2:"),
        (".claude/settings.json", b"{\n\"hooks\": []\n}", "settings.json:2: \"hooks\" must be an object"),
        (
            ".claude/settings.json",
            b"{\"hooks\":{\"Stop\":[],\n\"Stop\":[]}}",
            "settings.json:2: \"Stop\" appears twice",
        ),
        (".claude/settings.json", b"[]", "settings.json:1: expected a JSON object"),
        (".claude/settings.json", b"\xff\xfe{\0}\0", "UTF-8"),
        (".codex/config.toml", b"a = 1\n\nb = ", "config.toml:3:"),
    ] {
        let user = furnished();
        let file = user.write(path, content);
        let ran = user.run(&["install"]);
        assert_eq!((ran.code, fs::read(&file).unwrap()), (Some(2), content.to_vec()));
        assert_has(&ran.stderr, file.to_str().unwrap());
        assert_has(&ran.stderr, message);
        assert!(user.home.join(".copilot/hooks/subwarden.json").exists(), "the other clients are done");
    }
}

#[test]
fn a_linked_settings_file_stays_a_link_and_keeps_its_permissions() {
    let user = User::new();
    let real = user.write("dotfiles/claude.json", "{}");
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    let link = user.home.join(".claude/settings.json");
    fs::create_dir(link.parent().unwrap()).unwrap();
    symlink(&real, &link).unwrap();
    for (command, has_hook) in [("install", true), ("uninstall", false)] {
        succeed(&user, &[command]);
        assert_eq!((link.is_symlink(), user.read(&real).contains("subwarden")), (true, has_hook));
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
}

#[test]
fn a_file_of_ours_that_was_moved_into_dotfiles_is_emptied_not_deleted() {
    let user = User::new();
    succeed(&user, &["install", "--client", "claude-code"]);
    let (link, real) = (user.home.join(".claude/settings.json"), user.home.join("claude.json"));
    fs::rename(&link, &real).and_then(|()| symlink(&real, &link)).unwrap();
    succeed(&user, &["uninstall"]);
    assert_eq!(json_at(&user, ".claude/settings.json").to_string(), "{}");
}

#[test]
fn a_file_changed_between_plan_and_write_stops_every_write() {
    let user = furnished();
    succeed(&user, &["install", "--force-policy"]);
    let host = user.host();
    let adapter = Adapter::start(&host, "codex", Instant::now() + Duration::from_secs(60)).unwrap();
    let plan = Plan::uninstall(&host, &adapter, &subwarden::setup::Place::User).unwrap();
    user.write(".codex/config.toml", "# written meanwhile");
    let before = contents(&user);
    assert_has(&plan.apply(&host).unwrap_err().to_string(), "config.toml changed after it was read");
    assert_eq!(contents(&user), before);
}

#[test]
fn a_path_that_an_upgrade_or_a_clean_up_would_remove_draws_a_warning() {
    let user = User::new();
    user.write("built/CACHEDIR.TAG", "");
    let numbered = concat!("subwarden-", env!("CARGO_PKG_VERSION"), "/subwarden");
    for (path, is_fleeting) in [(numbered, true), ("built/release/subwarden", true), ("bin/subwarden", false)] {
        let binary = user.write(path, "");
        let ran = succeed(&user, &["install", "--client", "codex", "--dry-run", "--binary", binary.to_str().unwrap()]);
        assert_eq!(ran.stdout.contains("subagents run unchecked"), is_fleeting, "{}", ran.stdout);
    }
}

#[test]
fn approval_is_asked_for_only_when_the_entries_change() {
    let user = User::new();
    assert_has(&succeed(&user, &["install", "--client", "codex"]).stdout, "approve the hooks");
    assert!(!succeed(&user, &["install", "--client", "codex", "--native-caps"]).stdout.contains("approve"));
    assert_has(&succeed(&user, &["uninstall"]).stdout, "until you restart it");
}
