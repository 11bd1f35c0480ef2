//! A record of what a component does in its sandbox, kept only on request.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

/// Paths that one list keeps.
const MAX_PATHS: usize = 200;

/// Bytes of a path that are kept. A guest can ask for a path of any length.
const MAX_PATH_BYTES: usize = 512;

/// What the instances of one component have done. Paths are as the component sees them.
#[derive(Default)]
pub struct Activity {
    /// The files that it opened.
    pub opened: BTreeSet<String>,
    /// The paths that it asked for and was not granted, whether or not they exist.
    pub refused: BTreeSet<String>,
    /// How many further paths did not fit into those lists.
    pub omitted: u64,
    /// Its standard output and standard error, which hold the message of a panic.
    pub printed: String,
}

/// Shared by all the instances of a component.
#[derive(Default)]
pub struct Recorder {
    is_on: AtomicBool,
    activity: Mutex<Activity>,
}

impl Recorder {
    /// Records from now on.
    pub fn start(&self) {
        self.is_on.store(true, Ordering::Relaxed);
    }

    /// Returns what has been recorded, and forgets it.
    pub fn take(&self) -> Activity {
        std::mem::take(&mut self.activity.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub(crate) fn record(&self, change: impl FnOnce(&mut Activity)) {
        if self.is_on.load(Ordering::Relaxed) {
            change(&mut self.activity.lock().unwrap_or_else(PoisonError::into_inner));
        }
    }
}

impl Activity {
    pub(crate) fn add_path(&mut self, mut path: String, is_opened: bool) {
        path.truncate(path.floor_char_boundary(MAX_PATH_BYTES));
        let paths = if is_opened { &mut self.opened } else { &mut self.refused };
        if paths.len() < MAX_PATHS || paths.contains(&path) {
            paths.insert(path);
        } else {
            self.omitted += 1;
        }
    }
}
