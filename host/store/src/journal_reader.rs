//! Reading the journal: all of it, its end, or what has been added since the last look.

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::Storage;
use crate::journal::{Entry, VERSION};
use crate::version::{self, TooNew};

/// Bytes at the end of a file that are searched first. Each further look goes back twice as far.
const FIRST_WINDOW_BYTES: u64 = 32 << 10;

/// The lines of one file that could not be read.
#[derive(Default)]
pub struct Skipped {
    pub damaged: u64,
    /// How many lines a later release wrote, and the error for the last of them.
    pub newer: Option<(u64, TooNew)>,
}

/// Reads each whole line once.
pub struct Reader<'a> {
    storage: Storage<'a>,
    offsets: HashMap<PathBuf, u64>,
    report: fn(&Path, &Skipped),
}

impl<'a> Reader<'a> {
    /// `report` is called after each file that was read.
    pub fn new(storage: Storage<'a>, report: fn(&Path, &Skipped)) -> Self {
        Self { storage, offsets: HashMap::new(), report }
    }

    /// Visits the entries that no earlier call has seen or passed over, oldest first.
    pub fn read_new(&mut self, mut each: impl FnMut(Entry) -> io::Result<()>) -> Result<()> {
        for path in self.storage.journal_files().context("cannot list the journal")? {
            let Some(mut file) = Day::open(&path)? else { continue };
            let offset = self.offsets.entry(path.clone()).or_default();
            *offset = file.read(*offset..u64::MAX, &mut each)?.unwrap_or(*offset);
            (self.report)(&path, &file.skipped);
        }
        Ok(())
    }

    /// The last `count` entries that are wanted, oldest first. It reads no further back than it must.
    pub fn read_last(&mut self, count: usize, is_wanted: impl Fn(&Entry) -> bool) -> Result<VecDeque<Entry>> {
        let mut last = VecDeque::new();
        for path in self.storage.journal_files().context("cannot list the journal")?.into_iter().rev() {
            let Some(mut file) = Day::open(&path)? else { continue };
            let (mut end, mut window) = (file.lines.get_ref().metadata()?.len(), FIRST_WINDOW_BYTES);
            let mut read_up_to = None;
            while end > 0 && last.len() < count {
                let (start, mut found) = (end.saturating_sub(window), VecDeque::new());
                let reached = file.read(start..end, |entry| {
                    found.extend(Some(entry).filter(&is_wanted));
                    found.drain(..found.len().saturating_sub(count - last.len()));
                    Ok(())
                })?;
                found.into_iter().rev().for_each(|entry| last.push_front(entry));
                (end, window, read_up_to) = (start, window * 2, read_up_to.or(reached));
            }
            self.offsets.insert(path.clone(), read_up_to.unwrap_or(end));
            (self.report)(&path, &file.skipped);
        }
        Ok(last)
    }
}

/// One day's open file.
struct Day {
    lines: BufReader<File>,
    skipped: Skipped,
}

impl Day {
    /// None if it has been pruned since it was listed.
    fn open(path: &Path) -> Result<Option<Self>> {
        let lines = match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => BufReader::new(opened.with_context(|| format!("cannot read {}", path.display()))?),
        };
        Ok(Some(Self { lines, skipped: Skipped::default() }))
    }

    /// Visits the whole lines that start within `bytes`, and returns where the last of them ends.
    fn read(&mut self, bytes: Range<u64>, mut each: impl FnMut(Entry) -> io::Result<()>) -> io::Result<Option<u64>> {
        let mut offset = self.lines.seek(SeekFrom::Start(bytes.start.saturating_sub(1)))?;
        if bytes.start > 0 {
            offset += self.lines.skip_until(b'\n')? as u64;
        }
        let (mut line, mut reached) = (Vec::new(), None);
        while offset < bytes.end && self.lines.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            offset += line.len() as u64;
            reached = Some(offset);
            match version::check_json(&line, VERSION).map(|()| serde_json::from_slice(&line)) {
                Ok(Ok(entry)) => each(entry)?,
                Ok(Err(_)) => self.skipped.damaged += u64::from(!line.trim_ascii().is_empty()),
                Err(why) => {
                    self.skipped.newer = Some((self.skipped.newer.as_ref().map_or(1, |(count, _)| count + 1), why))
                }
            }
            line.clear();
        }
        Ok(reached)
    }
}
