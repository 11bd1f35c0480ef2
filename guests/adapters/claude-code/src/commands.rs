//! Finds Claude Code's mentions, commands and skills in what the user typed, and tells which skills start a subagent.

use std::fs;

use subwarden_sdk::roles::front_matter;
use subwarden_sdk::setup::HOME;
use subwarden_sdk::v0_2::{ClientMode, ConsentSign, TypedCommand, skills};

/// The folders that hold skills and commands, from highest precedence to lowest.
const ROOTS: [&str; 2] = ["/project/.claude", HOME];

/// Mentions that are read in one prompt.
const MAX_MENTIONS: usize = 32;

/// Words at the start of a prompt in which the keyword is looked for.
const MAX_WORDS: usize = 2000;

/// A command that comes with Claude Code and starts subagents. The hook sees only its name.
struct BuiltIn {
    name: &'static str,
    /// The most subagents that its text states.
    subagents: Option<u32>,
    way: Way,
}

#[derive(PartialEq)]
enum Way {
    AgentCalls,
    Workflow,
    /// The skill itself runs as a subagent.
    Fork,
}

const BUILT_IN: [BuiltIn; 5] = [
    BuiltIn { name: "simplify", subagents: Some(4), way: Way::AgentCalls },
    BuiltIn { name: "batch", subagents: Some(30), way: Way::AgentCalls },
    BuiltIn { name: "security-review", subagents: None, way: Way::AgentCalls },
    BuiltIn { name: "code-review", subagents: None, way: Way::Fork },
    // It runs 5 searches and reads 15 sources, before it checks each claim.
    BuiltIn { name: "deep-research", subagents: Some(20), way: Way::Workflow },
];

/// Claude Code turns workflows on for a prompt that has this word anywhere.
const WORKFLOW_KEYWORD: &str = "ultracode";

pub fn signs(prompt: &str) -> Vec<ConsentSign> {
    let commands = skills::possible_names(prompt).into_iter().filter_map(command);
    let keyword = prompt
        .split(|c: char| !c.is_alphanumeric())
        .take(MAX_WORDS)
        .find(|word| word.eq_ignore_ascii_case(WORKFLOW_KEYWORD));
    let keyword = keyword.map(|word| TypedCommand {
        workflow: true,
        is_keyword: true,
        ..TypedCommand::starting_subagents(word, None)
    });
    let mentions = prompt.match_indices('@').filter_map(|(at, _)| mention(&prompt[at + 1..])).take(MAX_MENTIONS);
    commands.chain(keyword).map(ConsentSign::Command).chain(mentions.map(ConsentSign::Mention)).collect()
}

pub fn plan_mode() -> ConsentSign {
    ConsentSign::Mode(ClientMode { name: "plan".into(), roles: vec!["Explore".into(), "Plan".into()] })
}

enum Found {
    Text(String),
    BuiltIn(&'static BuiltIn),
}

/// A user's skill takes the place of a built-in one with the same name. A plugin's does not.
fn find(name: &str) -> Option<Found> {
    let built_in = || BUILT_IN.iter().find(|command| command.name == name).map(Found::BuiltIn);
    skills::read(&ROOTS, name)
        .map(Found::Text)
        .or_else(built_in)
        .or_else(|| skills::read_in_plugins(name).map(Found::Text))
}

fn command(name: &str) -> Option<TypedCommand> {
    Some(match find(name)? {
        Found::Text(text) if has_own_thread(&text) => TypedCommand::starting_subagents(name, None),
        Found::Text(text) => TypedCommand::with_text(name, text),
        Found::BuiltIn(BuiltIn { subagents, way, .. }) => {
            TypedCommand { workflow: *way == Way::Workflow, ..TypedCommand::starting_subagents(name, *subagents) }
        }
    })
}

/// Returns the role that the text after an `@` names: `agent-NAME`, `"NAME (agent)"` or the path of a role file.
fn mention(text: &str) -> Option<String> {
    /// Bytes in the longest path or name.
    const MAX_BYTES: usize = 256;
    let text = &text[..text.floor_char_boundary(MAX_BYTES)];
    if let Some(quoted) = text.strip_prefix('"') {
        return Some(quoted.split_once('"')?.0.strip_suffix(" (agent)")?.to_owned());
    }
    let word =
        text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_:./~".contains(c)).next()?.trim_end_matches(['.', ':']);
    let Some((folder, file)) = word.split_once(".claude/agents/") else {
        return word
            .strip_prefix("agent-")
            .filter(|role| !role.is_empty() && !role.contains(['/', '.']))
            .map(str::to_owned);
    };
    let stem = file.strip_suffix(".md")?.rsplit('/').next()?;
    let folders = crate::files::ROLE_FOLDERS.iter().skip(folder.starts_with('~').into());
    let text = folders.map(|folder| format!("{folder}/{file}")).find_map(|path| fs::read_to_string(path).ok());
    Some(text.as_deref().and_then(|text| front_matter(text, "name")).unwrap_or(stem).to_owned())
}

/// A skill that runs as a subagent, with what its front matter pins.
#[derive(Default)]
pub struct ForkedSkill {
    pub role: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
}

/// Returns `None` for a skill that only adds instructions to its caller's thread.
pub fn forked_skill(name: &str) -> Option<ForkedSkill> {
    let text = match find(name.trim().trim_start_matches('/'))? {
        Found::Text(text) => text,
        Found::BuiltIn(command) => return (command.way == Way::Fork).then(ForkedSkill::default),
    };
    let pinned = |key| front_matter(&text, key).filter(|&value| value != "inherit").map(str::to_owned);
    has_own_thread(&text).then(|| ForkedSkill {
        role: pinned("agent"),
        model: pinned("model"),
        effort: pinned("effort"),
    })
}

fn has_own_thread(skill: &str) -> bool {
    front_matter(skill, "context") == Some("fork")
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_form_of_mention_gives_its_role() {
        for (text, role) in [
            ("agent-lint-fixer, go", Some("lint-fixer")),
            ("agent-kit:reviewer.", Some("kit:reviewer")),
            ("\"schema checker (agent)\" look", Some("schema checker")),
            (".claude/agents/team/auditor.md go", Some("auditor")),
            ("agent-os/product.md", None),
            ("\"a file.md\"", None),
            ("example.com", None),
        ] {
            assert_eq!(super::mention(text).as_deref(), role, "{text}");
        }
    }
}
