//! Maps the words of a sentence to concepts, so that one set of rules serves every language.
//! The phrases come from the files of `subwarden-language`. The longest phrase wins, and among equals the first.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};
use subwarden_language::FILES;
use subwarden_language::format::{self, Part};
use subwarden_language::letters::stands_alone;
use subwarden_language::phrases::{self, Key, key};

use super::words::Word;

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
pub enum Concept {
    /// A noun that can only mean a subagent.
    Subagent,
    /// The name of a role. No language lists these.
    Role,
    /// A noun that means a subagent unless the text is about something else.
    Agent,
    /// A noun that means a subagent only if the text is already about subagents.
    Worker,
    /// The main agent, by a name such as "orchestrator".
    Coordinator,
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
    /// A verb whose object is to do the work, as in "have the tester check it".
    Causative,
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
    /// Like `Automatically`, in the word by which a role's description asks a client to start it.
    Proactively,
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
    /// "Keeps the main context clean".
    SparesContext,
    /// "You are the orchestrator".
    OnlyCoordinates,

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
    /// A label or a title that says when roles are to be started: "Use for", "Triggers".
    Occasion,
    /// The label of a block quote that states a rule.
    Callout,

    Comma,
    Arrow,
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
    pub const ENGLISH: Self = Self(1);

    pub fn all() -> impl Iterator<Item = Self> {
        (0..FILES.len()).map(Self)
    }

    /// Returns a line of the file's notes, or else of the English ones.
    pub fn note(self, name: &str) -> Option<&'static str> {
        let mut lines =
            [self, Self::ENGLISH].into_iter().flat_map(Self::lines).filter(|&(section, _)| section == NOTES);
        lines.find_map(|(_, line)| line.strip_prefix(name)?.strip_prefix(": "))
    }

    fn list(self, note: &str) -> Vec<&'static str> {
        self.note(note).into_iter().flat_map(|words| words.split('|')).collect()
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
    /// The concept's name, by which the model knows it.
    pub name: &'static str,
    pub language: Language,
    /// It has an ending that an imperative cannot have, like "uses" or "using".
    pub is_inflected: bool,
    /// It is a verb whose object can only be a subagent, like "spawn".
    pub is_spawning: bool,
}

impl Term {
    const PLAIN: Self = Self {
        concept: Concept::Plain,
        name: "Plain",
        language: Language::ENGLISH,
        is_inflected: false,
        is_spawning: false,
    };
    const ROLE: Self = Self { concept: Concept::Role, name: "Role", ..Self::PLAIN };
}

struct Phrase {
    opening: &'static str,
    other_slots: &'static str,
    term: Term,
}

static PHRASES: LazyLock<FxHashMap<Key, Vec<Phrase>>> = LazyLock::new(|| {
    let mut phrases = FxHashMap::<Key, Vec<Phrase>>::default();
    for language in Language::all() {
        let [endings, spawning] = ["inflections", "spawning-verbs"].map(|name| language.list(name));
        for (section, line) in language.lines().filter(|&(section, _)| section != NOTES) {
            let concept = Concept::deserialize(StrDeserializer::<Error>::new(section)).expect("a known concept");
            for (opening, other_slots) in phrases::openings(line) {
                let is_inflected = !opening.ends_with("ss") && endings.iter().any(|ending| opening.ends_with(ending));
                let phrase = Phrase {
                    opening,
                    other_slots,
                    term: Term {
                        concept,
                        name: section,
                        language,
                        is_inflected,
                        is_spawning: spawning.contains(&opening),
                    },
                };
                phrases.entry(key(opening)).or_default().push(phrase);
            }
        }
    }
    phrases
});

/// Whether a role's name typically ends in this word, like "reviewer".
pub fn is_profession(word: &str) -> bool {
    static WORDS: LazyLock<Vec<&str>> = LazyLock::new(|| Language::ENGLISH.list("professions"));
    WORDS.contains(&word)
}

/// Whether a table's column with this word in its title says when something is to be done.
pub fn is_situation(word: &str) -> bool {
    static WORDS: LazyLock<Vec<&str>> =
        LazyLock::new(|| Language::all().flat_map(|it| it.list("situations")).collect());
    WORDS.contains(&word)
}

/// The concept of the phrase with which `words` begin.
pub fn concept_at(words: &[Word]) -> Option<Concept> {
    Some(longest_phrase(words)?.1.concept)
}

fn longest_phrase(words: &[Word]) -> Option<(usize, Term)> {
    let word = words.first()?;
    let mut best = word.is_role.then_some((1, Term::ROLE));
    for phrase in PHRASES.get(&key(&word.text)).filter(|_| !word.is_role).into_iter().flatten() {
        let length = phrases::length(phrase.opening, phrase.other_slots, words);
        if length > best.map(|(longest, _)| longest) {
            best = length.map(|length| (length, phrase.term));
        }
    }
    best
}

pub fn terms(mut words: &[Word]) -> Vec<Term> {
    let mut terms = Vec::new();
    let mut half_a_word = false;
    while let Some(word) = words.first() {
        let best = longest_phrase(words);
        // Most Chinese words have two characters, so two unknown ones count as one word of distance.
        let completes_word = half_a_word && best.is_none();
        half_a_word = !completes_word && best.is_none() && word.text.starts_with(stands_alone);
        let (length, term) = best.unwrap_or((1, Term::PLAIN));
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
