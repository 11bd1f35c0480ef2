//! The trait that an adapter implements to read a log that is a database, and the calls that drive it.

use std::any::Any;
use std::cell::RefCell;
use std::marker::PhantomData;

use super::{Cell, FileFacts, Guest, Json};
use crate::Failure;
use crate::json::name_within;
use crate::logs::MAX_NAME_BYTES;

/// Reads the tables that the manifest names, one after the other and a row at a time.
pub trait RowReader: Sized + 'static {
    /// Starts reading a database. The facts may hold the texts of tasks only if `replay` is set.
    fn new(replay: bool) -> Self;

    /// Reads one row, whose cells are in the order of the manifest's columns. Returns None if it cannot be read.
    fn read(&mut self, table: &str, row: &[Cell]) -> Option<()>;

    /// `Failure::BadInput` lists the database as skipped, with that reason.
    fn finish(self) -> Result<FileFacts, Failure>;
}

impl Cell {
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// An id, a name or a path, unless it is blank.
    pub fn name(&self) -> Option<String> {
        name_within(self.text()?.into(), MAX_NAME_BYTES)
    }

    /// A whole number that is not negative.
    pub fn count(&self) -> Option<u64> {
        if let Self::Integer(number) = *self { number.try_into().ok() } else { None }
    }

    /// A text that holds a JSON object.
    pub fn json(&self) -> Option<Json<'_>> {
        Some(Json::new(self.text()?.as_bytes())).filter(|json| json.is_object())
    }
}

#[doc(hidden)]
pub struct ExportedRowReader<R>(PhantomData<R>);

thread_local! {
    /// The reader, and the number of rows that it could not read.
    static OPEN: RefCell<Option<(Box<dyn Any>, usize)>> = const { RefCell::new(None) };
}

impl<R: RowReader> Guest for ExportedRowReader<R> {
    fn recognise(_: String, _: Vec<u8>) -> bool {
        false
    }

    fn begin(_: String, replay: bool) {
        OPEN.set(Some((Box::new(R::new(replay)), 0)));
    }

    fn feed(_: Vec<u8>) {}

    fn feed_rows(table: String, rows: Vec<Vec<Cell>>) {
        OPEN.with_borrow_mut(|open| {
            if let Some((reader, damaged)) = open
                && let Some(reader) = reader.downcast_mut::<R>()
            {
                *damaged += rows.iter().filter(|row| reader.read(&table, row).is_none()).count();
            }
        });
    }

    fn finish() -> Result<FileFacts, Failure> {
        let open = OPEN.take().and_then(|(reader, damaged)| Some((reader.downcast::<R>().ok()?, damaged)));
        let (reader, damaged) = open.ok_or_else(|| Failure::Other("no database was begun".into()))?;
        let mut facts = reader.finish()?;
        let warning = || format!("{damaged} of its rows could not be read and were left out, with any tokens in them");
        facts.warnings.extend((damaged > 0).then(warning));
        Ok(facts)
    }
}
