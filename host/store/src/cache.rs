//! Helpers that the caches share: detecting that a file has changed, and removing old entries.

use std::fs::Metadata;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

/// Time since an entry was written after which it is removed, to be made again if it is needed.
const MAX_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// File metadata that changes whenever the file does.
#[derive(Clone, Copy, PartialEq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    pub bytes: u64,
    pub modified: Option<SystemTime>,
    /// Unlike `modified`, no program can set it back.
    changed: (i64, i64),
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let changed = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let changed = (0, 0);
        let modified = metadata.modified().ok().filter(|&at| at >= SystemTime::UNIX_EPOCH);
        Self { bytes: metadata.len(), modified, changed }
    }

    /// A stamp that changes whenever either file does.
    pub fn and(self, other: Self) -> Self {
        let (modified, changed) = (self.modified.max(other.modified), self.changed.max(other.changed));
        Self { bytes: self.bytes.saturating_add(other.bytes), modified, changed }
    }
}

pub fn prune_cache(folder: &Path) {
    super::pruning::remove_older(folder, MAX_AGE);
}
