//! The language files, as the build script compiled them.

use super::patterns::{Pattern, Repeat, Slot, Verdict};
use crate::phrases::Key;

/// A set of word classes, with one bit for each.
pub type Classes = u128;

/// The position of a file in [`PATTERNS`].
pub type Language = usize;

pub const COMMON: Language = 0;

/// People mix English terms into every other language.
pub const ENGLISH: Language = 1;

/// [`PHRASES`] is sorted by key.
pub struct Phrase {
    pub key: Key,
    pub opening: &'static str,
    pub other_slots: &'static str,
    /// The position of the class's bit.
    pub class: u8,
    pub language: u8,
    /// The number that the phrase stands for, or 0.
    pub value: u8,
}

const fn phrase(
    key: Key,
    opening: &'static str,
    other_slots: &'static str,
    class: u8,
    language: u8,
    value: u8,
) -> Phrase {
    Phrase { key, opening, other_slots, class, language, value }
}

include!(concat!(env!("OUT_DIR"), "/tables.rs"));
