//! Reads a document's passages in order, and gives each sentence about delegation its stance.

use super::claims::{self, Claim, FoundClaim};
use super::lexicon::{self, Concept::*};
use super::model::{Candidate, Model, Pattern};
use super::outline::{Outline, Scope};
use super::passages::{Kind, Passage};
use super::role_names::RoleNames;
use super::sentence::{Context, Sentence};
use super::{Loaded, Mention, Stance, contains_any, may_mention_delegation, orders, words};

/// A passage with one of these may make its whole section conditional or obsolete.
const SCOPE_STEMS: [&str; 8] = ["appl", "section", "rules", "below", "sezione", "regole", "本节", "适用"];

/// The number of sentences after a mention of subagents in which "them" can still refer to them.
const TOPIC_SENTENCES: usize = 2;

/// In a longer sentence, a word such as "always" too often belongs to something else.
const MAX_SURE_TERMS: usize = 26;

pub struct Reader<'a> {
    model: Model<'a>,
    loaded: Loaded,
    roles: RoleNames<'a>,
    outline: Outline,
    topic_sentences_left: usize,
    after_delegating: bool,
    after_gate: bool,
    is_entry: bool,
    /// There has been text beyond the title, to which a pronoun could refer.
    has_antecedents: bool,
    pub mentions: Vec<Mention>,
}

impl<'a> Reader<'a> {
    pub fn new(model: Model<'a>, loaded: Loaded, roles: RoleNames<'a>) -> Self {
        let (outline, topic_sentences_left, mentions) = Default::default();
        let [after_delegating, after_gate, is_entry, has_antecedents] = [false; 4];
        Self {
            model,
            loaded,
            roles,
            outline,
            topic_sentences_left,
            after_delegating,
            after_gate,
            is_entry,
            has_antecedents,
            mentions,
        }
    }

    pub fn read(&mut self, passage: &Passage, next: Option<&Passage>) {
        let mut scope = self.outline.enter(passage);
        if matches!(passage.kind, Kind::Heading(_) | Kind::Cell(0)) {
            (self.topic_sentences_left, self.after_delegating, self.after_gate) = (0, false, false);
        }
        scope.about_subagents |= self.loaded == Loaded::AsRole && passage.kind == Kind::Description;
        scope.about_subagents |= self.is_bare_advice(passage, next);
        scope.has_roles = self.roles.has_any();
        self.has_antecedents |= passage.kind != Kind::Heading(1);
        let has_topic = scope.about_subagents || self.topic_sentences_left > 0;
        if !has_topic && is_unrelated(passage, next) && !self.roles.is_any_in(passage) {
            self.after_gate = false;
            self.is_entry = passage.text.trim() == "_" || self.is_entry && matches!(passage.kind, Kind::Cell(1..));
            return;
        }
        let mut words = words::sentences(&passage.text);
        let has_topic = has_topic || may_mention_delegation(&passage.text);
        words.iter_mut().for_each(|words| self.roles.mark(passage, words, scope, has_topic));
        let sentences: Vec<_> = words.iter().map(|words| self.parse_in_context(words, scope)).collect();
        let is_quotation = passage.in_block_quote && self.is_quotation(passage, &sentences, next)
            || next.is_some_and(is_negative_answer);
        for (index, (words, sentence)) in words.iter().zip(&sentences).enumerate() {
            let span = words[0].span.start..words[words.len() - 1].span.end;
            let gated = scope.gated || sentence.is_gated() || self.after_gate && sentence.has(&[Then]);
            self.after_gate = gated;
            let following = sentences.get(index + 1);
            let in_force = !scope.not_in_force
                && !is_quotation
                && !sentence.has(&[Dismissed, Question])
                && !is_labelled_past(sentence)
                && !following.is_some_and(is_retraction);
            let claim = match (self.loaded, passage.kind) {
                _ if !in_force => None,
                (Loaded::AsRole, Kind::Description) => claims::urges_role(sentence).filter(|_| !gated),
                _ => find_claim(sentence, following, scope, gated),
            };
            // A line or a row that opens with a command or a path describes it.
            if !matches!(passage.kind, Kind::Cell(1..)) {
                self.is_entry = words[0].text == "_" && !sentence.has(&[Arrow]);
            }
            let is_live = in_force && !gated;
            let is_standing = self.loaded == Loaded::Always && is_live && !self.is_entry;
            let pattern = match claim.and_then(|claim| Some((claim, self.is_sure(claim.0, sentence, passage)?))) {
                Some((claim, is_sure)) => Some(Pattern::Claim { claim, is_sure }),
                None => (is_standing && orders::is_order(sentence, passage, scope)).then_some(Pattern::Order),
            };
            let (loaded, is_entry) = (self.loaded, self.is_entry);
            let candidate = Candidate { passage, words, sentence, scope, loaded, is_entry, pattern };
            let stance = match (is_live || pattern.is_some()).then(|| candidate.stance(self.model)).flatten() {
                Some(stale) => stale,
                None if !sentence.mentions_delegation() || is_bare_title(passage, sentence) => continue,
                None if in_force && !gated && sentence.orders_delegation() => Stance::Ungated,
                None => Stance::Harmless,
            };
            self.mentions.push(Mention {
                text: passage.text[span.clone()].split_whitespace().collect::<Vec<_>>().join(" "),
                span: passage.source_offset(span.start)..passage.source_offset(span.end - 1) + 1,
                stance,
                roles: words.iter().filter(|word| word.is_role).map(|word| word.text.clone()).collect(),
            });
        }
        self.outline.leave(passage, &sentences, scope);
    }

    /// Finds "Use them liberally" or "Reduces token consumption" where it has been copied without its subject. It means
    /// subagents if nothing else could be meant, or if the two have been copied together.
    fn is_bare_advice(&self, passage: &Passage, next: Option<&Passage>) -> bool {
        let has_tokens = |passage: &Passage| first_sentence(passage).has(&[Tokens]);
        let is_fragment = || first_sentence(passage).terms.len() <= claims::MAX_FRAGMENT_TERMS && has_tokens(passage);
        !self.has_antecedents && next.is_none() && is_fragment()
            || contains_any(&passage.text, &["liberally"])
                && first_sentence(passage).terms.iter().map(|term| term.concept).take(3).eq([Use, Them, Liberally])
                && (!self.has_antecedents || has_tokens(passage) || next.is_some_and(has_tokens))
    }

    /// Whether a claim is explicit enough for an error. Returns `None` if it is no rule where it stands.
    fn is_sure(&self, claim: Claim, sentence: &Sentence, passage: &Passage) -> Option<bool> {
        let is_insistent = sentence.has(&[Must, Proactively, Unasked]);
        let is_explicit = sentence.terms.len() <= MAX_SURE_TERMS
            && match sentence.has(&[Role]) {
                true => is_insistent,
                false => sentence.has(&[Subagent, Delegate, Delegation, Them, UseThem]) || sentence.has(&[Proactively]),
            };
        let is_blanket = claim == Claim::Default && sentence.is(0, &[Must]) && sentence.is(1, &[Delegate]);
        let is_general = is_blanket || !matches!(claim, Claim::Default | Claim::Automatic) && !sentence.has(&[Role]);
        Some(match (self.loaded, passage.kind) {
            (Loaded::AsRole, Kind::Description) => claim != Claim::Default || sentence.has(&[Used]),
            // A title is a rule only if it has a verb.
            (_, Kind::Heading(_) | Kind::ColumnTitle(_)) if sentence.phrases().next().is_none() => return None,
            (Loaded::Always, Kind::Paragraph | Kind::Item(_)) => is_explicit,
            (Loaded::Always, _) => false,
            // The steps of a skill, a command or a role are not standing rules. Its general advice is.
            _ => is_general.then_some(is_explicit && sentence.has(&[Liberally]))?,
        })
    }

    /// Builds a sentence with the context from the sentences before it.
    fn parse_in_context(&mut self, words: &[words::Word], scope: Scope) -> Sentence {
        let terms = lexicon::terms(words);
        let context = Context {
            about_subagents: scope.about_subagents
                || self.topic_sentences_left > 0
                || scope.has_roles && terms.iter().any(|term| term.is_spawning),
            about_something_else: scope.about_something_else && self.topic_sentences_left == 0,
            after_delegating: self.after_delegating,
        };
        let sentence = Sentence { terms, context };
        self.topic_sentences_left =
            if sentence.mentions_delegation() { TOPIC_SENTENCES } else { self.topic_sentences_left.saturating_sub(1) };
        self.after_delegating = sentence.orders_delegation() && !sentence.has(&[Aspect, Manner, Oneself]);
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
            || sentence.orders_delegation()
            || following.is_some_and(Sentence::orders_delegation);
        claims::urges_delegation(sentence)
            .or_else(|| claims::spares_context(sentence))
            .or_else(|| claims::leaves_only_coordinating(sentence))
            .or_else(|| delegates_instead.then(|| claims::forbids_own_work(sentence)).flatten())
            .or_else(|| scope.orders_delegation.then(|| claims::completes_order(sentence)).flatten())
    };
    (!gated).then(urged).flatten().or_else(|| claims::promises_savings(sentence))
}
