//! Works out the time spans in which a thread was running.

use subwarden_sdk::v0_2::logs::{StepBody, ThreadFacts};

/// A start and an end, in milliseconds since the Unix epoch.
pub type Span = (u64, u64);

/// No request or tool call takes this many milliseconds. After such a silence the thread was not running, or a time
/// in its log is wrong.
const MAX_SILENCE: u64 = 24 * 60 * 60 * 1000;

/// The times at which a thread was running.
#[derive(Default)]
pub struct Spans {
    /// One for each turn, in order. A turn that never stopped ends at its last activity.
    pub list: Vec<Span>,
    /// The longest silence within a turn that was too long to count.
    pub longest_silence: u64,
}

impl Spans {
    fn extend_to(&mut self, at: u64, is_working: bool) {
        match self.list.last_mut().filter(|_| is_working) {
            Some(span) if at.saturating_sub(span.1) <= MAX_SILENCE => span.1 = span.1.max(at),
            latest => {
                let silence = latest.filter(|span| span.1 > 0).map_or(0, |span| at - span.1);
                self.longest_silence = self.longest_silence.max(silence);
                self.list.push((at, at));
            }
        }
    }
}

pub fn of(facts: &ThreadFacts) -> Spans {
    let mut spans = Spans::default();
    let (mut working, mut just_started) = (false, false);
    // A session's total is written when the client exits, so its time does not count as activity.
    let rounds = facts.rounds.iter().filter(|round| facts.metering.is_by_request() || round.usage.is_none());
    let mut rounds = rounds.map(|round| round.at).peekable();
    for step in facts.steps.iter().filter(|step| !matches!(step.body, StepBody::PremiumRequests(_))) {
        while let Some(at) = rounds.next_if(|&at| at <= step.at) {
            spans.extend_to(at, working);
            (working, just_started) = (true, false);
        }
        match &step.body {
            StepBody::Started => working = false,
            StepBody::Prompted(prompt) if prompt.starts_turn && !just_started => working = false,
            _ => {}
        }
        spans.extend_to(step.at, working);
        (working, just_started) = (!matches!(step.body, StepBody::Stopped(_)), matches!(step.body, StepBody::Started));
    }
    for at in rounds {
        spans.extend_to(at, working);
        working = true;
    }
    spans
}

pub fn sum(spans: &[Span]) -> u64 {
    spans.iter().map(|(from, to)| to - from).sum()
}

/// Returns the total time that the spans cover, counting overlaps once.
pub fn covered(mut spans: Vec<Span>) -> u64 {
    spans.sort_unstable();
    let mut reached = 0;
    let new_time = |(from, to): Span| {
        let before = reached;
        reached = reached.max(to);
        reached - before.max(from)
    };
    spans.into_iter().map(new_time).sum()
}
