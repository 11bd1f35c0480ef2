//! Builds the components from source and embeds them, with their digests and manifests.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use sha2::{Digest, Sha256};

use crate::Result;

const TARGET: &str = "wasm32-wasip2";

/// Logs are searched sixteen bytes at a time.
const GUEST_FLAGS: &str = "-Ctarget-feature=+simd128";

/// Policies run in this order.
const BUILT_INS: &[&str] = &[
    "prompt-router",
    "budget-policy",
    "task-contract",
    "rule-drift",
    "adapter-codex",
    "adapter-claude-code",
    "adapter-copilot",
    "catalog-builder",
    "rollout-classifier",
];

pub fn embed() -> Result<()> {
    for input in ["../guests", "../wit", "../Cargo.toml", "../Cargo.lock"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let libraries = Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", TARGET]).output()?;
    if !Path::new(String::from_utf8(libraries.stdout)?.trim()).is_dir() {
        return Err(format!("the components need a Rust target: run `rustup target add {TARGET}`").into());
    }

    let out = PathBuf::from(env::var("OUT_DIR")?);
    // One folder for all profiles, apart from the one that the outer cargo has locked.
    let shared = out.ancestors().find(|folder| folder.join("CACHEDIR.TAG").exists());
    let target_dir = shared.unwrap_or(&out).join("guests");
    println!("cargo::rustc-env=SUBWARDEN_GUEST_TARGET_DIR={}", target_dir.display());
    println!("cargo::rustc-env=SUBWARDEN_GUEST_FLAGS={GUEST_FLAGS}");

    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["build", "--profile", "guest", "--target", TARGET, "--target-dir"]).arg(&target_dir);
    cargo.args(BUILT_INS.iter().flat_map(|name| ["--package", name]));
    // The host's flags and wrappers, such as clippy's, are not meant for the guests.
    cargo.env("CARGO_ENCODED_RUSTFLAGS", GUEST_FLAGS).env_remove("RUSTC_WORKSPACE_WRAPPER");
    if !cargo.stdout(std::io::stderr()).status()?.success() {
        eprintln!("the components did not build");
        std::process::exit(1);
    }

    let mut list = String::from("[\n");
    for name in BUILT_INS {
        let file = format!("{}.wasm", name.replace('-', "_"));
        let bytes = fs::read(target_dir.join(TARGET).join("guest").join(&file))?;
        // A copy, so that another profile's build cannot change the bytes after they are hashed.
        let copy = out.join(file);
        fs::write(&copy, &bytes)?;
        // Finding and parsing each embedded manifest would cost every hook call a tenth of its time.
        let manifest: serde_json::Value = toml::from_slice(&fs::read(format!("../guests/{name}/manifest.toml"))?)?;
        writeln!(list, "(include_bytes!({copy:?}), \"{:x}\", {:?}),", Sha256::digest(&bytes), manifest.to_string())?;
    }
    Ok(fs::write(out.join("built_ins.rs"), list + "]")?)
}
