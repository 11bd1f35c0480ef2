//! Sets the gate from what the user typed or answered.
//!
//! The user's consent can come from their words, from the client's own features (`signs.rs`), or from a reply to the
//! model (`dialogue.rs`). A refusal wins over all of them.

use subwarden_language::consent::{self, Reading, Source, Stance};
use subwarden_sdk::v0_2::{Answer, Effect, Gate, GateMode, Prompt, RoleAllowance};

use crate::settings::{DefaultMode, Settings};
use crate::signs::{self, Names};
use crate::state::State;
use crate::{Call, dialogue};

/// How many further subagents a yes permits when nobody gave a number.
const USUAL_OFFER: u32 = 2;

/// The gate after a prompt has been read.
pub struct Turn {
    pub gate: Gate,
    /// What this prompt's words say about subagents, ignoring earlier turns.
    pub stance: Stance,
    pub memory: TurnMemory,
}

/// What later turns need to know of a prompt.
#[derive(Clone, Copy)]
pub struct TurnMemory {
    /// A choice for the whole session, and the number that came with it.
    pub standing: Option<(bool, Option<u32>)>,
    /// The turn does the work of a command that starts subagents.
    pub is_in_command: bool,
}

impl Turn {
    /// Whether the model may choose any role.
    pub fn is_open(&self) -> bool {
        self.gate.mode != GateMode::Off && !self.gate.only_roles
    }

    /// Whether nothing that the user did could be a wish for subagents.
    pub fn is_solo(&self) -> bool {
        let Gate { mode, ask, workflow, roles, .. } = &self.gate;
        *mode == GateMode::Off && !ask && !workflow && roles.is_empty()
    }

    pub fn asks_for_subagents(&self) -> bool {
        matches!(self.stance, Stance::Requested | Stance::Required)
    }
}

/// `roles` are the names of the installed roles.
pub fn read_prompt(call: &Call, prompt: &Prompt, roles: &[String], state: &State, effects: &mut Vec<Effect>) -> Turn {
    let names = Names::new(prompt, roles);
    let reading = consent::read(&prompt.text, source(&call.settings), &names.all());
    let mut gate = match prompt.starts_turn {
        true => dialogue::inherited_gate(call, prompt, state).unwrap_or_else(|| default_gate(&call.settings, state)),
        // A message typed during a turn keeps that turn's gate, unless the message changes it.
        false => call.session.gate.clone(),
    };
    let mut is_in_command = state.is_in_command && (gate.continues || !prompt.starts_turn);
    if reading.stance != Stance::Refused {
        if let Some(offer) = dialogue::accepted_offer(call, prompt, state) {
            (gate.continues, gate.children) = (false, None);
            open(&mut gate, GateMode::Requested, offer.children, "user-answer");
        }
        is_in_command |= signs::apply(&mut gate, &call.settings, prompt, &names, &reading);
    }
    apply_words(&mut gate, &reading);
    effects.push(Effect::SetGate(gate.clone()));
    for evidence in &reading.evidence {
        if evidence.rule == "bad-marker" {
            effects.push(Effect::warn(evidence.rule, evidence.meaning));
        }
        if call.session.explaining {
            let text = format!("\"{}\": {}", evidence.excerpt, evidence.meaning);
            effects.push(Effect::explain(evidence.rule, text, None));
        }
    }
    let standing = reading.session.map(|is_open| (is_open, reading.children.filter(|_| !reading.is_number_implied)));
    Turn { gate, stance: reading.stance, memory: TurnMemory { standing, is_in_command } }
}

/// Returns the new gate, if the user's answer to a question that came through a tool moves it.
pub fn read_answer(call: &Call, answer: &Answer) -> Option<Gate> {
    let mut gate = call.session.gate.clone();
    let reading = consent::read(&answer.reply, source(&call.settings), &[]);
    match dialogue::offer_in_answer(answer) {
        Some(offer) if gate.mode == GateMode::Off || gate.only_roles => {
            open(&mut gate, GateMode::Requested, offer.children, "user-answer")
        }
        // The turn may have spent its slots already, so these come on top.
        Some(offer) => {
            let earlier = gate.roles.extract_if(.., |allowance| allowance.roles.is_empty()).find_map(|it| it.subagents);
            let subagents = earlier.unwrap_or(0).saturating_add(offer.children.unwrap_or(USUAL_OFFER));
            gate.roles.push(RoleAllowance { roles: Vec::new(), subagents: Some(subagents) });
        }
        None => {}
    }
    // The model wrote the options, so a marker in one of them must not grant more than a yes does.
    if reading.stance == Stance::Refused {
        apply_words(&mut gate, &Reading { stance: Stance::Refused, ..Reading::default() });
    }
    (gate != call.session.gate).then_some(gate)
}

/// Allows subagents of any role. Without a number, an earlier number in this turn still holds.
pub fn open(gate: &mut Gate, mode: GateMode, children: Option<u32>, reason: &str) {
    gate.children = children.or(gate.children);
    // Doubt ends here. A command's offer to ask for more does not.
    gate.ask &= gate.mode != GateMode::Off && !gate.only_roles && children.is_none();
    (gate.mode, gate.only_roles, gate.refused, gate.reason) = (mode, false, false, reason.into());
}

fn source(settings: &Settings) -> Source {
    if settings.words { Source::Prompt } else { Source::PromptWithoutWords }
}

fn apply_words(gate: &mut Gate, reading: &Reading) {
    match reading.stance {
        Stance::Required => open(gate, GateMode::Required, reading.children, "user-hotword-agents"),
        Stance::Requested => open(gate, GateMode::Requested, reading.children, "user-request"),
        Stance::Refused => {
            *gate = Gate { refused: true, history: gate.history, ..Gate::new(GateMode::Off, "user-refusal") }
        }
        Stance::Unsure if gate.mode == GateMode::Off && !gate.refused => gate.ask = true,
        Stance::Unsure | Stance::Silent => {}
    }
    if matches!(reading.stance, Stance::Required | Stance::Requested) {
        // A new request brings a new allowance, and a stated number includes the roles that were named.
        gate.continues = false;
        gate.roles.retain(|allowance| allowance.subagents.is_none() || reading.children.is_none());
    }
    if let Some(is_open) = reading.session {
        gate.reason = if is_open { "user-session-opt-in" } else { "user-session-opt-out" }.into();
    }
    gate.history |= reading.history;
    gate.workflow |= reading.workflow;
    (gate.tokens, gate.cost) = (reading.tokens.or(gate.tokens), reading.cost.or(gate.cost));
}

pub fn slash_command(text: &str) -> Option<&str> {
    text.trim_start().strip_prefix('/')?.split(char::is_whitespace).next().filter(|name| !name.is_empty())
}

/// Returns the gate for a turn whose prompt does not mention subagents.
fn default_gate(settings: &Settings, state: &State) -> Gate {
    match state.standing {
        Some(true) => Gate { children: state.standing_children, ..Gate::new(GateMode::Requested, "standing-opt-in") },
        None if settings.default_mode == DefaultMode::Requested => Gate::new(GateMode::Requested, "default-mode"),
        _ => Gate::new(GateMode::Off, "no-opt-in"),
    }
}
