//! Runs cargo from the build script, for the parts that are not built for the host's target.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use crate::Result;

/// The target folder that all profiles and targets share. It is separate because the outer cargo locks its own.
pub fn target_dir() -> Result<PathBuf> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    // OUT_DIR is FOLDER/PROFILE/build/..., and with `--target` FOLDER ends in the target's name. Cargo marks only a
    // folder that it made itself, so its marks cannot be relied on.
    let build = out.ancestors().find(|folder| folder.ends_with("build"));
    let innermost = build.and_then(|build| build.ancestors().nth(2)).unwrap_or(&out);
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
