//! The ways in which a team gets the hook, and the ways in which a client comes to skip it.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Stdio;

use super::claude_code::ClaudeCode;
use super::codex::{self, Codex};
use super::copilot::Copilot;
use super::model::{ROOT, Step};
use super::scenarios::{COMPLEX_PROMPT, hold_on, one_by_one};
use super::{Client, Lab};
use crate::support::{BINARY, Ran, assert_has, fixture, succeed};

/// A file that turns the user's hooks off, and its text. A path is under `/etc`, or under the home folder.
type Switch = (&'static str, &'static str);

const DISABLED: &str = r#"{"disableAllHooks":true}"#;
const MANAGED_ONLY: &str = r#"{"allowManagedHooksOnly":true}"#;
const NO_FEATURE: &str = "features.hooks = false";

pub trait Rollout: Client {
    const PROGRAM: &str;
    /// The verb of its command that installs a plugin.
    const INSTALL: &str = "install";
    /// The managed-only policy comes first, and then one that any user can write.
    const SWITCHES: &[Switch];
    /// Whether a run without the interface shows what a hook tells the user.
    const SHOWS_MESSAGES: Option<&[&str]>;
    /// Command-line flags that turn the user's hooks off.
    const FLAGS: &[&[&str]] = &[];

    fn allow_plugins(_lab: &Lab) {}

    /// Does what the client asks of the user before it runs new hooks.
    fn approve(_lab: &Lab) {}
}

impl Rollout for ClaudeCode {
    const PROGRAM: &str = "claude";
    const SWITCHES: &[Switch] = &[
        ("/etc/claude-code/managed-settings.json", MANAGED_ONLY),
        ("my project/.claude/settings.local.json", DISABLED),
        (".claude/settings.json", r#"{"env":{"CLAUDE_CODE_SAFE_MODE":"1"}}"#),
        (".claude/settings.json", r#"{"env":{"CLAUDE_CODE_SIMPLE":"1"}}"#),
        ("/etc/claude-code/managed-settings.d/10-team.json", DISABLED),
        ("/etc/claude-code/managed-settings.json", r#"{"strictPluginOnlyCustomization":["hooks"]}"#),
    ];
    const SHOWS_MESSAGES: Option<&[&str]> = Some(&["--output-format", "stream-json", "--verbose"]);
    const FLAGS: &[&[&str]] =
        &[&["--bare"], &["--safe-mode"], &["--restricted"], &["--settings", DISABLED], &["--setting-sources", "local"]];
}

impl Rollout for Codex<2> {
    const PROGRAM: &str = "codex";
    const INSTALL: &str = "add";
    const SWITCHES: &[Switch] = &[
        ("/etc/codex/requirements.toml", "allow_managed_hooks_only = true\n"),
        ("my project/.codex/config.toml", NO_FEATURE),
        ("/etc/codex/config.toml", NO_FEATURE),
        ("/etc/codex/managed_config.toml", NO_FEATURE),
        ("/etc/codex/requirements.toml", NO_FEATURE),
        (".codex/hooks.json", r#"{"version":1}"#),
    ];
    const SHOWS_MESSAGES: Option<&[&str]> = None;
    const FLAGS: &[&[&str]] = &[&["--disable", "hooks"], &["-c", "features.hooks=false"]];

    fn allow_plugins(lab: &Lab) {
        lab.user
            .write(".codex/config.toml", lab.user.read(".codex/config.toml").replace("features.plugins = false", ""));
    }

    fn approve(lab: &Lab) {
        lab.user.write(".codex/config.toml", lab.user.read(".codex/config.toml") + &codex::approvals(lab));
    }
}

impl Rollout for Copilot {
    const PROGRAM: &str = "copilot";
    const SWITCHES: &[Switch] = &[
        ("/etc/github-copilot/managed-settings.json", MANAGED_ONLY),
        ("my project/.claude/settings.json", DISABLED),
        ("my project/.claude/settings.local.json", DISABLED),
        ("my project/.github/copilot/settings.json", DISABLED),
        ("my project/.github/copilot/settings.local.json", DISABLED),
    ];
    const SHOWS_MESSAGES: Option<&[&str]> = Some(&[]);
}

macro_rules! hold_for_rollout {
    ($($module:ident: $client:ty),+) => {$(
        mod $module {
            use super::*;
            hold_on!($client, rollout:
                the_plugin_denies_and_beside_an_install_charges_once,
                a_committed_install_denies_and_beside_an_install_charges_once,
                managed_hooks_deny_whatever_the_user_turns_off,
                doctor_names_each_file_that_makes_the_client_skip_the_hook
            );
        }
    )+};
}

hold_for_rollout!(claude_code: ClaudeCode, codex_v2: Codex<2>, copilot: Copilot);

/// A user with their own install, on a machine of their own.
fn lab<C: Rollout>() -> Lab {
    Lab::with_binary::<C>(|user| {
        user.link_binary("my tools");
        user.get_own_machine();
    })
}

fn flip(lab: &Lab, (path, text): Switch) -> std::path::PathBuf {
    path.strip_prefix("/etc/").map_or_else(|| lab.user.write(path, text), |path| lab.user.write_etc(path, text))
}

#[track_caller]
fn assert_doctor(examined: Ran, code: i32, part: &str) {
    assert_eq!(examined.code, Some(code), "{}", examined.stdout);
    assert_has(&examined.stdout, part);
}

/// From entries that call `subwarden` on `PATH` while it is missing, to those beside the user's own.
fn use_shared_entries<C: Rollout>(lab: &Lab) {
    C::approve(lab);
    assert_doctor(lab.doctor(C::NAME), 1, "npm install -g subwarden");
    lab.model.script(ROOT, [Step::Shell { id: "own", command: "echo worked" }]);
    let mut command = C::command(lab, "Go.", false);
    command.args(C::SHOWS_MESSAGES.unwrap_or_default()).stdin(Stdio::null());
    assert!(lab.watch(command));
    assert_has(&lab.model.result(ROOT, "own"), "worked");
    if C::SHOWS_MESSAGES.is_some() {
        assert_has(&lab.user.read("client.log"), "Subwarden is not installed");
    }

    symlink(BINARY, lab.user.write("bin/other", "").with_file_name("subwarden")).unwrap();
    assert_doctor(lab.doctor(C::NAME), 0, "calls subwarden, which is this program");
    lab.prompt(COMPLEX_PROMPT, one_by_one(&["unasked"]));
    lab.assert_denied("unasked", "no-opt-in");

    lab.install(C::NAME, &[]);
    C::approve(lab);
    assert_doctor(lab.doctor(C::NAME), 0, "Each call is answered once");
    lab.prompt("+agents go", one_by_one(&["a", "b", "c"]));
    assert_eq!(lab.model.children(), ["a", "b"]);
    assert_eq!(lab.user.journalled("spawn", &["rule"]).iter().filter(|rule| *rule == "over-budget").count(), 1);
    // Copilot's two deliveries of a prompt are not always recognised as one. The second must then change nothing.
    let turns = lab.user.journalled("gate", &["turn"]);
    assert!(turns == ["1", "1"] || C::NAME == "copilot" && turns == ["1", "1", "1"], "{turns:?}");
    assert_eq!(lab.user.journalled("prompt", &["rule"]).iter().filter(|rule| *rule == "limits").count(), 1);
    assert_eq!(lab.user.journalled("subagent_complete", &["taskName"]).len(), 2);
}

pub fn the_plugin_denies_and_beside_an_install_charges_once<C: Rollout>() {
    let lab = lab::<C>();
    succeed(&lab.user, &["uninstall"]);
    C::allow_plugins(&lab);
    let marketplace = fixture("..").canonicalize().unwrap();
    for arguments in [&["marketplace", "add", marketplace.to_str().unwrap()][..], &[C::INSTALL, "subwarden@subwarden"]]
    {
        let ran = Ran::from(lab.program(C::PROGRAM).arg("plugin").args(arguments).output().unwrap());
        assert_eq!(ran.code, Some(0), "{ran:#?}");
    }
    use_shared_entries::<C>(&lab);
}

pub fn a_committed_install_denies_and_beside_an_install_charges_once<C: Rollout>() {
    let lab = lab::<C>();
    succeed(&lab.user, &["uninstall"]);
    lab.install(C::NAME, &["--scope", "project", "--binary", "subwarden"]);
    use_shared_entries::<C>(&lab);
}

/// These are also the steps of the recipe for CI.
pub fn managed_hooks_deny_whatever_the_user_turns_off<C: Rollout>() {
    let lab = lab::<C>();
    C::SWITCHES[..2].iter().for_each(|&switch| drop(flip(&lab, switch)));
    lab.install(C::NAME, &["--scope", "managed"]);
    let require_fired = || lab.user.run(&["doctor", "--client", C::NAME, "--require-fired"]);
    assert_doctor(lab.doctor(C::NAME), 0, "Installed in /etc/");
    assert_doctor(require_fired(), 1, "has not called the hook");
    lab.prompt(COMPLEX_PROMPT, one_by_one(&["unasked"]));
    lab.assert_denied("unasked", "no-opt-in");
    assert_eq!(lab.model.children(), [""; 0]);
    assert_doctor(require_fired(), 0, "Last fired");
}

pub fn doctor_names_each_file_that_makes_the_client_skip_the_hook<C: Rollout>() {
    let lab = lab::<C>();
    for &switch in C::SWITCHES {
        let before = fs::read(lab.user.home.join(switch.0)).ok().filter(|_| !switch.0.starts_with('/'));
        let file = flip(&lab, switch);
        if let Some(hooks) = &before {
            let merged = crate::support::merged(serde_json::from_slice(hooks).unwrap(), switch.1.parse().unwrap());
            fs::write(&file, merged.to_string()).unwrap();
        }
        lab.prompt("Go.", [Step::Say("Done.")]);
        assert!(lab.user.journal().is_empty(), "{switch:?}");
        assert_doctor(lab.doctor(C::NAME), 1, switch.0);
        before.map_or_else(|| fs::remove_file(&file), |hooks| fs::write(&file, hooks)).unwrap();
    }
    lab.prompt("Go.", [Step::Say("Done.")]);
    assert_eq!(lab.user.journalled("gate", &["mode"]), ["off"]);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn a_flag_skips_the_users_hooks_and_not_managed_ones() {
    fn check<C: Rollout>() {
        let lab = lab::<C>();
        let count_prompts_seen = || {
            for flags in C::FLAGS {
                lab.model.script(ROOT, [Step::Say("Done.")]);
                let mut command = C::command(&lab, "Go.", false);
                command.args(*flags).stdin(Stdio::null());
                assert!(lab.watch(command), "{flags:?}");
            }
            lab.user.journalled("gate", &["mode"]).len()
        };
        assert_eq!(count_prompts_seen(), 0);
        assert_doctor(lab.user.run(&["doctor", "--client", C::NAME, "--require-fired"]), 1, "has not called the hook");
        lab.install(C::NAME, &["--scope", "managed"]);
        assert_eq!(count_prompts_seen(), C::FLAGS.len());
    }
    check::<ClaudeCode>();
    check::<Codex<2>>();
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn doctor_knows_that_claude_code_skips_a_project_install_in_a_subfolder() {
    let mut lab = Lab::new::<ClaudeCode>();
    succeed(&lab.user, &["uninstall"]);
    lab.install(ClaudeCode::NAME, &["--scope", "project"]);
    assert_doctor(lab.doctor(ClaudeCode::NAME), 0, "Hooks are on");
    lab.user.project = lab.user.put("src/main.rs", "").with_file_name("");
    lab.prompt("Go.", [Step::Say("Done.")]);
    assert!(lab.user.journal().is_empty());
    assert_doctor(lab.doctor(ClaudeCode::NAME), 1, "my project/.claude/settings.json");

    lab.install(ClaudeCode::NAME, &[]);
    assert_doctor(lab.doctor(ClaudeCode::NAME), 0, "Hooks are on");
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn doctor_knows_that_an_untrusted_project_or_an_unapproved_entry_is_skipped() {
    fn check(lab: &Lab, client: &str, cause: &str) {
        lab.prompt("Go.", [Step::Say("Done.")]);
        assert!(lab.user.journal().is_empty());
        assert_doctor(lab.doctor(client), 1, cause);
    }
    let lab = Lab::new::<Copilot>();
    succeed(&lab.user, &["uninstall"]);
    lab.install(Copilot::NAME, &["--scope", "project"]);
    lab.user.write(".copilot/config.json", "{}");
    check(&lab, Copilot::NAME, "the folder is not trusted");

    let lab = Lab::new::<Codex<2>>();
    succeed(&lab.user, &["uninstall"]);
    lab.install("codex", &["--scope", "project"]);
    check(&lab, "codex", "not approved");
    Codex::<2>::approve(&lab);
    lab.user.write(".codex/config.toml", lab.user.read(".codex/config.toml").replace("\"trusted\"", "\"untrusted\""));
    check(&lab, "codex", "the project is not trusted");
}
