//! The trait that an adapter implements to read a log, and the calls that drive it.

use std::any::Any;
use std::cell::RefCell;
use std::marker::PhantomData;

use subwarden_jsonl::{Damage, Json, Line, Lines};

use super::FileFacts;
use crate::Failure;

/// How many lines at the start of a file are checked to recognise its client.
const HEAD_LINES: usize = 50;

/// Reads one log file, a line at a time.
pub trait LogReader: Sized + 'static {
    /// Whether one of the first lines of a file shows that it is this client's. It may be cut. In 0.1 `file` is the
    /// file's name, and in 0.2 it is its path below the audited folder.
    fn recognises(file: &str, line: Json) -> bool;

    /// Starts reading a file. The facts may hold the texts of tasks only if `replay` is set.
    fn new(file: &str, replay: bool) -> Self;

    /// Reads one line. Returns None if the line is relevant but lacks a required field.
    fn read(&mut self, line: Line) -> Option<()>;

    /// `Failure::BadInput` lists the file as skipped, with that reason.
    fn finish(self) -> Result<FileFacts, Failure>;
}

#[doc(hidden)]
pub struct ExportedReader<R>(PhantomData<R>);

thread_local! {
    static OPEN: RefCell<Option<(Lines, Box<dyn Any>)>> = const { RefCell::new(None) };
}

impl<R: LogReader> ExportedReader<R> {
    pub(super) fn is_recognised(name: &str, head: &[u8]) -> bool {
        Lines::each_in(head).take(HEAD_LINES).any(|line| R::recognises(name, line))
    }

    pub(super) fn open(name: &str, replay: bool) {
        crate::logs::begin_file();
        OPEN.set(Some((Lines::default(), Box::new(R::new(name, replay)))));
    }

    pub(super) fn read(bytes: &[u8]) {
        OPEN.with_borrow_mut(|open| {
            if let Some((lines, reader)) = open
                && let Some(reader) = reader.downcast_mut::<R>()
            {
                lines.feed(bytes, &mut |line| reader.read(line).is_some());
            }
        });
    }

    pub(super) fn close() -> Result<FileFacts, Failure> {
        let open = OPEN.take().and_then(|(lines, reader)| Some((lines, reader.downcast::<R>().ok()?)));
        let (lines, mut reader) = open.ok_or_else(|| Failure::Other("no file was begun".into()))?;
        let Damage { unreadable, torn_end } = lines.finish(&mut |line| reader.read(line).is_some());
        let mut facts = reader.finish()?;
        facts.warnings.extend(unreadable.map(|(first, count)| match count {
            1 => format!("line {first} is damaged and was left out, with any tokens in it"),
            _ => format!("{count} lines, from line {first}, are damaged and were left out, with any tokens in them"),
        }));
        facts.warnings.extend(torn_end.then(|| "its last line is half written, and was left out".into()));
        Ok(facts)
    }
}
