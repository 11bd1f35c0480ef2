//! The page on sharing components, with a real registry on loopback and the real `oras` and `cosign`.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};

use sha2::{Digest, Sha256};

use crate::support::codex::Codex;
use crate::support::guests::{ALSO_PROMPTS, PROBE_MANIFEST, UNCHANGED, built, with_manifest};
use crate::support::{Ran, User, assert_has, files_under, manual, wait_until};

const ADDRESS: &str = r#""oci://$REGISTRY/team/guard:stable""#;

/// A registry, a publisher, and a user in another home who has added the first version.
struct Team {
    server: Child,
    port: u16,
    publisher: User,
    user: User,
}

impl Drop for Team {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

fn guard(version: &str, (old, new): (&str, &str)) -> Vec<u8> {
    let manifest = PROBE_MANIFEST.replace("1.0.0", version).replacen(r#""probe""#, r#""guard""#, 1);
    with_manifest(built("probe"), &manifest.replacen(old, new, 1))
}

/// The block of the page that has this command.
fn steps(command: &str) -> String {
    manual::blocks("docs/sharing.md", "sh").into_iter().find(|block| block.contains(command)).unwrap()
}

impl Team {
    fn new() -> Self {
        let (publisher, user) = (User::new(), User::new());
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let storage = serde_json::json!(publisher.home.join("registry"));
        let settings = format!(
            "version: 0.1\nstorage:\n  filesystem:\n    rootdirectory: {storage}\nhttp:\n  addr: 127.0.0.1:{port}"
        );
        let mut server = publisher.program("/usr/bin/docker-registry");
        server.arg("serve").arg(publisher.write("registry.yml", settings)).stdout(Stdio::null()).stderr(Stdio::null());
        let team = Self { server: server.spawn().unwrap(), port, publisher, user };
        wait_until(|| TcpStream::connect(("127.0.0.1", port)).is_ok());

        team.run(&team.publisher, &steps("generate-key-pair")).assert_fine();
        team.publish(&guard("1.0.0", UNCHANGED));
        team.user.put("cosign.pub", team.publisher.read(team.publisher.project.join("cosign.pub")));
        assert_has(&team.run(&team.user, &steps("publisher add")).assert_fine().stdout, "Signed by platform-team");
        team
    }

    fn run(&self, user: &User, script: &str) -> Ran {
        let tools = std::env::var("SUBWARDEN_CLIENT_PATH").unwrap();
        let mut shell = user.program("/bin/sh");
        shell.args(["-ec", script]).env("PATH", format!("{}:{tools}", user.binary.parent().unwrap().display()));
        shell.env("REGISTRY", format!("localhost:{}", self.port)).env("COSIGN_PASSWORD", "").output().unwrap().into()
    }

    fn publish(&self, component: &[u8]) -> String {
        self.publisher.put("guard.wasm", component);
        self.run(&self.publisher, &steps("plugin publish ")).assert_fine().stdout.clone()
    }

    /// Shows that this version is in use, and denies.
    #[track_caller]
    fn assert_running(&self, version: &str) {
        assert_eq!(self.user.plugin("inspect guard --json").json()["version"], version);
        self.user.tell_probe("deny", "Not here.", "");
        let codex = Codex::new(&self.user);
        codex.prompt("+agents");
        codex.spawn("a").assert_denied_saying("(guard): Not here.");
    }
}

#[test]
#[ignore = "needs a registry, oras and cosign: run scripts/test-clients"]
fn a_component_is_published_added_narrowed_updated_and_rolled_back() {
    let team = Team::new();
    team.assert_running("1.0.0");
    assert_has(&team.run(&team.user, "subwarden plugin update guard").stdout, "up to date");

    team.publish(&guard("2.0.0", ALSO_PROMPTS));
    team.assert_running("1.0.0");
    team.run(&team.user, "subwarden plugin update guard --yes").assert_refused("asks for more (sees prompt)");
    assert_has(&team.run(&team.user, &steps("plugin update")).assert_fine().stdout, "+ sees  prompt");
    team.assert_running("2.0.0");
    team.user.tell_probe("say", "Seen.", "");
    assert!(!Codex::new(&team.user).prompt("+agents").context().contains("Seen."));

    team.run(&team.user, &steps("plugin rollback")).assert_fine();
    team.assert_running("1.0.0");

    team.user.plugin("remove guard").assert_fine();
    for command in ["--project", "trust --publisher"] {
        team.run(&team.user, &steps(command)).assert_fine();
    }
    team.assert_running("2.0.0");
}

#[test]
#[ignore = "needs a registry, oras and cosign: run scripts/test-clients"]
fn a_bad_artifact_is_refused_and_the_installed_version_keeps_running() {
    let team = Team::new();
    let assert_refused = |cause| {
        team.run(&team.user, "subwarden plugin update guard --yes").assert_refused(cause);
        team.assert_running("1.0.0");
    };
    let pinned = team.user.plugin("inspect guard --json").json()["source"].take();
    team.publish(&guard("1.0.0", ("A test", "Another test")));
    assert_refused("the tag has moved");
    team.run(&team.user, &format!("subwarden plugin add --yes {pinned}")).assert_refused("the tag has moved");

    // The earlier signature, with other bytes.
    team.publisher.put("guard.wasm", guard("2.0.0", UNCHANGED));
    team.run(&team.publisher, &format!("subwarden plugin publish guard.wasm {ADDRESS} --signature guard.sig"))
        .assert_fine();
    assert_refused("not that of a listed publisher");
    team.run(&team.publisher, &format!("subwarden plugin publish guard.wasm {ADDRESS}")).assert_fine();
    assert_refused("platform-team signed the installed version");

    let third = guard("3.0.0", UNCHANGED);
    team.publish(&third);
    let digest = format!("{:x}", Sha256::digest(&third));
    let blobs = files_under(&team.publisher.home.join("registry"));
    let blob = blobs.iter().find(|file| file.ends_with(format!("{digest}/data"))).unwrap();
    for broken in [&third[..1000], &guard("3.0.1", UNCHANGED)] {
        std::fs::write(blob, broken).unwrap();
        assert_refused("the download");
    }

    team.run(&team.publisher, &format!("rm cosign.key cosign.pub; {}", steps("generate-key-pair"))).assert_fine();
    team.publish(&guard("4.0.0", UNCHANGED));
    assert_refused("not that of a listed publisher");

    team.run(&team.publisher, r#"oras push "$REGISTRY/team/guard:stable" cosign.pub"#).assert_fine();
    assert_refused("not a Wasm OCI artifact");
}

#[test]
#[ignore = "needs a registry, oras and cosign: run scripts/test-clients"]
fn each_of_cosigns_forms_of_signature_is_read() {
    let Team { publisher, .. } = &Team::new();
    let tools = std::env::var("SUBWARDEN_CLIENT_PATH").unwrap();
    publisher.plugin("publisher add own cosign.pub").assert_fine();
    for output in ["--bundle", "--output-signature"] {
        let options = "--use-signing-config=false --tlog-upload=false --new-bundle-format=false";
        let line = format!(
            "PATH='{tools}' COSIGN_PASSWORD= cosign sign-blob -y --key cosign.key {options} {output} old.sig guard.wasm"
        );
        publisher.shell(&line).assert_fine();
        assert_eq!(publisher.plugin("inspect guard.wasm --signature old.sig --json").json()["publisher"], "own");
    }
}
