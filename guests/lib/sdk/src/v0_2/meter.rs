//! Counting a subagent's tokens while it runs, by reading what its client has logged since the last hook call.

use serde::{Deserialize, Serialize};
use subwarden_jsonl::{Line, Lines};

use super::logs::ThreadFacts;
use super::{Actor, Child, Event, EventBody, ModelUsage, ThreadUsage, TokenCounts, fingerprint};
use crate::transcript::Transcript;

/// Bytes before a cursor that show whether the file still has the content that was read.
const CHECKED_BYTES: u64 = 64;

/// A subagent's further models are counted under the last of these.
const MAX_MODELS: usize = 16;

/// How far a transcript has been read.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Cursor {
    offset: u64,
    check: u32,
}

impl Cursor {
    pub fn at_end(transcript: &mut Transcript) -> Self {
        Self::at(transcript.end(), transcript)
    }

    pub fn offset(self) -> u64 {
        self.offset
    }

    /// Passes on each new whole line, up to the transcript's limit for one scan. The rest waits for the next call.
    pub fn read(&mut self, transcript: &mut Transcript, mut each: impl FnMut(Line)) {
        // In a file that was rewritten, old lines cannot be told from new ones, so the count goes on from its end.
        if self.offset > 0 && Self::at(self.offset, transcript).check != self.check {
            *self = Self::at_end(transcript);
        }
        let bytes = transcript.since(self.offset);
        if !bytes.is_empty() {
            *self = Self::at(self.offset + bytes.len() as u64, transcript);
            Lines::default().feed(&bytes, &mut |line| {
                each(line);
                true
            });
        }
    }

    fn at(offset: u64, transcript: &mut Transcript) -> Self {
        let before = transcript.read(offset.saturating_sub(CHECKED_BYTES), offset);
        Self { offset, check: fingerprint(&String::from_utf8_lossy(&before)) as u32 }
    }
}

/// What one subagent has used so far. The model that it used last comes last.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Meter {
    models: Vec<ModelUsage>,
    /// How often its transcript could not be opened.
    misses: u8,
    #[serde(skip)]
    has_news: bool,
}

impl Meter {
    pub fn add(&mut self, model: Option<&str>, requests: u32, tokens: TokenCounts) {
        if requests == 0 && tokens.total() == 0 {
            return;
        }
        let known = self.models.iter().position(|used| used.model.as_deref() == model);
        let mut used = match known.or((self.models.len() >= MAX_MODELS).then_some(MAX_MODELS - 1)) {
            Some(place) => self.models.remove(place),
            None => ModelUsage { model: model.map(str::to_owned), requests: 0, tokens: TokenCounts::NOTHING },
        };
        (used.requests, used.tokens) = (used.requests.saturating_add(requests), used.tokens.plus(tokens));
        self.models.push(used);
        self.has_news = true;
    }

    /// Adds the requests that a log reader found, from the round `first` on.
    pub fn add_requests(&mut self, thread: &ThreadFacts, first: usize) {
        for round in thread.rounds.iter().skip(first) {
            round.usage.into_iter().for_each(|tokens| self.add(thread.model_of(round), 1, tokens));
        }
    }

    /// Notes that the transcript could not be opened. A client may take a moment to create it, so policies are told
    /// only after `tolerated` such misses.
    pub fn miss(&mut self, tolerated: u8) {
        self.has_news |= self.models.is_empty() && self.misses == tolerated;
        self.misses = self.misses.saturating_add(1);
    }

    /// The `usage` event, if there is anything new to tell.
    pub fn event(&mut self, child: &Child) -> Option<Event> {
        std::mem::take(&mut self.has_news).then(|| {
            let models = Some(self.models.clone()).filter(|models| !models.is_empty());
            Event { actor: Actor::Child(child.clone()), body: EventBody::Usage(ThreadUsage { models }) }
        })
    }
}
