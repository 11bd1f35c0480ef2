//! Derives signals from a name and a description, which were not written for routing.

use std::collections::{BTreeMap, HashMap};

use subwarden_catalog::{Kind, Phrase, Signal, Text, is_ideograph, phrase};

use crate::language::Language;

/// Descriptions that may always share a word. In a large catalog one in `SHARE` may, up to `MAX_SHARERS`.
/// A word in more of them cannot tell them apart, and its postings would slow every prompt.
const MIN_SHARERS: usize = 6;
const MAX_SHARERS: usize = 24;
const SHARE: usize = 16;

/// Words of a quotation in a description that is taken for something a user would say.
const TRIGGER_WORDS: std::ops::RangeInclusive<usize> = 2..=8;

/// Each phrase with the strongest kind that it has.
#[derive(Default)]
pub struct Derived(BTreeMap<Phrase, Kind>);

impl Derived {
    pub fn new(name: &str, description: &str, language: &Language) -> Self {
        let mut derived = Self::default();
        let name = name.replace(['_', ':', '.'], " ");
        let words = phrase(&name);
        for word in words.chunks(1).filter(|word| !language.is_filler(word) && !name.contains(is_ideograph)) {
            derived.add(if language.is_everyday(word) { Kind::Keyword } else { Kind::NameWord }, word);
        }
        if words.len() > 1 {
            // "Fix the bug" and "run tests" are said without a thought of the skills of those names.
            let is_telling = words.len() > 2 || words.chunks(1).any(|word| !language.is_everyday(word));
            derived.add(if is_telling { Kind::Term } else { Kind::Implicit }, &words);
        }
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
        derived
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
                if !language.is_everyday(&[word.hash]) {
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
        let strongest = self.0.entry(phrase.to_vec()).or_insert(kind);
        *strongest = kind.min(*strongest);
    }
}

/// The signals of each, without the phrases that too many of them share.
pub fn telling(all: &[Derived]) -> Vec<Vec<Signal>> {
    let mut sharers = HashMap::<&Phrase, (usize, usize)>::new();
    for (phrase, &kind) in all.iter().flat_map(|derived| &derived.0) {
        let (anywhere, in_names) = sharers.entry(phrase).or_default();
        *anywhere += 1;
        *in_names += usize::from(kind < Kind::Described);
    }
    let most = (all.len() / SHARE).clamp(MIN_SHARERS, MAX_SHARERS);
    let tells =
        |phrase: &Phrase, kind| most >= if kind < Kind::Described { sharers[phrase].1 } else { sharers[phrase].0 };
    let signals = |derived: &Derived| {
        let kept = derived.0.iter().filter(|&(phrase, &kind)| tells(phrase, kind));
        kept.map(|(phrase, &kind)| Signal::phrase(kind, phrase.clone())).collect()
    };
    all.iter().map(signals).collect()
}

/// The ways of asking for a skill or a role by name, where `noun` says which it is.
pub fn by_name(name: &str, noun: &str) -> Signal {
    let spellings = [format!("{name} {noun}"), format!("{noun} {name}")];
    Signal { kind: Kind::Pattern, parts: vec![spellings.iter().map(|text| phrase(text)).collect()], any_order: false }
}
