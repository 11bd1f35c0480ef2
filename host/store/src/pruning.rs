//! Removing old sessions, journals and cache entries, a few at a time.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::time::Duration;

use crate::session::LOCK_FILE;
use crate::{ALIASES, JOURNAL, SESSIONS, SHELL_CALLS, Storage, replace};

/// Time between two sweeps for old files.
const INTERVAL: Duration = Duration::from_secs(24 * 60 * 60);

/// The most entries that one call removes from a folder. The client is waiting, so later calls remove the rest.
const MAX_REMOVED: usize = 32;

impl Storage<'_> {
    /// Removes some entries that are older than `retention`. It does nothing for a day after a sweep has removed them
    /// all.
    pub fn prune(&self, retention: Duration) {
        let marker = self.0.join("pruned");
        if age(&marker).is_none_or(|age| age >= INTERVAL) {
            let removed =
                [SESSIONS, ALIASES, SHELL_CALLS, JOURNAL].map(|folder| remove_older(&self.0.join(folder), retention));
            if !removed.contains(&MAX_REMOVED) {
                // A failure is ignored, because without the marker the next call just sweeps again.
                let _ = replace(&marker, b"");
            }
        }
    }
}

/// Returns how many entries were removed. An entry that cannot be removed is tried again next time.
pub(super) fn remove_older(folder: &Path, most: Duration) -> usize {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let old = paths.filter(|path| age(path).is_some_and(|age| age > most));
    old.filter(|path| remove_unless_locked(path)).take(MAX_REMOVED).count()
}

fn remove_unless_locked(path: &Path) -> bool {
    let lock = File::open(path.join(LOCK_FILE));
    let is_in_use = lock.as_ref().is_ok_and(|lock| matches!(lock.try_lock(), Err(TryLockError::WouldBlock)));
    !is_in_use && fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)).is_ok()
}

fn age(path: &Path) -> Option<Duration> {
    fs::symlink_metadata(path).and_then(|metadata| metadata.modified()).ok()?.elapsed().ok()
}
