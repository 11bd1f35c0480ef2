//! Reads some columns of a client's SQLite database, which may be in use and may hold credentials beside them.
//!
//! Nothing is written to the database or its write-ahead log, and no file is created beside them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags};
use subwarden_config::manifest::Table;
use subwarden_world::Cell;

/// How a database starts, and how its write-ahead log and its journal do.
const SIGNATURES: [&[u8]; 4] = [b"SQLite format 3\0", b"\x37\x7f\x06\x82", b"\x37\x7f\x06\x83", b"\xd9\xd5\x05\xf9"];

const EXTENSIONS: [&str; 3] = ["db", "sqlite", "sqlite3"];

pub const WRITE_AHEAD_LOG: &str = "-wal";
const SHARED_MEMORY: &str = "-shm";

/// What SQLite adds to a database's name for the files that it keeps beside it.
pub const SIDE_FILES: [&str; 3] = [WRITE_AHEAD_LOG, SHARED_MEMORY, "-journal"];

/// How long a client may keep the database locked before it is skipped.
const LOCK_WAIT: Duration = Duration::from_secs(2);

/// Bytes of rows that a reader gets in one call.
const BATCH_BYTES: usize = 128 << 10;

/// A longer value is cut. Only an attached file is so long.
const MAX_CELL_BYTES: usize = 8 << 20;

/// SQLite's layer for files that takes no locks.
const NO_LOCKS: &str = if cfg!(windows) { "win32-none" } else { "unix-none" };

#[derive(Debug, thiserror::Error)]
pub enum DatabaseError {
    #[error("it is a database that another program has locked")]
    Locked,
    #[error("it is a damaged database")]
    Damaged,
    #[error("it is a database without {0}, so it may be from a newer version of its client")]
    Lacks(String),
    #[error("it is a database that cannot be read: {0}")]
    Other(String),
}

impl From<rusqlite::Error> for DatabaseError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error() {
            Some(cause) if matches!(cause.code, ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Locked,
            Some(cause) if matches!(cause.code, ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged,
            // SQLite's own message could quote the file.
            Some(cause) => Self::Other(cause.to_string()),
            None => Self::Other("it holds a value of an unexpected type".into()),
        }
    }
}

/// Whether a file is a database or a part of one, and so must not reach a component as bytes. The name counts too,
/// since damage can take the signature and leave the credentials.
pub fn is_database(path: &Path, head: &[u8]) -> bool {
    let extension = path.extension().unwrap_or_default();
    SIGNATURES.iter().any(|signature| head.starts_with(signature))
        || !head.is_empty() && EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// SQLite keeps its other files beside the real file, and not beside a link to it.
pub fn side_file(database: &Path, ending: &str) -> PathBuf {
    let mut path = database.canonicalize().unwrap_or_else(|_| database.into()).into_os_string();
    path.push(ending);
    path.into()
}

pub struct Database(Connection);

impl Database {
    /// All reads then see the database as it is at the first.
    ///
    /// # Errors
    /// If it is locked or cannot be opened.
    pub fn open(path: &Path) -> Result<Self, DatabaseError> {
        // A plain read-only connection would create the side files that are missing. Without shared memory no client
        // has the database open in the usual way, so there is nobody to share locks with.
        let is_shared = side_file(path, SHARED_MEMORY).exists();
        let options = match (is_shared, side_file(path, WRITE_AHEAD_LOG).exists()) {
            (true, true) => String::new(),
            _ if is_locked(path) => return Err(DatabaseError::Locked),
            (false, true) => format!("vfs={NO_LOCKS}"),
            (_, false) => "immutable=1".into(),
        };
        let uri = format!("file:{}?{options}", percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC));
        let connection =
            Connection::open_with_flags(uri, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?;
        connection.busy_timeout(LOCK_WAIT)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
        if !is_shared {
            // In this mode SQLite indexes the write-ahead log in its own memory.
            connection.pragma_update(None, "locking_mode", "exclusive")?;
        }
        connection.execute_batch("BEGIN")?;
        Ok(Self(connection))
    }

    /// Returns false if it has none of the tables, and so is some other program's.
    ///
    /// # Errors
    /// If it has only some of the tables or of their columns.
    pub fn has(&self, tables: &[Table]) -> Result<bool, DatabaseError> {
        // A view or a virtual table could show another table's content under a granted name.
        let mut query = self.0.prepare(
            "SELECT columns.name FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
             WHERE tables.name = ?1 AND tables.type = 'table' AND tables.rootpage > 0",
        )?;
        let (mut has_any, mut lacking) = (false, None);
        for Table { name, columns } in tables {
            let present = query.query_map([name], |row| row.get(0))?.collect::<Result<Vec<String>, _>>()?;
            has_any |= !present.is_empty();
            let missing = columns.iter().find(|column| !present.contains(column));
            lacking = lacking.or(missing.map(|column| match present.is_empty() {
                true => format!("the table `{name}`"),
                false => format!("the column `{name}.{column}`"),
            }));
        }
        lacking.filter(|_| has_any).map_or(Ok(has_any), |what| Err(DatabaseError::Lacks(what)))
    }

    /// Passes a table's rows to `take`, in batches, until that fails.
    pub(crate) fn read<E>(
        &self,
        Table { name, columns }: &Table,
        mut take: impl FnMut(&[Vec<Cell>]) -> Result<(), E>,
    ) -> Result<Result<(), E>, DatabaseError> {
        let mut query = self.0.prepare(&format!("SELECT [{}] FROM [{name}] NOT INDEXED", columns.join("], [")))?;
        let (mut rows, mut batch, mut bytes) = (query.query([])?, Vec::new(), 0);
        while let Some(row) = rows.next()? {
            let cells = (0..columns.len()).map(|place| Ok(cell(row.get_ref(place)?, &mut bytes)));
            batch.push(cells.collect::<rusqlite::Result<_>>()?);
            if bytes >= BATCH_BYTES {
                if let Err(error) = take(&batch) {
                    return Ok(Err(error));
                }
                (batch, bytes) = Default::default();
            }
        }
        Ok(take(&batch))
    }
}

/// Adds the cell's size to `bytes`.
fn cell(value: ValueRef, bytes: &mut usize) -> Cell {
    let content = value.as_bytes().unwrap_or_default();
    let content = &content[..content.len().min(MAX_CELL_BYTES)];
    *bytes += size_of::<Cell>() + content.len();
    match value {
        ValueRef::Null => Cell::Null,
        ValueRef::Integer(number) => Cell::Integer(number),
        ValueRef::Real(number) => Cell::Real(number),
        ValueRef::Text(_) => Cell::Text(String::from_utf8_lossy(content).into()),
        ValueRef::Blob(_) => Cell::Blob(content.into()),
    }
}

/// Whether another process holds a lock for writing.
#[cfg(unix)]
fn is_locked(path: &Path) -> bool {
    use rustix::process::{Flock, FlockType, fcntl_getlk};
    let holder = |file| fcntl_getlk(&file, &Flock::from(FlockType::ReadLock)).ok().flatten();
    std::fs::File::open(path).ok().and_then(holder).is_some()
}

#[cfg(not(unix))]
fn is_locked(_: &Path) -> bool {
    false
}
