//! Ids for things that a client does not identify.

use std::hash::{BuildHasher, Hasher, RandomState};

use fnv::FnvHasher;

/// A fingerprint that identifies a text without storing it. Surrounding white space is ignored.
///
/// This is FNV-1a. The standard hasher may change between Rust releases, and these are stored.
pub fn fingerprint(text: &str) -> u64 {
    let mut hasher = FnvHasher::default();
    hasher.write(text.trim().as_bytes());
    hasher.finish()
}

/// An id that no other call has.
pub fn fresh_id() -> String {
    format!("call-{:016x}", RandomState::new().hash_one(()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn stored_fingerprints_keep_their_values() {
        assert_eq!(super::fingerprint(" 查询\n"), 0x0737_accc_6232_150e);
    }
}
