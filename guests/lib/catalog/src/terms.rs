//! The table from phrases to the signals that hold them.

use std::collections::BTreeMap;

use crate::records::Target;

/// The hashes of consecutive words.
pub type Phrase = Vec<u64>;

/// Parts of one signal. A posting has three bits for their number.
pub const MAX_PARTS: usize = 7;

/// An entry is one number: the high bits of a phrase's key, and in these low bits where its postings
/// end. Every prompt reads the whole table, and 40 bits keep even a million phrases apart.
const END_BITS: u64 = (1 << 24) - 1;

const POSTING_BYTES: usize = 6;

/// What a signal says about its target, strongest first: a word counts for the first kind that claims it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// These words mean something else here, and count for nothing.
    OtherSense,
    Intent,
    Pattern,
    Term,
    /// Counts only in a project with the route's markers.
    Generic,
    Implicit,
    /// A telling word of a skill's name.
    NameWord,
    Keyword,
    /// A telling word of a description.
    Described,
    /// Two words that a description joins.
    Pair,
    /// The task is about something else.
    Against,
    /// What follows is not wanted. This kind and the next two belong to the language, not to a target.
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
    /// Each part must be found, as any one of its phrases.
    pub parts: Vec<Vec<Phrase>>,
    /// The parts may stand anywhere in a passage. Otherwise they follow each other closely.
    pub any_order: bool,
}

impl Signal {
    pub fn phrase(kind: Kind, phrase: Phrase) -> Self {
        Self { kind, parts: vec![vec![phrase]], any_order: false }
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
}

impl Posting {
    fn encode(self) -> [u8; POSTING_BYTES] {
        let ([t0, t1], [s0, s1]) = (self.target.to_le_bytes(), self.signal.to_le_bytes());
        [t0, t1, s0, s1, self.kind as u8, self.part | self.parts << 3 | u8::from(self.any_order) << 6]
    }

    fn decode(&[t0, t1, s0, s1, kind, shape]: &[u8; POSTING_BYTES]) -> Option<Self> {
        Some(Self {
            target: Target::from_le_bytes([t0, t1]),
            kind: *Kind::ALL.get(usize::from(kind))?,
            signal: u16::from_le_bytes([s0, s1]),
            part: shape & 7,
            parts: shape >> 3 & 7,
            any_order: shape >> 6 == 1,
        })
    }
}

/// The key of a phrase that is one word longer. The empty phrase has the key 0.
pub(crate) fn extend(key: u64, word: u64) -> u64 {
    (key.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// The sorted entries, and their postings. Every start of a phrase has an entry too, so that a
/// search stops at the first word that leads nowhere.
pub(crate) fn encode<'a>(targets: impl Iterator<Item = (Target, &'a [Signal])>) -> (Vec<u8>, Vec<u8>) {
    let mut table = BTreeMap::<u64, Vec<Posting>>::new();
    for (target, signals) in targets {
        for (signal, Signal { kind, parts, any_order }) in (0..=u16::MAX).zip(signals) {
            for (part, phrases) in (0..).zip(parts) {
                let posting =
                    Posting { target, kind: *kind, signal, part, parts: parts.len() as u8, any_order: *any_order };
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

/// The table, as it lies in the file.
pub struct Terms {
    pub(crate) entries: Vec<u8>,
    pub(crate) postings: Vec<u8>,
}

impl Terms {
    /// None if no phrase starts like this one.
    pub(crate) fn postings(&self, key: u64) -> Option<impl Iterator<Item = Posting>> {
        let (entries, _) = self.entries.as_chunks();
        let at =
            entries.binary_search_by_key(&(key & !END_BITS), |&entry| u64::from_le_bytes(entry) & !END_BITS).ok()?;
        let end = |&entry| (u64::from_le_bytes(entry) & END_BITS) as usize;
        let range = entries[..at].last().map_or(0, end)..end(&entries[at]);
        Some(self.postings.as_chunks().0.get(range)?.iter().filter_map(Posting::decode))
    }
}
