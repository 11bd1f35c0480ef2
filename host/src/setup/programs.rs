//! Finding our own binary, and the clients'.

use std::path::{Component, Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

/// The path by which clients are to call us: the given one, or our own.
pub fn binary_path(given: Option<&str>) -> Result<String> {
    let path = match given {
        // A path for another kind of machine cannot be checked here.
        Some(given)
            if is_windows_path(given) != cfg!(windows) && (is_windows_path(given) || given.starts_with('/')) =>
        {
            return Ok(given.to_owned());
        }
        Some(given) => std::path::absolute(given)?,
        None => own_path()?,
    };
    ensure!(path.is_file(), "there is no program at {}", path.display());
    path.into_os_string().into_string().or_else(|path| bail!("the path {} is not UTF-8", path.display()))
}

fn is_windows_path(path: &str) -> bool {
    matches!(path.as_bytes(), [b'\\', b'\\', ..] | [b'a'..=b'z' | b'A'..=b'Z', b':', b'\\' | b'/', ..])
}

/// This program's path. A link to it, on `PATH` or as we were called, is preferred, because upgrades keep the link and
/// replace its target.
fn own_path() -> Result<PathBuf> {
    let program = env::current_exe().context("cannot tell where this program is; pass --binary")?;
    let real = fs::canonicalize(&program)?;
    let called = env::args_os().next().and_then(|called| std::path::absolute(called).ok());
    let plain = called.filter(|called| called.components().all(|part| part != Component::ParentDir));
    let mut candidates = on_path("subwarden").chain(plain);
    Ok(candidates.find(|candidate| fs::canonicalize(candidate).is_ok_and(|target| target == real)).unwrap_or(program))
}

/// The reason why this path is likely to stop working, if there is one.
pub fn why_path_is_unstable(binary: &Path) -> Option<&'static str> {
    if binary.to_string_lossy().contains(env!("CARGO_PKG_VERSION")) {
        return Some("has this release's number in it");
    }
    binary.ancestors().any(|folder| folder.join("CACHEDIR.TAG").is_file()).then_some("is in a build or cache folder")
}

/// The programs of this name on `PATH`. A relative entry would find a project's files.
pub fn on_path(program: &str) -> impl Iterator<Item = PathBuf> {
    which::which_all_global(program).into_iter().flatten().filter(|path| path.is_absolute())
}
