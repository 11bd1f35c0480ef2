//! Finds the sentences about delegation in a Markdown file, and classifies each one.
//!
//! The Markdown is split into passages, sentences and words. A lexicon for each language then maps the
//! words to concepts, and the classification looks only at those concepts.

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

use claims::FoundClaim;
use lexicon::Concept::*;
use outline::{Outline, Scope};
use passages::{Kind, Passage};
use sentence::{Context, Sentence};

/// A file with none of these is not parsed at all, which keeps the session-start check cheap.
const STEMS: [&str; 12] =
    ["agent", "deleg", "parallel", "task", "fan", "farm", "specialist", "代理", "智能体", "委", "派", "子任务"];

/// A passage with one of these may make its whole section conditional or obsolete.
const SCOPE_STEMS: [&str; 8] = ["appl", "section", "rules", "below", "sezione", "regole", "本节", "适用"];

/// The number of sentences after a mention of subagents in which "them" can still refer to them.
const TOPIC_SENTENCES: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stance {
    Legacy(Claim, Language),
    /// The sentence tells the reader to delegate and does not mention the user's consent.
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

/// Returns the sentences about delegation. A role's description tells the agent when to start that
/// role, so with `is_role`, "use proactively" in the description counts as a claim.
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
    topic_sentences_left: usize,
    after_delegating: bool,
    after_gate: bool,
    mentions: Vec<Mention>,
}

impl Reader {
    fn read(&mut self, passage: &Passage, next: Option<&Passage>) {
        let mut scope = self.outline.enter(passage);
        if matches!(passage.kind, Kind::Heading(_) | Kind::Cell(0)) {
            (self.topic_sentences_left, self.after_delegating, self.after_gate) = (0, false, false);
        }
        scope.about_subagents |= self.is_role && passage.kind == Kind::Description;
        if !scope.about_subagents && self.topic_sentences_left == 0 && is_unrelated(passage, next) {
            self.after_gate = false;
            return;
        }
        let (spans, sentences): (Vec<_>, Vec<_>) = words::sentences(&passage.text)
            .iter()
            .map(|words| (words[0].span.start..words[words.len() - 1].span.end, self.parse_in_context(words, scope)))
            .unzip();
        let is_quotation = passage.in_block_quote && self.is_quotation(passage, &sentences, next)
            || next.is_some_and(is_negative_answer);
        for (index, (span, sentence)) in spans.into_iter().zip(&sentences).enumerate() {
            let gated = scope.gated || sentence.is_gated() || self.after_gate && sentence.has(&[Then]);
            self.after_gate = gated;
            let following = sentences.get(index + 1);
            let in_force = !scope.not_in_force
                && !is_quotation
                && !sentence.has(&[Dismissed, Question])
                && !is_labelled_past(sentence)
                && !following.is_some_and(is_retraction);
            let stance = match in_force.then(|| find_claim(sentence, following, scope, gated)).flatten() {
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
        self.outline.leave(passage, &sentences, scope);
    }

    /// Builds a sentence with the context from the sentences before it.
    fn parse_in_context(&mut self, words: &[words::Word], scope: Scope) -> Sentence {
        let context = Context {
            about_subagents: scope.about_subagents || self.topic_sentences_left > 0,
            about_something_else: scope.about_something_else && self.topic_sentences_left == 0,
            after_delegating: self.after_delegating,
        };
        let sentence = Sentence { terms: lexicon::terms(words), context };
        self.topic_sentences_left =
            if sentence.mentions_delegation() { TOPIC_SENTENCES } else { self.topic_sentences_left.saturating_sub(1) };
        self.after_delegating = orders_delegation(&sentence) && !sentence.has(&[Aspect, Manner, Oneself]);
        sentence
    }

    /// A block quote counts as an active rule, unless the text around it shows that it is a quotation.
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

/// Most passages neither mention delegation nor introduce other passages. Skipping them saves most of the time.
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
    Sentence { terms: terms.unwrap_or_default(), context: Context::default() }
}

/// A table cell that answers the one to its left with "no" or "false".
fn is_negative_answer(passage: &Passage) -> bool {
    matches!(passage.kind, Kind::Cell(1..)) && {
        let answer = first_sentence(passage);
        answer.is(0, &[Dismissed, Condemned]) || answer.is(0, &[Not]) && answer.clause(0).len() == 1
    }
}

/// Whether a heading only names a subject, like "Subagents". "No subagents" and "Use subagents" are rules.
fn is_bare_title(passage: &Passage, sentence: &Sentence) -> bool {
    matches!(passage.kind, Kind::Heading(_) | Kind::ColumnTitle(_))
        && sentence.phrases().next().is_none()
        && !sentence.has(&[Not, Condemned, Limit, Gate])
}

fn orders_delegation(sentence: &Sentence) -> bool {
    sentence.affirmed_phrases().any(|phrase| !sentence.is_conditional(phrase.verb))
}

/// Whether the sentence starts with a label such as "Old:" or "Example:".
fn is_labelled_past(sentence: &Sentence) -> bool {
    let label = sentence.clause(0);
    sentence.is(label.end, &[Colon]) && sentence.has_in(label, &[Past, Condemned])
}

/// Whether the sentence retracts the previous one, as "That is a myth" does.
fn is_retraction(sentence: &Sentence) -> bool {
    sentence.is(0, &[This, Dismissed]) && sentence.has_in(0..3, &[Dismissed]) && !sentence.has(&[Colon])
}

fn find_claim(sentence: &Sentence, following: Option<&Sentence>, scope: Scope, gated: bool) -> Option<FoundClaim> {
    let urged = || {
        let delegates_instead = sentence.context.after_delegating
            || orders_delegation(sentence)
            || following.is_some_and(orders_delegation);
        claims::urges_delegation(sentence)
            .or_else(|| delegates_instead.then(|| claims::forbids_own_work(sentence)).flatten())
            .or_else(|| scope.orders_delegation.then(|| claims::completes_order(sentence)).flatten())
    };
    (!gated).then(urged).flatten().or_else(|| claims::promises_savings(sentence))
}
