//! Recommends roles for a turn that may delegate.

use subwarden_catalog::{Index, Outline, Record, Target};
use subwarden_sdk::v0_2::{Effect, Gate};

use super::score::{POINT, PromptSignals};
use crate::state::{State, Topic};
use crate::{Answer, Call};

/// The score that a role needs. This is lower than for a hint, because the user has already chosen to delegate.
const ROLE_THRESHOLD: i32 = 2 * POINT;

/// Returns the best role. Adds a second if the work has independent parts and different words match that role.
pub fn recommend(signals: &PromptSignals, outline: &Outline, index: &Index, gate: &Gate) -> Vec<String> {
    let ranked = signals.ranked(|target| outline.roles.contains(&target));
    let first = ranked.first().filter(|best| best.score(false, 0) >= ROLE_THRESHOLD);
    let may_split = gate.children.map_or(signals.has_independent_parts, |stated| stated > 1);
    let second = first.filter(|_| may_split).and_then(|first| {
        ranked
            .iter()
            .skip(1)
            .find(|other| other.score(false, first.scored_words_in_passage_of(other)) >= ROLE_THRESHOLD)
    });
    let targets = first.map(|first| first.target).or(outline.general_role).into_iter();
    targets.chain(second.map(|second| second.target)).filter_map(|target| name(index, target)).collect()
}

fn name(index: &Index, target: Target) -> Option<String> {
    if let Record::Role(name) = index.record(target)? { Some(name) } else { None }
}

/// The budget policy states the limits, so this only names the roles.
pub fn add_hint(call: &Call, roles: &[String], outline: &Outline, index: &Index, state: &State, answer: &mut Answer) {
    let topics = || roles.iter().cloned().map(Topic::Role);
    // The client uses its general role by default, so recommending that role would add nothing.
    let is_general = outline.general_role.and_then(|role| name(index, role)).is_some_and(|general| roles == [general]);
    if is_general || call.session.is_observed() || topics().all(|topic| state.last_sent_in(call, &topic).is_some()) {
        return;
    }
    let text = match roles {
        [first, second] => format!("The roles `{first}` and, for an independent part only, `{second}` fit this work."),
        _ => format!("The role `{}` fits this work.", roles.concat()),
    };
    answer.effects.push(Effect::instruct("recommended-agents", format!("Non-binding: {text}")));
    answer.update.sent.extend(topics());
}
