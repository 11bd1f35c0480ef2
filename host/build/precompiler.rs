//! Compiling components to native code for the host's target. The code is kept between builds.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use sha2::{Digest, Sha256};

use crate::{Result, cargo};

const PACKAGE: &str = "subwarden-precompile";

pub struct Precompiler {
    program: PathBuf,
    /// The program's digest, which changes with wasmtime's version and settings.
    digest: String,
    target: String,
}

impl Precompiler {
    pub fn build() -> Result<Self> {
        for input in ["precompile", "sandbox/src/engine.rs"] {
            println!("cargo::rerun-if-changed={input}");
        }
        let (host, target) = (env::var("HOST")?, env::var("TARGET")?);
        let features = if host.split('-').next() == target.split('-').next() { "" } else { "all-arch" };
        let folder = cargo::build("precompiler", &host, "", ["--package", PACKAGE, "--features", features])?;
        let program = folder.join(PACKAGE).with_extension(env::consts::EXE_EXTENSION);
        Ok(Self { digest: format!("{:.16x}", Sha256::digest(fs::read(&program)?)), program, target })
    }

    /// Writes the code beside the component, and returns where. `digest` is the component's.
    pub fn compile(&self, component: &Path, digest: &str) -> Result<PathBuf> {
        let name = component.file_stem().ok_or("a component has no name")?;
        let folder = cargo::target_dir()?.join("native").join(&self.target).join(name);
        let (kept, code) = (folder.join(format!("{digest}-{}", self.digest)), component.with_extension("cwasm"));
        if fs::copy(&kept, &code).is_ok() {
            return Ok(code);
        }
        if !Command::new(&self.program).arg(&self.target).args([component, &code]).status()?.success() {
            return Err(format!("{} could not be compiled for {}", component.display(), self.target).into());
        }
        // Only the latest code is kept. It is written atomically, since another profile's build may be looking for it.
        let _ = fs::remove_dir_all(&folder);
        let partial = kept.with_extension(std::process::id().to_string());
        fs::create_dir_all(&folder)?;
        fs::copy(&code, &partial)?;
        fs::rename(partial, kept)?;
        Ok(code)
    }
}
