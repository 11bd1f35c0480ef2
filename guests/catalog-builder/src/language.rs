//! The built-in English, Italian and Chinese vocabulary, which routing uses even without a pack.

use rustc_hash::FxHashSet;
use serde::Deserialize;
use subwarden_catalog::{Kind, Phrase, Signal, phrase};

use crate::signals::{self, WordLists};
use crate::topics::{self, Topic};

#[derive(Deserialize)]
struct RawLanguage {
    negations: String,
    questions: String,
    independence: String,
    exclusions: Vec<String>,
    filler: String,
    everyday: String,
    general_roles: Vec<String>,
    work: Vec<RawWork>,
    general_words: String,
}

#[derive(Deserialize)]
struct RawWork {
    roles: String,
    verbs: String,
    objects: String,
}

pub struct Language {
    pub signals: Vec<Signal>,
    /// Lower-case phrases that start the part of a description that says when not to use a skill.
    pub exclusions: Vec<String>,
    /// The names of general-purpose roles, in order of preference.
    pub general_roles: Vec<String>,
    pub work: Vec<Work>,
    pub topics: Vec<Topic>,
    /// The roots of the words in a skill's name that do not narrow its topic, like "systematic".
    pub general_words: Phrase,
    filler: FxHashSet<Phrase>,
    everyday: FxHashSet<Phrase>,
}

/// A kind of work for which clients and teams define roles.
pub struct Work {
    /// Words in a role's name or description that show that it does this work.
    pub role_words: Phrase,
    pub verbs: Signal,
    pub objects: Signal,
}

impl Language {
    pub fn built_in() -> Self {
        let source: RawLanguage = toml::from_str(include_str!("../language.toml")).expect("language.toml is valid");
        let signal = |kind, text: &str| signals::compile(kind, text, &WordLists::new()).expect("its signals are valid");
        let set = |words: &str| words.split_whitespace().map(phrase).collect();
        let work = |work: &RawWork| Work {
            role_words: phrase(&work.roles),
            verbs: signal(Kind::Term, &work.verbs),
            objects: signal(Kind::Implicit, &work.objects),
        };
        Self {
            topics: topics::built_in(),
            general_words: topics::roots(&source.general_words),
            signals: vec![
                signal(Kind::Negation, &source.negations),
                signal(Kind::Question, &source.questions),
                signal(Kind::Independence, &source.independence),
            ],
            work: source.work.iter().map(work).collect(),
            filler: set(&source.filler),
            everyday: set(&source.everyday),
            exclusions: source.exclusions,
            general_roles: source.general_roles,
        }
    }

    /// Whether the word says nothing about the subject, like "the" or "helps".
    pub fn is_filler(&self, word: &[u64]) -> bool {
        self.filler.contains(word)
    }

    /// Whether the word appears in all kinds of requests, like "file" or "test".
    pub fn is_common(&self, word: &[u64]) -> bool {
        self.is_filler(word) || self.everyday.contains(word)
    }
}
