//! Keeps the opt-in gate: reads what the human typed, and says what this turn allows.

mod gate;

use serde::{Deserialize, Serialize};
use subwarden_sdk::{Call, Effect, EventBody, Failure, Gate, GateMode, Outcome, Policy, Prompt, PromptOrigin, Records};

use gate::{Reading, Stance};

subwarden_sdk::export_policy!(PromptRouter, "../manifest.toml");

pub struct PromptRouter;

#[derive(Deserialize)]
pub struct Settings {
    default_mode: DefaultMode,
    opt_in_commands: Vec<String>,
    packs: Vec<String>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum DefaultMode {
    Off,
    Requested,
}

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    /// What `+agents=session` or `+agents=0` last said. It outranks the configured default.
    standing: Option<bool>,
}

impl Policy for PromptRouter {
    type Settings = Settings;
    type State = State;

    fn decide(call: &Call<Settings>, state: &State) -> Result<Vec<Effect>, Failure> {
        let Some(prompt) = human_prompt(call) else {
            return Ok(Vec::new());
        };
        let reading = gate::read(&prompt.text);
        let mut effects = vec![Effect::SetGate(next_gate(call, prompt, &reading, state))];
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
        if call.session.turn == 1 && prompt.starts_turn {
            let missing = |pack| Effect::warn("unknown-pack", format!("there is no pack named `{pack}`"));
            effects.extend(call.settings.packs.iter().map(missing));
        }
        Ok(effects)
    }

    fn commit(call: &Call<Settings>, _: &Outcome, state: &mut State) -> Result<Records, Failure> {
        // The gate's reason says what the prompt held, which saves reading it again.
        if human_prompt(call).is_some() {
            match call.session.gate.reason.as_str() {
                SESSION_OPENED => state.standing = Some(true),
                SESSION_CLOSED => state.standing = Some(false),
                _ => {}
            }
        }
        Ok(Records::default())
    }
}

const SESSION_OPENED: &str = "user-session-opt-in";
const SESSION_CLOSED: &str = "user-session-opt-out";

fn human_prompt(call: &Call<Settings>) -> Option<&Prompt> {
    match &call.event.body {
        EventBody::Prompt(prompt) if prompt.origin == PromptOrigin::Human => Some(prompt),
        _ => None,
    }
}

fn next_gate(call: &Call<Settings>, prompt: &Prompt, reading: &Reading, state: &State) -> Gate {
    let settings = &call.settings;
    // A message typed during a turn keeps what that turn had, unless it says otherwise.
    let mut gate = if prompt.starts_turn { standing_gate(settings, state) } else { call.session.gate.clone() };
    let is_opt_in = |command: &str| {
        settings.opt_in_commands.iter().any(|listed| listed.trim_start_matches('/').eq_ignore_ascii_case(command))
    };
    let stated = match reading.stance {
        Stance::Required => Some((GateMode::Required, "user-hotword-agents")),
        Stance::Requested => Some((GateMode::Requested, "user-request")),
        Stance::Refused => Some((GateMode::Off, "user-refusal")),
        Stance::Silent if prompt.asks_for_children || slash_command(&prompt.text).is_some_and(is_opt_in) => {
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

fn slash_command(text: &str) -> Option<&str> {
    text.trim_start().strip_prefix('/')?.split(char::is_whitespace).next().filter(|name| !name.is_empty())
}

/// The gate of a turn whose prompt says nothing about it.
fn standing_gate(settings: &Settings, state: &State) -> Gate {
    let (mode, reason) = match state.standing {
        Some(true) => (GateMode::Requested, "standing-opt-in"),
        None if settings.default_mode == DefaultMode::Requested => (GateMode::Requested, "default-mode"),
        _ => (GateMode::Off, "no-opt-in"),
    };
    Gate { mode, children: None, history: false, workflow: false, reason: reason.into() }
}
