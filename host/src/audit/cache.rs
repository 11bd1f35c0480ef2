//! The audit cache: one private file for each path that was audited.
//!
//! It holds facts, and no text of prompts, tasks or reports. A damaged or outdated file counts as a cache miss.

use std::collections::HashMap;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use subwarden_store::Stamp;
use subwarden_world::versions::Version;

use super::discover::Found;

/// A hash of everything besides the log that affects what is read from it: versions, components and settings.
#[derive(Clone, Copy)]
pub struct ReaderFingerprint([u8; 32]);

impl ReaderFingerprint {
    pub fn of(parts: impl Iterator<Item = impl AsRef<[u8]>>) -> Self {
        let version = Sha256::new().chain_update(env!("CARGO_PKG_VERSION")).chain_update(Version::LATEST.number());
        Self(parts.fold(version, |hash, part| hash.chain_update(part).chain_update([0])).finalize().into())
    }

    /// The start of a cache's checksum.
    fn hasher(self) -> Sha256 {
        Sha256::new_with_prefix(self.0)
    }
}

pub struct Cache {
    file: PathBuf,
    readers: ReaderFingerprint,
    content: Vec<u8>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Entry<'a> {
    /// The file's path, relative to the audited path.
    name: &'a [u8],
    stamp: Stamp,
    facts: &'a [u8],
}

/// The entries as they were stored.
#[derive(Default)]
pub struct Stored<'a>(HashMap<&'a [u8], Entry<'a>>);

impl<'a> Entry<'a> {
    pub fn new(file: &'a Found, facts: &'a [u8]) -> Self {
        Self { name: file.name_in_root(), stamp: file.stamp, facts }
    }
}

impl Cache {
    pub fn open(folder: &Path, root: &Path, readers: ReaderFingerprint) -> Self {
        let real_root = fs::canonicalize(root).unwrap_or_else(|_| root.to_owned());
        let file = folder.join(format!("{:.32x}", Sha256::digest(real_root.as_os_str().as_encoded_bytes())));
        let mut content = fs::read(&file).unwrap_or_default();
        let verified = content
            .split_last_chunk::<32>()
            .filter(|(entries, checksum)| readers.hasher().chain_update(entries).finalize()[..] == checksum[..]);
        content.truncate(verified.map_or(0, |(entries, _)| entries.len()));
        Self { file, readers, content }
    }

    pub fn stored(&self) -> Stored<'_> {
        let entries: Vec<Entry> = postcard::from_bytes(&self.content).unwrap_or_default();
        Stored(entries.into_iter().map(|entry| (entry.name, entry)).collect())
    }

    /// # Errors
    /// If the file cannot be written.
    pub fn save(&self, entries: &[Entry]) -> io::Result<()> {
        self.file.parent().into_iter().for_each(subwarden_store::prune_cache);
        // The entries are serialised twice, because a copy of them would raise the audit's peak memory.
        let checksum = postcard::to_io(entries, self.readers.hasher()).map_err(io::Error::other)?.finalize();
        subwarden_store::replace_with(&self.file, |file| {
            let mut out = BufWriter::new(file);
            // Postcard's error does not say why a write failed, and the flush does.
            let written = postcard::to_io(entries, &mut out).map(drop);
            out.write_all(&checksum)?;
            out.flush()?;
            written.map_err(io::Error::other)
        })
    }
}

impl<'a> Stored<'a> {
    /// None if the file is new, or has changed.
    pub fn get(&self, file: &Found) -> Option<&'a [u8]> {
        self.0.get(file.name_in_root()).filter(|entry| entry.stamp == file.stamp).map(|entry| entry.facts)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}
