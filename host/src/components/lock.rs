//! `plugins.lock`: the components that the user pinned, and the built-in ones that they turned off.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, value};

use crate::bounded::{self, MAX_TEXT_BYTES};
use crate::setup::Change;

pub const FILE: &str = "plugins.lock";
const VERSION: u32 = 1;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default)]
    pub disabled: Vec<String>,
    #[serde(default, rename = "component")]
    pub pins: Vec<Pin>,
}

/// The manifest is part of the bytes, so the digest pins the grants too.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    /// By which an entry can be removed even when its file is gone or altered.
    pub name: Option<String>,
    /// Absolute, or from the folder of the lock file.
    pub path: PathBuf,
    pub sha256: String,
}

impl Lock {
    pub fn read(config_folder: &Path) -> Result<Self> {
        let bytes = bounded::read(&config_folder.join(FILE), MAX_TEXT_BYTES)?;
        bytes.map_or(Ok(Self::default()), |bytes| Self::parse(&bytes))
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let text = str::from_utf8(bytes).ok().context("it is not UTF-8 text; save it as UTF-8")?;
        subwarden_lookalikes::parse(text, Self::from_toml, anyhow::Error::msg)
    }

    fn from_toml(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let Versioned { version } = toml::from_str(text)?;
        ensure!(version > 0, "its version must be {VERSION}");
        crate::version::check(version, VERSION)?;
        Ok(toml::from_str(text)?)
    }
}

/// A change to the file that keeps the user's comments, but for those on the entries that it changes.
pub struct Revision {
    lock: Lock,
    document: DocumentMut,
    change: Change,
}

impl Revision {
    /// # Errors
    /// If the file is malformed or of a newer version. It must then be left alone.
    pub fn open(config_folder: &Path) -> Result<Self> {
        let change = Change::read(config_folder.join(FILE), None)?;
        let text = change.before.clone().unwrap_or_else(|| format!("version = {VERSION}\n"));
        let lock = Lock::parse(text.as_bytes()).with_context(|| change.path.display().to_string())?;
        Ok(Self { lock, document: text.parse()?, change })
    }

    /// Removes the entries with that name or that path, and returns them.
    pub fn unpin(&mut self, name: &str, path: Option<&Path>) -> Vec<Pin> {
        let mut removed = Vec::new();
        for at in (0..self.lock.pins.len()).rev() {
            if self.lock.pins[at].name.as_deref() == Some(name) || Some(&*self.lock.pins[at].path) == path {
                removed.push(self.lock.pins.remove(at));
                self.edit_entries(|entries| drop(entries.remove(at)));
            }
        }
        removed
    }

    pub fn pin(&mut self, name: &str, path: &str, sha256: &str) {
        self.edit_entries(|entries| {
            entries.push(Table::from_iter([("name", name), ("path", path), ("sha256", sha256)]))
        });
    }

    pub fn set_disabled(&mut self, name: &str, is_disabled: bool) {
        let others = self.lock.disabled.iter().map(String::as_str).filter(|other| *other != name);
        self.document["disabled"] = value(toml_edit::Array::from_iter(others.chain(is_disabled.then_some(name))));
    }

    pub fn save(mut self) -> Result<()> {
        self.change.edit(Some(self.document.to_string()));
        self.change.apply()
    }

    /// Entries that were written inline become tables.
    fn edit_entries(&mut self, edit: impl FnOnce(&mut ArrayOfTables)) {
        let mut entries = std::mem::take(&mut self.document["component"]).into_array_of_tables().unwrap_or_default();
        edit(&mut entries);
        self.document["component"] = Item::ArrayOfTables(entries);
    }
}
