//! Weighs what each sentence says, in order, and keeps the evidence.

use std::ops::Range;

use super::clauses::{self, Finding, Miss};
use super::lexicon::is_han;
use super::markers::{self, Marker};
use super::phrase::Phrase;
use super::prose::Zone;
use super::sentence::Sentence;
use super::word::Word;
use super::{Evidence, Reading, Stance};

/// Entries of evidence: about a screenful in `explain`.
const MAX_EVIDENCE: usize = 8;

/// Characters in an excerpt: one terminal line.
const MAX_EXCERPT: usize = 80;

/// Characters that a cut may move to spare a word. A longer run is a path or a hash.
const MAX_WORD: usize = 32;

/// Bytes after a mention within which "at most two" or "never mind" still refers to it.
const FOLLOW_UP: usize = 160;

type Rule = (&'static str, &'static str);

const MARKER: Rule = ("marker", "the marker requires subagents for this turn");
const SESSION_ON: Rule = ("session-on", "subagents are allowed in every turn of this session");
const SESSION_OFF: Rule = ("session-off", "subagents are off, for the session too");
const BAD_MARKER: Rule = ("bad-marker", "+agents= accepts a whole number, session or off");
const HISTORY: Rule = ("history", "subagents may inherit the whole conversation");
const WORKFLOW: Rule = ("workflow", "the workflow tool may run");
const REQUEST: Rule = ("request", "asks for subagents or permits them");
const REFUSAL: Rule = ("refusal", "forbids subagents");
const PARTIAL: Rule = ("partial-refusal", "keeps subagents from part of the work only");
const LIMIT: Rule = ("count", "states how many subagents");
const RETRACTION: Rule = ("retraction", "takes back the earlier request");

struct Note {
    rule: Rule,
    span: Range<usize>,
    decides: bool,
}

pub struct Tally<'a> {
    prompt: &'a str,
    reading: Reading,
    notes: Vec<Note>,
    /// Whether `+agents=N` gave the count, which words then leave alone.
    is_count_typed: bool,
    /// Whether "actually" or the like has come since the last request.
    is_correcting: bool,
    /// Where the last sentence that asked for subagents ends.
    request_end: usize,
}

impl<'a> Tally<'a> {
    pub fn new(prompt: &'a str) -> Self {
        Self {
            prompt,
            reading: Reading::default(),
            notes: Vec::new(),
            is_count_typed: false,
            is_correcting: false,
            request_end: 0,
        }
    }

    /// Whether another near miss would be kept.
    pub fn has_room(&self) -> bool {
        self.notes.len() < MAX_EVIDENCE
    }

    /// Notes a mention outside the user's own prose.
    pub fn set_aside(&mut self, at: usize, zone: Zone) {
        let rule = match zone {
            Zone::Own | Zone::Gap => return,
            Zone::Quoted | Zone::BlockQuote => ("quoted", "quoted text does not count"),
            Zone::CodeSpan | Zone::Fenced => ("in-code", "code does not count"),
            Zone::Pasted => ("pasted", "pasted logs, diffs and documents do not count"),
            Zone::Tagged => ("in-tags", "text inside tags is not the user's own"),
        };
        let start = self.prompt.floor_char_boundary(at.saturating_sub(MAX_EXCERPT / 3));
        let start = self.prompt[start..at].rfind('\n').map_or(start, |n| start + n + 1);
        let end = self.prompt.floor_char_boundary(at + MAX_EXCERPT);
        let end = self.prompt[at..end].find('\n').map_or(end, |n| at + n);
        self.note(rule, start..end, false);
    }

    /// Weighs the tokens of `sentence` that lie in `range`.
    pub fn weigh(&mut self, sentence: &Sentence, range: Range<usize>) {
        for at in range {
            match sentence.word(at) {
                Word::Marker => self.marker(sentence, at),
                Word::Delegate => {
                    if let Some(finding) = clauses::judge_delegation(sentence, at) {
                        self.finding(finding, sentence, at);
                    }
                }
                Word::Correction => self.is_correcting = true,
                word if word.is_agent() => self.finding(clauses::judge_noun(sentence, at), sentence, at),
                Word::Retract | Word::Yourself | Word::Not | Word::Number(_) | Word::A
                    if self.is_open() && sentence.tokens[at].start < self.request_end + FOLLOW_UP =>
                {
                    self.follow_up(sentence, at);
                }
                _ => {}
            }
        }
    }

    pub fn finish(mut self) -> Reading {
        self.notes.sort_by_key(|note| note.span.start);
        for Note { rule: (rule, meaning), span, .. } in self.notes {
            let evidence = Evidence { rule, excerpt: excerpt(self.prompt, span), meaning };
            if !self.reading.evidence.contains(&evidence) {
                self.reading.evidence.push(evidence);
            }
        }
        self.reading
    }

    fn is_open(&self) -> bool {
        matches!(self.reading.stance, Stance::Requested | Stance::Required)
    }

    fn open(&mut self, stance: Stance, sentence: &Sentence) {
        if self.reading.stance != Stance::Required {
            self.reading.stance = stance;
        }
        self.is_correcting = false;
        self.request_end = sentence.tokens.last().map_or(0, |token| token.end);
    }

    fn close(&mut self) {
        self.reading.stance = Stance::Refused;
        self.reading.children = None;
        self.reading.session = self.reading.session.filter(|&is_on| !is_on);
        self.is_count_typed = false;
    }

    fn marker(&mut self, sentence: &Sentence, at: usize) {
        let Some((marker, _)) = markers::parse(sentence.text(at), 0) else {
            return;
        };
        if let Some(miss) = markers::objection(sentence, at) {
            return self.finding(Finding::Miss(miss), sentence, at);
        }
        let rule = match marker {
            Marker::Agents(count) => {
                self.open(Stance::Required, sentence);
                self.reading.children = count.or(self.reading.children);
                self.is_count_typed |= count.is_some();
                MARKER
            }
            Marker::SessionOn => {
                self.open(Stance::Requested, sentence);
                self.reading.session = Some(true);
                SESSION_ON
            }
            Marker::SessionOff => {
                self.close();
                self.reading.session = Some(false);
                SESSION_OFF
            }
            Marker::BadValue => BAD_MARKER,
            Marker::History => {
                self.reading.history = true;
                HISTORY
            }
            Marker::Workflow => {
                self.reading.workflow = true;
                WORKFLOW
            }
        };
        let token = sentence.tokens[at];
        self.note(rule, token.start..token.end, true);
    }

    fn finding(&mut self, finding: Finding, sentence: &Sentence, at: usize) {
        let rule = match finding {
            Finding::Request { count, adds } => {
                let is_same_sentence = sentence.tokens[at].start < self.request_end;
                let count = match (self.reading.children, count) {
                    (Some(_), Some(count)) if self.is_correcting => Some(count),
                    (Some(earlier), Some(count)) if adds || is_same_sentence && earlier == 1 && count == 1 => {
                        Some(earlier.saturating_add(count))
                    }
                    // "Use three subagents. Have one subagent check…" picks one of the three.
                    (Some(earlier), Some(1))
                        if earlier > 1 && sentence.before(at.saturating_sub(1)) != Word::AtMost =>
                    {
                        Some(earlier)
                    }
                    (earlier, count) => count.or(earlier),
                };
                self.count(count);
                self.open(Stance::Requested, sentence);
                REQUEST
            }
            Finding::Refusal { is_partial: true } if self.is_open() && !self.is_correcting => PARTIAL,
            Finding::Refusal { .. } => {
                self.close();
                REFUSAL
            }
            Finding::Miss(miss) => {
                // Beside a marker, a bare "three subagents" needs no verb.
                let is_beside_request = self.is_open() && sentence.tokens[at].start < self.request_end;
                if miss == Miss::Mention
                    && is_beside_request
                    && self.reading.children.is_none()
                    && sentence.word(at).is_agent()
                {
                    let phrase = Phrase::around(sentence, at);
                    if sentence.before(phrase.start).ends_clause() || sentence.before(phrase.start) == Word::With {
                        match phrase.total(sentence) {
                            Some(0) => return self.finding(Finding::Refusal { is_partial: false }, sentence, at),
                            total => self.count(total),
                        }
                    }
                }
                if self.has_room() {
                    self.note(explain(miss), context(sentence, at), false);
                }
                return;
            }
        };
        self.note(rule, context(sentence, at), rule != PARTIAL);
    }

    /// Reads what amends a request without naming subagents: "at most two", "never mind".
    fn follow_up(&mut self, sentence: &Sentence, at: usize) {
        let next =
            sentence.word(sentence.skip(at + 1, |word| matches!(word, Word::Filler | Word::Please | Word::Helper)));
        let is_complete = next.is_pause() || next == Word::But;
        let count = match sentence.word(at) {
            Word::Number(count) => count,
            Word::A => 1,
            word => {
                let retracts = match word {
                    Word::Retract => is_complete || next == Word::Yourself,
                    Word::Not => self.is_correcting && next == Word::Stop && sentence.before(at).ends_clause(),
                    _ => self.is_correcting,
                };
                if retracts {
                    self.close();
                    self.note(RETRACTION, context(sentence, at), true);
                }
                return;
            }
        };
        let start = sentence.clause_start(at);
        let lead = |test: fn(Word) -> bool| sentence.has(start..at, test);
        let is_limit = lead(|word| word == Word::AtMost)
            || next == Word::AtMost
            || lead(|word| word == Word::MoreThan) && lead(|word| word == Word::Not);
        let is_about_work = lead(|word| {
            word.is_nominal() || matches!(word, Word::Task | Word::Build | Word::Say | Word::In | Word::For)
        });
        if count > 0 && (is_complete || next == Word::AtMost) && !is_about_work && (is_limit || self.is_correcting) {
            self.count(Some(count));
            self.note(LIMIT, context(sentence, at), true);
        }
    }

    fn count(&mut self, count: Option<u32>) {
        if !self.is_count_typed {
            self.reading.children = count;
        }
    }

    /// Keeps a note. Once the list is full, one that decides displaces a near miss or a repeat.
    fn note(&mut self, rule: Rule, span: Range<usize>, decides: bool) {
        let note = Note { rule, span, decides };
        if self.has_room() {
            self.notes.push(note);
        } else if decides {
            let spare = self.notes.iter().rposition(|old| !old.decides || old.rule.0 == rule.0);
            self.notes[spare.unwrap_or(0)] = note;
        }
    }
}

/// The text of `span` on one line, in whole words.
fn excerpt(prompt: &str, span: Range<usize>) -> String {
    let start = span.start - rest_of_word(prompt[span.start..].chars().next(), prompt[..span.start].chars().rev());
    let end = span.end + rest_of_word(prompt[..span.end].chars().next_back(), prompt[span.end..].chars());
    let spaced = prompt[start..end].split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars()));
    let mut letters = spaced.skip(1).filter(|c| !c.is_control());
    let mut line: String = letters.by_ref().take(MAX_EXCERPT).collect();
    line.truncate(line.len() - rest_of_word(letters.next(), line.chars().rev()));
    line.truncate(line.trim_end().len());
    line
}

/// The bytes of `beyond` that finish the word cut at `edge`. Chinese may be cut anywhere.
fn rest_of_word(edge: Option<char>, beyond: impl Iterator<Item = char>) -> usize {
    let in_word =
        |&c: &char| c.is_alphanumeric() && !is_han(c) || matches!(c, '\'' | '’' | '-' | '_' | '\u{300}'..='\u{36f}');
    if edge.filter(in_word).is_none() {
        return 0;
    }
    let (count, bytes) =
        beyond.take(MAX_WORD).take_while(in_word).fold((0, 0), |(count, bytes), c| (count + 1, bytes + c.len_utf8()));
    if count < MAX_WORD { bytes } else { 0 }
}

fn explain(miss: Miss) -> Rule {
    match miss {
        Miss::Negated => ("negated", "negated, so it asks for nothing"),
        Miss::Question => ("question", "a question about subagents is not a request"),
        Miss::Hypothesis => ("hypothetical", "a supposition is not a request"),
        Miss::Reported => ("reported", "repeats someone else's words"),
        Miss::Mention => ("mention", "talks about subagents without asking for one"),
        Miss::OtherAgent => ("other-agent", "not clearly a subagent"),
    }
}

/// The words around the token at `at`, within its sentence.
fn context(sentence: &Sentence, at: usize) -> Range<usize> {
    let tokens = sentence.tokens;
    let first =
        tokens[..at].iter().rev().take(6).take_while(|token| tokens[at].start - token.start < MAX_EXCERPT / 2).count();
    let last = (at + 5).min(tokens.len() - 1);
    tokens[at - first].start..tokens[last].end
}
