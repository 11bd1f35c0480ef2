//! Sets the gate from a human's prompt.

use subwarden_sdk::v0_2::{Effect, Gate, GateMode, Prompt};

use crate::Call;
use crate::gate::{self, Reading, Stance};
use crate::settings::{DefaultMode, Settings};
use crate::state::State;

const SESSION_OPENED: &str = "user-session-opt-in";
const SESSION_CLOSED: &str = "user-session-opt-out";

/// The gate after a prompt has been read.
pub struct Turn {
    pub gate: Gate,
    /// What this prompt itself says about subagents, ignoring earlier turns.
    pub stance: Stance,
}

impl Turn {
    pub fn is_open(&self) -> bool {
        self.gate.mode != GateMode::Off
    }

    pub fn asks_for_subagents(&self) -> bool {
        matches!(self.stance, Stance::Requested | Stance::Required)
    }
}

pub fn read(call: &Call, prompt: &Prompt, state: &State, effects: &mut Vec<Effect>) -> Turn {
    let reading = gate::read(&prompt.text);
    let gate = next_gate(call, prompt, &reading, state);
    effects.push(Effect::SetGate(gate.clone()));
    for evidence in &reading.evidence {
        if evidence.rule == "bad-marker" {
            effects.push(Effect::warn(evidence.rule, evidence.meaning));
        }
        if call.session.explaining {
            effects.push(Effect::explain(
                evidence.rule,
                format!("\"{}\": {}", evidence.excerpt, evidence.meaning),
                None,
            ));
        }
    }
    Turn { gate, stance: reading.stance }
}

/// Saves a choice for the whole session. The gate's reason records it, so the prompt is not parsed again.
pub fn save_session_choice(gate: &Gate, state: &mut State) {
    match gate.reason.as_str() {
        SESSION_OPENED => state.standing = Some(true),
        SESSION_CLOSED => state.standing = Some(false),
        _ => {}
    }
}

fn next_gate(call: &Call, prompt: &Prompt, reading: &Reading, state: &State) -> Gate {
    let settings = &call.settings;
    // A message typed during a turn keeps that turn's gate, unless the message changes it.
    let mut gate = if prompt.starts_turn { default_gate(settings, state) } else { call.session.gate.clone() };
    let is_opt_in = |command: &str| {
        settings.opt_in_commands.iter().any(|listed| listed.trim_start_matches('/').eq_ignore_ascii_case(command))
    };
    let stated = match reading.stance {
        Stance::Required => Some((GateMode::Required, "user-hotword-agents")),
        Stance::Requested => Some((GateMode::Requested, "user-request")),
        Stance::Refused => Some((GateMode::Off, "user-refusal")),
        Stance::Silent if prompt.commands_subagents() || slash_command(&prompt.text).is_some_and(is_opt_in) => {
            Some((GateMode::Requested, "user-command"))
        }
        Stance::Silent => None,
    };
    if let Some((mode, reason)) = stated {
        gate.mode = mode;
        gate.children = reading.children.or(gate.children).filter(|_| mode != GateMode::Off);
        gate.reason = match reading.session {
            Some(true) => SESSION_OPENED,
            Some(false) => SESSION_CLOSED,
            None => reason,
        }
        .into();
    }
    gate.history |= reading.history;
    gate.workflow = reading.workflow || (gate.workflow && reading.stance != Stance::Refused);
    gate
}

pub fn slash_command(text: &str) -> Option<&str> {
    text.trim_start().strip_prefix('/')?.split(char::is_whitespace).next().filter(|name| !name.is_empty())
}

/// Returns the gate for a turn whose prompt does not mention subagents.
fn default_gate(settings: &Settings, state: &State) -> Gate {
    let (mode, reason) = match state.standing {
        Some(true) => (GateMode::Requested, "standing-opt-in"),
        None if settings.default_mode == DefaultMode::Requested => (GateMode::Requested, "default-mode"),
        _ => (GateMode::Off, "no-opt-in"),
    };
    Gate::new(mode, reason)
}
