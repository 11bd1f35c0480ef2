//! Hashes text so that the result is the same after a checkout on another platform.

use sha2::{Digest, Sha256};

use crate::markdown::BYTE_ORDER_MARK;

/// Hex digits kept in a marker. The hash only has to detect accidental edits, and it costs tokens in every session.
const SHORT_DIGITS: usize = 16;

/// The text with LF line endings and no byte order mark.
pub fn normalise(text: &str) -> String {
    text.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n")
}

pub fn sha256(text: &str) -> String {
    format!("{:x}", Sha256::digest(normalise(text)))
}

pub fn short(text: &str) -> String {
    sha256(text)[..SHORT_DIGITS].into()
}
