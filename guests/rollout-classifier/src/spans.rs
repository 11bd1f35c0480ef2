//! Works out the time spans in which a thread was running.

use subwarden_sdk::logs::{Metering, StepBody, ThreadFacts};

/// A start and an end, in milliseconds since the Unix epoch.
pub type Span = (u64, u64);

/// Returns one span for each turn, in order. A turn that never stopped ends at its last activity.
pub fn of(facts: &ThreadFacts) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    let (mut working, mut just_started) = (false, false);
    // A session's total is written when the client exits, so its time does not count as activity.
    let rounds = facts.rounds.iter().filter(|round| facts.metering != Metering::Session || round.usage.is_none());
    let mut rounds = rounds.map(|round| round.at).peekable();
    let extend_to = |spans: &mut Vec<Span>, working: bool, at: u64| match spans.last_mut() {
        Some(span) if working => span.1 = span.1.max(at),
        _ => spans.push((at, at)),
    };
    for step in &facts.steps {
        while let Some(at) = rounds.next_if(|&at| at <= step.at) {
            extend_to(&mut spans, working, at);
            (working, just_started) = (true, false);
        }
        match &step.body {
            StepBody::Started => working = false,
            StepBody::Prompted(prompt) if prompt.starts_turn && !just_started => working = false,
            _ => {}
        }
        extend_to(&mut spans, working, step.at);
        (working, just_started) = (!matches!(step.body, StepBody::Stopped(_)), matches!(step.body, StepBody::Started));
    }
    for at in rounds {
        extend_to(&mut spans, working, at);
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
