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
const SIMD: &str = "-Ctarget-feature=+simd128";

/// The built-in components, by their folders under `guests/`. Policies run in this order.
const BUILT_INS: &[&str] = &[
    "prompt-router",
    "budget-policy",
    "task-contract",
    "rule-drift",
    "adapters/codex",
    "adapters/claude-code",
    "adapters/copilot",
    "adapters/gemini-cli",
    "adapters/opencode",
    "catalog-builder",
    "rollout-classifier",
];

/// Panic messages hold the paths of source files. With those of this machine renamed, a compiler gives the same
/// bytes everywhere. Cargo already makes the workspace's own paths relative.
fn guest_flags() -> Result<String> {
    let rustc = |arguments: &[&str]| -> Result<String> {
        Ok(String::from_utf8(Command::new(env::var("RUSTC")?).args(arguments).output()?.stdout)?)
    };
    let version = rustc(&["-vV"])?;
    let commit = version.lines().find_map(|line| line.strip_prefix("commit-hash: ")).unwrap_or_default();
    // The standard library's paths are local ones only if its source is installed.
    let library = Path::new(rustc(&["--print", "sysroot"])?.trim()).join("lib/rustlib/src/rust");
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let registries = cargo_home.and_then(|home| fs::read_dir(home.join("registry").join("src")).ok());
    let mut renamed: Vec<_> =
        registries.into_iter().flatten().flatten().map(|it| (it.path(), "/crates".into())).collect();
    renamed.sort();
    renamed.push((library, format!("/rustc/{commit}")));
    let remaps = renamed.iter().map(|(from, to)| format!("--remap-path-prefix={}={to}", from.display()));
    Ok([SIMD.to_owned()].into_iter().chain(remaps).collect::<Vec<_>>().join("\x1f"))
}

pub fn embed() -> Result<()> {
    for input in ["../guests", "../wit", "../Cargo.toml", "../Cargo.lock"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let libraries = Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", TARGET]).output()?;
    if !Path::new(String::from_utf8(libraries.stdout)?.trim()).is_dir() {
        return Err(format!("the components need a Rust target: run `rustup target add {TARGET}`").into());
    }

    println!("cargo::rustc-env=SUBWARDEN_GUEST_TARGET_DIR={}", cargo::target_dir()?.display());
    let flags = guest_flags()?;
    println!("cargo::rustc-env=SUBWARDEN_GUEST_FLAGS={flags}");
    let packages: Vec<_> = BUILT_INS.iter().map(|folder| folder.replace("adapters/", "adapter-")).collect();
    // Each build has stretches in which it can use only one core, so the two run at the same time.
    let precompiler = thread::spawn(Precompiler::build);
    let built = cargo::build("guest", TARGET, &flags, packages.iter().flat_map(|name| ["--package", name]))?;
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
