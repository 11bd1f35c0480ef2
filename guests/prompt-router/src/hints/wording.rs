//! Words the chosen routes for the model.

use subwarden_catalog::{Combined, Outline};
use subwarden_sdk::{Context, Effect};

use super::choice::{Candidate, Verdict};
use crate::Answer;
use crate::state::Topic;
use crate::turn::Turn;

/// With the host's signature a hint stays under 500 characters.
const MAX_CHARS: usize = 470;

const OPENING: &str = "Non-binding hint:";
const STAY_IN_MAIN: &str = "Run every phase yourself, in the main agent.";

pub fn given<'a>(candidates: &'a [Candidate]) -> Vec<&'a Candidate<'a>> {
    candidates.iter().filter(|candidate| candidate.verdict == Verdict::Given).collect()
}

/// The hint that stands for both routes. One with an intent, or with wording for a closed gate, keeps its own.
pub fn combined<'a>(given: &[&Candidate], outline: &'a Outline) -> Option<&'a Combined> {
    let is_plain = |candidate: &Candidate| {
        !candidate.route.is_derived && candidate.route.hint_gate_off.is_none() && candidate.intent().is_none()
    };
    let is_given = |id: &String| given.iter().any(|candidate| candidate.route.id == *id && is_plain(candidate));
    outline.combined.iter().find(|combined| combined.routes.iter().all(is_given))
}

pub fn hints(candidates: &[Candidate], outline: &Outline, concepts: &[String], turn: &Turn, answer: &mut Answer) {
    let given = given(candidates);
    answer.lessons.said.extend(given.iter().map(|candidate| Topic::Hint(candidate.route.id.clone())));
    let mut say = |id: &str, advice: &str, routes: &[&Candidate]| {
        let seeks_knowledge = routes.iter().any(|candidate| outline.knowledge.contains(&candidate.evidence.target));
        let text = compose(advice, routes, if seeks_knowledge { concepts } else { &[] }, turn);
        answer.effects.push(Effect::AddContext(Context { rule: id.into(), text, hint: true }));
    };
    if let Some(combined) = combined(&given, outline) {
        return say(&combined.id, &combined.hint, &given);
    }
    for candidate in given {
        let route = &candidate.route;
        let gate_off = route.hint_gate_off.as_ref().filter(|_| !turn.is_open());
        let advice = gate_off.or(candidate.intent().map(|intent| &intent.hint)).unwrap_or(&route.hint);
        say(&route.id, advice, &[candidate]);
    }
}

fn compose(advice: &str, routes: &[&Candidate], concepts: &[String], turn: &Turn) -> String {
    let skills: Vec<_> = routes.iter().filter_map(|candidate| candidate.route.skill.as_deref()).collect();
    let skills = match skills.as_slice() {
        [] => String::new(),
        [skill] => format!("Consider the skill `{skill}`."),
        _ => format!("Consider the skills `{}`.", skills.join("` and `")),
    };
    let orchestrates = routes.iter().any(|candidate| candidate.route.orchestrates);
    let caveat = if orchestrates && !turn.is_open() { STAY_IN_MAIN } else { "" };
    let search = match concepts {
        [] => String::new(),
        _ => format!("Search for [{}], under the project's own tags.", concepts.join("], [")),
    };
    // What matters most comes first, and a sentence that does not fit is left out whole.
    let sentences = [skills.as_str(), caveat, advice, &search].into_iter().filter(|sentence| !sentence.is_empty());
    sentences.fold(OPENING.into(), |text: String, sentence| {
        if text.chars().count() + sentence.chars().count() < MAX_CHARS { format!("{text} {sentence}") } else { text }
    })
}
