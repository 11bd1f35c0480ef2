//! Derives signals from a name and a description, which were not written for routing.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use subwarden_catalog::{Kind, Phrase, Signal, Text, is_ideograph, phrase};

use crate::language::Language;

/// Descriptions that may always share a word. In a large catalog one in `SHARE` may, up to `MAX_SHARERS`.
/// A word in more of them cannot tell them apart, and its postings would slow every prompt.
const MIN_SHARERS: usize = 6;
const MAX_SHARERS: usize = 24;
const SHARE: usize = 16;

/// Words of a quotation in a description that is taken for something a user would say.
const TRIGGER_WORDS: std::ops::RangeInclusive<usize> = 2..=8;

#[derive(Default)]
pub struct Derived {
    /// Each with the strongest kind that it has.
    phrases: BTreeMap<Phrase, Kind>,
    /// The words of the name, without filler.
    name: Phrase,
    /// Words of the description that count only beside the name, as "extract" does beside "PDF".
    everyday: BTreeSet<Phrase>,
}

impl Derived {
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
        let is_telling = |word: &[u64]| !language.is_everyday(word);
        for word in words.chunks(1).filter(|_| !name.contains(is_ideograph)) {
            self.add(if is_telling(word) { Kind::NameWord } else { Kind::Keyword }, word);
        }
        // Two everyday words are a subject of their own only if the description joins them too.
        let is_subject = whole.len() > 2 || words.chunks(1).any(is_telling) || self.phrases.contains_key(&whole);
        if whole.len() > 1 {
            self.add(if is_subject { Kind::Term } else { Kind::Implicit }, &whole);
        }
        self.everyday.retain(|word| !whole.contains(&word[0]));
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
                    && !language.is_everyday(&pair)
                {
                    self.add(Kind::Described, &pair);
                }
                last_ideograph = Some(word.hash);
            } else if spelling.len() > 1 && spelling.contains(char::is_alphabetic) {
                if language.is_everyday(&[word.hash]) {
                    self.everyday.insert(vec![word.hash]);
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
        phrases.chain(self.everyday.iter().map(|word| (word, true)))
    }
}

/// The signals of each, without the phrases that too many of them share.
pub fn telling(all: &[Derived]) -> Vec<Vec<Signal>> {
    let mut sharers = HashMap::new();
    for usage in all.iter().flat_map(Derived::uses) {
        *sharers.entry(usage).or_insert(0) += 1;
    }
    let most = (all.len() / SHARE).clamp(MIN_SHARERS, MAX_SHARERS);
    let tells =
        |phrase: &Phrase, is_described| sharers.get(&(phrase, is_described)).is_some_and(|&count| count <= most);
    let signals = |derived: &Derived| {
        let kept = derived.phrases.iter().filter(|&(phrase, &kind)| tells(phrase, kind >= Kind::Described));
        let support: Vec<_> = derived.everyday.iter().filter(|word| tells(word, true)).cloned().collect();
        let mut signals: Vec<_> = kept.map(|(phrase, &kind)| Signal::phrase(kind, phrase.clone())).collect();
        signals.extend(supported(&derived.name, &signals, support));
        signals
    };
    all.iter().map(signals).collect()
}

/// A point for a weak name that comes with an everyday word of the description. A mere part of the name needs two.
fn supported(name: &Phrase, signals: &[Signal], support: Vec<Phrase>) -> Option<Signal> {
    let weak = signals.iter().filter(|signal| matches!(signal.kind, Kind::NameWord | Kind::Implicit));
    let weak: Vec<_> = weak.flat_map(|signal| signal.parts.concat()).collect();
    let needed = if weak.contains(name) { 1 } else { 2 };
    let is_possible = !weak.is_empty() && support.len() >= needed;
    let parts = [weak].into_iter().chain(std::iter::repeat_n(support, needed)).collect();
    is_possible.then_some(Signal { kind: Kind::Pair, parts, any_order: true })
}

/// The ways of asking for a skill or a role by name, where `noun` says which it is.
pub fn by_name(name: &str, noun: &str) -> Signal {
    let spellings = [format!("{name} {noun}"), format!("{noun} {name}")];
    Signal { kind: Kind::Pattern, parts: vec![spellings.iter().map(|text| phrase(text)).collect()], any_order: false }
}
