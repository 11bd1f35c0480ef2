//! Consent that carries over from one turn to the next: a yes to the model's question, an answer within a command's
//! workflow, or "continue" after an interruption.

use serde::{Deserialize, Serialize};
use subwarden_language::consent::{Offer, Question, Reply};
use subwarden_sdk::v0_2::{Answer, Gate, GateMode, Prompt};

use crate::Call;
use crate::state::State;
use crate::turn::slash_command;

/// What is kept of the question with which the model ended a turn. It holds none of the text.
#[derive(Serialize, Deserialize)]
pub struct OpenQuestion {
    turn: u32,
    offers: Vec<StoredOffer>,
    has_menu: bool,
    topics: Vec<u16>,
}

#[derive(Serialize, Deserialize)]
struct StoredOffer {
    /// The number of the menu's option, or `None` if a yes accepts the offer.
    option: Option<u32>,
    children: Option<u32>,
}

/// Keeps the question with which a message ends. A message without one, such as the report of a background job, leaves
/// an earlier question of this turn open.
pub fn remember_question(call: &Call, message: &str, state: &mut State) {
    let turn = call.session.turn;
    state.question.take_if(|question| question.turn != turn);
    // Reading every message word by word would more than double the time of an audit.
    let may_matter = state.is_in_command || state.question.is_some() || Question::may_offer(message);
    let Some(Question { offer, options, mut topics }) = may_matter.then(|| Question::ending(message)).flatten() else {
        return;
    };
    let all = options.iter().map(|&(label, offer)| (Some(label), offer)).chain([(None, offer)]);
    let offers: Vec<_> =
        all.filter_map(|(option, offer)| Some(StoredOffer { option, children: offer?.children })).collect();
    topics.retain(|_| state.is_in_command);
    let matters = state.is_in_command || !offers.is_empty();
    state.question = matters.then_some(OpenQuestion { turn, offers, has_menu: !options.is_empty(), topics });
}

fn previous_question<'a>(call: &Call, prompt: &Prompt, state: &'a State) -> Option<&'a OpenQuestion> {
    state.question.as_ref().filter(|question| prompt.starts_turn && question.turn + 1 == call.session.turn)
}

/// Returns the offer of subagents that the prompt accepts.
pub fn accepted_offer(call: &Call, prompt: &Prompt, state: &State) -> Option<Offer> {
    let question = previous_question(call, prompt, state)?;
    let (option, number) = match Reply::of(&prompt.text) {
        Reply::Yes | Reply::Continue => (None, Reply::number_in(&prompt.text)),
        Reply::Choice(option) if question.has_menu => (Some(option), None),
        Reply::Choice(number) if number > 0 => (None, Some(number)),
        _ => return None,
    };
    let offer = question.offers.iter().find(|offer| offer.option == option)?;
    Some(Offer { children: number.or(offer.children) })
}

/// Returns the previous turn's gate if this turn goes on with that turn's work.
pub fn inherited_gate(call: &Call, prompt: &Prompt, state: &State) -> Option<Gate> {
    let previous = &call.session.gate;
    let was_interrupted = state.unfinished_turn.is_some_and(|turn| turn + 1 == call.session.turn);
    let allowed_any = previous.mode != GateMode::Off || previous.ask || !previous.roles.is_empty();
    let resumes = || was_interrupted && (allowed_any || previous.refused) && Reply::of(&prompt.text) == Reply::Continue;
    let answers_command = || {
        state.is_in_command
            && allowed_any
            && slash_command(&prompt.text).is_none()
            && previous_question(call, prompt, state)
                .is_some_and(|question| Reply::answers(&prompt.text, &question.topics))
    };
    (resumes() || answers_command()).then(|| Gate { continues: true, ..previous.clone() })
}

/// Returns the offer of subagents that an answer accepts, by a yes or by choosing it.
pub fn offer_in_answer(Answer { question, reply }: &Answer) -> Option<Offer> {
    let (asked, chosen) = (Offer::in_text(question), Offer::in_text(reply));
    match Reply::of(reply) {
        Reply::No => None,
        Reply::Yes | Reply::Continue | Reply::Choice(_) if chosen.is_none() => {
            asked.map(|asked| Offer { children: Reply::number_in(reply).or(asked.children) })
        }
        _ => chosen.map(|chosen| Offer { children: chosen.children.or(asked.and_then(|asked| asked.children)) }),
    }
}
