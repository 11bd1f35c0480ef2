//! Calls into an adapter that is reading a log. It gets the file's bytes or the database's rows, and no file access.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use subwarden_config::manifest::Table;
use subwarden_engine::ComponentError;
use subwarden_sandbox::{Guest, Sandbox};
use subwarden_world::{FileFacts, exports};

use crate::Component;
use crate::component::flatten;
use crate::database::{Database, DatabaseError};

/// Bytes per piece. The size lets two copies of a piece fit in a core's cache.
const PIECE_BYTES: usize = 128 << 10;

/// Bytes from which an adapter must recognise its client's file.
const HEAD_BYTES: usize = 32 << 10;

/// The adapter's own limit holds for each piece. This only bounds a file that never ends.
const FILE_TIME: Duration = Duration::from_secs(24 * 60 * 60);

pub struct LogReader(Guest<exports::LogReader>);

/// An open file, of which the first piece has been read.
pub struct LogStream {
    /// Its path from the audited folder, with `/` between the parts.
    path: String,
    piece: Vec<u8>,
    rest: Box<dyn Read + Send>,
}

/// The result of offering a file to an adapter.
pub enum Reading {
    Read(FileFacts),
    /// The file is not this client's, so the stream is returned for the next adapter.
    Foreign(LogStream),
    Unreadable(io::Error),
}

impl LogStream {
    /// # Errors
    /// If the first piece cannot be read.
    pub fn open(path: String, rest: Box<dyn Read + Send>) -> io::Result<Self> {
        let mut stream = Self { path, piece: Vec::with_capacity(PIECE_BYTES), rest };
        stream.advance()?;
        Ok(stream)
    }

    pub fn head(&self) -> &[u8] {
        &self.piece[..self.piece.len().min(HEAD_BYTES)]
    }

    fn advance(&mut self) -> io::Result<()> {
        let mut filled = 0;
        self.piece.resize(PIECE_BYTES, 0);
        while filled < PIECE_BYTES {
            match self.rest.read(&mut self.piece[filled..])? {
                0 => break,
                count => filled += count,
            }
        }
        self.piece.truncate(filled);
        Ok(())
    }
}

impl LogReader {
    pub fn start(sandbox: &Sandbox, component: &Component) -> Self {
        Self(component.start(sandbox, exports::LogReader::bind))
    }

    /// # Errors
    /// If the adapter rejects the file or fails. After a [`ComponentError::Sandbox`], the reader cannot be used again.
    pub fn read(&self, mut stream: LogStream, replay: bool) -> Result<Reading, ComponentError> {
        let pending = self.0.call_in_steps(move |store, logs, steps| {
            if !logs.recognise(&mut *store, &stream.path, stream.head())? {
                return Ok(Ok(Reading::Foreign(stream)));
            }
            logs.begin(&mut *store, &stream.path, replay)?;
            while !stream.piece.is_empty() {
                steps.next()?;
                logs.feed(&mut *store, &stream.piece)?;
                if stream.piece.len() < PIECE_BYTES {
                    break;
                }
                if let Err(error) = stream.advance() {
                    return Ok(Ok(Reading::Unreadable(error)));
                }
            }
            Ok(logs.finish(store)?.map(Reading::Read))
        });
        flatten(pending.wait(Instant::now() + FILE_TIME))
    }

    /// # Errors
    /// As [`Self::read`]. The inner error is the database's.
    pub fn read_rows(
        &self,
        path: String,
        database: Database,
        tables: Vec<Table>,
        replay: bool,
    ) -> Result<Result<FileFacts, DatabaseError>, ComponentError> {
        let pending = self.0.call_in_steps(move |store, logs, steps| {
            logs.begin(&mut *store, &path, replay)?;
            for table in &tables {
                let feed = |rows: &[_]| {
                    steps.next()?;
                    logs.feed_rows(&mut *store, &table.name, rows)
                };
                match database.read(table, feed) {
                    Ok(fed) => fed?,
                    Err(error) => return Ok(Ok(Err(error))),
                }
            }
            Ok(logs.finish(store)?.map(Ok))
        });
        flatten(pending.wait(Instant::now() + FILE_TIME))
    }
}
