//! Reading a client's session logs, with each request's model and cache writes.

mod constructors;
#[path = "../../logs/reader.rs"]
mod reader;
mod rows;
#[path = "../../logs/thread.rs"]
mod thread;

#[doc(hidden)]
pub use reader::ExportedReader;
pub use reader::LogReader;
#[doc(hidden)]
pub use rows::ExportedRowReader;
pub use rows::RowReader;

pub use super::TokenCounts;
pub use super::bindings::log_reader::exports::subwarden::plugin0_2_0::logs::Cell;
use super::bindings::log_reader::exports::subwarden::plugin0_2_0::logs::Guest;
pub use super::bindings::log_reader::subwarden::plugin0_2_0::log_facts::{
    FileFacts, LeadIn, LoggedPrompt, Metering, Round, Step, StepBody, ThreadFacts,
};
use crate::Failure;
pub use crate::logs::{
    Awaited, Category, Entries, Fate, Json, Line, LoggedMessage, LoggedReport, LoggedSpawn, Mark, Stop, ToolUse,
    likeness, moment, name, time,
};

impl<R: LogReader> Guest for ExportedReader<R> {
    fn recognise(path: String, head: Vec<u8>) -> bool {
        Self::is_recognised(&path, &head)
    }

    fn begin(path: String, replay: bool) {
        Self::open(&path, replay);
    }

    fn feed(bytes: Vec<u8>) {
        Self::read(&bytes);
    }

    fn feed_rows(_: String, _: Vec<Vec<Cell>>) {}

    fn finish() -> Result<FileFacts, Failure> {
        Self::close()
    }
}
