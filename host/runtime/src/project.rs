//! The parts of a project that need `subwarden trust`: looser settings, components and packs.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cap_std::ambient_authority;
use cap_std::fs::Dir;
use subwarden_config::bounded::{self, MAX_TEXT_BYTES};
use subwarden_config::project_files::{LOCK, PACKS, digest};
use subwarden_sandbox::Source;
use subwarden_store::Trust;

use crate::inspection::Inspection;
use crate::lock::{Lock, Pin};
use crate::{Component, MAX_COMPONENT_BYTES, Registry};

/// None if it does not exist. No link leads out of the project.
fn read(project: &Path, path: &Path, most: u64) -> Result<Option<Vec<u8>>> {
    bounded::read_within(project, path, most).with_context(|| path.display().to_string())
}

pub fn read_text(project: &Path, path: impl AsRef<Path>) -> Result<Option<Vec<u8>>> {
    read(project, path.as_ref(), MAX_TEXT_BYTES)
}

/// The digest of each file among its packs and cards, and one digest of all their names and contents.
pub fn packs(project: &Path) -> Result<(BTreeMap<String, String>, Option<String>)> {
    let (root, mut files) = (Dir::open_ambient_dir(project, ambient_authority())?, Vec::new());
    for folder in [PathBuf::from(PACKS), Path::new(PACKS).join("mcp")] {
        files
            .extend(root.read_dir(&folder).into_iter().flatten().flatten().map(|entry| folder.join(entry.file_name())));
    }
    files.retain(|file| file.extension().is_some_and(|ending| ending == "toml" || ending == "json"));
    files.sort();
    let (mut each, mut listing) = (BTreeMap::new(), String::new());
    for file in files {
        let content = read_text(project, &file)?.map(digest);
        listing += &format!("{file:?} {content:?}\n");
        each.insert(file.to_string_lossy().into(), content.unwrap_or_default());
    }
    Ok((each, (!listing.is_empty()).then(|| digest(listing))))
}

/// The component that one entry of a project's lock file pins.
pub fn component(project: &Path, pin: &Pin) -> Result<Component> {
    let path = Path::new(LOCK).with_file_name("").join(&pin.path);
    let bytes = read(project, &path, MAX_COMPONENT_BYTES)?.context("it does not exist");
    bytes.and_then(|bytes| Component::pinned(Source::new(bytes), pin)).with_context(|| path.display().to_string())
}

/// The components that a project's lock file pins. They may add to the user's, and replace none.
pub fn components(project: &Path, lock: &[u8], installed: &Registry) -> Result<Vec<Component>> {
    let lock = Lock::parse(lock).context(LOCK)?;
    ensure!(lock.disabled.is_empty(), "{LOCK}: a project cannot turn a component off");
    ensure!(lock.publishers.is_empty() && !lock.require_publisher, "{LOCK}: a project cannot list publishers");
    let mut components = Vec::<Component>::new();
    for pin in &lock.pins {
        let component = component(project, pin)?;
        let check = || {
            check_fits_a_project(&component, installed)?;
            for other in &components {
                ensure!(other.name() != component.name(), "{} is pinned twice", other.name());
                component.manifest.check_compatible_with(&other.manifest)?;
            }
            if installed.has_own_copy_of(&component) { Ok(()) } else { installed.check_conflicts(&component) }
        };
        check().with_context(|| format!("{LOCK}: {}", pin.path.display()))?;
        components.push(component);
    }
    Ok(components)
}

pub fn check_fits_a_project(component: &Component, installed: &Registry) -> Result<()> {
    ensure!(component.manifest.policy.is_some(), "a project can add only policies");
    ensure!(!installed.has_built_in_name(component), "a project cannot replace {}", component.name());
    Ok(())
}

/// The path under which trust in a publisher is kept. A project has the same one in each worktree of its repository.
pub fn repository(project: &Path) -> PathBuf {
    let project = fs::canonicalize(project).unwrap_or_else(|_| project.into());
    let root = project.ancestors().find(|folder| folder.join(".git").symlink_metadata().is_ok());
    let shared = root.and_then(|root| Some(git_folder(root)?.join(project.strip_prefix(root).ok()?)));
    shared.unwrap_or_else(|| project.join(LOCK).with_file_name(""))
}

/// The folder that all the worktrees of a repository share.
fn git_folder(root: &Path) -> Option<PathBuf> {
    let own = root.join(".git");
    if own.symlink_metadata().ok()?.is_dir() {
        return Some(own);
    }
    let line_of = |file: &Path| String::from_utf8(bounded::read(file, MAX_TEXT_BYTES).ok()??).ok();
    let linked = fs::canonicalize(root.join(line_of(&own)?.strip_prefix("gitdir:")?.trim())).ok()?;
    let common = linked.parent().filter(|folder| folder.ends_with("worktrees"))?.parent()?;
    // Any folder can claim to be a worktree, so the repository must name it in return.
    let named = fs::canonicalize(linked.join(line_of(&linked.join("gitdir"))?.trim())).ok()?;
    (named == own).then(|| common.to_owned())
}

/// # Errors
/// Unless each component is one that the user has reviewed, or an update of one, with no wider grant, from the same
/// publisher, whom they trust for this repository.
pub(crate) fn check_updates(components: &[Component], trust: &Trust, installed: &Registry) -> Result<()> {
    for component in components {
        let (name, now) = (component.name(), Inspection::of(component, installed)?.reviewed());
        let earlier = trust.reviewed.as_ref().and_then(|reviewed| reviewed.components.get(name));
        let earlier = earlier.with_context(|| format!("{name} is new"))?;
        let is_signed =
            now.signer == earlier.signer && now.signer.as_ref().is_some_and(|key| trust.publishers.contains(key));
        ensure!(earlier.sha256 == now.sha256 || is_signed, "no publisher that you trust for {name} has signed it");
        let wider = now.beyond(earlier);
        ensure!(wider.is_empty(), "{name} asks for more ({})", wider.join(", "));
    }
    Ok(())
}
