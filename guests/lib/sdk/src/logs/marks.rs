//! Fingerprints that detect duplicate records and similar tasks without storing their text.

use crate::fingerprint;

/// The length from which an id is taken to be random.
const UNIQUE_ID_BYTES: usize = 20;

/// Builds a record's fingerprint from the fields that distinguish it from other records.
#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub struct Mark(u64);

impl Mark {
    pub fn of(text: &str) -> Self {
        Self::default().and_text(text)
    }

    /// The fingerprint of a record with this id. A proxy or a local model server may number its answers from 1 in each
    /// session, so a short id is combined with its time.
    pub fn of_id(id: &str, at: u64) -> Self {
        if id.len() >= UNIQUE_ID_BYTES { Self::of(id) } else { Self::of(id).and(at) }
    }

    pub fn and_text(self, text: &str) -> Self {
        self.and(fingerprint(text))
    }

    /// One step of SplitMix64, so that close numbers give unrelated fingerprints.
    pub fn and(self, number: u64) -> Self {
        let mut mixed = (self.0.rotate_left(1) ^ number).wrapping_add(0x9e37_79b9_7f4a_7c15);
        mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(mixed ^ (mixed >> 31))
    }

    pub fn value(self) -> u64 {
        self.0
    }
}

/// The most words that are hashed. A task usually states its topic at the start.
const MAX_WORDS: usize = 200;

/// The SimHash of a text's word pairs. Similar texts differ in few bits, and unrelated ones in about 32.
pub fn likeness(text: &str) -> u64 {
    let (mut votes, mut before) = ([0_i32; 64], Mark::default());
    for word in text.split_whitespace().take(MAX_WORDS) {
        let pair = before.and_text(word).value();
        before = Mark::of(word);
        for (bit, vote) in votes.iter_mut().enumerate() {
            *vote += if pair >> bit & 1 == 1 { 1 } else { -1 };
        }
    }
    votes.iter().enumerate().fold(0, |hash, (bit, &vote)| hash | u64::from(vote > 0) << bit)
}
