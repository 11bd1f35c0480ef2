//! One session's state file, held under its lock.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use subwarden_world::SessionRecord;

use crate::{SESSIONS, Storage, open_private, replace, replace_without_flush, version};

const STATE_FILE: &str = "state.json";
pub(super) const LOCK_FILE: &str = "lock";

/// How long to wait for the lock. A holder that died frees it at once; this is for one that was
/// suspended, or that waits for a slow component.
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);

/// A session's record, and the right to replace it while this value lives.
pub struct StoredSession {
    pub record: SessionRecord,
    /// Set when a damaged state file was put aside, to where it went.
    pub recovered: Option<PathBuf>,
    folder: PathBuf,
    /// The held lock, or why the record cannot be saved.
    lock: Result<File, String>,
    /// The file's bytes as last read or written, to spare writes that change nothing.
    saved: Vec<u8>,
}

impl Storage<'_> {
    /// Always gives a record to decide on. If it cannot be kept, [`StoredSession::save`] says why.
    pub fn open(&self, client: &str, session: &str) -> StoredSession {
        let folder = self.path_for(SESSIONS, client, session);
        let lock = lock(&folder).map_err(|error| error.to_string());
        let mut stored =
            StoredSession { record: SessionRecord::new(session), recovered: None, folder, lock, saved: Vec::new() };
        if let Err(why) = stored.load() {
            stored.lock = stored.lock.and(Err(why));
        }
        stored
    }

    /// A session's record as it stands, read without waiting for the lock.
    pub fn session(&self, client: &str, session: &str) -> Option<SessionRecord> {
        read(&self.path_for(SESSIONS, client, session).join(STATE_FILE))
    }

    /// Each readable session that changed after `since`, with its client, the latest first. No lock is
    /// needed, since a state file is replaced whole.
    pub fn sessions(&self, since: Option<SystemTime>) -> Vec<(String, SessionRecord)> {
        let describe = |folder: fs::DirEntry| {
            let path = folder.path().join(STATE_FILE);
            let changed = path.metadata().ok()?.modified().ok().filter(|&changed| Some(changed) > since)?;
            let client = folder.file_name().to_str()?.rsplit_once('-')?.0.to_owned();
            Some((changed, client, read(&path)?))
        };
        let mut all: Vec<_> =
            fs::read_dir(self.0.join(SESSIONS)).into_iter().flatten().flatten().filter_map(describe).collect();
        all.sort_by_key(|&(changed, ..)| std::cmp::Reverse(changed));
        all.into_iter().map(|(_, client, record)| (client, record)).collect()
    }
}

fn read(state_file: &Path) -> Option<SessionRecord> {
    let bytes = fs::read(state_file).ok().filter(|bytes| version::check_json(bytes, SessionRecord::VERSION).is_ok())?;
    serde_json::from_slice(&bytes).ok()
}

/// Locks a separate file. The state file is replaced by rename, so a lock on it would stay with the old file.
fn lock(folder: &Path) -> io::Result<File> {
    let file = open_private(&folder.join(LOCK_FILE), OpenOptions::new().write(true))?;
    let started = Instant::now();
    // This polls, because a blocking lock has no timeout. Waiters back off so that the holder gets the processor.
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if started.elapsed() > LOCK_TIMEOUT => {
                return Err(io::Error::other("another process holds the session's lock"));
            }
            Err(TryLockError::WouldBlock) => {
                std::thread::sleep(
                    (started.elapsed() / 8).clamp(Duration::from_micros(500), Duration::from_millis(20)),
                );
            }
        }
    }
}

impl StoredSession {
    fn load(&mut self) -> Result<(), String> {
        let path = self.folder.join(STATE_FILE);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            read => read.map_err(|error| error.to_string())?,
        };
        version::check_json(&bytes, SessionRecord::VERSION).map_err(|error| error.to_string())?;
        match serde_json::from_slice(&bytes) {
            Ok(record) => (self.record, self.saved) = (record, bytes),
            Err(_) if self.lock.is_ok() => {
                let aside = path.with_extension("corrupt");
                fs::rename(&path, &aside).map_err(|error| error.to_string())?;
                self.recovered = Some(aside);
            }
            Err(_) => {}
        }
        Ok(())
    }

    /// # Errors
    /// If the record is not stored. The file is then as it was.
    pub fn save(&mut self) -> Result<(), String> {
        let bytes = serde_json::to_vec(&self.record).map_err(|error| error.to_string())?;
        if bytes != self.saved || self.lock.is_err() {
            self.write(&self.folder.join(STATE_FILE), &bytes, replace_without_flush)?;
            self.saved = bytes;
        }
        Ok(())
    }

    /// Puts the stored file aside, so that an earlier turn's gate does not stay in force. This
    /// takes no space, and so works on a full disk.
    pub fn set_aside(&self) {
        let path = self.folder.join(STATE_FILE);
        // The failure to save has been reported, and there is nothing more to try.
        let _ = self.lock.as_ref().map(|_| fs::rename(&path, path.with_extension("stale")));
    }

    /// Marks the session as in use. A resumed one may have nothing to save.
    pub fn keep_from_pruning(&self) {
        // Pruning goes by the folder's modification time, and creating a file updates that on every system. A failure
        // is ignored, because a folder that cannot be written cannot be pruned either.
        let _ = tempfile::NamedTempFile::new_in(&self.folder);
    }

    /// Where the components' artifacts are, each in a folder of its name.
    pub fn artifacts(&self) -> PathBuf {
        self.folder.join("artifacts")
    }

    /// `component` and `name` must have been checked to be plain file names. JSON never replaces
    /// JSON with a higher `schemaVersion`.
    pub fn save_artifact(&self, component: &str, name: &str, content: &[u8]) -> Result<(), String> {
        let path = self.artifacts().join(component).join(name);
        if let Some((ours, stored)) = version::of_json(content).and_then(|ours| Some((ours, fs::read(&path).ok()?))) {
            version::check_json(&stored, ours).map_err(|why| format!("cannot write {}: {why}", path.display()))?;
        }
        self.write(&path, content, replace)
    }

    fn write(&self, path: &Path, content: &[u8], replace: fn(&Path, &[u8]) -> io::Result<()>) -> Result<(), String> {
        // Only the error's kind is kept. The full error names a random temporary file, so repeats would not be
        // recognised.
        let written = self
            .lock
            .as_ref()
            .map_err(String::clone)
            .and_then(|_| replace(path, content).map_err(|error| error.kind().to_string()));
        written.map_err(|why| format!("cannot write {}: {why}", path.display()))
    }
}
