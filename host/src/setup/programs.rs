//! Finding our own binary, and the clients'.

use std::path::PathBuf;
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

/// Our name on `PATH` if it leads here: package managers keep that link and replace its target.
fn own_path() -> Result<PathBuf> {
    let program = env::current_exe().context("cannot tell where this program is; pass --binary")?;
    let real = fs::canonicalize(&program)?;
    Ok(on_path("subwarden")
        .find(|candidate| fs::canonicalize(candidate).is_ok_and(|target| target == real))
        .unwrap_or(program))
}

/// The programs of this name on `PATH`.
pub fn on_path(program: &str) -> impl Iterator<Item = PathBuf> {
    // npm installs commands on Windows as `.cmd` scripts.
    let suffixes: &[&str] = if cfg!(windows) { &[".exe", ".cmd"] } else { &[""] };
    let folders: Vec<_> =
        env::split_paths(&env::var_os("PATH").unwrap_or_default()).filter(|folder| folder.is_absolute()).collect();
    let candidates = folders
        .into_iter()
        .flat_map(move |folder| suffixes.iter().map(move |suffix| folder.join(format!("{program}{suffix}"))));
    candidates.filter(|candidate| candidate.is_file())
}
