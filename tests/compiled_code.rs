//! Where native code comes from: the binary for built-in components, and a checked cache for added ones.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;

use sha2::{Digest, Sha256};

use crate::support::codex::{Codex, opted_in};
use crate::support::guests::{PROBE_MANIFEST, built, with_manifest};
use crate::support::{BINARY, User, assert_has, files_in, files_under, is_root, succeed, wait_until};

/// With an added policy that denies every spawn, and a cache that holds only its code.
fn guarded() -> User {
    let user = User::new().with_own_cache().with_probe(PROBE_MANIFEST);
    user.tell_probe("deny", "the guard says no", "");
    user
}

fn folder(user: &User) -> PathBuf {
    user.cache.join("subwarden/components")
}

fn entries(user: &User) -> Vec<PathBuf> {
    files_in(&folder(user))
        .into_iter()
        .filter(|file| file.extension().is_some_and(|ending| ending == "cwasm"))
        .collect()
}

/// A slow machine may have to answer a call or two before the code is there again.
#[track_caller]
fn assert_guard_comes_back(codex: &Codex) {
    wait_until(|| {
        codex.prompt("+agents go");
        codex.spawn("a").reason().contains("the guard says no")
    });
}

#[test]
fn nothing_is_compiled_for_the_built_in_components() {
    let user = User::new().with_own_cache();
    for command in [&["install", "--client", "codex"][..], &["audit"], &["explain", "+agents"], &["doctor"]] {
        user.run(command);
    }
    assert_eq!(opted_in(&user).admits(3), 2);
    assert!(!folder(&user).exists());
}

#[test]
fn verify_ties_the_code_in_the_binary_to_the_components_digest() {
    let mut user = User::new();
    let host = user.host();
    let source = &host.registry.named("budget-policy").unwrap().source;
    let code = source.native_code().unwrap();
    let report = succeed(&user, &["plugin", "verify", "budget-policy"]).stdout;
    assert_has(&report, &format!("component {:x}", Sha256::digest(source.bytes())));
    assert_has(&report, &format!("{:x}", Sha256::digest(code)));

    let mut altered = fs::read(BINARY).unwrap();
    let start = memchr::memmem::find(&altered, code).unwrap();
    altered[start + code.len() / 3] ^= 1;
    user.binary = user.write("altered", altered);
    fs::set_permissions(&user.binary, Permissions::from_mode(0o700)).unwrap();
    // Another test's child may hold the new file open for a moment.
    wait_until(|| user.command(&["--version"]).output().is_ok());
    let ran = user.run(&["plugin", "verify", "budget-policy"]);
    assert_eq!((ran.code, ran.stdout.lines().next()), (Some(1), Some("DIFFERS budget-policy")));
}

#[test]
fn a_damaged_or_open_cache_entry_is_compiled_again_not_run() {
    let user = guarded();
    let codex = Codex::new(&user);
    let [entry] = entries(&user).try_into().unwrap();
    let (good, time) = (fs::read(&entry).unwrap(), entry.metadata().unwrap().modified().unwrap());
    let mut overwritten = good.clone();
    overwritten[4096..good.len() / 2].fill(0xcc);
    for (bytes, mode) in [(&good[..good.len() / 2], 0o600), (&overwritten, 0o600), (&good, 0o666)] {
        fs::write(&entry, bytes).unwrap();
        File::open(&entry).unwrap().set_modified(time).unwrap();
        fs::set_permissions(&entry, Permissions::from_mode(mode)).unwrap();
        assert_guard_comes_back(&codex);
        assert!(fs::read(&entry).unwrap() == good && entry.metadata().unwrap().mode() & 0o777 == 0o600);
    }
    if is_root() {
        std::os::unix::fs::chown(&entry, Some(1), None).unwrap();
        assert_guard_comes_back(&codex);
        assert_eq!(entry.metadata().unwrap().uid(), 0, "another user's entry is replaced");
    }
    fs::set_permissions(folder(&user), Permissions::from_mode(0o777)).unwrap();
    let ran = user.run(&["plugin", "compile"]);
    assert_eq!(ran.code, Some(2));
    assert_has(&ran.stderr, "other users can write to it");
}

#[test]
fn an_entry_under_another_components_name_is_not_run_as_it() {
    let user = User::new().with_own_cache();
    user.pin(&built("protected-files"));
    let [other] = entries(&user).try_into().unwrap();
    let user = user.with_probe(PROBE_MANIFEST);
    user.tell_probe("deny", "the guard says no", "");
    let own = entries(&user).into_iter().find(|entry| *entry != other).unwrap();
    fs::rename(other, own).unwrap();
    assert_guard_comes_back(&Codex::new(&user));
}

#[test]
fn a_denial_does_not_wait_while_another_process_compiles() {
    let user = guarded();
    let [entry] = entries(&user).try_into().unwrap();
    fs::remove_file(&entry).unwrap();
    let compiling = File::create(entry.with_extension("lock")).unwrap();
    compiling.lock().unwrap();
    let codex = Codex::new(&user);
    assert_has(&codex.spawn("a").assert_denied_by("no-opt-in").user_message(), "subwarden plugin compile");
    // A call that would pass waits for a while, and then goes by `on_error`.
    user.tell_probe("nothing", "", "on_error = 'deny'");
    codex.prompt("+agents go");
    codex.spawn("b").assert_denied_by("on-error");
    assert!(!entry.exists());
    drop(compiling);
    assert_has(&succeed(&user, &["plugin", "compile"]).stdout, "Ready to run: probe");
    assert_eq!(codex.admits(3), 2);
}

#[test]
fn a_large_component_is_compiled_in_the_background_while_the_budget_holds() {
    let user = User::new().with_own_cache();
    let padded = format!("{PROBE_MANIFEST}\n#{}", " ".repeat(2 << 20));
    user.pin_in(".config/subwarden", &with_manifest(built("probe"), &padded));
    let codex = opted_in(&user);
    assert_has(&codex.spawn("a").assert_passed().user_message(), "probe is left out until it has been compiled");
    wait_until(|| files_under(&user.cache).iter().any(|file| file.extension().is_some_and(|it| it == "cwasm")));
    assert_has(&codex.spawn("b").assert_passed().user_message(), "Subwarden (probe)");
    codex.spawn("c").assert_denied_by("over-budget");
}
