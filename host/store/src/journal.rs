//! The append-only record of decisions: one JSON object a line, one file a day.

use std::fs::{self, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use subwarden_world::Note;

use crate::{JOURNAL, Storage, open_private};

pub const VERSION: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub schema_version: u32,
    pub time: Timestamp,
    pub client: String,
    /// None when the input was too broken to tell.
    pub session: Option<String>,
    pub turn: Option<u32>,
    #[serde(flatten)]
    pub note: Note,
}

impl Storage<'_> {
    /// Appends in one write, so that the entries of different sessions never interleave.
    pub fn append(&self, entries: &[Entry]) -> io::Result<()> {
        let Some(first) = entries.first() else { return Ok(()) };
        let path = self.0.join(JOURNAL).join(first.time.strftime("%Y-%m-%d.jsonl").to_string());
        let mut file = open_private(&path, OpenOptions::new().read(true).append(true))?;
        let mut lines = Vec::new();
        // A full disk can leave half a line, which must not swallow the next one.
        let mut last = [b'\n'];
        if file.seek(SeekFrom::End(-1)).is_ok() && file.read_exact(&mut last).is_ok() && last != [b'\n'] {
            lines.push(b'\n');
        }
        for entry in entries {
            serde_json::to_writer(&mut lines, entry)?;
            lines.push(b'\n');
        }
        file.write_all(&lines)
    }

    /// The journal's files, oldest first.
    pub fn journal_files(&self) -> io::Result<Vec<PathBuf>> {
        let listing = match fs::read_dir(self.0.join(JOURNAL)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            listing => listing?,
        };
        let mut files = listing.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        files.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
        files.sort();
        Ok(files)
    }
}
