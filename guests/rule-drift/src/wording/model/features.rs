//! Lists what the model sees of a sentence. The weights must be trained again after any change here.

use super::{Candidate, Pattern};
use crate::wording::Loaded;
use crate::wording::claims::Claim;
use crate::wording::lexicon::Concept::*;
use crate::wording::passages::Kind;
use crate::wording::words::Word;

/// A group, and up to two values.
pub type Feature<'a> = [&'a str; 3];

/// How many of the following concepts each concept is paired with.
const NEARBY: usize = 3;

/// A longer sentence is judged by its start, since each word adds to the score.
const MAX_WORDS: usize = 48;

impl<'a> Candidate<'a> {
    pub fn features(&self, mut add: impl FnMut(Feature<'a>)) {
        add(["bias", "", ""]);
        self.place(&mut add);
        self.patterns(&mut add);
        self.concepts(&mut add);
        let mut before = "^";
        for word in self.words.iter().take(MAX_WORDS).map(spelling) {
            add(["word", word, ""]);
            add(["words", before, word]);
            before = word;
        }
    }

    fn file(&self) -> &'static str {
        match self.loaded {
            Loaded::Always => "instructions",
            Loaded::AsRole => "role",
            Loaded::OnDemand => "skill",
        }
    }

    fn place(&self, add: &mut impl FnMut(Feature<'a>)) {
        let Self { passage, scope, sentence, .. } = self;
        let kind = match passage.kind {
            Kind::Paragraph => "paragraph",
            Kind::Heading(_) => "heading",
            Kind::Item(_) if passage.is_numbered => "step",
            Kind::Item(_) => "item",
            Kind::ColumnTitle(_) => "column-title",
            Kind::Cell(0) => "first-cell",
            Kind::Cell(_) => "cell",
            Kind::Description => "description",
        };
        add(["place", self.file(), kind]);
        add(["length", ["1", "2", "4", "8", "16", "32"][sentence.terms.len().clamp(1, 32).ilog2() as usize], ""]);
        let flags = [
            (passage.in_block_quote, "quoted"),
            (self.is_entry, "entry"),
            (scope.about_subagents, "about-subagents"),
            (scope.about_something_else, "about-something-else"),
            (scope.orders_delegation, "under-order"),
            (scope.lists_occasions, "lists-occasions"),
            (scope.is_about_role, "about-role"),
            (scope.holds_roles, "holds-roles"),
            (scope.has_roles, "has-roles"),
            (sentence.context.about_subagents, "after-mention"),
            (sentence.context.after_delegating, "after-order"),
        ];
        flags.into_iter().filter(|(is_set, _)| *is_set).for_each(|(_, flag)| add(["scope", flag, ""]));
    }

    fn patterns(&self, add: &mut impl FnMut(Feature<'a>)) {
        match self.pattern {
            Some(Pattern::Claim { claim: (claim, _), is_sure }) => {
                let claim = match claim {
                    Claim::Liberal => "liberal",
                    Claim::Default => "default",
                    Claim::Automatic => "automatic",
                    Claim::SavesTokens => "saves-tokens",
                    Claim::SparesContext => "spares-context",
                };
                add(["pattern", claim, ""]);
                add(["pattern", self.file(), if is_sure { "sure" } else { "claim" }]);
            }
            Some(Pattern::Order) => add(["pattern", "order", ""]),
            None => add(["pattern", "none", ""]),
        }
        let terms = &self.sentence.terms;
        for phrase in self.sentence.affirmed_phrases() {
            add(["phrase", terms[phrase.first].name, terms[phrase.last].name]);
            add(["before-verb", phrase.verb.checked_sub(1).map_or("^", |at| terms[at].name), ""]);
        }
    }

    fn concepts(&self, add: &mut impl FnMut(Feature<'a>)) {
        let terms = &self.sentence.terms[..self.sentence.terms.len().min(MAX_WORDS)];
        let known = || terms.iter().filter(|term| !matches!(term.concept, Plain | Comma));
        for (at, term) in known().enumerate() {
            add(["concept", self.file(), term.name]);
            known().skip(at + 1).take(NEARBY).for_each(|later| add(["near", term.name, later.name]));
        }
        let mut before = "^";
        for name in terms.iter().map(|term| term.name).chain(["$"]) {
            if name != before {
                add(["concepts", before, name]);
            }
            before = name;
        }
    }
}

/// One role's name says nothing about another project.
fn spelling(word: &Word) -> &str {
    if word.is_role { "ROLE" } else { &word.text }
}
