//! Maps the words of a sentence to concepts, so that one set of rules serves every language.
//!
//! A lexicon file has a `[Concept]` line, then that concept's phrases, one a line. A phrase is a row of
//! slots. In a slot, `|` separates alternatives, `-` joins the words of one alternative, a final `*`
//! matches any ending, and a final `?` makes the slot optional. `_` is any word and `#` any number.
//! The longest phrase wins, and among equals the first.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::words::{Word, is_han};

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
pub enum Concept {
    /// A noun that can only mean a subagent.
    Subagent,
    /// A noun that means a subagent unless the text is about something else.
    Agent,
    /// A noun that means a subagent only if the text is already about subagents.
    Worker,
    /// The noun "delegation".
    Delegation,
    /// A part or property of a subagent: "subagent reports" are not subagents.
    Aspect,
    /// A sign that "agent" or "delegate" has another meaning here.
    OtherSense,
    Them,
    This,

    Delegate,
    /// A verb that takes a subagent as its object.
    Use,
    /// Like `Use`, with the pronoun attached, as in the Italian "usali".
    UseThem,
    /// Like `Use`, in the passive.
    Used,
    /// A verb that moves work to a subagent.
    Send,
    To,
    Via,
    /// A verb of doing the work.
    Work,
    /// Words such as "yourself", which say that the main agent does the work.
    Oneself,

    /// "Lean on".
    UseFreely,
    Prefer,
    /// "Are the default".
    Favoured,
    Liberally,
    Must,
    ByDefault,
    Automatically,
    /// "Without being asked".
    Unasked,
    /// "Unless told otherwise".
    OptOut,
    /// A property of the task that is made a reason to delegate.
    Trigger,
    /// A trigger that also opens a condition.
    Whenever,
    Reduce,
    Tokens,
    Cheap,

    Not,
    /// "Is forbidden", "wastes tokens".
    Condemned,
    /// The sentence reports, recalls or refutes a rule.
    Dismissed,
    /// Like `Dismissed`, but only in a heading or a label.
    Past,
    /// A condition that only the user can meet.
    Gate,
    /// The user asks, perhaps for something else.
    Asks,
    /// "In that case".
    Then,
    /// "This section applies".
    Applies,
    Limit,
    /// Words about how to start a subagent, and not whether to start one.
    Manner,
    May,
    /// The label of a block quote that states a rule.
    Callout,

    Comma,
    And,
    Or,
    Colon,
    Break,
    If,
    /// Ends a Chinese condition.
    EndIf,
    Question,
    /// A word that is dropped, so that it does not add to the distance between terms.
    Filler,
    Plain,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    English,
    Italian,
    Chinese,
}

#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub concept: Concept,
    pub language: Language,
}

const FILES: [(Language, &str); 3] = [
    (Language::English, include_str!("../../lexicon/english.txt")),
    (Language::Italian, include_str!("../../lexicon/italian.txt")),
    (Language::Chinese, include_str!("../../lexicon/chinese.txt")),
];

struct Phrase {
    opening: &'static str,
    other_slots: &'static str,
    term: Term,
}

/// Phrases are looked up by their first three bytes, which is one Chinese character or the shortest stem.
type Key = [u8; 3];

static PHRASES: LazyLock<BTreeMap<Key, Vec<Phrase>>> = LazyLock::new(|| {
    let mut phrases = BTreeMap::<Key, Vec<Phrase>>::new();
    for (language, file) in FILES {
        let mut concept = Concept::Plain;
        for line in file.lines().filter(|line| !line.is_empty() && !line.starts_with("//")) {
            if let Some(name) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
                concept = Concept::deserialize(StrDeserializer::<Error>::new(name)).expect("a known concept");
                continue;
            }
            let (first_slot, other_slots) = line.split_once(' ').unwrap_or((line, ""));
            for opening in first_slot.split('|') {
                let phrase = Phrase { opening, other_slots, term: Term { concept, language } };
                phrases.entry(key(opening)).or_default().push(phrase);
            }
        }
    }
    phrases
});

fn key(text: &str) -> Key {
    let mut key = Key::default();
    for (slot, byte) in key.iter_mut().zip(text.bytes().take_while(|&byte| byte != b'-')) {
        *slot = byte;
    }
    key
}

pub fn terms(mut words: &[Word]) -> Vec<Term> {
    let mut terms = Vec::new();
    let mut half_a_word = false;
    while let Some(word) = words.first() {
        let mut best: Option<(usize, Term)> = None;
        for phrase in PHRASES.get(&key(&word.text)).into_iter().flatten() {
            let length = match_alternative(phrase.opening, words)
                .and_then(|length| Some(length + match_slots(phrase.other_slots, &words[length..])?));
            if length > best.map(|(longest, _)| longest) {
                best = length.map(|length| (length, phrase.term));
            }
        }
        // Most Chinese words have two characters, so two unknown ones count as one word of distance.
        let completes_word = half_a_word && best.is_none();
        half_a_word = !completes_word && best.is_none() && word.text.starts_with(is_han);
        let (length, term) = best.unwrap_or((1, Term { concept: Concept::Plain, language: Language::English }));
        if term.concept != Concept::Filler && !completes_word {
            terms.push(term);
        }
        words = &words[length..];
    }
    terms
}

/// The most words that the slots can match.
fn match_slots(slots: &str, words: &[Word]) -> Option<usize> {
    if slots.is_empty() {
        return Some(0);
    }
    let (slot, later) = slots.split_once(' ').unwrap_or((slots, ""));
    let skipped = slot.ends_with('?').then_some(0);
    let matched = slot.trim_end_matches('?').split('|').filter_map(|alternative| match alternative {
        "_" => words.first().filter(|word| !matches!(word.text.as_str(), "," | ";" | ":")).map(|_| 1),
        _ => match_alternative(alternative, words),
    });
    matched.chain(skipped).filter_map(|length| Some(length + match_slots(later, &words[length..])?)).max()
}

fn match_alternative(mut alternative: &str, words: &[Word]) -> Option<usize> {
    for (index, word) in words.iter().enumerate() {
        if alternative.strip_suffix('*').is_some_and(|stem| word.text.starts_with(stem)) {
            return Some(index + 1);
        }
        let rest = alternative.strip_prefix(word.text.as_str())?;
        if rest.is_empty() {
            return Some(index + 1);
        }
        alternative = rest.strip_prefix('-').or(word.text.starts_with(is_han).then_some(rest))?;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_phrase_can_be_found_by_its_first_word() {
        for phrase in PHRASES.values().flatten() {
            let opening = phrase.opening;
            let short_stem = opening.strip_suffix('*').is_some_and(|stem| stem.len() < size_of::<Key>());
            let optional = opening.len() > 1 && opening.ends_with('?');
            assert!(!opening.is_empty() && opening != "_" && !short_stem && !optional, "{opening}");
            assert_eq!(opening, opening.to_lowercase());
        }
    }
}
