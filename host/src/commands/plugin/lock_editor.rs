//! Changing the user's `plugins.lock` or a project's, and the copies of components beside it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use subwarden_config::{bounded, project_files};
use subwarden_runtime::lock::{FILE, Lock, Pin, VERSION};
use subwarden_runtime::places::resolve_links;
use subwarden_runtime::publishers::PublicKey;
use subwarden_runtime::{Component, Host, MAX_COMPONENT_BYTES, project};
use subwarden_sandbox::Source;
use subwarden_store::files;
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, value};

use crate::setup::Change;

/// Which lock file a command changes.
#[derive(clap::Args, Clone, Copy, Default)]
pub struct Scope {
    /// In the project around the working folder, for everyone who trusts it, and not for yourself
    #[arg(long)]
    project: bool,
}

/// A change to the file that keeps the user's comments, but for those on the entries that it changes.
pub struct LockEditor<'h> {
    host: &'h Host,
    /// None for the user's own lock.
    pub project: Option<PathBuf>,
    folder: PathBuf,
    /// As it was read.
    pub lock: Lock,
    document: DocumentMut,
    change: Change,
}

/// Where a component's copy goes, from the folder of the lock file.
pub fn copy_of(name: &str, digest: &str) -> PathBuf {
    format!("plugins/{name}-{digest:.12}.wasm").into()
}

impl<'h> LockEditor<'h> {
    /// # Errors
    /// If the file is malformed or of a newer version. It must then be left alone.
    pub fn open(host: &'h Host, scope: Scope) -> Result<Self> {
        let not_a_project = "your home folder is not a project; run this inside one, or leave out --project";
        let project = scope.project.then(|| host.places.working_project()?.context(not_a_project)).transpose()?;
        let path = project.as_ref().map_or(host.places.config.join(FILE), |project| project.join(project_files::LOCK));
        let (folder, change) = (path.with_file_name(""), Change::read(path, project.as_deref())?);
        let text = change.before.clone().unwrap_or_else(|| "version = 1\n".into());
        let lock = Lock::parse(text.as_bytes()).with_context(|| change.path.display().to_string())?;
        Ok(Self { host, project, folder, lock, document: text.parse()?, change })
    }

    pub fn load(&self, pin: &Pin) -> Result<Component> {
        if let Some(project) = &self.project {
            return project::component(project, pin);
        }
        let path = self.folder.join(&pin.path);
        let attempt = || {
            Component::pinned(
                Source::new(bounded::read(&path, MAX_COMPONENT_BYTES)?.context("it does not exist")?),
                pin,
            )
        };
        attempt().with_context(|| path.display().to_string())
    }

    /// An entry that was written by hand may have no name, and is then known by its component's.
    fn is_for(&self, pin: &Pin, name: &str) -> bool {
        pin.name.as_deref() == Some(name) || self.load(pin).is_ok_and(|component| component.name() == name)
    }

    /// Of several entries with one name, the last is the one in use.
    pub fn pin_of(&self, name: &str) -> Option<&Pin> {
        self.lock.pins.iter().rfind(|pin| self.is_for(pin, name))
    }

    /// # Errors
    /// If it has no entry of that name. The message says where the component is instead.
    pub fn existing_pin(&self, name: &str) -> Result<&Pin> {
        if let Some(pin) = self.pin_of(name) {
            return Ok(pin);
        }
        ensure!(self.project.is_none(), "this project pins no component named {name:?}; see subwarden plugin list");
        self.host.registry.check_not_required(name)?;
        ensure!(
            self.host.registry.named(name).is_some(),
            "no component is named {name:?}; see subwarden plugin list, and add --project for one of a project"
        );
        anyhow::bail!("{name} is built in; to turn it off, run: subwarden plugin disable {name}")
    }

    /// Replaces the entries of that name. Use it at most once, since it goes by the file as it was read.
    pub fn set_pin(&mut self, name: &str, pin: Option<&Pin>) {
        let places: Vec<_> = (0..self.lock.pins.len()).filter(|&at| self.is_for(&self.lock.pins[at], name)).collect();
        // Entries that were written inline become tables.
        let mut entries: ArrayOfTables =
            std::mem::take(&mut self.document["component"]).into_array_of_tables().unwrap_or_default();
        places.into_iter().rev().for_each(|at| drop(entries.remove(at)));
        entries.extend(pin.map(table_of));
        self.document["component"] = Item::ArrayOfTables(entries);
    }

    pub fn set_disabled(&mut self, name: &str, is_disabled: bool) {
        let others = self.lock.disabled.iter().map(String::as_str).filter(|other| *other != name);
        self.document["disabled"] = value(Array::from_iter(others.chain(is_disabled.then_some(name))));
    }

    pub fn set_publisher(&mut self, name: &str, key: Option<&PublicKey>) {
        let publishers = self.document.entry("publishers").or_insert_with(toml_edit::table);
        publishers[name] = key.map_or(Item::None, |key| value(key.to_string()));
    }

    pub fn require_publisher(&mut self, is_required: bool) {
        self.document["require_publisher"] = if is_required { value(true) } else { Item::None };
    }

    /// Writes the bytes of a component to where its pin says, if that is a copy of ours.
    pub fn keep_copy(&self, component: &Component) -> Result<()> {
        let Some(pin) = component.pin.as_ref().filter(|pin| is_copy(pin)) else { return Ok(()) };
        let path = self.within_reach(&pin.path)?;
        let attempt = || {
            files::create_folders(&path.with_file_name(""), 0o777)?;
            files::replace(&path, |file| file.write_all(component.source.bytes()))
        };
        attempt().with_context(|| format!("cannot write {}", path.display()))
    }

    fn within_reach(&self, path: &Path) -> Result<PathBuf> {
        let target = resolve_links(&self.folder.join(path))?;
        if let Some(project) = &self.project {
            ensure!(target.starts_with(fs::canonicalize(project)?), "{} leads out of the project", path.display());
        }
        Ok(target)
    }

    /// Writes the file, and removes the copies that it no longer names. Returns its text before and after.
    pub fn save(mut self) -> Result<(Option<String>, String)> {
        let lock = Lock::parse(self.document.to_string().as_bytes())?;
        let is_extended = lock.needs_version_2() || self.document.get("publishers").is_some_and(|it| !it.is_none());
        if let Some(version) = self.document["version"].as_value_mut() {
            let decor = version.decor().clone();
            *version = i64::from(if is_extended { VERSION } else { 1 }).into();
            *version.decor_mut() = decor;
        }
        self.change.edit(Some(self.document.to_string()));
        self.change.apply()?;
        let kept: Vec<_> = with_previous(&lock).map(|pin| &pin.path).collect();
        for pin in with_previous(&self.lock).filter(|pin| is_copy(pin) && !kept.contains(&&pin.path)) {
            // A failure is ignored, because an unpinned copy is never loaded again.
            let _ = self.within_reach("plugins".as_ref()).map(|_| fs::remove_file(self.folder.join(&pin.path)));
        }
        Ok((self.change.before, self.change.after.unwrap_or_default()))
    }
}

fn with_previous(lock: &Lock) -> impl Iterator<Item = &Pin> {
    lock.pins.iter().flat_map(|pin| [Some(pin), pin.previous.as_deref()]).flatten()
}

/// A file that the user pinned by hand is theirs, and is never written or removed.
fn is_copy(pin: &Pin) -> bool {
    project_files::stays_inside(&pin.path)
        && pin.name.as_ref().is_some_and(|name| pin.path == copy_of(name, &pin.sha256))
}

fn table_of(Pin { name, path, sha256, withheld, source, signature, previous }: &Pin) -> Table {
    let texts = [
        ("name", name.clone()),
        ("path", Some(path.to_string_lossy().into())),
        ("sha256", Some(sha256.clone())),
        ("source", source.clone()),
        ("signature", signature.as_ref().map(ToString::to_string)),
    ];
    let mut table = Table::from_iter(texts.into_iter().filter_map(|(key, text)| Some((key, text?))));
    if !withheld.is_empty() {
        table["withheld"] = value(Array::from_iter(withheld));
    }
    if let Some(previous) = previous {
        table["previous"] = value(table_of(previous).into_inline_table());
    }
    table
}
