//! The parts of a project that need `subwarden trust`: looser settings, components and packs.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cap_std::ambient_authority;
use cap_std::fs::Dir;
use subwarden_config::bounded::{self, MAX_TEXT_BYTES};
use subwarden_config::project_files::{LOCK, PACKS, digest};
use subwarden_sandbox::Source;

use crate::lock::Lock;
use crate::{Component, MAX_COMPONENT_BYTES, Registry};

/// None if it does not exist. No link leads out of the project.
fn read(project: &Path, path: &Path, most: u64) -> Result<Option<Vec<u8>>> {
    bounded::read_within(project, path, most).with_context(|| path.display().to_string())
}

pub fn read_text(project: &Path, path: impl AsRef<Path>) -> Result<Option<Vec<u8>>> {
    read(project, path.as_ref(), MAX_TEXT_BYTES)
}

/// The files among its packs and cards, and one digest of their names and contents.
pub fn packs(project: &Path) -> Result<(Vec<PathBuf>, Option<String>)> {
    let (root, mut files) = (Dir::open_ambient_dir(project, ambient_authority())?, Vec::new());
    for folder in [PathBuf::from(PACKS), Path::new(PACKS).join("mcp")] {
        files
            .extend(root.read_dir(&folder).into_iter().flatten().flatten().map(|entry| folder.join(entry.file_name())));
    }
    files.retain(|file| file.extension().is_some_and(|ending| ending == "toml" || ending == "json"));
    files.sort();
    let line = |file: &PathBuf| Ok(format!("{file:?} {:?}\n", read_text(project, file)?.map(digest)));
    let listing = files.iter().map(line).collect::<Result<String>>()?;
    Ok((files, (!listing.is_empty()).then(|| digest(listing))))
}

/// The components that a project's lock file pins. They may add to the user's, and replace none.
pub fn components(project: &Path, lock: &[u8], installed: &Registry) -> Result<Vec<Component>> {
    let lock = Lock::parse(lock).context(LOCK)?;
    ensure!(lock.disabled.is_empty(), "{LOCK}: a project cannot turn a component off");
    let mut components = Vec::<Component>::new();
    for pin in lock.pins {
        let path = Path::new(LOCK).with_file_name("").join(&pin.path);
        let bytes = read(project, &path, MAX_COMPONENT_BYTES)?;
        let attempt = || {
            let component = Component::pinned(Source::new(bytes.context("it does not exist")?), &pin)?;
            ensure!(component.manifest.policy.is_some(), "a project can add only policies");
            ensure!(installed.named(component.name()).is_none(), "a project cannot replace {}", component.name());
            for other in &components {
                ensure!(other.name() != component.name(), "{} is pinned twice", other.name());
                component.manifest.check_compatible_with(&other.manifest)?;
            }
            installed.check_conflicts(&component.manifest).map(|()| component)
        };
        components.push(attempt().with_context(|| path.display().to_string())?);
    }
    Ok(components)
}
