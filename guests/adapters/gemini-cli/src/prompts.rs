//! Recovers what the user typed from the text into which Gemini CLI expands a prompt.

use subwarden_sdk::setup::HOME;
use subwarden_sdk::v0_2::{ConsentSign, Prompt, TypedCommand, skills};

use crate::{files, roles};

/// The folders that hold skills, from highest precedence to lowest.
const ROOTS: [&str; 4] = ["/project/.agents", "/project/.gemini", "/home/.agents", HOME];

const FILES: &str = "--- Content from referenced files ---";
const SELECTED: &str = "<system_note>\nThe user has explicitly selected the following agent(s): ";

/// Reads a prompt that is either expanded, as a hook gets it, or as it was typed.
pub fn read(text: &str) -> Prompt {
    // With `-p`, other hooks' context comes first. It cannot hold the closing tag, since `<` is escaped in it.
    let after_context = text.strip_prefix("<hook_context>").and_then(|rest| rest.split_once("</hook_context>"));
    let text = after_context.map_or(text, |(_, rest)| rest.trim_start());
    let text = text.split_once(FILES).map_or(text, |(before, _)| before.trim_end());
    let (typed, note) = text.split_once(SELECTED).map_or((text, ""), |(typed, note)| (typed.trim_end(), note));
    // An audit cannot see the role files, but the note names the roles.
    let selected = note.split(". ").next().unwrap_or_default().split(", ").map(str::to_owned);
    let mut prompt = Prompt::with_mentions(typed, true, || selected.chain(roles::names()).collect());
    let command = |name| Some(ConsentSign::Command(TypedCommand::with_text(name, skill(name)?)));
    prompt.signs.extend(skills::possible_names(typed).into_iter().filter_map(command));
    prompt
}

fn skill(name: &str) -> Option<String> {
    skills::read(&ROOTS, name).or_else(|| files::extensions().iter().find_map(|folder| skills::read(&[folder], name)))
}
