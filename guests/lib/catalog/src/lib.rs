//! The routing index, which `catalog-builder` writes and `prompt-router` searches.
//!
//! A hook call has no time to parse or compile anything. So a signal is stored as the hashes of its
//! folded words, in a sorted table that is searched where it lies, and only the records of the
//! winners are decoded. A damaged index gives no answer, and never a panic.

mod file;
mod fold;
mod lines;
mod matching;
mod names;
mod records;
mod terms;
mod words;

pub use file::{Contents, Index};
pub use fold::is_ideograph;
pub use lines::with_line_feeds;
pub use matching::{Match, WordSet};
pub use names::NamePattern;
pub use records::{Check, Combined, Cue, Intent, Level, Outline, Record, Reminder, Route, Startup, Target};
pub use terms::{Kind, MAX_PARTS, Phrase, Signal, Terms};
pub use words::{Text, Word, phrase};
