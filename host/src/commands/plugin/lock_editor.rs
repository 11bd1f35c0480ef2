//! Changing the user's `plugins.lock`.

use std::path::Path;

use anyhow::{Context, Result};
use subwarden_runtime::lock::{FILE, Lock, Pin, VERSION};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, value};

use crate::setup::Change;

/// A change to the file that keeps the user's comments, but for those on the entries that it changes.
pub struct LockEditor {
    lock: Lock,
    document: DocumentMut,
    change: Change,
}

impl LockEditor {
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
