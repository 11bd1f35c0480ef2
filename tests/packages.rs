//! Which path the hook calls when the program comes from an npm package.

use std::fs;

use crate::support::{BINARY, User, assert_has, succeed};

/// Someone who runs the native package from this folder under their home.
fn running_from(folder: &str) -> User {
    let mut user = User::in_folder(env!("CARGO_TARGET_TMPDIR").as_ref());
    user.binary = user.home.join(folder).join("subwarden-linux-x64/bin/subwarden");
    fs::create_dir_all(user.binary.parent().unwrap()).unwrap();
    fs::hard_link(BINARY, &user.binary).unwrap();
    succeed(&user, &["install", "--client", "claude-code"]);
    user
}

#[test]
fn a_global_package_is_called_in_place_so_that_an_upgrade_reaches_the_hook() {
    let user = running_from("npm/lib/node_modules/subwarden/node_modules");
    assert_has(&user.read(".claude/settings.json"), "subwarden/node_modules/subwarden-linux-x64/bin/subwarden");
    assert!(!user.home.join(".local/share").exists());
}

#[test]
fn a_package_in_the_cache_of_npx_is_copied() {
    let mut user = running_from(".npm/_npx/0123abcd/node_modules");
    assert_has(&succeed(&user, &["doctor"]).stdout, ".local/share/subwarden/bin/subwarden, which is this program");
    assert_has(&user.run(&["install", "--scope", "managed", "--print", "linux"]).stderr, "users cannot change");
    fs::remove_dir_all(user.home.join(".npm")).unwrap();
    user.binary = user.home.join(".local/share/subwarden/bin/subwarden");
    assert_has(&succeed(&user, &["install"]).stdout, "Nothing to change.");
}
