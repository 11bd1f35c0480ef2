//! Maps the words of a sentence to concepts, so that one set of rules serves every language.
//! The phrases come from the files of `subwarden-language`. The longest phrase wins, and among equals the first.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};
use subwarden_language::FILES;
use subwarden_language::format::{self, Part};
use subwarden_language::phrases::{self, Key, key};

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

/// The position of a language's file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Language(usize);

impl Language {
    /// The file after the common one. It has every note.
    const ENGLISH: Self = Self(1);

    pub fn all() -> impl Iterator<Item = Self> {
        (0..FILES.len()).map(Self)
    }

    /// Returns a line of the file's notes, or else of the English ones.
    pub fn note(self, name: &str) -> Option<&'static str> {
        let mut lines =
            [self, Self::ENGLISH].into_iter().flat_map(Self::lines).filter(|&(section, _)| section == NOTES);
        lines.find_map(|(_, line)| line.strip_prefix(name)?.strip_prefix(": "))
    }

    fn lines(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        format::lines(FILES[self.0], Part::Rules)
    }
}

/// The section that holds no phrases.
const NOTES: &str = "Notes";

#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub concept: Concept,
    pub language: Language,
}

struct Phrase {
    opening: &'static str,
    other_slots: &'static str,
    term: Term,
}

static PHRASES: LazyLock<BTreeMap<Key, Vec<Phrase>>> = LazyLock::new(|| {
    let mut phrases = BTreeMap::<Key, Vec<Phrase>>::new();
    for language in Language::all() {
        for (section, line) in language.lines().filter(|&(section, _)| section != NOTES) {
            let concept = Concept::deserialize(StrDeserializer::<Error>::new(section)).expect("a known concept");
            for (opening, other_slots) in phrases::openings(line) {
                let phrase = Phrase { opening, other_slots, term: Term { concept, language } };
                phrases.entry(key(opening)).or_default().push(phrase);
            }
        }
    }
    phrases
});

pub fn terms(mut words: &[Word]) -> Vec<Term> {
    let mut terms = Vec::new();
    let mut half_a_word = false;
    while let Some(word) = words.first() {
        let mut best: Option<(usize, Term)> = None;
        for phrase in PHRASES.get(&key(&word.text)).into_iter().flatten() {
            let length = phrases::length(phrase.opening, phrase.other_slots, words);
            if length > best.map(|(longest, _)| longest) {
                best = length.map(|length| (length, phrase.term));
            }
        }
        // Most Chinese words have two characters, so two unknown ones count as one word of distance.
        let completes_word = half_a_word && best.is_none();
        half_a_word = !completes_word && best.is_none() && word.text.starts_with(is_han);
        let (length, term) = best.unwrap_or((1, Term { concept: Concept::Plain, language: Language::ENGLISH }));
        if term.concept != Concept::Filler && !completes_word {
            terms.push(term);
        }
        words = &words[length..];
    }
    terms
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_phrase_can_be_found_by_its_first_word() {
        for phrase in PHRASES.values().flatten() {
            let opening = phrase.opening;
            assert!(phrases::is_findable(opening), "{opening}");
            assert_eq!(opening, opening.to_lowercase());
        }
    }
}
