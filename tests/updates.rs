//! `plugin update` and `rollback`, and components that a team shares in a project.

use crate::support::codex::Codex;
use crate::support::guests::{ALSO_PROMPTS, UNCHANGED, probe_version};
use crate::support::{User, assert_has, files_in, succeed};

const SETTINGS: &str = ".config/subwarden/config.toml";

fn offer(user: &User, version: &str, change: (&str, &str)) {
    user.put("new.wasm", probe_version(version, change));
}

fn with_first_version(options: &str) -> User {
    let user = User::new();
    offer(&user, "1.0.0", UNCHANGED);
    user.plugin(&format!("add new.wasm {options}")).assert_fine();
    user
}

#[test]
fn an_update_is_never_wider_without_a_word_and_can_be_undone() {
    let user = with_first_version("--yes");
    user.plugin("rollback probe --yes").assert_refused("no earlier version");
    for (change, wider) in [
        (ALSO_PROMPTS, "sees prompt"),
        (("CLAUDE.md", ".env"), "reads /project/.env"),
        (("= 16", "= 32"), "memory_mib = 32"),
    ] {
        offer(&user, "2.0.0", change);
        user.plugin("update probe new.wasm --yes").assert_refused(wider);
    }
    assert_eq!(user.probe_in_use().unwrap(), "1.0.0");
    user.plugin("update probe new.wasm --yes --allow-wider").assert_fine();
    assert_has(&user.plugin("update probe new.wasm --yes").stdout, "up to date");

    user.plugin("rollback probe --yes").assert_fine();
    assert_eq!(user.probe_in_use().unwrap(), "1.0.0");
    user.plugin("rollback probe --yes").assert_refused("memory_mib = 32");
    let copies = || files_in(&user.home.join(".config/subwarden/plugins")).len();
    offer(&user, "3.0.0", UNCHANGED);
    user.plugin("update probe new.wasm --yes").assert_fine();
    assert_eq!(copies(), 2);
    user.plugin("remove probe").assert_fine();
    assert_eq!(copies(), 0);
}

#[test]
fn an_update_repairs_a_missing_copy_but_does_not_guess_at_its_grant() {
    let user = with_first_version("--yes");
    let lose_copy = || std::fs::remove_dir_all(user.home.join(".config/subwarden/plugins")).unwrap();
    lose_copy();
    user.plugin("update probe new.wasm --yes").assert_fine();
    assert_eq!(user.probe_in_use().unwrap(), "1.0.0");
    lose_copy();
    offer(&user, "2.0.0", UNCHANGED);
    user.plugin("update probe new.wasm --yes").assert_refused("cannot be read to compare");
    user.tell_probe("say", "", "");
    assert_has(&user.plugin("remove probe").stderr, "unknown key `probe.act`");
}

#[test]
fn an_update_must_be_the_same_component() {
    let user = with_first_version("--yes");
    user.plugin("update probe --yes").assert_refused("did not come from an OCI tag");
    offer(&user, "2.0.0", (r#""probe""#, r#""other""#));
    user.plugin("update probe new.wasm --yes").assert_refused("holds other");
    user.plugin("update probe oci://localhost:1/a:1 --yes").assert_refused("needs the program `oras`");
    assert_eq!(user.probe_in_use().unwrap(), "1.0.0");
}

#[test]
fn no_setting_is_left_behind_to_stop_other_commands() {
    let user = with_first_version("--yes");
    user.write(SETTINGS, "# Mine.\n[budget]\nmax_children = 3\n\n[probe]\nact = 'say'\nargument = 'x'\n");
    offer(&user, "2.0.0", (r#", argument.default = """#, ""));
    assert_has(&user.plugin("update probe new.wasm --yes").stdout, "reads argument under [probe]");
    assert_has(&user.read(SETTINGS), "act = 'say'");
    succeed(&user, &["config"]);
    assert_has(&user.plugin("remove probe").stdout, "backups");
    assert_eq!(user.read(SETTINGS), "# Mine.\n[budget]\nmax_children = 3\n");
}

fn denies(user: &User) -> bool {
    user.put(".subwarden/config.toml", "");
    user.tell_probe("deny", "Not here.", "");
    let codex = Codex::new(user);
    codex.prompt("+agents");
    codex.spawn("a").is_denied()
}

#[test]
fn a_component_added_to_a_project_runs_for_its_author_and_for_a_colleague_who_trusts_it() {
    let author = with_first_version("--yes --project --withhold CLAUDE.md");
    assert!(denies(&author) && !author.home.join(".config/subwarden/plugins.lock").exists());

    let colleague = User::new();
    let pull = || {
        let copy = colleague.shell(&format!("rm -rf .subwarden; cp -R \"{}/.subwarden\" .", author.project.display()));
        copy.assert_fine();
    };
    pull();
    assert!(!denies(&colleague));
    assert_has(&colleague.run(&["trust", "--yes"]).stdout, "WITHHELD");
    assert!(denies(&colleague));

    offer(&author, "2.0.0", ALSO_PROMPTS);
    author.plugin("update probe new.wasm --project --yes --allow-wider").assert_fine();
    author.put(".subwarden/config.toml", "budget.max_children = 5\n");
    author.put(".subwarden/packs/team.toml", "");
    assert_eq!(author.probe_in_use().unwrap(), "2.0.0");
    pull();
    let shown = colleague.run(&["trust", "--yes"]).stdout;
    let changes = shown.split_once("Since you last trusted it").unwrap().1;
    for part in ["+ budget.max_children = 5", "probe: 1.0.0 (", "probe: + sees prompt", "team.toml is new"] {
        assert_has(changes, part);
    }
    assert_has(&colleague.run(&["trust", "--yes"]).stdout, "None of this has changed");
}

#[test]
fn changing_a_projects_lock_does_not_trust_what_else_is_in_it() {
    let user = with_first_version("--yes --project");
    succeed(&user, &["trust", "--revoke"]);
    user.put("new.wasm", crate::support::guests::built("protected-files"));
    assert_has(&user.plugin("add new.wasm --project --yes").stdout, "run: subwarden trust");
    assert_eq!(user.probe_in_use(), None);
}

#[test]
fn the_same_component_for_oneself_and_in_a_project_runs_once() {
    let user = with_first_version("--yes --project");
    offer(&user, "2.0.0", UNCHANGED);
    user.plugin("add new.wasm --yes").assert_fine();
    assert!(denies(&user));
    assert_eq!(user.journalled("spawn", &["component"]), ["probe"]);
    assert_eq!((user.probe_in_use().unwrap(), user.plugin("list").code), ("2.0.0".into(), Some(0)));
    assert_has(&user.run(&["trust", "--yes"]).stdout, "runs in place of this one");
    user.plugin("remove probe").assert_fine();
    assert_eq!(user.probe_in_use().unwrap(), "1.0.0");
}

#[test]
fn a_projects_link_does_not_lead_a_copy_out_of_it() {
    let user = User::new();
    let outside = user.write("outside/kept", "").with_file_name("");
    std::os::unix::fs::symlink(&outside, user.put(".subwarden/config.toml", "").with_file_name("plugins")).unwrap();
    offer(&user, "1.0.0", UNCHANGED);
    user.plugin("add new.wasm --project --yes").assert_refused("leads out of the project");
    assert_eq!(files_in(&outside).len(), 1);
}
