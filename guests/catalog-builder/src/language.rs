//! What routing knows about English, Italian and Chinese with no pack at all.

use std::collections::HashSet;

use serde::Deserialize;
use subwarden_catalog::{Kind, Phrase, Signal, phrase};

use crate::signals::{self, WordLists};

#[derive(Deserialize)]
struct Source {
    negations: String,
    questions: String,
    independence: String,
    exclusions: Vec<String>,
    filler: String,
    everyday: String,
    general_roles: Vec<String>,
    work: Vec<WorkSource>,
}

#[derive(Deserialize)]
struct WorkSource {
    roles: String,
    verbs: String,
    objects: String,
}

pub struct Language {
    pub signals: Vec<Signal>,
    /// In lower case, what opens the part of a description that says when not to use a skill.
    pub exclusions: Vec<String>,
    /// Roles for any work, best first.
    pub general_roles: Vec<String>,
    pub work: Vec<Work>,
    filler: HashSet<Phrase>,
    everyday: HashSet<Phrase>,
}

/// A kind of work for which clients and teams define roles.
pub struct Work {
    /// Words by which a role says that it does this work.
    pub role_words: Phrase,
    pub verbs: Signal,
    pub objects: Signal,
}

impl Language {
    pub fn built_in() -> Self {
        let source: Source = toml::from_str(include_str!("../language.toml")).expect("language.toml is valid");
        let signal = |kind, text: &str| signals::compile(kind, text, &WordLists::new()).expect("its signals are valid");
        let set = |words: &str| words.split_whitespace().map(phrase).collect();
        let work = |work: &WorkSource| Work {
            role_words: phrase(&work.roles),
            verbs: signal(Kind::Term, &work.verbs),
            objects: signal(Kind::Implicit, &work.objects),
        };
        Self {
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

    /// Whether the word has no subject of its own, like "the" or "helps".
    pub fn is_filler(&self, word: &[u64]) -> bool {
        self.filler.contains(word)
    }

    /// Whether the word turns up in requests of any kind, like "file" or "test".
    pub fn is_everyday(&self, word: &[u64]) -> bool {
        self.is_filler(word) || self.everyday.contains(word)
    }
}
