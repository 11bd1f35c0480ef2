//! Adds up the verdicts on a text's mentions of subagents, in the order of the text.

use super::evidence::{Evidence, MAX_ENTRIES};
use super::patterns::Verdict;
use super::sentence::Sentence;
use super::tables::class;
use super::{Reading, Source, Stance};
use crate::markers::{self, Marker};

/// Bytes after a request within which "never mind" or a bare number still refers to it.
const FOLLOW_UP: usize = 160;

const REQUEST: (&str, &str) = ("request", "asks for subagents or permits them");
const NAMED: (&str, &str) = ("named", "asks for a role or a skill by name");
const DOUBT: (&str, &str) = ("unsure", "may or may not ask for subagents");
const REFUSAL: (&str, &str) = ("refusal", "forbids subagents");
const RETRACTION: (&str, &str) = ("retraction", "takes the request back");
const NEGATED: (&str, &str) = ("negated", "a negated marker does not count");
const QUESTION: (&str, &str) = ("question", "a question about subagents does not ask for them");
const MENTION: (&str, &str) = ("mention", "mentions subagents without asking for them");
const MARKER: (&str, &str) = ("marker", "is a marker");
const BAD_MARKER: (&str, &str) =
    ("bad-marker", "+agents= takes a whole number, \"session\" or \"off\", so this one was ignored");

const BAD_TOTAL: (&str, &str) =
    ("bad-marker", "write a total as +tokens=500k, +tokens=2M or +cost=2.5; this one was ignored");

pub struct Tally<'a> {
    text: &'a str,
    source: Source,
    reading: Reading,
    /// The number in a marker, which wins over words.
    marked: Option<u32>,
    /// The latest number that was given in words as a total.
    total: Option<u32>,
    /// How many subagents were asked for one by one, as in "a subagent for this and another for that".
    singles: u32,
    /// A request gave no number, as in "use subagents" or "one for each".
    is_uncounted: bool,
    /// A request has a numeral, and not only an article.
    has_numeral: bool,
    /// Where the latest request ends.
    request_end: usize,
}

impl<'a> Tally<'a> {
    pub fn new(text: &'a str, source: Source) -> Self {
        let reading = Reading::default();
        Self {
            text,
            source,
            reading,
            marked: None,
            total: None,
            singles: 0,
            is_uncounted: false,
            has_numeral: false,
            request_end: 0,
        }
    }

    pub fn is_open(&self) -> bool {
        matches!(self.reading.stance, Stance::Requested | Stance::Required)
    }

    fn has_request(&self) -> bool {
        self.is_open() || !self.reading.named.is_empty() || !self.reading.mentions.is_empty()
    }

    pub fn add(&mut self, sentence: &Sentence) {
        for (at, token) in sentence.tokens.iter().enumerate().filter(|(_, token)| token.is(class::JUDGED)) {
            let is_structure = token.is(class::MARKER | class::MENTION)
                || sentence.tokens[at - 1].is(class::SIGIL) && token.name.is_some();
            let counts = match self.source {
                Source::Prompt => true,
                Source::PromptWithoutWords => is_structure,
                Source::Instructions => !is_structure,
            };
            let reason = counts.then(|| self.weigh(sentence, at, sentence.verdict(at)?)).flatten();
            let Some(reason) = reason else { continue };
            let evidence = &mut self.reading.evidence;
            // What decides is worth more than a near miss.
            if evidence.len() == MAX_ENTRIES && reason != MENTION && reason != QUESTION {
                evidence.pop();
            }
            if evidence.len() < MAX_ENTRIES {
                evidence.push(Evidence::new(reason, self.text, sentence.span(), token.span.start));
            }
        }
    }

    /// Applies a verdict, and returns the reason to show for it.
    fn weigh(&mut self, sentence: &Sentence, at: usize, verdict: Verdict) -> Option<(&'static str, &'static str)> {
        let token = &sentence.tokens[at];
        let follows_request = self.is_open() && token.span.start < self.request_end + FOLLOW_UP;
        let is_optional = self.source == Source::Instructions && sentence.has(class::MAY | class::IF);
        match verdict {
            Verdict::Request if token.is(class::MARKER) => return self.marker(token.span.start),
            Verdict::Restriction | Verdict::Refusal if token.is(class::MARKER) => return Some(NEGATED),
            Verdict::Request if token.is(class::MENTION) => {
                self.reading.mentions.push(self.text[token.span.clone()].to_lowercase());
                return Some(NAMED);
            }
            Verdict::Request if !is_optional => return Some(self.request(sentence, at)),
            Verdict::Request | Verdict::Doubt if token.is(class::TERM | class::DELEGATE | class::MENTION) => {
                if self.reading.stance == Stance::Silent {
                    self.reading.stance = Stance::Unsure;
                }
                return Some(DOUBT);
            }
            // "Don't use code-reviewer" says nothing of other subagents.
            Verdict::Refusal | Verdict::Restriction if !token.is(class::TERM | class::DELEGATE) => return None,
            // Instructions also say when not to start subagents, which does not cancel their order.
            Verdict::Refusal if self.source != Source::Instructions => self.refuse(),
            Verdict::Refusal | Verdict::Restriction if !self.has_request() => self.refuse(),
            Verdict::Retraction if self.source == Source::Prompt && follows_request => {
                self.refuse();
                return Some(RETRACTION);
            }
            Verdict::Count if follows_request && token.value == 0 => self.refuse(),
            Verdict::Count if follows_request => (self.total, self.singles) = (Some(token.value), 0),
            Verdict::Addition if follows_request && self.singles > 0 => self.singles += 1,
            Verdict::Talk if token.is(class::TERM | class::MARKER) => {
                return Some(if sentence.has(class::QUESTION) { QUESTION } else { MENTION });
            }
            _ => {}
        }
        (self.reading.stance == Stance::Refused && matches!(verdict, Verdict::Refusal | Verdict::Restriction))
            .then_some(REFUSAL)
    }

    fn request(&mut self, sentence: &Sentence, at: usize) -> (&'static str, &'static str) {
        let tokens = &sentence.tokens;
        let count = sentence.count(at);
        if count == Some(0) {
            self.refuse();
            return REFUSAL;
        }
        // In "use the reviewer and tester agents" the names say which, and the term adds nothing.
        let is_plain_term = tokens[at].is(class::TERM) && tokens[at].name.is_none();
        let list =
            tokens[..at].iter().rev().take_while(|token| token.name.is_some() || token.is(class::AND | class::COMMA));
        let names: Vec<_> = match is_plain_term {
            true if tokens[at - 1].name.is_some() => list.filter_map(|token| token.name).collect(),
            true => tokens[at + 1].name.filter(|_| tokens[at + 1].is(class::NAME)).into_iter().collect(),
            false => tokens[at].name.into_iter().collect(),
        };
        let is_one_each = !names.is_empty() && count.is_none_or(|count| count == 1) && !sentence.is_several(at);
        for name in names {
            if !self.reading.named.contains(&name) {
                self.reading.named.push(name);
            }
        }
        if is_one_each || !tokens[at].is(class::TERM | class::DELEGATE) {
            if self.reading.stance == Stance::Refused {
                self.reading.stance = Stance::Silent;
            }
            return NAMED;
        }
        self.has_numeral |= sentence.has(class::NUMBER | class::COUNTED);
        match count {
            Some(1) if !sentence.is_several(at) => self.singles += 1,
            Some(1) | None => self.is_uncounted = true,
            total => (self.total, self.singles) = (total, 0),
        }
        self.open(Stance::Requested, tokens[at].span.end);
        REQUEST
    }

    fn marker(&mut self, at: usize) -> Option<(&'static str, &'static str)> {
        let (marker, end) = markers::parse(self.text, at)?;
        match marker {
            Marker::Agents(count) => {
                self.marked = count.or(self.marked);
                self.open(Stance::Required, end);
            }
            Marker::SessionOn => {
                self.reading.session = Some(true);
                self.open(Stance::Requested, end);
            }
            Marker::SessionOff => {
                self.refuse();
                self.reading.session = Some(false);
            }
            Marker::History => self.reading.history = true,
            Marker::Workflow => self.reading.workflow = true,
            Marker::Tokens(tokens @ Some(_)) => self.reading.tokens = tokens,
            Marker::Cost(cost @ Some(_)) => self.reading.cost = cost,
            Marker::Tokens(None) | Marker::Cost(None) => return Some(BAD_TOTAL),
            Marker::BadValue => return Some(BAD_MARKER),
        }
        Some(MARKER)
    }

    fn open(&mut self, stance: Stance, end: usize) {
        if self.reading.stance != Stance::Required {
            self.reading.stance = stance;
        }
        self.request_end = end;
    }

    fn refuse(&mut self) {
        let Reading { history, tokens, cost, session, evidence, .. } = std::mem::take(&mut self.reading);
        *self = Self::new(self.text, self.source);
        let session = session.filter(|&is_open| !is_open);
        self.reading =
            Reading { stance: Stance::Refused, history, tokens, cost, session, evidence, ..Reading::default() };
    }

    pub fn finish(mut self, near_misses: Vec<Evidence>) -> Reading {
        let singles = Some(self.singles).filter(|&singles| singles > 0 && !self.is_uncounted);
        // "Three agents", and later "a subagent to merge their work", makes four.
        let total = self.total.map(|total| total.saturating_add(self.singles));
        self.reading.children = self.marked.or(total).or(singles).filter(|_| self.is_open());
        self.reading.is_number_implied =
            self.reading.children.is_some() && self.marked.or(total).is_none() && !self.has_numeral;
        self.reading.evidence.extend(near_misses);
        self.reading.evidence.truncate(MAX_ENTRIES);
        self.reading
    }
}

impl Sentence {
    /// Returns the number that stands with the term at `at`. Some languages put it after the term.
    pub fn count(&self, at: usize) -> Option<u32> {
        let before = self.tokens[..at].iter().rev().take(5).take_while(|token| !token.is(class::FUNCTION | class::THE));
        let after = self.tokens[at + 1..].iter().take(3).take_while(|token| !token.is(class::PAUSE));
        let counted = after
            .filter(|token| token.is(class::COUNTED))
            .chain(before.clone().filter(|token| token.is(class::NUMBER | class::COUNTED)));
        counted.chain(before.filter(|token| token.is(class::ONE))).next().map(|token| token.value)
    }

    /// Whether the term at `at` stands for several subagents whatever its number, as in "an agent for each file".
    fn is_several(&self, at: usize) -> bool {
        let before = &self.tokens[at.saturating_sub(4)..at];
        let after = self.tokens[at + 1..].iter().find(|token| !token.is(class::FOR | class::IN));
        self.tokens[at].is(class::GROUP)
            || before.iter().any(|token| token.is(class::EACH | class::MANY))
            || after.is_some_and(|token| token.is(class::EACH))
    }
}
