//! What is kept between hook calls, private to the user:
//!
//! ```text
//! sessions/<client>-<hash>/   lock, state.json, artifacts/<component>/
//! aliases/<client>-<hash>     the main agent's session for a subagent's id
//! shell-calls/<client>-<hash> what a session's shell has run in the present turn
//! journal/<day>.jsonl
//! fired/<client>/<event>      empty; its time is when the event last fired
//! installs/<client>-<hash>    what `uninstall` needs to restore
//! trust/project-<hash>        what the user agreed to in a project
//! backups/<time>/             settings files as they were before a change
//! ```

mod cache;
pub mod files;
pub mod journal;
pub mod journal_reader;
mod pruning;
mod receipt;
mod session;
mod shell_calls;
mod trust;
pub mod version;

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

pub use cache::{Stamp, prune_cache};
pub use receipt::{Original, Receipt};
pub use session::StoredSession;
pub use shell_calls::{Process, ShellCalls};
pub use trust::{Reviewed, ReviewedComponent, Trust};

const SESSIONS: &str = "sessions";
const ALIASES: &str = "aliases";
const SHELL_CALLS: &str = "shell-calls";
const FIRED: &str = "fired";
/// No client's name has a dot.
const OTHER_CALLERS: &str = ".others";
const JOURNAL: &str = "journal";

pub struct Storage<'a>(pub &'a Path);

impl Storage<'_> {
    /// The main agent's session that an earlier call linked this id to.
    pub fn resolve_alias(&self, client: &str, alias: &str) -> Option<String> {
        fs::read_to_string(self.path_for(ALIASES, client, alias)).ok().filter(|root| !root.is_empty())
    }

    pub fn add_alias(&self, client: &str, alias: &str, root: &str) -> io::Result<()> {
        replace(&self.path_for(ALIASES, client, alias), root.as_bytes())
    }

    pub fn mark_fired(&self, client: &str, event: &str) -> io::Result<()> {
        open_private(&self.0.join(FIRED).join(client).join(event), OpenOptions::new().write(true))?
            .set_modified(SystemTime::now())
    }

    pub fn last_fired(&self, client: &str) -> BTreeMap<String, jiff::Timestamp> {
        let marks = fs::read_dir(self.0.join(FIRED).join(client)).into_iter().flatten().flatten();
        marks
            .filter_map(|mark| {
                Some((mark.file_name().into_string().ok()?, mark.metadata().ok()?.modified().ok()?.try_into().ok()?))
            })
            .collect()
    }

    /// Notes that another program has called this client's hook. The name comes from a component.
    pub fn mark_other_caller(&self, client: &str, caller: &str) -> io::Result<()> {
        let name: String = caller.chars().filter(|&c| c.is_ascii_alphanumeric() || c == ' ').take(64).collect();
        self.mark_fired(&format!("{client}{OTHER_CALLERS}"), &name)
    }

    /// When each other program last called this client's hook.
    pub fn other_callers(&self, client: &str) -> BTreeMap<String, jiff::Timestamp> {
        self.last_fired(&format!("{client}{OTHER_CALLERS}"))
    }

    /// Keeps a copy of a file that is about to change, and returns where. Backups are never pruned.
    pub fn back_up(&self, path: &Path, content: &str) -> io::Result<PathBuf> {
        let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.6fZ").to_string();
        let copy = self.0.join("backups").join(time).join(path.file_name().unwrap_or_default());
        replace(&copy, content.as_bytes())?;
        Ok(copy)
    }

    /// Ids come from clients and may hold anything, `../` included, so only their hash names a file.
    fn path_for(&self, folder: &str, client: &str, id: &str) -> PathBuf {
        self.0.join(folder).join(format!("{client}-{:.32x}", Sha256::digest(id)))
    }
}

/// Opens a file that only the user can read, making its folder if need be.
fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<fs::File> {
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    in_private_folder(path, |_| options.create(true).open(path))
}

/// Writes a file whole or not at all. There is no sync: losing a turn's count to a power cut is
/// cheaper than waiting for the disk on every call.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    replace_with(path, |file| file.write_all(content))
}

/// As [`replace`], for content that is too large to copy first.
pub fn replace_with(path: &Path, write: impl FnOnce(&mut fs::File) -> io::Result<()>) -> io::Result<()> {
    written_beside(path, write)?.persist(path)?;
    Ok(())
}

/// As [`replace`], for a file that a power cut may as well leave empty. Before it renames one file
/// over another, ext4 sends the new one to the disk; before it exchanges the two, it does not.
fn replace_without_flush(path: &Path, content: &[u8]) -> io::Result<()> {
    let file = written_beside(path, |file| file.write_all(content))?;
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, file.path(), CWD, path, RenameFlags::EXCHANGE).is_ok() {
            return Ok(());
        }
    }
    file.persist(path)?;
    Ok(())
}

fn written_beside(path: &Path, write: impl FnOnce(&mut fs::File) -> io::Result<()>) -> io::Result<NamedTempFile> {
    let mut file = in_private_folder(path, |folder| NamedTempFile::new_in(folder))?;
    files::inherit_folder_owner(&file);
    write(file.as_file_mut())?;
    Ok(file)
}

/// The folder nearly always exists, so it is created only after `create` fails to find it.
fn in_private_folder<T>(path: &Path, mut create: impl FnMut(&Path) -> io::Result<T>) -> io::Result<T> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    match create(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            files::create_folders(folder, 0o700)?;
            create(folder)
        }
        result => result,
    }
}
