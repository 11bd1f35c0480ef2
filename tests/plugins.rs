//! `plugin`: reviewing, pinning and removing components.

use serde_json::json;

use crate::support::codex::Codex;
use crate::support::guests::{PROBE_MANIFEST, built, with_manifest};
use crate::support::{Ran, User, assert_has, columns, files_in, fixture};

const LOCK: &str = ".config/subwarden/plugins.lock";

fn offered(user: &User, package: &str, manifest: &str) {
    user.write("my project/new.wasm", with_manifest(built(package), manifest));
}

fn add(user: &User) -> Ran {
    user.run(&["plugin", "add", "new.wasm", "--yes"])
}

fn status_of(user: &User, name: &str) -> Option<String> {
    let listed = columns(&user.run(&["plugin", "list", "--json"]).json()["components"], &["name", "status"]);
    listed.iter().find_map(|line| Some(line.strip_prefix(name)?.trim().to_owned()))
}

#[test]
fn inspecting_shows_real_imports_and_powers_and_compiles_nothing() {
    let user = User::new().with_own_cache();
    offered(&user, "probe", PROBE_MANIFEST);
    let found = user.run(&["plugin", "inspect", "new.wasm", "--json"]).json();
    assert_eq!(
        [&found["worlds"], &found["witVersion"], &found["granted"]],
        [&json!(["policy"]), &json!("0.1.0"), &json!(false)]
    );
    assert_has(&found["imports"].to_string(), "wasi:filesystem/types");
    let text = user.run(&["plugin", "inspect", "new.wasm"]).stdout;
    insta::assert_snapshot!(
        text.lines()
            .filter(|line| !line.contains("SHA-256") && !line.contains("Imports"))
            .collect::<Vec<_>>()
            .join("\n")
    );

    offered(&user, "dialer", PROBE_MANIFEST);
    let refused = user.run(&["plugin", "inspect", "new.wasm"]);
    assert!(refused.code == Some(1) && refused.stdout.contains("it imports wasi:sockets"), "{refused:?}");
    for component in user.host().registry.all() {
        assert_eq!(user.run(&["plugin", "inspect", component.name()]).code, Some(0));
    }
    assert!(!user.cache.exists());
}

#[test]
fn an_added_policy_denies_until_it_is_removed() {
    let user = User::new();
    user.write(LOCK, "# Mine.\nversion = 1\n");
    offered(&user, "probe", PROBE_MANIFEST);
    assert_has(&user.run(&["plugin", "add", "new.wasm"]).stderr, "--yes");
    assert_has(&user.run(&["plugin", "add", "new.wasm", "--yes", "--sha256", "00"]).stderr, "its SHA-256 is");
    assert_eq!(status_of(&user, "probe"), None);
    assert_eq!([add(&user).code, add(&user).code], [Some(0); 2]);
    // The copy counts, not the file that it was made from.
    user.write("my project/new.wasm", "changed");
    user.tell_probe("deny", "Not today.", "");
    let codex = Codex::new(&user);
    codex.prompt("+agents go");
    codex.spawn("a").assert_denied_saying("Not today.");

    assert_eq!(user.run(&["plugin", "remove", "probe"]).code, Some(0));
    codex.spawn("b").assert_passed();
    assert_eq!(
        (user.read(LOCK).as_str(), files_in(&user.home.join(".config/subwarden/plugins")).len()),
        ("# Mine.\nversion = 1\n", 0)
    );
}

#[test]
fn an_upgrade_shows_what_it_adds_and_replaces_the_old_pin() {
    let user = User::new().with_probe(PROBE_MANIFEST);
    let wider = PROBE_MANIFEST.replace(r#""CLAUDE.md""#, r#"".env""#).replace(r#"["spawn","#, r#"["spawn", "prompt","#);
    offered(&user, "probe", &wider);
    let diff = user.run(&["plugin", "inspect", "new.wasm", "--diff", "--json"]).json()["diff"].take();
    assert_eq!(columns(&diff["addedPowers"], &["kind", "name"]), ["sees prompt", "reads .env"]);
    assert_eq!(columns(&diff["removedPowers"], &["kind", "name"]), ["reads CLAUDE.md"]);
    assert_has(&add(&user).stdout, "+ reads  .env");
    assert_eq!(user.read(LOCK).matches("[[component]]").count(), 1);
    assert!(user.home.join(".config/subwarden/added.wasm").exists(), "a file pinned by hand is the user's");

    let [copy] = files_in(&user.home.join(".config/subwarden/plugins")).try_into().unwrap();
    user.write(copy, with_manifest(built("probe"), PROBE_MANIFEST));
    assert_has(&user.run(&["plugin", "list"]).stderr, "not the pinned one");
    assert_eq!([user.run(&["plugin", "remove", "probe"]).code, user.run(&["plugin", "list"]).code], [Some(0); 2]);
}

#[test]
fn what_cannot_run_is_not_added() {
    let probe = |manifest: &str| with_manifest(built("probe"), manifest);
    let (mut later, user) = (probe(PROBE_MANIFEST), User::new());
    for at in 0..later.len() {
        if later[at..].starts_with(b"judge@0.1.0") {
            later[at + 8] = b'9';
        }
    }
    drop(User::new().with_probe(PROBE_MANIFEST));
    let cached = files_in(&user.cache.join("subwarden/components"));
    let precompiled = cached.iter().find(|file| file.extension().is_some_and(|ending| ending == "cwasm")).unwrap();
    for (bytes, cause) in [
        (std::fs::read(precompiled).unwrap(), "not a WebAssembly component"),
        (with_manifest(built("dialer"), PROBE_MANIFEST), "wasi:sockets"),
        (later, "built against subwarden:plugin@0.9.0, and this Subwarden has subwarden:plugin@0.1.0"),
        (probe(&PROBE_MANIFEST.replace(r#""warn""#, r#""set-gate""#)), "only prompt-router may move the gate"),
        (
            probe(
                &PROBE_MANIFEST.replace("keys = {", "keys = { mode = { default = 'observe', means = 'budget-mode' },"),
            ),
            "state the budget",
        ),
        (probe(&PROBE_MANIFEST.replace("[policy]", "read.configured.act = ['*']\n[policy]")), "act names a folder"),
        (probe("name = 'a'\nversion = '1'\ndescription = ''\nindexer.serves = 'b'"), "claims the world indexer"),
    ] {
        user.write("my project/new.wasm", bytes);
        assert_has(&add(&user).stderr, cause);
    }
    assert!(!user.home.join(LOCK).exists());
    offered(&user, "probe", PROBE_MANIFEST);
    for (lock, cause) in [("version = 3", "upgrade Subwarden"), ("version =\u{a0}1", "non-breaking space")] {
        user.write(LOCK, lock);
        assert_has(&add(&user).stderr, cause);
        assert_eq!(user.read(LOCK), lock);
    }
}

#[test]
fn a_manifest_cannot_reach_the_reviewers_terminal() {
    let user = User::new();
    let hostile = r#"\u001b[2J]\u202e\n  forged"#;
    offered(
        &user,
        "probe",
        &PROBE_MANIFEST.replace("A test policy.", hostile).replace("1.0.0", hostile).replace("CLAUDE.md", hostile),
    );
    for arguments in
        [&["inspect", "new.wasm"][..], &["inspect", "new.wasm", "--json"], &["add", "new.wasm", "--yes"], &["list"]]
    {
        let shown =
            Ran::from(user.command(&["plugin"]).args(arguments).env("CLICOLOR_FORCE", "1").output().unwrap()).stdout;
        assert!(
            shown.contains("forged") && !["\u{1b}[2J", "\u{202e}", "\n  forged"].iter().any(|raw| shown.contains(raw)),
            "{shown}"
        );
    }
}

#[test]
fn a_built_in_component_can_be_turned_off_and_its_settings_stay_valid() {
    let user = User::new().with_config("budget.max_children = 1");
    assert_has(&user.run(&["plugin", "remove", "budget-policy"]).stderr, "plugin disable");
    assert_eq!(user.run(&["plugin", "disable", "budget-policy"]).code, Some(0));
    assert_eq!(status_of(&user, "budget-policy").unwrap(), "disabled");
    Codex::new(&user).spawn("a").assert_silent();
    assert_has(&user.run(&["doctor", "--client", "codex"]).stdout, "is not denied");
    assert_eq!(user.run(&["plugin", "enable", "budget-policy"]).code, Some(0));
    Codex::new(&user).spawn("b").assert_denied_by("no-opt-in");
}

#[test]
fn a_component_built_against_the_first_version_still_works() {
    let [file, cases] =
        ["policy-0.1.0.wasm", "cases.toml"].map(|name| fixture("compatibility").join(name).display().to_string());
    let ran = User::new().run(&["plugin", "test", &file, "--cases", &cases]);
    assert_eq!((ran.code, ran.stdout.matches("ok ").count()), (Some(0), 2), "{ran:?}");
}

#[test]
fn a_file_pinned_by_hand_among_our_copies_outlives_its_entry() {
    let user = User::new().with_probe(PROBE_MANIFEST);
    let own = user.write(".config/subwarden/plugins/mine.wasm", with_manifest(built("probe"), PROBE_MANIFEST));
    user.write(LOCK, user.read(LOCK).replace("added.wasm", "plugins/mine.wasm"));
    assert_eq!((user.run(&["plugin", "remove", "probe"]).code, own.exists()), (Some(0), true));
}

#[test]
fn a_review_names_secrets_the_home_folder_and_the_way_out_through_the_model() {
    let user = User::new();
    let wide = PROBE_MANIFEST.replace("read.project", "read.upward = ['.ssh/*', '**']\nread.project");
    offered(&user, "probe", &wide);
    let shown = add(&user).stdout;
    for part in ["your home folder included", ".ssh/* covers secrets", "**/* covers secrets", "send their content"] {
        assert_has(&shown, part);
    }
    let quiet =
        PROBE_MANIFEST.lines().map(|line| if line.starts_with("effects") { "effects = ['warn']" } else { line });
    offered(&user, "probe", &quiet.collect::<Vec<_>>().join("\n"));
    assert_eq!(user.run(&["plugin", "inspect", "new.wasm", "--json"]).json()["cautions"], json!([]));
}

#[test]
fn replacing_the_gate_policy_is_called_the_greatest_power() {
    let user = User::new();
    let keeper = |name| {
        format!(
            "name = '{name}'\nversion = '1.0.0'\ndescription = ''\npolicy = {{ events = ['prompt'], effects = ['set-gate'] }}"
        )
    };
    offered(&user, "probe", &keeper("second-keeper"));
    let (inspected, added) = (user.run(&["plugin", "inspect", "new.wasm", "--json"]), add(&user));
    assert_eq!((inspected.code, added.code), (Some(1), Some(2)));
    assert_has(&added.stderr, inspected.json()["refusals"][0].as_str().unwrap());

    assert!(!user.run(&["doctor"]).stdout.contains("no power is greater"));
    offered(&user, "probe", &keeper("prompt-router"));
    for ran in [user.run(&["plugin", "inspect", "new.wasm", "--diff"]), add(&user), user.run(&["doctor"])] {
        assert_has(&ran.stdout, "no power is greater");
        assert!(!ran.stdout.contains("no further power"));
    }
}
