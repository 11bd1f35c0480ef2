//! What an install leaves behind so that `uninstall` can undo it exactly.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::{Storage, replace, version};

const VERSION: u32 = 1;

/// The installs of one client in one place.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Receipt {
    schema_version: u32,
    /// The adapter's own record.
    pub memo: Option<String>,
    pub files: BTreeMap<PathBuf, Original>,
    /// Folders that were made for those files.
    pub folders: Vec<PathBuf>,
}

/// What to put back if a file is still as an install left it.
#[derive(Serialize, Deserialize)]
pub struct Original {
    /// None if the file did not exist.
    pub before: Option<String>,
    pub written: Option<String>,
}

impl Storage<'_> {
    /// Empty if there is none.
    ///
    /// # Errors
    /// If it cannot be read, or is from a newer release.
    pub fn receipt(&self, client: &str, root: &Path) -> Result<Receipt> {
        let path = self.receipt_path(client, root);
        let cannot_use = || format!("cannot use {}, the record of an earlier install", path.display());
        let damaged = || format!("{}; remove it to continue without it", cannot_use());
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Receipt::default()),
            read => read.with_context(damaged)?,
        };
        version::check_json(&bytes, VERSION).with_context(cannot_use)?;
        serde_json::from_slice(&bytes).with_context(damaged)
    }

    /// Stores the receipt, or removes it if `receipt` is None.
    pub fn keep_receipt(&self, client: &str, root: &Path, receipt: Option<Receipt>) -> io::Result<()> {
        let path = self.receipt_path(client, root);
        match receipt {
            Some(receipt) => replace(&path, &serde_json::to_vec(&Receipt { schema_version: VERSION, ..receipt })?),
            None if path.exists() => fs::remove_file(path),
            None => Ok(()),
        }
    }

    fn receipt_path(&self, client: &str, root: &Path) -> PathBuf {
        self.path_for("installs", client, &root.to_string_lossy())
    }
}
