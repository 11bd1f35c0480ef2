//! The table that maps each phrase to the signals that contain it.

use std::collections::BTreeMap;

use crate::records::Target;

/// The hashes of consecutive words.
pub type Phrase = Vec<u64>;

/// The most parts that a signal may have, because a posting stores the count in three bits.
pub const MAX_PARTS: usize = 7;

/// An entry is one `u64`. These low bits say where its postings end, and the other 40 are the high bits
/// of the phrase's key. Entries are small because every prompt reads the whole table, and 40 bits make
/// collisions rare even among a million phrases.
const END_BITS: u64 = (1 << 24) - 1;

const POSTING_BYTES: usize = 7;

/// The kind of a signal, strongest first. A word that matches several kinds counts only for the first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// The words have another meaning in this phrase, so they score nothing.
    OtherSense,
    Intent,
    Pattern,
    Term,
    /// Counts only in a project with the route's markers.
    Generic,
    Implicit,
    /// A distinctive word from a skill's name.
    NameWord,
    Keyword,
    /// The root of a word from a description.
    Described,
    /// Two words that are adjacent in a description.
    Pair,
    /// The task is about something else.
    Against,
    /// The user does not want what follows. This kind and the next two belong to no target.
    Negation,
    Question,
    /// The work has independent parts.
    Independence,
}

impl Kind {
    const ALL: [Self; 14] = [
        Self::OtherSense,
        Self::Intent,
        Self::Pattern,
        Self::Term,
        Self::Generic,
        Self::Implicit,
        Self::NameWord,
        Self::Keyword,
        Self::Described,
        Self::Pair,
        Self::Against,
        Self::Negation,
        Self::Question,
        Self::Independence,
    ];
}

/// Something to look for in a prompt.
#[derive(Debug, Clone)]
pub struct Signal {
    pub kind: Kind,
    /// Every part must match, and a part matches if any one of its phrases does.
    pub parts: Vec<Vec<Phrase>>,
    /// Whether the parts may appear anywhere in a passage. Otherwise they must be in order and close together.
    pub any_order: bool,
    /// For the kinds that come from a description, its worth in tenths of a point.
    pub weight: u8,
}

impl Signal {
    pub fn phrase(kind: Kind, phrase: Phrase) -> Self {
        Self { kind, parts: vec![vec![phrase]], any_order: false, weight: 0 }
    }
}

/// One part of one signal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Posting {
    pub target: Target,
    pub kind: Kind,
    pub signal: u16,
    pub part: u8,
    pub parts: u8,
    pub any_order: bool,
    pub weight: u8,
}

impl Posting {
    fn encode(self) -> [u8; POSTING_BYTES] {
        let ([t0, t1], [s0, s1]) = (self.target.to_le_bytes(), self.signal.to_le_bytes());
        [t0, t1, s0, s1, self.kind as u8, self.part | self.parts << 3 | u8::from(self.any_order) << 6, self.weight]
    }

    fn decode(&[t0, t1, s0, s1, kind, shape, weight]: &[u8; POSTING_BYTES]) -> Option<Self> {
        Some(Self {
            target: Target::from_le_bytes([t0, t1]),
            kind: *Kind::ALL.get(usize::from(kind))?,
            signal: u16::from_le_bytes([s0, s1]),
            part: shape & 7,
            parts: shape >> 3 & 7,
            any_order: shape >> 6 == 1,
            weight,
        })
    }
}

/// The key of a phrase that is one word longer. The empty phrase has the key 0.
pub(crate) fn extend(key: u64, word: u64) -> u64 {
    (key.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Returns the sorted entries and their postings. Every prefix of a phrase has an entry too, so that a
/// search can stop at the first word that continues no phrase.
pub(crate) fn encode<'a>(targets: impl Iterator<Item = (Target, &'a [Signal])>) -> (Vec<u8>, Vec<u8>) {
    let mut table = BTreeMap::<u64, Vec<Posting>>::new();
    for (target, signals) in targets {
        for (signal, Signal { kind, parts, any_order, weight }) in (0..=u16::MAX).zip(signals) {
            for (part, phrases) in (0..).zip(parts) {
                let posting = Posting {
                    target,
                    kind: *kind,
                    signal,
                    part,
                    parts: parts.len() as u8,
                    any_order: *any_order,
                    weight: *weight,
                };
                for phrase in phrases {
                    let key = phrase.iter().fold(0, |key, &word| {
                        table.entry(key & !END_BITS).or_default();
                        extend(key, word)
                    });
                    let postings = table.entry(key & !END_BITS).or_default();
                    if postings.last() != Some(&posting) {
                        postings.push(posting);
                    }
                }
            }
        }
    }
    let (mut entries, mut postings) = (Vec::new(), Vec::new());
    for (key, list) in table {
        postings.extend(list.into_iter().flat_map(Posting::encode));
        entries.extend((key | END_BITS.min((postings.len() / POSTING_BYTES) as u64)).to_le_bytes());
    }
    (entries, postings)
}

/// The term table, in the same encoding as in the file.
pub struct Terms {
    pub(crate) entries: Vec<u8>,
    pub(crate) postings: Vec<u8>,
}

impl Terms {
    /// Returns `None` if no phrase starts with the words that `key` stands for.
    pub(crate) fn postings(&self, key: u64) -> Option<impl Iterator<Item = Posting>> {
        let (entries, _) = self.entries.as_chunks();
        let at =
            entries.binary_search_by_key(&(key & !END_BITS), |&entry| u64::from_le_bytes(entry) & !END_BITS).ok()?;
        let end = |&entry| (u64::from_le_bytes(entry) & END_BITS) as usize;
        let range = entries[..at].last().map_or(0, end)..end(&entries[at]);
        Some(self.postings.as_chunks().0.get(range)?.iter().filter_map(Posting::decode))
    }
}
