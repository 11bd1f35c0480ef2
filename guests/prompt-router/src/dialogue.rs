//! Consent that carries over from one turn to the next: a yes to the model's question, an answer within a command's
//! workflow, or "continue" after an interruption.

use serde::{Deserialize, Serialize};
use subwarden_language::consent::{Offer, Question, Reply};
use subwarden_sdk::v0_2::{Answer, Gate, GateMode, Prompt};

use crate::Call;
use crate::signs::COMMAND;
use crate::state::State;
use crate::turn::slash_command;

/// What is kept of the question with which the model ended a turn. It holds none of the text.
#[derive(Serialize, Deserialize)]
pub struct OpenQuestion {
    turn: u32,
    offers: Vec<StoredOffer>,
    topics: Vec<u16>,
}

#[derive(Serialize, Deserialize)]
struct StoredOffer {
    /// The number of the menu's option, or `None` if a yes accepts the offer.
    option: Option<u32>,
    children: Option<u32>,
}

impl OpenQuestion {
    /// Returns `None` if no reply to this message could move the gate.
    pub fn of(call: &Call, message: &str) -> Option<Self> {
        let Question { offer, options, mut topics } = Question::ending(message)?;
        let offers =
            offer.map(|offer| (None, offer)).into_iter().chain(options.into_iter().map(|(n, offer)| (Some(n), offer)));
        let offers: Vec<_> = offers.map(|(option, Offer { children })| StoredOffer { option, children }).collect();
        let is_in_command = call.session.gate.reason == COMMAND;
        topics.retain(|_| is_in_command);
        (is_in_command || !offers.is_empty()).then_some(Self { turn: call.session.turn, offers, topics })
    }
}

fn previous_question<'a>(call: &Call, prompt: &Prompt, state: &'a State) -> Option<&'a OpenQuestion> {
    state.question.as_ref().filter(|question| prompt.starts_turn && question.turn + 1 == call.session.turn)
}

/// Returns the offer of subagents that the prompt accepts.
pub fn accepted_offer(call: &Call, prompt: &Prompt, state: &State) -> Option<Offer> {
    let question = previous_question(call, prompt, state)?;
    let option = match Reply::of(&prompt.text) {
        Reply::Yes | Reply::Continue => None,
        Reply::Choice(option) => Some(option),
        Reply::No | Reply::NewTask | Reply::Other => return None,
    };
    question.offers.iter().find(|offer| offer.option == option).map(|offer| Offer { children: offer.children })
}

/// Returns the previous turn's gate if this turn goes on with that turn's work.
pub fn inherited_gate(call: &Call, prompt: &Prompt, state: &State) -> Option<Gate> {
    let previous = &call.session.gate;
    let was_interrupted = state.unfinished_turn.is_some_and(|turn| turn + 1 == call.session.turn);
    let allowed_any = previous.mode != GateMode::Off || previous.ask || !previous.roles.is_empty();
    let resumes = || was_interrupted && (allowed_any || previous.refused) && Reply::of(&prompt.text) == Reply::Continue;
    let answers_command = || {
        previous.reason == COMMAND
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
        Reply::Yes | Reply::Continue if chosen.is_none() => asked,
        _ => chosen.map(|chosen| Offer { children: chosen.children.or(asked.and_then(|asked| asked.children)) }),
    }
}
