//! Finding our own binary, and the clients'.

use std::path::{Component, Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result, bail, ensure};
use subwarden_runtime::Places;
use subwarden_store::files;

/// Our name on `PATH`.
pub const PROGRAM: &str = "subwarden";

/// Where `npm install --global` puts the native package. Other installs put it beside the launcher's package.
const GLOBAL_NPM_PACKAGES: [&str; 3] = ["node_modules", PROGRAM, "node_modules"];

/// The path by which clients are to call us: the given one, or our own. Our bare name stands for a search of `PATH`.
pub fn binary_path(given: Option<&str>) -> Result<String> {
    let path = match given {
        Some(PROGRAM) if !Path::new(PROGRAM).is_file() => return Ok(PROGRAM.into()),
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

pub fn is_windows_path(path: &str) -> bool {
    matches!(path.as_bytes(), [b'\\', b'\\', ..] | [b'a'..=b'z' | b'A'..=b'Z', b':', b'\\' | b'/', ..])
}

/// This program's path. A link to it, on `PATH` or as we were called, is preferred, because upgrades keep the link and
/// replace its target.
fn own_path() -> Result<PathBuf> {
    let program = env::current_exe().context("cannot tell where this program is; pass --binary")?;
    let real = fs::canonicalize(&program)?;
    let called = env::args_os().next().and_then(|called| std::path::absolute(called).ok());
    let plain = called.filter(|called| called.components().all(|part| part != Component::ParentDir));
    let mut candidates = on_path(PROGRAM).chain(plain);
    Ok(candidates.find(|candidate| fs::canonicalize(candidate).is_ok_and(|target| target == real)).unwrap_or(program))
}

/// Where to keep a copy of this program, if it runs from a package folder that may vanish, as npx's does.
pub fn lasting_path(own: &str, places: &Places) -> Option<PathBuf> {
    let folders: Vec<_> = Path::new(own).iter().collect();
    let is_global = folders.windows(GLOBAL_NPM_PACKAGES.len()).any(|run| run == GLOBAL_NPM_PACKAGES);
    let is_packaged = folders.iter().any(|folder| *folder == "node_modules");
    (is_packaged && !is_global).then(|| places.programs.join(PROGRAM).with_extension(env::consts::EXE_EXTENSION))
}

/// Copies this program. A hook call that is under way keeps the earlier copy.
pub fn keep_copy(own: &str, copy: &Path) -> Result<()> {
    let attempt = || {
        files::create_folders(copy.parent().ok_or(io::ErrorKind::IsADirectory)?, 0o755)?;
        files::replace(copy, |file| {
            let mut program = fs::File::open(own)?;
            io::copy(&mut program, file)?;
            file.set_permissions(program.metadata()?.permissions())
        })
    };
    attempt().with_context(|| format!("cannot copy this program to {}", copy.display()))
}

/// Whether calling this path runs this program: as itself, as a copy, or through the launcher of its npm package.
pub fn is_this_program(path: &Path) -> io::Result<bool> {
    let (real, own) = (fs::canonicalize(path)?, fs::canonicalize(env::current_exe()?)?);
    let package = real.ancestors().nth(2).filter(|package| package.ends_with("node_modules/subwarden"));
    Ok(real == own
        || package.is_some_and(|package| own.starts_with(package))
        || real.metadata()?.len() == own.metadata()?.len() && fs::read(real)? == fs::read(own)?)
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
