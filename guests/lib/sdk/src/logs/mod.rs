//! Reading a client's session logs: the trait that an adapter implements, and its link to the
//! `log-reader` world.

mod awaited;
mod constructors;
mod marks;
mod reader;
mod thread;
mod time;

pub use subwarden_jsonl::{Entries, Json, Line};

pub use crate::bindings::log_reader::subwarden::plugin::log_facts::{
    Category, Fate, FileFacts, LoggedMessage, LoggedPrompt, LoggedReport, LoggedSpawn, Metering, Round, Step, StepBody,
    Stop, ThreadFacts, Usage,
};
pub use awaited::Awaited;
pub use marks::{Mark, likeness};
#[doc(hidden)]
pub use reader::ExportedReader;
pub use reader::LogReader;
pub(crate) use time::begin_file;
pub use time::{moment, time};

use crate::Failure;
use crate::bindings::log_reader::exports::subwarden::plugin::logs::Guest;
use crate::json::name_within;

/// Bytes of an id or a name. Real ones are far shorter, and reports repeat them.
pub(crate) const MAX_NAME_BYTES: usize = 512;

/// What a tool call says about progress.
#[derive(Clone, Copy, PartialEq)]
pub enum ToolUse {
    /// It changes no file.
    Harmless,
    /// The log cannot prove that it changed no file.
    PossibleWrite,
}

/// An id, a name or a path, unless it is blank.
pub fn name(json: Json) -> Option<String> {
    name_within(json.text()?, MAX_NAME_BYTES)
}

/// Whether a text in `line` is all there. A pasted image also counts as dropped bytes, but a short text was not cut.
pub(crate) fn is_whole(text: &str, line: Line) -> bool {
    line.dropped == 0 || text.len() < 512
}

impl<R: LogReader> Guest for ExportedReader<R> {
    fn recognise(name: String, head: Vec<u8>) -> bool {
        Self::is_recognised(&name, &head)
    }

    fn begin(name: String, replay: bool) {
        Self::open(&name, replay);
    }

    fn feed(bytes: Vec<u8>) {
        Self::read(&bytes);
    }

    fn finish() -> Result<FileFacts, Failure> {
        Self::close()
    }
}
