//! Derives signals from the names and descriptions of skills or roles. A description's words are weighed by BM25.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use subwarden_catalog::{Kind, Phrase, Signal, Text, Word, phrase};
use subwarden_language::letters::is_ideograph;

use crate::language::Language;

/// BM25's usual constants: how soon a repeated word stops adding, and how much a long description is discounted.
const K1: f32 = 1.2;
const B: f32 = 0.3;

/// A handful of skills cannot show how rare a word is. So they are counted among this many imagined ones, of which
/// the given numbers have an everyday word and any other plain word. None has a proper name.
const PRIOR_DESCRIPTIONS: f32 = 100.0;
const PRIOR_EVERYDAY: f32 = 24.0;
const PRIOR_PLAIN: f32 = 1.5;

/// The words in a typical description, without filler.
const USUAL_WORDS: f32 = 16.0;

/// Tenths of a point for one unit of BM25.
const SCALE: f32 = 4.2;

/// Tenths of a point that two words add when they are side by side in both texts.
const PAIR_WEIGHT: u8 = 7;

/// Tenths of a point that all the words of a name add when they appear in any order.
const NAME_WEIGHT: u8 = 14;

/// A word of the name that occurs this often in all is the skill's subject, even without a capital letter.
/// If it is the whole name, it needs one mention fewer.
const SUBJECT_MENTIONS: f32 = 2.6;

/// The first sentence says what a skill is for. A word in a later one counts for this much.
const LATER_MENTION: f32 = 0.6;

/// A phrase that more descriptions than this have cannot tell them apart, and would slow every prompt.
const MAX_FREQUENCY: usize = 24;

/// A quotation of this many words in a description is treated as something that a user would type.
const TRIGGER_WORDS: std::ops::RangeInclusive<usize> = 2..=8;

/// How common a word is likely to be in any text, the most common first.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Rarity {
    Everyday,
    Plain,
    /// It has a capital letter within a sentence, like "Prisma" or "PDF".
    ProperName,
}

#[derive(Default)]
pub struct Described {
    /// The phrases that score by their kind alone, each with its strongest kind.
    phrases: BTreeMap<Phrase, Kind>,
    /// The root of each word, or a pair of Chinese characters, with how often it occurs.
    terms: BTreeMap<Phrase, (Rarity, f32)>,
    name_roots: Phrase,
}

impl Described {
    pub fn new(name: &str, description: &str, language: &Language) -> Self {
        let mut described = Self::default();
        let sentences = description.split_inclusive(['。', ';', '；']).flat_map(|part| part.split(". "));
        for (position, sentence) in sentences.enumerate() {
            let lower = sentence.to_ascii_lowercase();
            let excluded = language.exclusions.iter().filter_map(|opening| lower.find(opening)).min();
            let wanted = &sentence[..excluded.unwrap_or(sentence.len())];
            described.add_words(wanted, if position == 0 { 1.0 } else { LATER_MENTION }, language);
            for trigger in wanted.split(['"', '“', '”']).skip(1).step_by(2) {
                let trigger = phrase(trigger.trim_end_matches([',', '.', '?', '!']));
                if TRIGGER_WORDS.contains(&trigger.len()) {
                    described.add(Kind::Term, trigger);
                }
            }
        }
        described.add_name(name, language);
        described
    }

    fn add_name(&mut self, name: &str, language: &Language) {
        let text = Text::of(&without_prefix(name).replace(['_', '.'], " "));
        let whole: Phrase = text.words().iter().map(|word| word.hash).collect();
        let words: Vec<_> = text.words().iter().filter(|word| !language.is_filler(&[word.hash])).collect();
        let is_distinctive =
            |word: &&Word| !language.is_common(&[word.hash]) && !language.general_words.contains(&word.root);
        let has_one_subject = words.iter().copied().filter(is_distinctive).count() == 1;
        let known: Vec<_> =
            words.iter().filter(|word| self.terms.contains_key([word.root].as_slice())).map(|word| word.root).collect();
        let is_described = |word: &&Word| known.contains(&word.root);
        for word in words.iter().filter(|_| !name.contains(is_ideograph)) {
            let rarity = if is_distinctive(word) { Rarity::Plain } else { Rarity::Everyday };
            let (rarity, count) = self.terms.entry(vec![word.root]).or_insert((rarity, 0.0));
            *count += 1.0;
            // A skill that is named after a product fits whatever is done with that product.
            let needed = if whole.len() == 1 { SUBJECT_MENTIONS - 1.0 } else { SUBJECT_MENTIONS };
            let is_product = has_one_subject && (*rarity == Rarity::ProperName || whole.len() == 1 && *count >= needed);
            match is_distinctive(word) {
                true if is_product => self.add(Kind::Term, vec![word.hash]),
                true => self.add(Kind::NameWord, vec![word.root]),
                false if words.len() == 1 => self.add(Kind::Keyword, vec![word.hash]),
                false => {}
            }
        }
        // "Upgrade the dependencies" has all of `dependency-upgrade`, though neither word says much by itself.
        if (2..=3).contains(&words.len()) && words.iter().all(is_described) && !name.contains(is_ideograph) {
            self.name_roots = words.iter().map(|word| word.root).collect();
        }
        // A name of two common words is a strong signal only if the description also has them side by side.
        let is_subject = whole.len() > 2 || words.iter().any(is_distinctive) || self.phrases.contains_key(&whole);
        if whole.len() > 1 {
            self.add(if is_subject { Kind::Term } else { Kind::Implicit }, whole);
        }
    }

    fn add_words(&mut self, sentence: &str, mention: f32, language: &Language) {
        let text = Text::of(sentence);
        let (mut last_word, mut last_ideograph) = (None, None);
        for (position, word) in text.words().iter().enumerate() {
            let spelling = &sentence[word.bytes.clone()];
            let (word_before, ideograph_before) = (last_word.take(), last_ideograph.take());
            if word.is_boundary() || language.is_filler(&[word.hash]) {
                continue;
            }
            if spelling.starts_with(is_ideograph) {
                // Most Chinese words have two characters.
                if let Some(pair) = ideograph_before.map(|before| vec![before, word.hash]) {
                    self.count(if language.is_common(&pair) { Rarity::Everyday } else { Rarity::Plain }, pair, mention);
                }
                last_ideograph = Some(word.hash);
            } else if spelling.len() > 1 && spelling.contains(char::is_alphabetic) {
                let rarity = match spelling.chars().skip(usize::from(position == 0)).any(char::is_uppercase) {
                    _ if language.is_common(&[word.hash]) => Rarity::Everyday,
                    true => Rarity::ProperName,
                    false => Rarity::Plain,
                };
                self.count(rarity, vec![word.root], mention);
                if let Some(before) = word_before {
                    self.add(Kind::Pair, vec![before, word.hash]);
                }
                last_word = Some(word.hash);
            }
        }
    }

    fn count(&mut self, rarity: Rarity, term: Phrase, mention: f32) {
        let known = self.terms.entry(term).or_insert((rarity, 0.0));
        *known = (known.0.max(rarity), known.1 + mention);
    }

    fn add(&mut self, kind: Kind, phrase: Phrase) {
        let strongest = self.phrases.entry(phrase).or_insert(kind);
        *strongest = kind.min(*strongest);
    }
}

/// A skill's own name, without that of its plugin.
pub fn without_prefix(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

/// Returns the signals for each item.
pub fn signals(all: &[Described]) -> Vec<Vec<Signal>> {
    let (mut with_term, mut with_phrase) = (FxHashMap::<_, usize>::default(), FxHashMap::<_, usize>::default());
    for described in all {
        described.terms.keys().for_each(|term| *with_term.entry(term).or_default() += 1);
        described.phrases.keys().for_each(|phrase| *with_phrase.entry(phrase).or_default() += 1);
    }
    let of_one = |described: &Described| {
        let length: f32 = described.terms.values().map(|(_, count)| count).sum();
        let phrases = described.phrases.iter().filter(|(phrase, _)| with_phrase[phrase] <= MAX_FREQUENCY);
        let phrases =
            phrases.map(|(phrase, &kind)| Signal { weight: PAIR_WEIGHT, ..Signal::phrase(kind, phrase.clone()) });
        let terms = described.terms.iter().filter(|(term, _)| with_term[term] <= MAX_FREQUENCY);
        let terms = terms.map(|(term, &(rarity, count))| {
            let weight = SCALE * inverse_frequency(rarity, with_term[term], all.len()) * saturated(count, length);
            Signal { weight: weight.round() as u8, ..Signal::phrase(Kind::Described, term.clone()) }
        });
        let parts: Vec<_> = described.name_roots.iter().map(|&root| vec![vec![root]]).collect();
        let whole_name =
            (!parts.is_empty()).then_some(Signal { kind: Kind::Pair, parts, any_order: true, weight: NAME_WEIGHT });
        phrases.chain(terms).chain(whole_name).collect()
    };
    all.iter().map(of_one).collect()
}

fn inverse_frequency(rarity: Rarity, with_term: usize, descriptions: usize) -> f32 {
    let prior = match rarity {
        Rarity::Everyday => PRIOR_EVERYDAY,
        Rarity::Plain => PRIOR_PLAIN,
        Rarity::ProperName => 0.0,
    };
    // More skills make a word rarer, but a chance match with one of them likelier too. The two cancel out.
    let share = (with_term as f32 - 1.0) * PRIOR_DESCRIPTIONS / (descriptions as f32).max(PRIOR_DESCRIPTIONS / 2.0);
    (PRIOR_DESCRIPTIONS / (1.0 + share + prior)).ln().max(0.0)
}

fn saturated(count: f32, length: f32) -> f32 {
    count * (K1 + 1.0) / (count + K1 * (1.0 - B + B * (length / USUAL_WORDS).max(1.0)))
}

/// Returns a signal for a request by name, such as "helm skill" or "skill helm", where `noun` is "skill".
pub fn by_name(name: &str, noun: &str) -> Signal {
    let names = [name, without_prefix(name)].into_iter();
    let spellings = names.flat_map(|name| [format!("{name} {noun}"), format!("{noun} {name}")]);
    Signal {
        kind: Kind::Pattern,
        parts: vec![spellings.map(|text| phrase(&text)).collect()],
        any_order: false,
        weight: 0,
    }
}
