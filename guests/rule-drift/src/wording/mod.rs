//! Finds the sentences of a Markdown file that speak of delegation, and judges each.
//!
//! Markdown becomes passages, passages become sentences of words, and a lexicon for each language
//! turns words into concepts. All judging is done on concepts.

#[cfg(test)]
mod accuracy;
mod claims;
mod lexicon;
mod outline;
mod passages;
mod sentence;
mod words;

use std::ops::Range;

pub use claims::Claim;
pub use lexicon::Language;

use claims::Found;
use lexicon::Concept::*;
use outline::{Frame, Outline};
use passages::{Kind, Passage};
use sentence::{Sentence, Surroundings};

/// A file with none of these is not parsed at all, which keeps the session-start check cheap.
const STEMS: [&str; 12] =
    ["agent", "deleg", "parallel", "task", "fan", "farm", "specialist", "代理", "智能体", "委", "派", "子任务"];

/// A passage with one of these may gate or retire its whole section.
const SCOPE_STEMS: [&str; 8] = ["appl", "section", "rules", "below", "sezione", "regole", "本节", "适用"];

/// How many sentences later "them" can still mean the subagents.
const TOPIC_MEMORY: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stance {
    Legacy(Claim, Language),
    /// Tells the reader to delegate, with no word of the user's consent.
    Ungated,
    Harmless,
}

/// A sentence about delegation.
#[derive(Debug)]
pub struct Mention {
    pub span: Range<usize>,
    /// Without markup or line breaks.
    pub text: String,
    pub stance: Stance,
}

pub fn may_mention_delegation(source: &str) -> bool {
    contains_any(source, &STEMS)
}

fn contains_any(text: &str, stems: &[&str]) -> bool {
    let lower = text.to_ascii_lowercase();
    stems.iter().any(|stem| lower.contains(stem))
}

/// A role's description says when to start it, so `is_role` makes "use proactively" a claim there.
pub fn mentions(source: &str, is_role: bool) -> Vec<Mention> {
    if !is_role && !may_mention_delegation(source) {
        return Vec::new();
    }
    let passages = passages::passages(source);
    let mut reader = Reader { is_role, ..Reader::default() };
    for (index, passage) in passages.iter().enumerate() {
        reader.read(passage, passages.get(index + 1));
    }
    reader.mentions
}

/// The mentions in a piece of text that is a role's description.
pub fn mentions_in_description(text: &str) -> Vec<Mention> {
    let mut reader = Reader { is_role: true, ..Reader::default() };
    for mut passage in passages::passages(text) {
        passage.kind = Kind::Description;
        reader.read(&passage, None);
    }
    reader.mentions
}

#[derive(Default)]
struct Reader {
    is_role: bool,
    outline: Outline,
    topic_memory: usize,
    after_delegating: bool,
    after_gate: bool,
    mentions: Vec<Mention>,
}

impl Reader {
    fn read(&mut self, passage: &Passage, next: Option<&Passage>) {
        let mut frame = self.outline.enter(passage);
        if matches!(passage.kind, Kind::Heading(_) | Kind::Cell(0)) {
            (self.topic_memory, self.after_delegating, self.after_gate) = (0, false, false);
        }
        frame.about_subagents |= self.is_role && passage.kind == Kind::Description;
        if !frame.about_subagents && self.topic_memory == 0 && is_unrelated(passage, next) {
            self.after_gate = false;
            return;
        }
        let (spans, sentences): (Vec<_>, Vec<_>) = words::sentences(&passage.text)
            .iter()
            .map(|words| (words[0].span.start..words[words.len() - 1].span.end, self.place(words, frame)))
            .unzip();
        let is_quotation =
            passage.in_block_quote && self.is_quotation(passage, &sentences, next) || next.is_some_and(is_verdict);
        for (index, (span, sentence)) in spans.into_iter().zip(&sentences).enumerate() {
            let gated = frame.gated || sentence.is_gated() || self.after_gate && sentence.has(&[Then]);
            self.after_gate = gated;
            let following = sentences.get(index + 1);
            let in_force = !frame.not_in_force
                && !is_quotation
                && !sentence.has(&[Dismissed, Question])
                && !is_labelled_past(sentence)
                && !following.is_some_and(is_retraction);
            let stance = match in_force.then(|| find_claim(sentence, following, frame, gated)).flatten() {
                Some((claim, language)) => Stance::Legacy(claim, language),
                None if !sentence.mentions_delegation() || is_bare_title(passage, sentence) => continue,
                None if in_force && !gated && orders_delegation(sentence) => Stance::Ungated,
                None => Stance::Harmless,
            };
            self.mentions.push(Mention {
                text: passage.text[span.clone()].split_whitespace().collect::<Vec<_>>().join(" "),
                span: passage.source_offset(span.start)..passage.source_offset(span.end - 1) + 1,
                stance,
            });
        }
        self.outline.leave(passage, &sentences, frame);
    }

    /// Reads a sentence in the light of those before it.
    fn place(&mut self, words: &[words::Word], frame: Frame) -> Sentence {
        let around = Surroundings {
            about_subagents: frame.about_subagents || self.topic_memory > 0,
            about_something_else: frame.about_something_else && self.topic_memory == 0,
            after_delegating: self.after_delegating,
        };
        let sentence = Sentence { terms: lexicon::terms(words), around };
        self.topic_memory =
            if sentence.mentions_delegation() { TOPIC_MEMORY } else { self.topic_memory.saturating_sub(1) };
        self.after_delegating = orders_delegation(&sentence) && !sentence.has(&[Aspect, Manner, Oneself]);
        sentence
    }

    /// A block quote is a callout, and so in force, unless the text around it says that it quotes.
    fn is_quotation(&self, passage: &Passage, sentences: &[Sentence], next: Option<&Passage>) -> bool {
        if sentences.first().is_some_and(|first| first.is(0, &[Callout])) {
            return false;
        }
        let is_attribution = |line: &str| line.trim_start().starts_with(['—', '–']) || line.starts_with("-- ");
        let next = next.filter(|next| next.kind == Kind::Paragraph);
        self.outline.quotation_announced()
            || passage.text.lines().any(is_attribution)
            || next.is_some_and(|next| is_attribution(&next.text) || first_sentence(next).has(&[Dismissed]))
    }
}

/// Most passages neither speak of delegation nor introduce others. Skipping them saves most of the time.
fn is_unrelated(passage: &Passage, next: Option<&Passage>) -> bool {
    let depth = |passage: &Passage| if let Kind::Item(depth) = passage.kind { depth } else { 0 };
    let is_table = |passage: &Passage| matches!(passage.kind, Kind::ColumnTitle(_));
    let introduces = next.is_some_and(|next| next.in_block_quote || is_table(next) || depth(next) > depth(passage));
    matches!(passage.kind, Kind::Paragraph | Kind::Item(_) | Kind::Cell(_))
        && !introduces
        && !may_mention_delegation(&passage.text)
        && !contains_any(&passage.text, &SCOPE_STEMS)
}

fn first_sentence(passage: &Passage) -> Sentence {
    let terms = words::sentences(&passage.text).first().map(|words| lexicon::terms(words));
    Sentence { terms: terms.unwrap_or_default(), around: Surroundings::default() }
}

/// A table cell that answers the one to its left with "no" or "false".
fn is_verdict(passage: &Passage) -> bool {
    matches!(passage.kind, Kind::Cell(1..)) && {
        let answer = first_sentence(passage);
        answer.is(0, &[Dismissed, Condemned]) || answer.is(0, &[Not]) && answer.clause(0).len() == 1
    }
}

/// "Subagents" as a heading names a subject. "No subagents" and "Use subagents" say something.
fn is_bare_title(passage: &Passage, sentence: &Sentence) -> bool {
    matches!(passage.kind, Kind::Heading(_) | Kind::ColumnTitle(_))
        && sentence.acts().next().is_none()
        && !sentence.has(&[Not, Condemned, Limit, Gate])
}

fn orders_delegation(sentence: &Sentence) -> bool {
    sentence.affirmed_acts().any(|act| !sentence.is_conditional(act.verb))
}

/// "Old: ..." or "Example: ...".
fn is_labelled_past(sentence: &Sentence) -> bool {
    let label = sentence.clause(0);
    sentence.is(label.end, &[Colon]) && sentence.has_in(label, &[Past, Condemned])
}

/// "That is a myth", said of the sentence before.
fn is_retraction(sentence: &Sentence) -> bool {
    sentence.is(0, &[This, Dismissed]) && sentence.has_in(0..3, &[Dismissed]) && !sentence.has(&[Colon])
}

fn find_claim(sentence: &Sentence, following: Option<&Sentence>, frame: Frame, gated: bool) -> Option<Found> {
    let urged = || {
        let delegates_instead =
            sentence.around.after_delegating || orders_delegation(sentence) || following.is_some_and(orders_delegation);
        claims::urges_delegation(sentence)
            .or_else(|| delegates_instead.then(|| claims::forbids_own_work(sentence)).flatten())
            .or_else(|| frame.orders_delegation.then(|| claims::completes_order(sentence)).flatten())
    };
    (!gated).then(urged).flatten().or_else(|| claims::promises_savings(sentence))
}
