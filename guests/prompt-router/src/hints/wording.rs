//! Writes the hint text for the chosen routes.

use subwarden_catalog::{Combined, Outline};
use subwarden_sdk::v0_2::{Context, Effect};

use super::choice::{Candidate, Verdict};
use crate::Answer;
use crate::state::Topic;
use crate::turn::Turn;

/// The most characters in a hint, so that it stays under 500 with the host's signature.
const MAX_CHARS: usize = 470;

const OPENING: &str = "Non-binding hint:";
const MAIN_AGENT_CAVEAT: &str = "Run every phase yourself, in the main agent.";

pub fn given<'a>(candidates: &'a [Candidate]) -> Vec<&'a Candidate<'a>> {
    let is_given = |candidate: &&Candidate| candidate.verdict == Verdict::Given;
    candidates.iter().filter(is_given).filter(|candidate| !candidate.evidence.is_question_intent()).collect()
}

/// Returns the combined hint for both routes. A route with an intent or a `hint_gate_off` keeps its own hint.
pub fn combined<'a>(given: &[&Candidate], outline: &'a Outline) -> Option<&'a Combined> {
    let is_plain = |candidate: &Candidate| {
        !candidate.route.is_derived && candidate.route.hint_gate_off.is_none() && candidate.intent().is_none()
    };
    let is_given = |id: &String| given.iter().any(|candidate| candidate.route.id == *id && is_plain(candidate));
    outline.combined.iter().find(|combined| combined.routes.iter().all(is_given))
}

pub fn hints(candidates: &[Candidate], outline: &Outline, concepts: &[String], turn: &Turn, answer: &mut Answer) {
    let given = given(candidates);
    let seeks_knowledge = |candidate: &&Candidate| outline.knowledge.contains(&candidate.evidence.target);
    // A route that seeks knowledge already says what to do about a question.
    let is_question = |it: &&Candidate| it.verdict == Verdict::Given && it.evidence.is_question_intent();
    let mut question = candidates.iter().find(is_question).filter(|_| !given.iter().any(seeks_knowledge));
    answer.update.sent.extend(given.iter().chain(&question).map(|candidate| Topic::Hint(candidate.route.id.clone())));
    let alone = question.filter(|_| given.is_empty());
    let mut add_hint = |id: &str, advice: &str, routes: &[&Candidate]| {
        let first = question.take().map(|question| question.route.hint.as_str());
        let concepts = if first.is_some() || routes.iter().any(seeks_knowledge) { concepts } else { &[] };
        let text = compose(first.unwrap_or_default(), advice, routes, concepts, turn);
        answer.effects.push(Effect::AddContext(Context { rule: id.into(), text, hint: true }));
    };
    if let Some(question) = alone {
        return add_hint(&question.route.id, "", &[question]);
    }
    if let Some(combined) = combined(&given, outline) {
        return add_hint(&combined.id, &combined.hint, &given);
    }
    for candidate in given {
        let route = &candidate.route;
        let gate_off = route.hint_gate_off.as_ref().filter(|_| turn.is_solo());
        let advice = gate_off.or(candidate.intent().map(|intent| &intent.hint)).unwrap_or(&route.hint);
        add_hint(&route.id, advice, &[candidate]);
    }
}

fn compose(first: &str, advice: &str, routes: &[&Candidate], concepts: &[String], turn: &Turn) -> String {
    let skills: Vec<_> = routes.iter().filter_map(|candidate| candidate.route.skill.as_deref()).collect();
    let skills = match skills.as_slice() {
        [] => String::new(),
        [skill] => format!("Consider the skill `{skill}`."),
        _ => format!("Consider the skills `{}`.", skills.join("` and `")),
    };
    let orchestrates = routes.iter().any(|candidate| candidate.route.orchestrates && !candidate.is_asked_for());
    let caveat = if orchestrates && turn.is_solo() { MAIN_AGENT_CAVEAT } else { "" };
    let search = match concepts {
        [] => String::new(),
        _ => format!("Search for [{}], under the project's own tags.", concepts.join("], [")),
    };
    // What matters most comes first, and a sentence that does not fit is left out whole.
    let sentences = [first, &skills, caveat, advice, &search].into_iter().filter(|sentence| !sentence.is_empty());
    sentences.fold(OPENING.into(), |text: String, sentence| {
        if text.chars().count() + sentence.chars().count() < MAX_CHARS { format!("{text} {sentence}") } else { text }
    })
}
