//! Subwarden as users get it, under the real Codex. `scripts/test-release` builds it and runs these.

use std::cell::OnceCell;
use std::fs::{self, Permissions};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{Child, Stdio};

use super::Lab;
use super::codex::Codex;
use super::scenarios::{COMPLEX_PROMPT, one_by_one};
use crate::support::{Ran, User, assert_has, files_in, manual, succeed, wait_until};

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
        assert_has(&user.read(".local/share/doc/subwarden/sbom.cdx.json"), "pkg:cargo/wasmtime@");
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
fn the_built_in_components_have_the_same_digests_in_another_folder() {
    let mut user = User::new();
    let here = succeed(&user, &["plugin", "list", "--json"]).json();
    user.binary = given("SUBWARDEN_INSTALLED");
    assert_eq!(succeed(&user, &["plugin", "list", "--json"]).json(), here);
}

/// A real npm registry on loopback, to which anybody may publish.
struct Registry(Child);

impl Registry {
    fn start(user: &User) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let settings = "storage: storage\nmax_body_size: 100mb\npackages: { '**': { access: $all, publish: $all } }";
        user.write(".npmrc", format!("registry=http://127.0.0.1:{port}/\n//127.0.0.1:{port}/:_authToken=dummy"));
        let mut server = user.program("verdaccio");
        server.env("PATH", std::env::var_os("SUBWARDEN_CLIENT_PATH").unwrap()).stdout(Stdio::null());
        server.arg("--config").arg(user.write("registry/config.yaml", settings));
        let registry = Self(server.args(["--listen", &format!("127.0.0.1:{port}")]).spawn().unwrap());
        wait_until(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
        registry
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn with_npm(user: &User, script: &str) {
    let path = std::env::var("SUBWARDEN_CLIENT_PATH").unwrap();
    let ran = Ran::from(user.program("/bin/sh").args(["-ec", script]).env("PATH", path).output().unwrap());
    assert_eq!(ran.code, Some(0), "{ran:#?}");
}

/// Publishes the packages under a new version each time.
fn publish(user: &User) {
    let version = format!("0.1.{}", user.home.join("published").read_dir().map_or(0, Iterator::count));
    let script = format!(
        r#"mkdir -p "$HOME/published/{version}" && cd "$HOME/published/{version}"
        for package in '{}'/*.tgz; do
            rm -rf package && tar -xzf "$package"
            sed -i 's/"{}"/"{version}"/' package/package.json && npm publish ./package
        done"#,
        given("SUBWARDEN_DIST").display(),
        env!("CARGO_PKG_VERSION"),
    );
    with_npm(user, &script);
}

#[test]
#[ignore = "needs a release build: run scripts/test-release"]
fn installed_and_upgraded_with_npm() {
    let registry = OnceCell::new();
    let install = |user: &User| {
        registry.get_or_init(|| Registry::start(user));
        publish(user);
        with_npm(user, r#"npm install -g --prefix "$HOME/npm" subwarden@latest"#);
        // The launcher needs Node, which the test's other commands do not have on their PATH.
        with_npm(user, r#""$HOME/npm/bin/subwarden" install --client codex"#);
    };
    let native = format!("subwarden-linux-{}", if cfg!(target_arch = "x86_64") { "x64" } else { "arm64" });
    use_it(install, &format!("npm/lib/node_modules/subwarden/node_modules/{native}/bin/subwarden"));
}

#[test]
#[ignore = "needs a release build: run scripts/test-release"]
fn installed_with_npx_whose_cache_is_then_cleared() {
    let registry = OnceCell::new();
    let install = |user: &User| {
        registry.get_or_init(|| Registry::start(user));
        publish(user);
        with_npm(user, r#"npx --yes subwarden@latest install --client codex && rm -r "$HOME/.npm""#);
    };
    use_it(install, ".local/share/subwarden/bin/subwarden");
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
