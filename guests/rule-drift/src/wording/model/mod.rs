//! Decides which sentences are reported, by logistic regression.
//!
//! People word their rules in more ways than patterns can list, and use the same words for other things. So the
//! patterns' verdict is only one of the model's features. `training/train.py` writes the weights.

mod features;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::claims::{Claim, FoundClaim};
use super::lexicon::{Concept, Concept::*, Language};
use super::orders::says_how;
use super::outline::Scope;
use super::passages::{Kind, Passage};
use super::sentence::{DelegationPhrase, Sentence};
use super::words::Word;
use super::{Loaded, Stance};
use features::Feature;

/// The probabilities from which a sentence is a warning, and from which a sure claim is an error.
const WARNING: f32 = 0.5;
const ERROR: f32 = 0.75;

const RESTRICTIONS: [Concept; 3] = [Not, Condemned, Limit];

/// Gives the probability that a sentence is a stale rule.
pub type Model<'a> = &'a dyn Fn(&Candidate) -> f32;

/// What the patterns found in a sentence.
#[derive(Clone, Copy)]
pub enum Pattern {
    Claim { claim: FoundClaim, is_sure: bool },
    Order,
}

/// A sentence and its surroundings.
pub struct Candidate<'a> {
    pub passage: &'a Passage,
    pub words: &'a [Word],
    pub sentence: &'a Sentence,
    pub scope: Scope,
    pub loaded: Loaded,
    /// It describes the command or the path with which its line opens.
    pub is_entry: bool,
    pub pattern: Option<Pattern>,
}

impl Candidate<'_> {
    /// Returns `None` if the sentence is not stale.
    pub fn stance(&self, model: Model) -> Option<Stance> {
        let is_description = self.loaded == Loaded::AsRole && self.passage.kind == Kind::Description;
        let is_judged = self.pattern.is_some()
            || self.loaded == Loaded::Always && self.may_urge_delegation()
            || is_description && !self.sentence.has(&RESTRICTIONS);
        let probability = is_judged.then(|| model(self)).filter(|&it| it >= WARNING)?;
        Some(match self.pattern {
            Some(Pattern::Claim { claim: (claim, language), is_sure }) => {
                Stance::Legacy { claim, language, is_sure: is_sure && probability >= ERROR }
            }
            _ if is_description => {
                Stance::Legacy { claim: Claim::Automatic, language: Language::ENGLISH, is_sure: false }
            }
            _ => Stance::StandingOrder,
        })
    }

    /// Public files seldom restrict subagents or say how to use them, so the model is not trusted with a sentence that does.
    fn may_urge_delegation(&self) -> bool {
        let sentence = self.sentence;
        let is_qualified = sentence.has(&RESTRICTIONS) || sentence.phrases().next().is_some();
        let is_order = |phrase: DelegationPhrase| !sentence.is_conditional(phrase.verb) && !says_how(sentence, phrase);
        // "When to use subagents" may be answered with "never".
        let is_title = matches!(self.passage.kind, Kind::Heading(_)) && !sentence.has(&[Role, Must]);
        sentence.has(&[Subagent, Role, Agent, Worker, Coordinator, Delegate, Delegation, SparesContext])
            && !is_title
            && (!is_qualified || sentence.affirmed_phrases().any(is_order))
    }
}

/// Each line has a weight, and then the parts of its feature.
static WEIGHTS: LazyLock<FxHashMap<Feature, f32>> = LazyLock::new(|| {
    let entry = |line: &'static str| {
        let mut fields = line.split(' ');
        let weight = fields.next().and_then(|weight| weight.parse().ok()).expect("a line starts with a weight");
        (std::array::from_fn(|_| fields.next().unwrap_or_default()), weight)
    };
    include_str!("weights.txt").lines().map(entry).collect()
});

pub fn probability(candidate: &Candidate) -> f32 {
    let weights: &FxHashMap<Feature, f32> = &WEIGHTS;
    let mut sum = 0.0;
    candidate.features(|feature| sum += weights.get(&feature).unwrap_or(&0.0));
    1.0 / (1.0 + (-sum).exp())
}
