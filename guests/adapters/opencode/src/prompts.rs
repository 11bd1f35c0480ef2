//! Recovers what the user typed from the parts of a message.

use subwarden_sdk::setup::HOME;
use subwarden_sdk::v0_2::logs::{Json, name};
use subwarden_sdk::v0_2::{ClientMode, ConsentSign, Prompt, PromptOrigin, TypedCommand, skills};

use crate::roles;

/// The folders that hold skills and commands, from highest precedence to lowest.
const ROOTS: [&str; 6] =
    ["/project/.opencode", HOME, "/project/.agents", "/project/.claude", "/home/.agents", "/home/.claude"];

/// What the user put into a message. The text of attached files, and all else that OpenCode adds, is left out.
#[derive(Default)]
pub struct Parts {
    text: Option<String>,
    /// The roles that were picked from the interface's list.
    roles: Vec<String>,
    /// The name of a command that starts a subagent by itself.
    subtask: Option<String>,
    has_file: bool,
}

impl Parts {
    pub fn add(&mut self, part: Json) {
        match part.get("type").word() {
            "text" if !part.get("synthetic").is_true() => {
                let texts = self.text.take().into_iter().chain(part.get("text").text());
                self.text = texts.reduce(|all, more| format!("{all}\n{more}"));
            }
            "agent" => self.roles.extend(name(part.get("name"))),
            "subtask" => self.subtask = Some(name(part.get("command")).unwrap_or_default()),
            "file" => self.has_file = true,
            _ => {}
        }
    }

    /// Lets `@ROLE` count for these roles, although no file defines them.
    pub fn know_roles(&mut self, roles: &[String]) {
        self.roles.extend_from_slice(roles);
    }

    pub fn has_subtask(&self) -> bool {
        self.subtask.is_some()
    }

    /// `command` is what the user typed, if the text is a command's or a skill's. `agent` is the main agent's role.
    pub fn into_prompt(self, command: Json, agent: &str, starts_turn: bool) -> Prompt {
        let [command, arguments] = command.pick(["command", "arguments"]);
        let mut prompt = match (name(command).or(self.subtask), self.text) {
            (None, None) if !self.has_file => return Prompt::written_by(PromptOrigin::Client, String::new()),
            (None, text) => typed(&unquoted(text.unwrap_or_default()), self.roles, starts_turn),
            (Some(command), text) => {
                let line = format!("/{command} {}", unquoted(arguments.text().unwrap_or_default()));
                let mut prompt = Prompt::with_mentions(line.trim_end(), starts_turn, || roles::names().collect());
                prompt.signs.extend(text.map(|text| ConsentSign::Command(TypedCommand::with_text(&command, text))));
                prompt
            }
        };
        let plan_mode = || ConsentSign::Mode(ClientMode { name: "plan".into(), roles: vec!["explore".into()] });
        prompt.signs.extend((agent == "plan").then(plan_mode));
        prompt
    }
}

/// `picked` are the roles that OpenCode itself took for mentions. It does not for text that was pasted or piped.
pub fn typed(text: &str, picked: Vec<String>, starts_turn: bool) -> Prompt {
    let mut prompt = Prompt::with_mentions(text, starts_turn, || picked.into_iter().chain(roles::names()).collect());
    let command = |name| Some(ConsentSign::Command(TypedCommand::with_text(name, skills::read(&ROOTS, name)?)));
    prompt.signs.extend(skills::possible_names(text).into_iter().filter_map(command));
    prompt
}

/// `opencode run` puts quotes around an argument that has a space, and then adds any piped text on a new line. Quoted
/// words would not count as the user's own.
fn unquoted(text: String) -> String {
    let Some(rest) = text.strip_prefix('"') else { return text };
    let closing = rest.match_indices('"').map(|(at, _)| at).find(|&at| !rest[..at].ends_with('\\'));
    match closing.map(|at| (&rest[..at], &rest[at + 1..])) {
        Some((argument, piped)) if argument.contains(' ') && (piped.is_empty() || piped.starts_with('\n')) => {
            argument.replace("\\\"", "\"") + piped
        }
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_quotes_of_a_whole_argument_are_removed() {
        for (given, typed) in [
            (r#""+agents find \"x\"""#, r#"+agents find "x""#),
            ("\"+agents go\"\npiped", "+agents go\npiped"),
            (r#""use subagents" is what the file says"#, r#""use subagents" is what the file says"#),
            (r#""+agents""#, r#""+agents""#),
        ] {
            assert_eq!(super::unquoted(given.into()), typed);
        }
    }
}
