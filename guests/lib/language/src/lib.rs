//! Reads what people write about subagents.
//!
//! The code knows no language. Each language is a file in `languages/`, whose format `languages/README.md` describes.
//! [`consent`] reads prompts with those files, and `rule-drift` reads instruction files with them.

pub mod consent;
pub mod format;
pub mod letters;
mod lines;
mod markers;
pub mod phrases;
pub mod prose;

pub use lines::with_line_feeds;

/// The text of each file in `languages/`. The common file comes first, and then English.
pub static FILES: &[&str] = include!(concat!(env!("OUT_DIR"), "/files.rs"));
