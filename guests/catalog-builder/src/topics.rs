//! Finds the kind of work that a skill is for, such as debugging.
//!
//! People describe such work in other words than a skill does. "The button does nothing" shares no word with
//! "Use when you meet a bug", so no ranking by words can connect them.

use std::cell::OnceCell;

use serde::{Deserialize, Deserializer};
use subwarden_catalog::{Kind, Phrase, Signal, Text};

use crate::derive::without_prefix;
use crate::language::Language;
use crate::signals::{WordLists, compile_all};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Topic {
    /// A skill is for this work if its name has a word from each of these lists.
    #[serde(deserialize_with = "lists_of_roots")]
    name_words: Vec<Phrase>,
    terms: Vec<String>,
    implicit: Vec<String>,
    keywords: Vec<String>,
    other_senses: Vec<String>,
    /// A prompt waits for the index, so only the topics of installed skills are compiled.
    #[serde(skip)]
    compiled: OnceCell<Vec<Signal>>,
}

impl Topic {
    pub fn signals(&self) -> &[Signal] {
        let lists = [
            (Kind::Term, &self.terms),
            (Kind::Implicit, &self.implicit),
            (Kind::Keyword, &self.keywords),
            (Kind::OtherSense, &self.other_senses),
        ];
        let compile =
            |(kind, list): (_, &Vec<_>)| compile_all(kind, list, &WordLists::new()).expect("its signals are valid");
        self.compiled.get_or_init(|| lists.into_iter().flat_map(compile).collect())
    }
}

pub fn built_in() -> Vec<Topic> {
    #[derive(Deserialize)]
    struct File {
        topic: Vec<Topic>,
    }
    toml::from_str::<File>(include_str!("../topics.toml")).expect("topics.toml is valid").topic
}

fn lists_of_roots<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Phrase>, D::Error> {
    Ok(Vec::<String>::deserialize(deserializer)?.iter().map(|words| roots(words)).collect())
}

pub fn roots(text: &str) -> Phrase {
    Text::of(text).words().iter().map(|word| word.root).collect()
}

pub fn signals(skill: &str, language: &Language) -> Vec<Signal> {
    let name = Text::of(&without_prefix(skill).replace(['_', '.'], " "));
    let has_one_of = |roots: &Phrase| name.words().iter().any(|word| roots.contains(&word.root));
    let Some(topic) = language.topics.iter().find(|topic| topic.name_words.iter().all(has_one_of)) else {
        return Vec::new();
    };
    // A skill such as `debug-kubernetes` fits only if the prompt has a word of its subject too.
    let is_general = name.words().iter().all(|word| {
        language.is_filler(&[word.hash])
            || topic.name_words.iter().chain([&language.general_words]).any(|roots| roots.contains(&word.root))
    });
    let weakened = |signal: &Signal| match signal.kind {
        Kind::Pattern | Kind::Term if !is_general => Some(Signal { kind: Kind::Keyword, ..signal.clone() }),
        Kind::Implicit | Kind::Keyword if !is_general => None,
        _ => Some(signal.clone()),
    };
    topic.signals().iter().filter_map(weakened).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_topic_compiles() {
        assert!(super::built_in().iter().all(|topic| !topic.signals().is_empty()));
    }
}
