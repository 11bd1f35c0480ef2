//! Recovers what the user typed from the text into which Copilot expands a command or a skill.

use subwarden_sdk::setup::HOME;
use subwarden_sdk::v0_2::{ConsentSign, Prompt, TypedCommand, skills};

/// The folders that hold skills, from highest precedence to lowest.
const ROOTS: [&str; 5] = ["/project/.github", "/project/.agents", "/project/.claude", HOME, "/home/.agents"];

/// A command that comes with Copilot and starts subagents.
struct BuiltIn {
    name: &'static str,
    /// How its expansion starts.
    opening: &'static str,
    /// What stands before and after the user's own words in it.
    around_typed: (&'static str, Option<&'static str>),
    /// The most subagents that its text states.
    subagents: Option<u32>,
}

const INSTRUCTIONS: (&str, Option<&str>) = ("\n\nAdditional instructions:", None);

const BUILT_IN: [BuiltIn; 4] = [
    BuiltIn {
        name: "fleet",
        opening: "You are now in fleet mode.",
        around_typed: ("User request:", None),
        subagents: None,
    },
    BuiltIn {
        name: "review",
        opening: "The user has requested a code review via the /review command.",
        around_typed: INSTRUCTIONS,
        subagents: None,
    },
    BuiltIn {
        name: "security-review",
        opening: "The user has requested a security-focused code review via the /security-review command.",
        around_typed: INSTRUCTIONS,
        subagents: None,
    },
    BuiltIn {
        name: "research",
        opening: "<orchestrator_constraint>",
        around_typed: ("on the following topic:\n\n**", Some("**\n")),
        subagents: Some(10),
    },
];

/// Reads a prompt that is either expanded, as a hook gets it, or as it was typed.
pub fn prompt(text: String, starts_turn: bool) -> Prompt {
    let (typed, commands) = match expanded_built_in(text.trim_start()).or_else(|| expanded_skill(text.trim_start())) {
        Some((typed, command)) => (typed, vec![command]),
        None => {
            let commands = skills::possible_names(&text).into_iter().filter_map(|name| command(&text, name)).collect();
            (text, commands)
        }
    };
    Prompt { signs: commands.into_iter().map(ConsentSign::Command).collect(), ..Prompt::human(typed, starts_turn) }
}

fn command(prompt: &str, name: &str) -> Option<TypedCommand> {
    let is_typed = prompt.trim_start().strip_prefix('/').is_some_and(|rest| rest.starts_with(name));
    match BUILT_IN.iter().find(|command| is_typed && command.name == name) {
        Some(command) => Some(TypedCommand::starting_subagents(name, command.subagents)),
        None => skills::read(&ROOTS, name).map(|text| TypedCommand::with_text(name, text)),
    }
}

fn expanded_built_in(text: &str) -> Option<(String, TypedCommand)> {
    let BuiltIn { name, around_typed: (before, after), subagents, .. } =
        BUILT_IN.iter().find(|command| text.starts_with(command.opening))?;
    let typed = text.split_once(before).map_or("", |(_, typed)| typed);
    let typed = after.and_then(|after| typed.split(after).next()).unwrap_or(typed);
    Some((as_typed(name, typed), TypedCommand::starting_subagents(name, *subagents)))
}

fn expanded_skill(text: &str) -> Option<(String, TypedCommand)> {
    let (name, rest) = text.strip_prefix("The user explicitly invoked the \"/")?.split_once('"')?;
    let (_, skill) = rest.split_once("<skill-context")?.1.split_once('\n')?;
    let skill = skill.trim_end().trim_end_matches("</skill-context>");
    let (skill, typed) = skill.rsplit_once("\nARGUMENTS:").unwrap_or((skill, ""));
    Some((as_typed(name, typed), TypedCommand::with_text(name, skill.into())))
}

fn as_typed(name: &str, arguments: &str) -> String {
    format!("/{name} {}", arguments.trim()).trim_end().into()
}
