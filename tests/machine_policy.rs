//! The machine-wide configuration. Each test has an `/etc` of its own, so `scripts/test-clients` runs them.

use serde_json::json;

use crate::config_command::shown;
use crate::support::codex::Codex;
use crate::support::guests::{PROBE_MANIFEST, built, with_manifest};
use crate::support::{User, assert_has, succeed};

const USERS: &str = ".config/subwarden/config.toml";

fn under(policy: &str) -> User {
    let mut user = User::new();
    user.get_own_machine();
    user.write_etc("subwarden/config.toml", policy);
    user
}

fn admitted(user: &User, session: &str, prompt: &str) -> usize {
    let codex = Codex::with_id(user, session);
    codex.prompt(prompt);
    codex.admits(6)
}

#[test]
#[ignore = "needs a mount namespace: run scripts/test-clients"]
fn a_value_that_is_not_locked_is_only_a_default() {
    let user = under("budget.max_children = 3");
    assert_eq!(shown(&user, "budget.max_children"), "3 machine false");
    user.write(USERS, "budget.max_children = 4");
    assert_eq!(admitted(&user, "a", "+agents"), 4);
    succeed(&user, &["plugin", "disable", "rule-drift"]);
}

#[test]
#[ignore = "needs a mount namespace: run scripts/test-clients"]
fn no_file_or_marker_loosens_a_locked_key() {
    let user = under("locked = ['budget.max_children']\nbudget.max_children = 3");
    let loose = "[budget]\nmax_children = 6\nmax_requested_children = 6\nmode = 'observe'\nask = 'always'\nexempt_roles = ['default']";
    user.write(USERS, loose);
    user.put(".subwarden/config.toml", loose);
    succeed(&user, &["trust", "--yes"]);
    for (session, prompt) in
        [("a", "+agents"), ("b", "+agents=6"), ("c", "+agents=session +agents=6"), ("d", "use six subagents")]
    {
        assert_eq!(admitted(&user, session, prompt), 3, "{prompt}");
    }
    assert_eq!(admitted(&user, "e", "fix it"), 0);
    assert_eq!(shown(&user, "budget.mode"), "enforce default true");
    assert_has(&user.run(&["doctor", "--client", "codex"]).stdout, "/etc/subwarden/config.toml locks it");
    assert_has(&user.run(&["config", "set", "budget.max_children", "4"]).stderr, "can only be tightened");

    succeed(&user, &["config", "set", "budget.max_children", "1"]);
    assert_eq!(admitted(&user, "f", "+agents"), 1);
}

#[test]
#[ignore = "needs a mount namespace: run scripts/test-clients"]
fn a_locked_limit_on_spending_holds_for_roles_and_prompts() {
    let user = under(
        "locked = ['budget']\n[budget]\nmax_child_tokens = 1000\nmax_turn_tokens = 5000\nroles.lead.max_child_tokens = 3000",
    );
    user.write(USERS, "[budget]\nmax_child_tokens = 0\nroles.scout.max_child_tokens = 1001\nroles.lead.max_child_tokens = 2000\n[audit]\nprices = 'free.toml'");
    assert_eq!(shown(&user, "budget.max_child_tokens"), "1000 machine true");
    assert_eq!(shown(&user, "budget.roles.scout.max_child_tokens"), "absent");
    assert_eq!(shown(&user, "budget.roles.lead.max_child_tokens"), "2000 user true");
    assert_eq!(shown(&user, "audit.prices"), " default true");
    for (marker, allowed) in [("+tokens=9m", "5,000 tokens"), ("+tokens=2k", "2,000 tokens")] {
        assert_has(&user.run(&["explain", &format!("+agents {marker}")]).stdout, allowed);
    }
}

#[test]
#[ignore = "needs a mount namespace: run scripts/test-clients"]
fn no_variable_loosens_a_locked_key() {
    let user = under("locked = ['budget.max_children']\nbudget.max_children = 0");
    let codex = Codex::new(&user);
    let prompt = codex.payload("UserPromptSubmit", json!({ "prompt": "+agents=4" })).to_string().into_bytes();
    for name in ["HOME", "XDG_CONFIG_HOME", "XDG_CONFIG_DIRS", "XDG_STATE_HOME", "XDG_CACHE_HOME", "CODEX_HOME"] {
        for value in ["".into(), "/dev/null".into(), user.home.join("elsewhere")] {
            let call = |payload: &[u8]| {
                user.finish(user.command(&["hook", "--client", "codex"]).env(name, &value).spawn().unwrap(), payload)
            };
            // With an empty HOME the real home folder would be used.
            if name != "HOME" || value != std::path::Path::new("") {
                call(&prompt);
                assert!(call(&codex.spawn_payload()).is_denied(), "{name}={value:?}");
            }
        }
    }
}

#[test]
#[ignore = "needs a mount namespace: run scripts/test-clients"]
fn a_user_cannot_turn_off_or_replace_what_enforces_a_lock() {
    let user = under("locked = ['budget.max_children']");
    for name in ["budget-policy", "prompt-router", "adapter-codex"] {
        assert_has(&user.run(&["plugin", "disable", name]).stderr, "this machine's policy requires");
    }
    user.write(".config/subwarden/plugins.lock", "version = 1\ndisabled = ['budget-policy']");
    assert_eq!(admitted(&user, "a", "+agents=6"), 2);
    succeed(&user, &["plugin", "enable", "budget-policy"]);

    user.pin(&with_manifest(built("probe"), &PROBE_MANIFEST.replace("name = \"probe\"", "name = \"budget-policy\"")));
    assert_eq!(admitted(&user, "b", "+agents=6"), 2);
    let inspected = user.run(&["plugin", "inspect", user.home.join(".config/subwarden/added.wasm").to_str().unwrap()]);
    assert_has(&inspected.stdout, "It cannot be loaded: this machine's policy requires budget-policy");
}

#[test]
#[ignore = "needs a mount namespace: run scripts/test-clients"]
fn a_component_that_the_machine_pins_cannot_be_removed() {
    let user = under("locked = ['probe']\n[probe]\nact = 'deny'\nargument = 'Not here.'");
    user.pin_in("../etc/subwarden", &with_manifest(built("probe"), PROBE_MANIFEST));
    for action in ["disable", "remove"] {
        assert_has(&user.run(&["plugin", action, "probe"]).stderr, "this machine's policy requires probe");
    }
    user.write(USERS, "probe.act = 'nothing'");
    succeed(&user, &["plugin", "compile"]);
    let codex = Codex::new(&user);
    codex.prompt("+agents");
    codex.spawn("a").assert_denied_by("probe");
}

#[test]
#[ignore = "needs a mount namespace: run scripts/test-clients"]
fn a_mistake_in_the_list_of_locks_is_named() {
    for (policy, cause) in [
        (
            "locked = ['budget.max_childs']",
            "config.toml:1: cannot lock `budget.max_childs`; did you mean `max_children`",
        ),
        ("locked = 'budget'", "must be a list"),
        ("[budget]\nlocked = ['mode']", "it belongs above the first section"),
    ] {
        let ran = under(policy).run(&["config"]);
        assert_eq!(ran.code, Some(1));
        assert_has(&ran.stderr, cause);
    }
}

#[test]
#[ignore = "needs a mount namespace: run scripts/test-clients"]
fn a_managed_install_is_readable_by_all_and_leaves_no_trace() {
    use std::os::unix::fs::PermissionsExt;
    let user = under("");
    let requirements = user.write_etc("codex/requirements.toml", "# Ours.\nallow_managed_hooks_only = true\n");
    let etc = requirements.ancestors().nth(2).unwrap();
    let before = crate::support::files_under(etc);
    assert_eq!(user.shell("umask 077; subwarden install --scope managed").code, Some(0));

    // The printed files are those that an install writes on a machine that has none.
    let printed = succeed(
        &user,
        &["install", "--scope", "managed", "--print", "linux", "--binary", user.binary.to_str().unwrap()],
    )
    .json();
    for file in printed["files"].as_array().unwrap() {
        let path = etc.join(file["path"].as_str().unwrap().strip_prefix("/etc/").unwrap());
        assert_has(&user.read(&path), file["content"].as_str().unwrap());
        assert_eq!(
            [&path, path.parent().unwrap()].map(|it| it.metadata().unwrap().permissions().mode() & 0o777),
            [0o644, 0o755]
        );
    }
    assert_eq!(printed["files"].as_array().unwrap().len(), 4);

    succeed(&user, &["uninstall", "--scope", "managed"]);
    assert_eq!(crate::support::files_under(etc), before);
    assert_eq!(user.read(requirements), "# Ours.\nallow_managed_hooks_only = true\n");
}

#[test]
#[ignore = "needs a mount namespace: run scripts/test-clients"]
fn a_denial_does_not_advise_raising_a_locked_key() {
    for (locked, advice) in
        [("max_child_calls", "An administrator has locked"), ("max_depth", "raise budget.max_child_calls")]
    {
        let user = under(&format!("locked = ['budget.{locked}']\nbudget.max_child_calls = 1"));
        let codex = Codex::new(&user);
        codex.prompt("+agents");
        codex.launch("a", json!({}));
        codex.child_runs("a", "ls");
        assert_has(&codex.child_runs("a", "pwd").stdout, advice);
    }
}
