//! The routing index, which `catalog-builder` writes and `prompt-router` searches.
//!
//! A hook call has no time to parse or compile anything. A signal is therefore stored as the hashes of
//! its normalised words, in a sorted table that is searched without being decoded. Only the records of
//! the best matches are decoded. A damaged index gives no results and never causes a panic.

mod file;
mod fold;
mod matching;
mod names;
mod records;
mod terms;
mod words;

pub use file::{Contents, Index};
pub use matching::{Match, WordSet};
pub use names::NamePattern;
pub use records::{Check, Combined, Cue, Intent, Level, Outline, Record, Reminder, Route, Startup, Target};
pub use terms::{Kind, MAX_PARTS, Phrase, Signal, Terms};
pub use words::{Text, Word, phrase};
