//! Hints for a human's prompt.
//!
//! `own_words` takes what the user wrote, `score` weighs the signals in it, `choice` picks at most
//! two routes, and `wording` says them. People switch off a router that is often wrong, so every
//! doubt ends in silence.

mod choice;
mod explanation;
mod markers;
mod own_words;
mod roles;
mod score;
mod wording;

use subwarden_catalog::with_line_feeds;

use crate::mounts::Mounts;
use crate::state::State;
use crate::turn::Turn;
use crate::{Answer, Call};

use choice::Chooser;
use own_words::OwnWords;
use score::Findings;

pub fn route(call: &Call, prompt: &str, turn: &Turn, state: &State, mounts: &Mounts, answer: &mut Answer) {
    let mut report = explanation::Report::default();
    let opened = mounts.index().filter(|_| call.settings.hints).and_then(|index| Some((index.outline()?, index)));
    // Without routes there are only roles, and those matter only with the gate open.
    if let Some((outline, index)) = opened.filter(|(outline, _)| outline.roles.start > 0 || turn.is_open())
        && let Some(terms) = index.terms()
    {
        let prompt = &*with_line_feeds(prompt);
        let own = OwnWords::of(prompt);
        let findings = Findings::new(prompt, &own.text, &terms, &outline, turn);
        let chooser = Chooser { call, prompt, turn, state, mounts, index: &index };
        let candidates = chooser.judge(findings.ranked(|target| target < outline.roles.start), &mut answer.lessons);
        let concepts = findings.concepts(&index);
        wording::hints(&candidates, &outline, &concepts, turn, answer);
        // A quick turn gets subagents only by asking for them itself.
        if turn.is_open() && (turn.asks_for_children() || !own.is_quick) {
            report.roles = roles::recommend(&findings, &outline, &index, &turn.gate);
            roles::announce(call, &report.roles, &outline, &index, state, answer);
        }
        if call.session.explaining {
            report.describe(prompt, &candidates, &outline, concepts, own.is_quick);
        }
    }
    if call.session.explaining {
        answer.effects.extend(report.effects());
    }
}
