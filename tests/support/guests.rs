//! Building the components under `tests/guests`, and pinning them as a user would.

use std::path::Path;
use std::process::Command;
use std::sync::Once;

use sha2::{Digest, Sha256};
use wasm_encoder::{ComponentSection, CustomSection};

use super::{Ran, User, succeed};

const TARGET_DIR: &str = env!("SUBWARDEN_GUEST_TARGET_DIR");
const PACKAGES: [&str; 6] = ["all-worlds-0-1", "protected-files", "probe", "probe-0-2", "dialer", "adapter-parrot"];

pub fn built(package: &str) -> Vec<u8> {
    static BUILD: Once = Once::new();
    BUILD.call_once(|| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--quiet", "--profile", "guest", "--target", "wasm32-wasip2", "--target-dir", TARGET_DIR]);
        cargo
            .args(PACKAGES.iter().flat_map(|name| ["--package", name]))
            .env("CARGO_ENCODED_RUSTFLAGS", env!("SUBWARDEN_GUEST_FLAGS"));
        assert!(cargo.status().unwrap().success());
    });
    std::fs::read(Path::new(TARGET_DIR).join(format!("wasm32-wasip2/guest/{}.wasm", package.replace('-', "_"))))
        .unwrap()
}

/// Appends a manifest as a custom section.
pub fn with_manifest(mut component: Vec<u8>, manifest: &str) -> Vec<u8> {
    CustomSection { name: "subwarden-manifest".into(), data: manifest.as_bytes().into() }
        .append_to_component(&mut component);
    component
}

/// The probe's usual manifest. Tests that share it also share its compiled code.
pub const PROBE_MANIFEST: &str = r#"
name = "probe"
version = "1.0.0"
description = "A test policy."
limits = { memory_mib = 16, output_kib = 2048 }
read.project = ["AGENTS.md", "CLAUDE.md", "docs/**/*.md"]
[policy]
events = ["spawn", "child-ended"]
effects = ["warn", "deny", "add-context", "rewrite-input", "send-back", "replace-report", "save-artifact"]
[settings]
section = "probe"
keys = { act.default = "nothing", argument.default = "" }
"#;

/// Makes `probe-0-2` a policy.
pub const PROBE_0_2_MANIFEST: &str = r#"
name = "new-probe"
version = "1.0.0"
description = "A test policy."
settings = { section = "new", keys.act.default = "nothing" }
[policy]
events = ["prompt", "spawn", "tool-requested", "final-message", "answer", "usage"]
effects = ["ask", "halt", "journal", "add-context"]
"#;

/// The probe at this version, with one part of its manifest replaced.
pub fn probe_version(version: &str, (old, new): (&str, &str)) -> Vec<u8> {
    with_manifest(built("probe"), &PROBE_MANIFEST.replace("1.0.0", version).replacen(old, new, 1))
}

pub const UNCHANGED: (&str, &str) = ("", "");
pub const ALSO_PROMPTS: (&str, &str) = (r#"["spawn","#, r#"["spawn", "prompt","#);

impl User {
    /// Runs a `plugin` command, given as one line.
    pub fn plugin(&self, line: &str) -> Ran {
        self.run(&["plugin"].into_iter().chain(line.split(' ')).collect::<Vec<_>>())
    }

    /// The version of the probe that is in use, if any.
    pub fn probe_in_use(&self) -> Option<String> {
        let listed = super::columns(&self.plugin("list --json").json()["components"], &["name", "version"]);
        listed.iter().find_map(|row| row.strip_prefix("probe ").map(String::from))
    }

    /// Adds a component with this manifest, beside any others.
    pub fn add(&self, code: &[u8], manifest: &str) {
        self.put("added.wasm", with_manifest(code.to_owned(), manifest));
        succeed(self, &["plugin", "add", "--yes", "added.wasm"]);
    }

    pub fn pin(&self, component: &[u8]) {
        self.pin_in(".config/subwarden", component);
        // As `plugin add` would. Some tests pin what cannot be compiled.
        self.run(&["plugin", "compile"]);
    }

    /// Writes a component and a lock file to a folder under the home folder.
    pub fn pin_in(&self, folder: &str, component: &[u8]) {
        self.write(format!("{folder}/added.wasm"), component);
        let digest = Sha256::digest(component);
        self.write(
            format!("{folder}/plugins.lock"),
            format!("version = 1\n[[component]]\npath = 'added.wasm'\nsha256 = '{digest:x}'\n"),
        );
    }

    pub fn with_probe(self, manifest: &str) -> Self {
        self.pin(&with_manifest(built("probe"), manifest));
        self
    }

    /// Sets what the probe does. `more` is further top-level configuration.
    pub fn tell_probe(&self, act: &str, argument: &str, more: &str) {
        let argument = serde_json::json!(argument);
        self.write(
            ".config/subwarden/config.toml",
            format!("{more}\n[probe]\nact = \"{act}\"\nargument = {argument}\n"),
        );
    }
}
