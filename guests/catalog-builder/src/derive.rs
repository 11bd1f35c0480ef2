//! Derives signals from the name and description of a skill or a role.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use subwarden_catalog::{Kind, Phrase, Signal, Text, phrase};
use subwarden_language::letters::is_ideograph;

use crate::language::Language;

/// A phrase is dropped if too many descriptions use it, because it cannot tell them apart and would
/// slow every prompt. The limit is the number of descriptions divided by `FREQUENCY_DIVISOR`, kept
/// within these bounds.
const MIN_FREQUENCY_LIMIT: usize = 6;
const MAX_FREQUENCY_LIMIT: usize = 24;
const FREQUENCY_DIVISOR: usize = 16;

/// A quotation of this many words in a description is treated as something that a user would type.
const TRIGGER_WORDS: std::ops::RangeInclusive<usize> = 2..=8;

#[derive(Default)]
pub struct DerivedPhrases {
    /// Each phrase, with the strongest kind that it was added with.
    phrases: BTreeMap<Phrase, Kind>,
    /// The words of the name, without filler.
    name: Phrase,
    /// Common words of the description, which count only together with the name, like "extract" with "PDF".
    common_words: BTreeSet<Phrase>,
}

impl DerivedPhrases {
    pub fn new(name: &str, description: &str, language: &Language) -> Self {
        let mut derived = Self::default();
        for sentence in description.split_inclusive(['。', ';', '；']).flat_map(|part| part.split(". ")) {
            let sentence = sentence.to_lowercase();
            let excluded = language.exclusions.iter().filter_map(|opening| sentence.find(opening)).min();
            let wanted = &sentence[..excluded.unwrap_or(sentence.len())];
            derived.add_words(wanted, language);
            for trigger in wanted.split(['"', '“', '”']).skip(1).step_by(2) {
                let trigger = phrase(trigger.trim_end_matches([',', '.', '?', '!']));
                if TRIGGER_WORDS.contains(&trigger.len()) {
                    derived.add(Kind::Term, &trigger);
                }
            }
        }
        derived.add_name(name, language);
        derived
    }

    fn add_name(&mut self, name: &str, language: &Language) {
        let whole = phrase(&name.replace(['_', ':', '.'], " "));
        let words: Phrase = whole.iter().copied().filter(|&word| !language.is_filler(&[word])).collect();
        let is_distinctive = |word: &[u64]| !language.is_common(word);
        for word in words.chunks(1).filter(|_| !name.contains(is_ideograph)) {
            self.add(if is_distinctive(word) { Kind::NameWord } else { Kind::Keyword }, word);
        }
        // A name of two common words is a strong signal only if the description also has them side by side.
        let is_subject = whole.len() > 2 || words.chunks(1).any(is_distinctive) || self.phrases.contains_key(&whole);
        if whole.len() > 1 {
            self.add(if is_subject { Kind::Term } else { Kind::Implicit }, &whole);
        }
        self.common_words.retain(|word| !whole.contains(&word[0]));
        self.name = words;
    }

    fn add_words(&mut self, sentence: &str, language: &Language) {
        let text = Text::of(sentence);
        let (mut last_word, mut last_ideograph) = (None, None);
        for word in text.words() {
            let spelling = &sentence[word.bytes.clone()];
            let (word_before, ideograph_before) = (last_word.take(), last_ideograph.take());
            if word.is_boundary() || language.is_filler(&[word.hash]) {
                continue;
            }
            if spelling.starts_with(is_ideograph) {
                // Most Chinese words have two characters.
                if let Some(pair) = ideograph_before.map(|before| [before, word.hash])
                    && !language.is_common(&pair)
                {
                    self.add(Kind::Described, &pair);
                }
                last_ideograph = Some(word.hash);
            } else if spelling.len() > 1 && spelling.contains(char::is_alphabetic) {
                if language.is_common(&[word.hash]) {
                    self.common_words.insert(vec![word.hash]);
                } else {
                    self.add(Kind::Described, &[word.hash]);
                }
                if let Some(before) = word_before {
                    self.add(Kind::Pair, &[before, word.hash]);
                }
                last_word = Some(word.hash);
            }
        }
    }

    fn add(&mut self, kind: Kind, phrase: &[u64]) {
        let strongest = self.phrases.entry(phrase.to_vec()).or_insert(kind);
        *strongest = kind.min(*strongest);
    }

    /// Each phrase, and whether it comes from the description's running text.
    fn uses(&self) -> impl Iterator<Item = (&Phrase, bool)> {
        let phrases = self.phrases.iter().map(|(phrase, &kind)| (phrase, kind >= Kind::Described));
        phrases.chain(self.common_words.iter().map(|word| (word, true)))
    }
}

/// Returns the signals for each item, without the phrases that too many items share.
pub fn distinctive_signals(all: &[DerivedPhrases]) -> Vec<Vec<Signal>> {
    let mut frequencies = HashMap::new();
    for usage in all.iter().flat_map(DerivedPhrases::uses) {
        *frequencies.entry(usage).or_insert(0) += 1;
    }
    let limit = (all.len() / FREQUENCY_DIVISOR).clamp(MIN_FREQUENCY_LIMIT, MAX_FREQUENCY_LIMIT);
    let is_distinctive =
        |phrase: &Phrase, is_described| frequencies.get(&(phrase, is_described)).is_some_and(|&count| count <= limit);
    let signals = |derived: &DerivedPhrases| {
        let kept = derived.phrases.iter().filter(|&(phrase, &kind)| is_distinctive(phrase, kind >= Kind::Described));
        let support: Vec<_> = derived.common_words.iter().filter(|word| is_distinctive(word, true)).cloned().collect();
        let mut signals: Vec<_> = kept.map(|(phrase, &kind)| Signal::phrase(kind, phrase.clone())).collect();
        signals.extend(supporting_signal(&derived.name, &signals, support));
        signals
    };
    all.iter().map(signals).collect()
}

/// Returns a signal that adds a point when a weak name appears with a common word of the description.
/// If only part of the name can match, two such words are needed.
fn supporting_signal(name: &Phrase, signals: &[Signal], support: Vec<Phrase>) -> Option<Signal> {
    let weak = signals.iter().filter(|signal| matches!(signal.kind, Kind::NameWord | Kind::Implicit));
    let weak: Vec<_> = weak.flat_map(|signal| signal.parts.concat()).collect();
    let needed = if weak.contains(name) { 1 } else { 2 };
    let is_possible = !weak.is_empty() && support.len() >= needed;
    let parts = [weak].into_iter().chain(std::iter::repeat_n(support, needed)).collect();
    is_possible.then_some(Signal { kind: Kind::Pair, parts, any_order: true })
}

/// Returns a signal for a request by name, such as "helm skill" or "skill helm", where `noun` is "skill".
pub fn by_name(name: &str, noun: &str) -> Signal {
    let spellings = [format!("{name} {noun}"), format!("{noun} {name}")];
    Signal { kind: Kind::Pattern, parts: vec![spellings.iter().map(|text| phrase(text)).collect()], any_order: false }
}
