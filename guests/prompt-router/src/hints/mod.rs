//! Chooses the hints for a prompt that the user typed.
//!
//! `user_text` extracts what the user wrote, `score` scores its signals, `choice` picks at most two
//! routes, and `wording` writes the hints. Users turn off a router that is often wrong, so a doubtful
//! match gives no hint.

mod choice;
mod explanation;
mod markers;
mod pasted;
mod roles;
mod score;
mod user_text;
mod wording;

use subwarden_catalog::{Index, Outline};
use subwarden_language::with_line_feeds;

use crate::mounts::Mounts;
use crate::state::State;
use crate::turn::Turn;
use crate::{Answer, Call};

use choice::RouteSelector;
use score::PromptSignals;
use user_text::UserText;

pub fn route(
    call: &Call,
    prompt: &str,
    turn: &Turn,
    state: &State,
    mounts: &Mounts,
    catalog: Option<(Outline, Index)>,
    answer: &mut Answer,
) {
    let mut report = explanation::Report::default();
    let opened = catalog.filter(|_| call.settings.hints);
    // Without routes there are only roles, and those matter only with the gate open.
    if let Some((outline, index)) = opened.filter(|(outline, _)| outline.roles.start > 0 || turn.is_open())
        && let Some(terms) = index.terms()
    {
        let prompt = &*with_line_feeds(prompt);
        let typed = UserText::of(prompt);
        let signals = PromptSignals::new(prompt, &typed.text, &terms, &outline, turn);
        let selector = RouteSelector { call, prompt, turn, state, mounts, index: &index };
        let candidates = selector.select(signals.ranked(|target| target < outline.roles.start), &mut answer.update);
        let concepts = signals.concepts(&index);
        wording::hints(&candidates, &outline, &concepts, turn, answer);
        // A `+quick` turn gets role recommendations only if its own prompt asks for subagents.
        if turn.is_open() && (turn.asks_for_subagents() || !typed.is_quick) {
            report.roles = roles::recommend(&signals, &outline, &index, &turn.gate);
            roles::add_hint(call, &report.roles, &outline, &index, state, answer);
        }
        if call.session.explaining {
            report.describe(prompt, &candidates, &outline, concepts, typed.is_quick);
        }
    }
    if call.session.explaining {
        answer.effects.extend(report.effects());
    }
}
