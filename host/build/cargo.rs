//! Runs cargo from the build script, for the parts that are not built for the host's target.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;

/// The target folder that all profiles and targets share. It is separate because the outer cargo locks its own.
pub fn target_dir() -> Result<PathBuf> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let is_cargos = |folder: &&Path| folder.join("CACHEDIR.TAG").exists();
    let innermost = out.ancestors().find(is_cargos).unwrap_or(&out);
    // With `--target`, cargo marks that target's folder too.
    let is_for_target = innermost.ends_with(env::var("TARGET")?);
    Ok(innermost.parent().filter(|_| is_for_target).unwrap_or(innermost).join("guests"))
}

/// Builds with these further arguments, and returns the folder that holds the result.
pub fn build<'a>(
    profile: &str,
    target: &str,
    flags: &str,
    arguments: impl IntoIterator<Item = &'a str>,
) -> Result<PathBuf> {
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["build", "--profile", profile, "--target", target, "--target-dir"]).arg(target_dir()?).args(arguments);
    // The host's flags and wrappers, such as clippy's, are not meant for these.
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags).env_remove("RUSTC_WORKSPACE_WRAPPER");
    if !cargo.stdout(std::io::stderr()).status()?.success() {
        // Cargo shows the compiler's messages only if this script fails outright.
        eprintln!("the {profile} build failed");
        std::process::exit(1);
    }
    Ok(target_dir()?.join(target).join(profile))
}
