//! Signatures, and trust in a publisher.

use crate::support::codex::Codex;
use crate::support::guests::{ALSO_PROMPTS, UNCHANGED, probe_version};
use crate::support::signing::Publisher;
use crate::support::{User, assert_has, succeed};

const ADD: &str = "add new.wasm --signature new.sig --yes";
const UPDATE: &str = "update probe new.wasm --signature new.sig --yes";

fn with_publisher() -> (User, Publisher) {
    let (user, publisher) = (User::new(), Publisher::new());
    publisher.list_as(&user, "team");
    publisher.release(&user, &probe_version("1.0.0", UNCHANGED));
    (user, publisher)
}

#[test]
fn a_wrong_key_or_a_changed_byte_is_refused_and_the_installed_version_stays() {
    let (user, publisher) = with_publisher();
    assert_has(&user.plugin(ADD).stdout, "Signed by team");
    let (second, stranger) = (probe_version("2.0.0", UNCHANGED), Publisher::new());

    stranger.release(&user, &second);
    user.plugin(UPDATE).assert_refused("not that of a listed publisher");
    assert_eq!(user.plugin("inspect new.wasm --signature new.sig").code, Some(1));
    stranger.list_as(&user, "stranger");
    user.plugin(UPDATE).assert_refused("team signed the installed version and not this one");
    user.plugin("update probe new.wasm --yes").assert_refused("team signed the installed version");
    publisher.release(&user, &second);
    user.put("new.wasm", probe_version("2.0.1", UNCHANGED));
    user.plugin(UPDATE).assert_refused("not that of a listed publisher");
    assert_eq!(user.probe_in_use().unwrap(), "1.0.0");

    user.put("new.wasm", second);
    user.plugin(UPDATE).assert_fine();
    assert_eq!(user.plugin("inspect probe --json").json()["publisher"], "team");

    user.plugin("publisher remove team").assert_fine();
    stranger.release(&user, &probe_version("3.0.0", UNCHANGED));
    user.plugin(UPDATE).assert_refused("cannot be checked");
}

#[test]
fn a_file_that_is_no_key_or_signature_is_named() {
    let (user, _) = with_publisher();
    for (text, cause) in [
        ("-----BEGIN ENCRYPTED SIGSTORE PRIVATE KEY-----", "private key"),
        ("ssh-ed25519 AAAA", "P-256"),
        ("", "P-256"),
    ] {
        user.put("bad", text);
        user.plugin("publisher add other bad").assert_refused(cause);
        user.plugin("add new.wasm --signature bad --yes").assert_refused("bad: it is not a signature");
    }
    user.put("bad", Publisher::new().key());
    user.plugin("publisher add team bad").assert_refused("listed with another key");
}

#[test]
fn a_required_signature_holds_however_a_component_is_pinned() {
    let (user, _) = with_publisher();
    user.plugin("add new.wasm --yes").assert_fine();
    user.plugin("publisher require").assert_refused("no listed publisher has signed probe");
    user.plugin(UPDATE).assert_fine();
    user.plugin("publisher require").assert_fine();
    assert_eq!(user.plugin("publisher list --json").json()["requiredBy"], "user");
    user.plugin("add new.wasm --yes").assert_refused("you require the signature");

    user.plugin("publisher remove team").assert_fine();
    assert_eq!(user.probe_in_use(), None);
    user.plugin("remove probe").assert_fine();
    user.pin_in("my project/.subwarden", &probe_version("1.0.0", UNCHANGED));
    user.run(&["trust", "--yes"]).assert_refused("you require the signature");
    user.plugin("publisher require --off").assert_fine();
    user.run(&["trust", "--yes"]).assert_fine();
}

#[test]
#[ignore = "needs a mount namespace: run scripts/test-clients"]
fn a_user_cannot_get_around_the_machines_publishers() {
    let ((mut user, own), company) = (with_publisher(), Publisher::new());
    user.get_own_machine();
    user.plugin(ADD).assert_fine();
    user.write_etc(
        "subwarden/plugins.lock",
        format!("version = 2\nrequire_publisher = true\npublishers.company = '{}'", company.key()),
    );
    assert_eq!(user.probe_in_use(), None);
    own.release(&user, &probe_version("2.0.0", UNCHANGED));
    user.plugin(ADD).assert_refused("this machine's policy requires the signature");
    user.plugin("publisher require --off").assert_refused("this machine's policy");
    company.release(&user, &probe_version("2.0.0", UNCHANGED));
    assert_has(&user.plugin(ADD).stdout, "Signed by company");
}

#[test]
fn a_trusted_publishers_updates_need_no_new_trust_in_any_worktree_unless_they_ask_for_more() {
    let (mut user, publisher) = with_publisher();
    let ship = |user: &User, publisher: &Publisher, component: &[u8]| {
        let (folder, signature) = (user.project.join(".subwarden"), publisher.signature(component));
        user.pin_in(folder.to_str().unwrap(), component);
        let lock = user.read(folder.join("plugins.lock")).replace("version = 1", "version = 2");
        user.write(folder.join("plugins.lock"), format!("{lock}signature = '{signature}'"));
    };
    ship(&user, &publisher, &probe_version("1.0.0", UNCHANGED));
    let git = "git -c user.name=Test -c user.email= ";
    user.shell(&format!(
        "rm -rf .git; git init -q; git add .subwarden; {git} commit -qm Pin; git worktree add -q ../other"
    ))
    .assert_fine();
    assert_has(
        &succeed(&user, &["trust", "--yes", "--publisher", "team"]).stdout,
        "Other versions that team has signed",
    );

    user.project = user.home.join("other");
    assert_eq!(user.probe_in_use().unwrap(), "1.0.0");
    ship(&user, &publisher, &probe_version("1.1.0", UNCHANGED));
    user.tell_probe("deny", "Not here.", "on_error = 'deny'");
    let spawn = |user: &User| {
        let codex = Codex::new(user);
        codex.prompt("+agents");
        codex.spawn("a")
    };
    user.plugin("compile").assert_fine();
    spawn(&user).assert_denied_by("probe");

    let stranger = Publisher::new();
    stranger.list_as(&user, "stranger");
    for (signer, change, cause) in [
        (&stranger, UNCHANGED, "no publisher that you trust for probe"),
        (&publisher, ALSO_PROMPTS, "probe asks for more (sees prompt)"),
        (&publisher, (r#""probe""#, r#""another""#), "another is new"),
    ] {
        ship(&user, signer, &probe_version("2.0.0", change));
        assert_has(&user.plugin("list").stderr, cause);
        spawn(&user).assert_denied_by("on-error");
    }

    // A folder that only claims to be a worktree gets nothing.
    ship(&user, &publisher, &probe_version("1.1.0", UNCHANGED));
    user.shell("cp -R . ../impostor").assert_fine();
    let worktree = std::mem::replace(&mut user.project, user.home.join("impostor"));
    assert_eq!(user.probe_in_use(), None);

    user.project = worktree;
    succeed(&user, &["trust", "--revoke"]);
    assert_eq!(user.probe_in_use(), None);
}

#[test]
fn trust_in_a_publisher_covers_only_their_own_components_as_last_granted_and_ends_with_their_key() {
    let ((mut user, team), other) = (with_publisher(), Publisher::new());
    other.list_as(&user, "other");
    user.shell("rm -rf .git; git init -q").assert_fine();
    user.project = user.put("service/.subwarden/config.toml", "").ancestors().nth(2).unwrap().into();
    let lock = user.project.join(".subwarden/plugins.lock");
    // A colleague's change, which reaches the user with a pull.
    let pull = |user: &User, publisher: &Publisher, component: &[u8]| {
        let mut colleague = User::new();
        colleague.project.clone_from(&user.project);
        publisher.list_as(&colleague, "theirs");
        publisher.release(&colleague, component);
        colleague.plugin(&format!("{ADD} --project")).assert_fine();
    };
    let second = crate::support::guests::built("protected-files");
    pull(&user, &team, &probe_version("1.0.0", UNCHANGED));
    pull(&user, &other, &second);
    succeed(&user, &["trust", "--yes", "--publisher", "team"]);
    let git = "git -c user.name=Test -c user.email=";
    user.shell(&format!("git add .subwarden; {git} commit -qm Pin; git worktree add -q ../../tree")).assert_fine();
    let service = std::mem::replace(&mut user.project, user.home.join("tree/service"));
    assert_eq!(user.probe_in_use().unwrap(), "1.0.0");
    user.project = service;

    let wide = user.read(&lock);
    user.plugin("grant probe --project --withhold deny").assert_fine();
    let narrow = user.read(&lock);
    user.write(&lock, wide);
    assert_has(&user.plugin("list").stderr, "probe asks for more (may deny)");
    user.write(&lock, narrow);

    pull(&user, &team, &probe_version("1.1.0", UNCHANGED));
    assert_eq!(user.probe_in_use().unwrap(), "1.1.0");
    pull(&user, &team, &[&second[..], b"\0\x02\x01x"].concat());
    assert_has(&user.plugin("list").stderr, "no publisher that you trust for protected-files");

    pull(&user, &other, &second);
    assert_eq!(user.probe_in_use().unwrap(), "1.1.0");
    user.plugin("publisher remove team").assert_fine();
    team.list_as(&user, "team");
    assert_eq!(user.probe_in_use(), None);
}
