//! Reading a client's session logs: the trait that an adapter implements, and its link to the
//! `log-reader` world.

mod awaited;
mod marks;
mod thread;
mod time;

use std::any::Any;
use std::cell::RefCell;
use std::marker::PhantomData;

use subwarden_jsonl::{Damage, Lines};
pub use subwarden_jsonl::{Entries, Json, Line};

pub use crate::bindings::log_reader::subwarden::plugin::log_facts::{
    Category, Fate, FileFacts, LoggedMessage, LoggedPrompt, LoggedReport, LoggedSpawn, Metering, Round, Step, StepBody,
    Stop, ThreadFacts, Usage,
};
pub use awaited::Awaited;
pub use marks::Mark;
pub use thread::ToolUse;
pub use time::{moment, time};

use crate::Failure;
use crate::bindings::log_reader::exports::subwarden::plugin::logs::Guest;
use crate::json::name_within;

/// How many lines at the start of a file are checked to recognise its client.
const HEAD_LINES: usize = 50;

/// Bytes of an id or a name. Real ones are far shorter, and reports repeat them.
const MAX_NAME_BYTES: usize = 512;

/// Reads one log file, a line at a time.
pub trait LogReader: Sized + 'static {
    /// Whether one of the first lines of a file shows that it is this client's. It may be cut.
    fn recognises(file_name: &str, line: Json) -> bool;

    /// Starts reading a file. The facts may hold the texts of tasks only if `replay` is set.
    fn new(file_name: &str, replay: bool) -> Self;

    /// Reads one line. Returns None if the line is relevant but lacks a required field.
    fn read(&mut self, line: Line) -> Option<()>;

    /// `Failure::BadInput` lists the file as skipped, with that reason.
    fn finish(self) -> Result<FileFacts, Failure>;
}

/// An id, a name or a path, unless it is blank.
pub fn name(json: Json) -> Option<String> {
    name_within(json.text()?, MAX_NAME_BYTES)
}

#[doc(hidden)]
pub struct ExportedReader<R>(PhantomData<R>);

thread_local! {
    static OPEN: RefCell<Option<(Lines, Box<dyn Any>)>> = const { RefCell::new(None) };
}

impl<R: LogReader> Guest for ExportedReader<R> {
    fn recognise(name: String, head: Vec<u8>) -> bool {
        Lines::each_in(&head).take(HEAD_LINES).any(|line| R::recognises(&name, line))
    }

    fn begin(name: String, replay: bool) {
        time::begin_file();
        OPEN.set(Some((Lines::default(), Box::new(R::new(&name, replay)))));
    }

    fn feed(bytes: Vec<u8>) {
        OPEN.with_borrow_mut(|open| {
            if let Some((lines, reader)) = open
                && let Some(reader) = reader.downcast_mut::<R>()
            {
                lines.feed(&bytes, &mut |line| reader.read(line).is_some());
            }
        });
    }

    fn finish() -> Result<FileFacts, Failure> {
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
