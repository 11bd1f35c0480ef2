//! Withholding files, events and effects from a component.

use crate::support::codex::Codex;
use crate::support::guests::{ALSO_PROMPTS, UNCHANGED, probe_version};
use crate::support::{User, assert_has, columns};

const LOCK: &str = ".config/subwarden/plugins.lock";

fn with_probe(change: (&str, &str), options: &str) -> User {
    let user = User::new().with_config("");
    for file in ["AGENTS.md", "CLAUDE.md", "docs/a.md", "docs/private/b.md", "docs/private/.c.md", "src/main.rs"] {
        user.put(file, "text");
    }
    user.put("new.wasm", probe_version("1.0.0", change));
    user.plugin(format!("add new.wasm --yes {options}").trim()).assert_fine();
    user
}

/// What the guest says of an attempt.
fn attempt(user: &User, act: &str, argument: &str) -> String {
    user.tell_probe(act, argument, "");
    let codex = Codex::new(user);
    codex.prompt("+agents");
    codex.spawn("a").user_message()
}

fn readable(user: &User) -> Vec<&'static str> {
    let files = ["AGENTS.md", "CLAUDE.md", "docs/a.md", "docs/private/b.md", "docs/private/.c.md", "src/main.rs"];
    let is_read = |file: &&str| {
        let said = attempt(user, "read", &format!("/project/{file}"));
        assert!(said.contains("text") || said.contains("NotFound"), "{said}");
        said.contains("text")
    };
    files.into_iter().filter(is_read).collect()
}

#[test]
fn a_withheld_file_looks_absent_whichever_glob_matches_it() {
    let more = (r#""CLAUDE.md""#, r#""CLAUDE.md", "*.md", "docs/**/.*""#);
    let user = with_probe(more, "--withhold CLAUDE.md --withhold docs/Private/**");
    assert_eq!(readable(&user), ["AGENTS.md", "docs/a.md"]);
    assert!(!attempt(&user, "list", "/project").contains("CLAUDE.md"));
    std::os::unix::fs::symlink("private/b.md", user.project.join("docs/link.md")).unwrap();
    assert_has(&attempt(&user, "read", "/project/docs/link.md"), "NotFound");

    user.plugin("grant probe --allow CLAUDE.md --allow docs/Private/**").assert_fine();
    assert_eq!(readable(&user).len(), 5);
    assert_has(&user.read(LOCK), "version = 1");
}

#[test]
fn a_narrower_glob_is_the_only_exception_and_a_folder_or_a_link_is_hidden_by_its_name() {
    let more = (r#""CLAUDE.md""#, r#""docs/private/**", "docs/private/.c.md", "docs/*/*.md""#);
    let user = with_probe(more, "--withhold docs/private/**");
    assert_eq!(readable(&user), ["AGENTS.md", "docs/a.md", "docs/private/.c.md"]);
    assert_has(&user.plugin("inspect probe").stdout, "absent to it: docs/private/**/*; but not docs/private/.c.md");
    for withheld in ["docs/*/*.md", "docs/private/"] {
        assert!(!readable(&with_probe(more, &format!("--withhold {withheld}"))).contains(&"docs/private/b.md"));
    }
    std::os::unix::fs::symlink("../a.md", user.project.join("docs/private/link.md")).unwrap();
    assert_has(&attempt(&user, "read", "/project/docs/private/link.md"), "NotFound");
}

#[test]
fn turning_down_a_wide_glob_keeps_the_narrow_ones() {
    let user = with_probe((r#""CLAUDE.md""#, r#""**""#), "--withhold **");
    let granted = ["AGENTS.md", "docs/a.md", "docs/private/b.md"];
    assert_eq!(readable(&user), granted);
    user.put("new.wasm", probe_version("2.0.0", (r#", "CLAUDE.md""#, "")));
    user.plugin("update probe new.wasm --yes").assert_fine();
    assert_eq!(readable(&user), granted);
}

#[test]
fn a_withheld_effect_is_refused_and_a_withheld_event_is_not_seen() {
    let user = with_probe(ALSO_PROMPTS, "--withhold deny --withhold prompt");
    let codex = Codex::new(&user);
    user.tell_probe("say", "Seen.", "");
    assert!(!codex.prompt("+agents").context().contains("Seen."));
    assert_has(&codex.spawn("a").context(), "Seen.");
    user.tell_probe("deny", "No.", "on_error = 'deny'");
    codex.spawn("b").assert_silent();
    assert_eq!(user.journalled("effect_refused", &["component", "effect"]), ["probe deny"]);

    let powers = columns(&user.plugin("inspect probe --json").json()["powers"], &["withheld", "name"]);
    assert_eq!(powers.iter().filter_map(|row| row.strip_prefix("true ")).collect::<Vec<_>>(), ["prompt", "deny"]);
    assert_has(&user.plugin("inspect probe").stdout, "WITHHELD: the whole text of your prompts");
    assert_has(&user.read(LOCK), "version = 2");
}

#[test]
fn what_is_withheld_stays_so_when_the_component_is_added_again() {
    let user = with_probe(UNCHANGED, "--withhold CLAUDE.md");
    user.put("new.wasm", probe_version("2.0.0", UNCHANGED));
    user.plugin("add new.wasm --yes").assert_fine();
    assert!(!readable(&user).contains(&"CLAUDE.md"));
}

#[test]
fn a_name_that_withholds_nothing_is_an_error() {
    let user = with_probe(UNCHANGED, "");
    let before = user.read(LOCK);
    user.plugin("grant probe --withhold denny").assert_refused("does not ask for denny; it asks for: spawn");
    user.plugin("grant probe --withhold /etc/passwd").assert_refused("must be a relative path");
    user.plugin("grant probe --withhold ~/.ssh").assert_refused("leave out ~/");
    user.plugin("grant probe --allow deny").assert_refused("is not withheld");
    user.plugin("grant budget-policy --withhold deny").assert_refused("is built in");
    assert_eq!(user.read(LOCK), before);
}
