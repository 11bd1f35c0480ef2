//! Turns the logged requests of a session's subagents into the events that its hooks would have seen.

use std::iter::Peekable;
use std::vec;

use subwarden_world::{Actor, Event, EventBody, ModelUsage, ThreadUsage, TokenCounts, ToolAction, ToolCall, Work};

/// A log may claim any number of calls for one request. No model makes more than this.
const MAX_CALLS: u32 = 256;

/// All subagents' requests, in order of time.
pub struct Requests<'w> {
    work: &'w [Work],
    /// The time of each, its subagent's place, and its place among that subagent's rounds.
    order: Peekable<vec::IntoIter<(u64, usize, usize)>>,
    /// What each subagent has used so far. None once it has been cut short.
    used: Vec<Option<Vec<ModelUsage>>>,
}

pub struct Request<'w> {
    pub at: u64,
    pub work: &'w Work,
    subagent: usize,
    round: usize,
    used: Vec<ModelUsage>,
}

impl<'w> Requests<'w> {
    pub fn of(work: &'w [Work]) -> Self {
        let of_subagent = |(subagent, work): (usize, &'w Work)| {
            work.rounds.iter().enumerate().map(move |(place, round)| (round.at, subagent, place))
        };
        let mut order: Vec<_> = work.iter().enumerate().flat_map(of_subagent).collect();
        order.sort_unstable();
        Self { work, order: order.into_iter().peekable(), used: vec![Some(Vec::new()); work.len()] }
    }

    pub fn next_before(&mut self, until: u64) -> Option<Request<'w>> {
        loop {
            let (at, subagent, round) = self.order.next_if(|&(at, ..)| at < until)?;
            let (work, Some(used)) = (&self.work[subagent], &mut self.used[subagent]) else { continue };
            if let Some(tokens) = work.rounds[round].usage {
                let model =
                    work.rounds[round].model.and_then(|place| work.models.get(place as usize)).or(work.model.as_ref());
                let earlier = used.extract_if(.., |used| used.model.as_ref() == model).next();
                used.push(match earlier {
                    Some(earlier) => {
                        ModelUsage { requests: earlier.requests + 1, tokens: sum(earlier.tokens, tokens), ..earlier }
                    }
                    None => ModelUsage { model: model.cloned(), requests: 1, tokens },
                });
            }
            return Some(Request { at, work, subagent, round, used: used.clone() });
        }
    }

    /// Drops the later requests of this request's subagent.
    pub fn end(&mut self, request: &Request) {
        self.used[request.subagent] = None;
    }
}

impl Request<'_> {
    pub fn batch(&self) -> u64 {
        self.round as u64
    }

    pub fn usage(&self) -> Option<Event> {
        self.work.rounds[self.round]
            .usage
            .map(|_| self.event(EventBody::Usage(ThreadUsage { models: Some(self.used.clone()) })))
    }

    /// Each has arguments of its own, because the logs' facts do not show which calls were repeats.
    pub fn calls(&self) -> impl Iterator<Item = Event> {
        (0..self.work.rounds[self.round].tool_calls.min(MAX_CALLS)).map(|place| {
            let call = format!("{}.{}.{place}", self.subagent, self.round);
            let input = serde_json::json!({ "call": call }).to_string();
            self.event(EventBody::ToolRequested(ToolCall {
                call,
                name: String::new(),
                action: ToolAction::Other,
                cwd: None,
                input,
            }))
        })
    }

    pub fn tokens_so_far(&self) -> u64 {
        total(self.used.iter().map(|used| used.tokens))
    }

    pub fn tokens_in_all(&self) -> u64 {
        total(self.work.rounds.iter().filter_map(|round| round.usage))
    }

    fn event(&self, body: EventBody) -> Event {
        Event { actor: Actor::Child(self.work.child.clone()), body }
    }
}

fn total(counts: impl Iterator<Item = TokenCounts>) -> u64 {
    counts.flat_map(|tokens| [tokens.input, tokens.output]).fold(0, u64::saturating_add)
}

fn sum(a: TokenCounts, b: TokenCounts) -> TokenCounts {
    TokenCounts {
        input: a.input.saturating_add(b.input),
        cached_input: a.cached_input.saturating_add(b.cached_input),
        cache_write: a.cache_write.into_iter().chain(b.cache_write).reduce(u64::saturating_add),
        long_cache_write: a.long_cache_write.saturating_add(b.long_cache_write),
        output: a.output.saturating_add(b.output),
    }
}
