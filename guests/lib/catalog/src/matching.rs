//! Finds the signals in one passage.

use crate::records::Target;
use crate::terms::{Kind, Posting, Terms, extend};
use crate::words::{ANY_NUMBER, Word};

/// A set of words in a passage, with one bit for each position.
pub type WordSet = u128;

/// The most words allowed between two parts of a signal. This leaves room for "the latest changes in my".
const MAX_GAP: usize = 7;

/// The number of following words that a negation applies to, as in "do not touch the old database".
const NEGATED_WORDS: usize = 4;

/// A signal that was found in a passage.
#[derive(Debug, Clone, Copy)]
pub struct Match {
    pub target: Target,
    pub kind: Kind,
    /// The signal's position in its target's list of signals.
    pub signal: u16,
    pub weight: u8,
    pub words: WordSet,
    /// Whether the signal was found only after a negation.
    pub negated: bool,
}

/// One occurrence of a phrase in the passage.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Hit {
    posting: Posting,
    start: usize,
    end: usize,
}

impl Hit {
    fn words(&self) -> WordSet {
        span(self.start, self.end)
    }
}

fn span(start: usize, end: usize) -> WordSet {
    (start..end).fold(0, |set, at| set | 1 << at)
}

impl Terms {
    /// Returns each signal in the passage once, ordered by target, kind and position.
    pub fn find(&self, passage: &[Word]) -> Vec<Match> {
        let passage = &passage[..passage.len().min(WordSet::BITS as usize)];
        let mut hits = Vec::new();
        for start in 0..passage.len() {
            self.collect_hits(passage, start, start, 0, &mut hits);
            let of_root = self.postings(extend(0, passage[start].root)).filter(|_| !passage[start].is_inside_path);
            hits.extend(of_root.into_iter().flatten().map(|posting| Hit { posting, start, end: start + 1 }));
        }
        hits.sort_unstable();
        let negated = hits.iter().filter(|hit| hit.posting.kind == Kind::Negation).fold(0, |set, hit| {
            let scope = passage[hit.end..].iter().take(NEGATED_WORDS).take_while(|word| !word.is_boundary());
            set | span(hit.end, hit.end + scope.count())
        });
        let boundaries =
            passage.iter().enumerate().fold(0, |set, (at, word)| set | WordSet::from(word.is_boundary()) << at);

        let mut matches = Vec::new();
        for of_target in hits.chunk_by(|a, b| a.posting.target == b.posting.target) {
            let mut other_senses = 0;
            for of_signal in of_target.chunk_by(|a, b| a.posting.signal == b.posting.signal) {
                let Posting { target, kind, signal, weight, .. } = of_signal[0].posting;
                let found = if kind == Kind::OtherSense {
                    let words = of_signal.iter().fold(0, |set, hit| set | hit.words()) & !boundaries;
                    other_senses |= words;
                    Some((words, false))
                } else {
                    let plain = first_occurrence(passage, of_signal, other_senses, negated).map(|words| (words, false));
                    plain.or_else(|| first_occurrence(passage, of_signal, other_senses, 0).map(|words| (words, true)))
                };
                if let Some((words, negated)) = found {
                    matches.push(Match { target, kind, signal, weight, words: words & !boundaries, negated });
                }
            }
        }
        matches.sort_by_key(|found| (found.target, found.kind, found.words.trailing_zeros()));
        matches
    }

    /// Collects the phrases that begin with the words `start..at`, whose key is `key`.
    fn collect_hits(&self, passage: &[Word], start: usize, at: usize, key: u64, hits: &mut Vec<Hit>) {
        let Some(word) = passage.get(at) else { return };
        let as_number = (word.is_number && word.hash != ANY_NUMBER).then_some(ANY_NUMBER);
        for key in [word.hash].into_iter().chain(as_number).map(|hash| extend(key, hash)) {
            let Some(postings) = self.postings(key) else { continue };
            if at > start || !word.is_inside_path {
                hits.extend(postings.map(|posting| Hit { posting, start, end: at + 1 }));
            }
            self.collect_hits(passage, start, at + 1, key, hits);
        }
    }
}

/// Returns the words of a signal's first complete occurrence. `hits` must be sorted by part and position.
fn first_occurrence(passage: &[Word], hits: &[Hit], other_senses: WordSet, negated: WordSet) -> Option<WordSet> {
    let Posting { parts, any_order, .. } = hits.first()?.posting;
    let of_part = |part| {
        let is_usable = move |hit: &&Hit| hit.words() & other_senses == 0 && negated >> hit.start & 1 == 0;
        hits.iter().filter(move |hit| hit.posting.part == part).filter(is_usable)
    };
    of_part(0).find_map(|first| {
        let (mut last, mut words) = (first, first.words());
        for part in 1..parts {
            let follows = |next: &Hit| {
                (last.end..=last.end + MAX_GAP).contains(&next.start)
                    && passage[next.start].sentence == passage[last.end - 1].sentence
            };
            last = of_part(part).find(|next| if any_order { next.words() & words == 0 } else { follows(next) })?;
            words |= last.words();
        }
        Some(words)
    })
}
