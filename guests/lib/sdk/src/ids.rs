//! Names for things that a client leaves unnamed.

use std::hash::{BuildHasher, RandomState};

/// Recognises a text again without storing it. Surrounding white space does not count.
///
/// This is FNV-1a. The standard hasher may change between Rust releases, and these are stored.
pub fn fingerprint(text: &str) -> u64 {
    text.trim()
        .bytes()
        .fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}

/// An id that no other call has.
pub fn fresh_id() -> String {
    format!("call-{:016x}", RandomState::new().hash_one(()))
}
