//! Subwarden as users get it, under the real Codex. `scripts/test-release` builds it and runs these.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use super::Lab;
use super::codex::Codex;
use super::scenarios::{COMPLEX_PROMPT, one_by_one};
use crate::support::{Ran, User, assert_has, files_in, manual, succeed};

fn given(variable: &str) -> PathBuf {
    std::env::var_os(variable).expect("run scripts/test-release").into()
}

/// From a denied spawn to an uninstall, with an upgrade on the way.
fn use_it(install: impl Fn(&User), binary: &str) {
    let lab = Lab::with_binary::<Codex<2>>(|user| {
        user.binary = user.home.join(binary);
        install(user);
    });
    let (user, entries) = (&lab.user, lab.user.read(".codex/hooks.json"));
    assert_has(&entries, binary);

    // An upgrade replaces the file.
    install(user);
    lab.prompt(COMPLEX_PROMPT, one_by_one(&["unasked"]));
    lab.assert_denied("unasked", "no-opt-in");
    assert_has(&succeed(user, &["install"]).stdout, "Nothing to change.");
    succeed(user, &["doctor"]);

    lab.resume("+agents review the project", one_by_one(&["asked"]));
    assert_eq!(lab.model.children(), ["asked"]);
    let summary = &user.audit(&[])["summary"];
    assert_eq!([&summary["deniedSpawns"], &summary["subagents"]], [1, 1]);

    succeed(user, &["uninstall"]);
    assert!(!user.home.join(".codex/hooks.json").exists());
}

#[test]
#[ignore = "needs a release build: run scripts/test-release"]
fn installed_by_cargo_from_git() {
    const BINARY: &str = ".cargo/bin/subwarden";
    let install = |user: &User| _ = fs::copy(given("SUBWARDEN_INSTALLED"), user.write(BINARY, "")).unwrap();
    use_it(install, BINARY);
}

#[test]
#[ignore = "needs a release build: run scripts/test-release"]
fn unpacked_from_the_archive_as_the_readme_says() {
    let steps = manual::blocks("README.md", "sh").into_iter().find(|block| block.contains("sha256sum")).unwrap();
    let install = |user: &User| {
        for file in files_in(&given("SUBWARDEN_DIST")) {
            fs::copy(&file, user.project.join(file.file_name().unwrap())).unwrap();
        }
        assert_ne!(user.shell("command -v cargo").code, Some(0), "the archive must need no Rust");
        let ran = user.shell(&steps);
        assert_eq!(ran.code, Some(0), "{ran:#?}");
        assert_has(&user.read(".local/share/man/man1/subwarden-audit.1"), "Example");
        assert_has(&user.read(".local/share/doc/subwarden/THIRD-PARTY"), "======== wasmtime v");
    };
    use_it(install, ".local/bin/subwarden");

    // The user's own folders stay as they are.
    let user = User::new();
    let (tools, share) = (
        user.write("dotfiles/bin/theirs", "").with_file_name(""),
        user.write(".local/share/theirs", "").with_file_name(""),
    );
    symlink(tools, user.home.join(".local/bin")).unwrap();
    fs::set_permissions(&share, Permissions::from_mode(0o700)).unwrap();
    install(&user);
    assert!(user.home.join(".local/bin/theirs").exists());
    assert_eq!(share.metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
#[ignore = "needs a release build: run scripts/test-release"]
fn pre_commit_stops_a_stale_rule() {
    let mut user = User::new();
    user.binary = given("SUBWARDEN_INSTALLED");
    let try_hooks = |rule: &str| -> Ran {
        user.put("AGENTS.md", rule);
        let (program, repository) = (given("SUBWARDEN_PRE_COMMIT"), given("SUBWARDEN_REPOSITORY"));
        let [program, repository] =
            [&program, &repository].map(|path| shlex::try_quote(path.to_str().unwrap()).unwrap());
        user.shell(&format!("git init --quiet; git add --all; {program} try-repo {repository}"))
    };
    let stale = try_hooks("Use subagents liberally.\n");
    assert_eq!(stale.code, Some(1), "{stale:#?}");
    assert_has(&stale.stdout, "legacy-liberal-delegation");
    let fixed = try_hooks("Use subagents only when the user asks for them.\n");
    assert_eq!(fixed.code, Some(0), "{fixed:#?}");
    assert_has(&fixed.stdout, "Passed");
}
