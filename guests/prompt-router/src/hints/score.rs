//! Scores the signals in a prompt.

use std::cmp::Reverse;

use subwarden_catalog::{Index, Kind, Match, Outline, Record, Target, Terms, Text, Word, WordSet};

use crate::turn::Turn;

/// Scores are in tenths of a point.
pub const POINT: i32 = 10;

/// The score that a hint needs. A single keyword or implicit signal is not enough.
pub const THRESHOLD: i32 = 3 * POINT;

/// The words of a passage that are too few to match a description by chance.
const SHORT_PASSAGE_WORDS: usize = 8;

/// What chance adds to a description's score each time that the passage grows twice as long.
const CHANCE_PER_DOUBLING: f32 = 6.0;

/// The most concepts that one hint names.
const MAX_CONCEPTS: usize = 2;

/// All the signals in a prompt.
pub struct PromptSignals<'a> {
    /// The evidence for each route and role that has any, passage by passage.
    evidence: Vec<Evidence<'a>>,
    pub has_independent_parts: bool,
    cues: Vec<Target>,
}

/// The matches and bonuses for one target in one passage.
pub struct Evidence<'a> {
    pub target: Target,
    pub passage: &'a [Word],
    pub matches: Vec<Match>,
    pub bonuses: Vec<Bonus>,
}

/// Points that do not come from the route's own signals.
#[derive(Clone, Copy)]
pub enum Bonus {
    Question,
    Cue,
    AsksForSubagents,
    /// The whole prompt is a question, and the route is for questions.
    QuestionIntent,
    /// The passage is long enough to get this score from a description by chance.
    LongPassage(i32),
}

impl Bonus {
    pub fn points(self) -> i32 {
        match self {
            Self::Question | Self::Cue => POINT,
            Self::QuestionIntent => 5 * POINT,
            Self::AsksForSubagents => THRESHOLD,
            Self::LongPassage(chance) => -chance,
        }
    }
}

fn weight(found: &Match) -> i32 {
    match found.kind {
        Kind::Intent | Kind::Pattern => 5 * POINT,
        Kind::Term | Kind::Generic => 3 * POINT,
        Kind::Implicit | Kind::NameWord => 2 * POINT,
        Kind::Keyword => POINT,
        Kind::Described | Kind::Pair => found.weight.into(),
        Kind::Against => -3 * POINT,
        Kind::OtherSense | Kind::Negation | Kind::Question | Kind::Independence => 0,
    }
}

fn chance_matches(evidence: &Evidence) -> i32 {
    let is_described = |found: &Match| matches!(found.kind, Kind::NameWord | Kind::Described | Kind::Pair);
    let described = evidence.points(false, 0).filter(|(found, _)| is_described(found));
    let is_named = evidence.scored_words(Kind::Term) != 0;
    let words = evidence.passage.iter().filter(|word| !word.is_boundary()).count();
    let chance = CHANCE_PER_DOUBLING * (words as f32 / SHORT_PASSAGE_WORDS as f32).log2().max(0.0);
    if is_named { 0 } else { described.map(|(_, points)| points).sum::<i32>().min(chance as i32) }
}

/// Whether the prompt ends with a question mark, or is one sentence that opens with a question word.
fn prompt_is_question(prompt: &str, text: &Text, terms: &Terms) -> bool {
    let opening = &text.words()[..text.words().len().min(3)];
    let opens_question =
        || terms.find(opening).iter().any(|found| found.kind == Kind::Question && found.words & 2 != 0);
    prompt.trim_end().ends_with(['?', '？'])
        || !prompt.trim().contains(['.', ',', '\n', '。', '，']) && opens_question()
}

impl<'a> PromptSignals<'a> {
    pub fn new(prompt: &str, text: &'a Text, terms: &Terms, outline: &Outline, turn: &Turn) -> Self {
        let mut signals = Self { evidence: Vec::new(), has_independent_parts: false, cues: Vec::new() };
        let delegation = if turn.asks_for_subagents() { outline.delegation.as_slice() } else { &[] };
        let is_asked = !outline.questions.is_empty() && prompt_is_question(prompt, text, terms);
        let questions = if is_asked { outline.questions.as_slice() } else { &[] };
        for passage in text.passages() {
            let matches = terms.find(passage);
            let has = |kind| matches.iter().any(|found| found.kind == kind && !found.negated);
            let has_mark = |word: &Word| prompt.get(word.bytes.end..).is_some_and(|rest| rest.starts_with(['?', '？']));
            let is_question = has(Kind::Question) || passage.iter().any(has_mark);
            signals.has_independent_parts |= has(Kind::Independence);
            let earlier_cues = signals.cues.len();
            let cues = matches.iter().filter(|found| outline.cues.contains(&found.target) && !found.negated);
            signals.cues.extend(cues.map(|found| found.target));
            let has_cue = signals.cues.len() > earlier_cues;

            for matches in matches.chunk_by(|a, b| a.target == b.target) {
                let target = matches[0].target;
                if target < outline.cues.start {
                    let seeks_knowledge = outline.knowledge.contains(&target);
                    let mut evidence = Evidence { target, passage, matches: matches.into(), bonuses: Vec::new() };
                    let chance = chance_matches(&evidence);
                    let bonuses = [
                        (chance > 0).then_some(Bonus::LongPassage(chance)),
                        (seeks_knowledge && is_question).then_some(Bonus::Question),
                        (seeks_knowledge && has_cue).then_some(Bonus::Cue),
                        delegation.contains(&target).then_some(Bonus::AsksForSubagents),
                        questions.contains(&target).then_some(Bonus::QuestionIntent),
                    ];
                    evidence.bonuses.extend(bonuses.into_iter().flatten());
                    signals.evidence.push(evidence);
                }
            }
        }
        let bonus_only = |target, bonus| Evidence { target, passage: &[], matches: Vec::new(), bonuses: vec![bonus] };
        signals.evidence.extend(delegation.iter().map(|&target| bonus_only(target, Bonus::AsksForSubagents)));
        for &target in questions {
            if signals.evidence.iter().all(|evidence| evidence.target != target) {
                signals.evidence.push(bonus_only(target, Bonus::QuestionIntent));
            }
        }
        signals
    }

    /// Returns the evidence from the best passage for each wanted target, with the highest score first.
    pub fn ranked(&self, is_wanted: impl Fn(Target) -> bool) -> Vec<&Evidence<'a>> {
        let wanted = self.evidence.iter().filter(|evidence| is_wanted(evidence.target));
        let mut ranked: Vec<_> = wanted.map(|evidence| (Reverse(evidence.score(true, 0)), evidence)).collect();
        ranked.sort_by_key(|&(score, evidence)| (evidence.target, score));
        ranked.dedup_by_key(|(_, evidence)| evidence.target);
        ranked.sort_by_key(|&(score, evidence)| (score, evidence.target));
        ranked.into_iter().map(|(_, evidence)| evidence).collect()
    }

    /// The subjects of the first search cues.
    pub fn concepts(&self, index: &Index) -> Vec<String> {
        let mut cues = self.cues.clone();
        cues.sort_unstable();
        cues.dedup();
        let concept = |cue| if let Record::Cue(cue) = index.record(cue)? { Some(cue.concept) } else { None };
        cues.into_iter().take(MAX_CONCEPTS).filter_map(concept).collect()
    }
}

impl Evidence<'_> {
    /// Returns each match with its points. A word scores only once, and words in `taken` do not score.
    pub fn points(&self, has_markers: bool, taken: WordSet) -> impl Iterator<Item = (&Match, i32)> {
        let (mut counted, mut named) = (taken, 0);
        self.matches.iter().map(move |found| {
            let counts = match found.kind {
                _ if found.negated => false,
                Kind::Against => true,
                Kind::OtherSense => false,
                Kind::Generic if !has_markers => false,
                // Chinese words are found as overlapping pairs of characters.
                Kind::Described => found.words & counted == 0,
                Kind::Pair => found.words & taken == 0 && found.words & !named != 0,
                _ => found.words & !counted != 0 && found.words & taken == 0,
            };
            if counts {
                counted |= found.words;
                named |= if found.kind <= Kind::Implicit { found.words } else { 0 };
            }
            (found, if counts { weight(found) } else { 0 })
        })
    }

    pub fn score(&self, has_markers: bool, taken: WordSet) -> i32 {
        let own: i32 = self.points(has_markers, taken).map(|(_, points)| points).sum();
        own + self.bonuses.iter().map(|bonus| bonus.points()).sum::<i32>()
    }

    /// Returns the words that earned this evidence points, or no words if `other` is from another passage.
    pub fn scored_words_in_passage_of(&self, other: &Self) -> WordSet {
        if std::ptr::eq(self.passage, other.passage) { self.scored_words(Kind::Pair) } else { 0 }
    }

    /// Returns the words that `other` loses if this evidence wins. "Terraform" stays with the skill of that name, though
    /// another's description has it too.
    pub fn words_taken_from(&self, other: &Self) -> WordSet {
        let kept = other.scored_words(Kind::Term) & !self.scored_words(Kind::Keyword);
        self.scored_words_in_passage_of(other) & !kept
    }

    fn scored_words(&self, weakest: Kind) -> WordSet {
        let counted = self.points(true, 0).filter(|&(found, points)| points > 0 && found.kind <= weakest);
        counted.fold(0, |words, (found, _)| words | found.words)
    }

    pub fn is_question_intent(&self) -> bool {
        self.bonuses.iter().any(|bonus| matches!(bonus, Bonus::QuestionIntent))
    }

    pub fn first(&self, kind: Kind) -> Option<&Match> {
        self.matches.iter().find(|found| found.kind == kind && !found.negated)
    }
}
