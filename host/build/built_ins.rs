//! Builds the components from source and embeds them, with their digests, manifests and native code.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use sha2::{Digest, Sha256};

use crate::precompiler::Precompiler;
use crate::{Result, cargo};

const TARGET: &str = "wasm32-wasip2";

/// Enables SIMD, so that logs are searched sixteen bytes at a time.
const GUEST_FLAGS: &str = "-Ctarget-feature=+simd128";

/// The built-in components, by their folders under `guests/`. Policies run in this order.
const BUILT_INS: &[&str] = &[
    "prompt-router",
    "budget-policy",
    "task-contract",
    "rule-drift",
    "adapters/codex",
    "adapters/claude-code",
    "adapters/copilot",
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

    println!("cargo::rustc-env=SUBWARDEN_GUEST_TARGET_DIR={}", cargo::target_dir()?.display());
    println!("cargo::rustc-env=SUBWARDEN_GUEST_FLAGS={GUEST_FLAGS}");
    let packages: Vec<_> = BUILT_INS.iter().map(|folder| folder.replace("adapters/", "adapter-")).collect();
    // Each build has stretches in which it can use only one core, so the two run at the same time.
    let precompiler = thread::spawn(Precompiler::build);
    let built = cargo::build("guest", TARGET, GUEST_FLAGS, packages.iter().flat_map(|name| ["--package", name]))?;
    let precompiler = precompiler.join().map_err(|_| "the precompiler's build panicked")??;
    let out = PathBuf::from(env::var("OUT_DIR")?);

    let mut list = String::from("[\n");
    for (folder, name) in BUILT_INS.iter().zip(&packages) {
        let file = format!("{}.wasm", name.replace('-', "_"));
        let bytes = fs::read(built.join(&file))?;
        // The bytes are copied, so that another profile's build cannot change them after they are hashed.
        let (copy, digest) = (out.join(file), format!("{:x}", Sha256::digest(&bytes)));
        fs::write(&copy, &bytes)?;
        let code = precompiler.compile(&copy, &digest)?;
        // Finding and parsing each embedded manifest would cost every hook call a tenth of its time.
        let manifest: serde_json::Value = toml::from_slice(&fs::read(format!("../guests/{folder}/manifest.toml"))?)?;
        writeln!(
            list,
            "BuiltIn {{ component: include_bytes!({copy:?}), digest: {digest:?}, manifest: {:?}, \
             code: &PageAligned(*include_bytes!({code:?})) }},",
            manifest.to_string(),
        )?;
    }
    Ok(fs::write(out.join("built_ins.rs"), list + "]")?)
}
