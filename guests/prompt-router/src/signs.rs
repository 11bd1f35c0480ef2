//! Consent that the user gave through the client's own features: a mention, a role's name, a command or a mode.

use subwarden_language::consent::{self, Reading, Source, Stance};
use subwarden_sdk::v0_2::{ConsentSign, Gate, GateMode, Prompt, RoleAllowance, TypedCommand};

use crate::settings::Settings;
use crate::turn::{open, slash_command};

/// The gate's reason in a turn that a command opened.
const COMMAND: &str = "user-command";

/// A shorter name would be found inside too many words.
const MIN_NAME_BYTES: usize = 2;

/// What the user may ask for by name. The commands come first, so that one wins over a role with the same name.
pub struct Names<'a> {
    commands: Vec<&'a TypedCommand>,
    roles: Vec<&'a str>,
}

impl<'a> Names<'a> {
    pub fn new(prompt: &'a Prompt, roles: &'a [String]) -> Self {
        let command =
            |sign: &'a ConsentSign| if let ConsentSign::Command(command) = sign { Some(command) } else { None };
        let roles = roles.iter().map(String::as_str).filter(|role| role.len() >= MIN_NAME_BYTES).collect();
        Self { commands: prompt.signs.iter().filter_map(command).collect(), roles }
    }

    pub fn all(&self) -> Vec<&'a str> {
        let commands = self.commands.iter().map(|command| command.name.as_deref().unwrap_or_default());
        commands.chain(self.roles.iter().copied()).collect()
    }
}

/// Returns whether a command opened the gate.
pub fn apply(gate: &mut Gate, settings: &Settings, prompt: &Prompt, names: &Names, reading: &Reading) -> bool {
    let (typed, mut is_opened) = (slash_command(&prompt.text), false);
    for (position, command) in names.commands.iter().enumerate() {
        let is_chosen = match command.name.as_deref() {
            // The client has already taken the prompt for this command.
            None => true,
            // A keyword counts wherever a marker would.
            Some(keyword) if command.is_keyword => {
                consent::read(&prompt.text.replace(keyword, "+workflow"), Source::PromptWithoutWords, &[]).workflow
            }
            Some(name) => typed == Some(name) || reading.named.contains(&position),
        };
        is_opened |= is_chosen && apply_command(gate, command);
    }
    let is_typed =
        |listed: &String| typed.is_some_and(|name| listed.trim_start_matches('/').eq_ignore_ascii_case(name));
    if settings.opt_in_commands.iter().any(is_typed) {
        open(gate, GateMode::Requested, None, COMMAND);
        is_opened = true;
    }

    let named =
        reading.named.iter().filter_map(|position| names.roles.get(position.checked_sub(names.commands.len())?));
    // `/plan` is a command, and not the role of that name.
    named
        .filter(|role| typed.is_none_or(|name| !name.eq_ignore_ascii_case(role)))
        .for_each(|role| allow_role(gate, role));
    for sign in &prompt.signs {
        match sign {
            ConsentSign::Mention(role) if is_mentioned(role, prompt, reading) => allow_role(gate, role),
            ConsentSign::Mode(mode)
                if !gate.refused && gate.roles.iter().all(|allowance| allowance.roles != mode.roles) =>
            {
                gate.roles.push(RoleAllowance { roles: mode.roles.clone(), subagents: None });
            }
            _ => {}
        }
    }
    // This client has no such mention, or no such role, but the user seems to want a subagent.
    gate.ask |= !reading.mentions.is_empty() && gate.mode == GateMode::Off;
    is_opened
}

/// Whether the user's own prose has this mention, and does not negate it.
fn is_mentioned(role: &str, prompt: &Prompt, reading: &Reading) -> bool {
    let role = role.to_lowercase();
    let spellings = [format!("@agent-{role}"), format!("@\"{role} (agent)\""), format!("/{role}.md")];
    // A role can have another name than its file.
    let has_other_name = || !prompt.text.to_lowercase().contains(&role);
    reading.mentions.iter().any(|mention| {
        spellings.iter().any(|spelling| mention.ends_with(spelling)) || mention.ends_with(".md") && has_other_name()
    })
}

/// Only a plain order opens the gate. Instructions that merely speak of subagents lead to a question. Returns
/// whether it opened the gate.
fn apply_command(gate: &mut Gate, command: &TypedCommand) -> bool {
    let reading = match &command.text {
        _ if command.starts_subagents => {
            Reading { stance: Stance::Requested, children: command.subagents, ..Reading::default() }
        }
        Some(text) => consent::read(text, Source::Instructions, &[]),
        None => return false,
    };
    let is_order = reading.stance == Stance::Requested;
    if is_order {
        if std::mem::take(&mut gate.continues) {
            gate.children = None;
        }
        open(gate, GateMode::Requested, reading.children, COMMAND);
        gate.workflow |= command.workflow;
    }
    gate.ask |=
        is_order || gate.mode == GateMode::Off && reading.stance != Stance::Refused && !reading.evidence.is_empty();
    is_order
}

fn allow_role(gate: &mut Gate, role: &str) {
    if gate.mode == GateMode::Off {
        (gate.mode, gate.only_roles, gate.refused, gate.reason) =
            (GateMode::Requested, true, false, "user-mention".into());
    }
    let is_same = |allowance: &RoleAllowance| {
        allowance.subagents.is_some() && allowance.roles.iter().any(|other| other.eq_ignore_ascii_case(role))
    };
    if !gate.roles.iter().any(is_same) {
        gate.roles.push(RoleAllowance { roles: vec![role.into()], subagents: Some(1) });
    }
}
