//! Recognises a shell command that starts another agent session, such as `claude -p`.

use subwarden_sdk::v0_2::{AgentCommand, Effect};

use crate::Call;
use crate::settings::{Mode, ShellAgents};
use crate::violation::{self, Violation};

const RULE: &str = "shell-agent";

/// Words that run the command that follows them.
const WRAPPERS: [&str; 19] = [
    "!", "time", "until", "while", "{", "bunx", "command", "do", "else", "env", "exec", "if", "nice", "nohup", "npx",
    "sudo", "then", "timeout", "xargs",
];

const SHELLS: [&str; 4] = ["bash", "dash", "sh", "zsh"];

/// How many levels of `sh -c` are followed.
const MAX_DEPTH: u32 = 3;

pub fn effects(call: &Call, line: &str) -> Vec<Effect> {
    let Some(program) = started_agent(line, &call.session.agent_commands, MAX_DEPTH) else { return Vec::new() };
    let problem = format!("This command starts a separate {program} session, which this turn's budget does not count.");
    match (call.settings.shell_agents, call.settings.mode) {
        (ShellAgents::Warn, Mode::Observe) => Vec::new(),
        (ShellAgents::Warn, _) => {
            vec![Effect::warn(RULE, format!("{problem} To deny such commands, set budget.shell_agents = \"deny\"."))]
        }
        (ShellAgents::Deny, mode) => {
            let how_to_allow =
                call.settings.advice("shell_agents", "To allow such commands, set budget.shell_agents = \"warn\".");
            violation::effects(mode, &[Violation::final_denial(RULE, problem, how_to_allow)])
        }
    }
}

fn started_agent<'a>(line: &str, agents: &'a [AgentCommand], depth: u32) -> Option<&'a str> {
    let inside = |script: &str| started_agent(script, agents, depth.checked_sub(1)?);
    simple_commands(&without_documents(line)).iter().find_map(|words| {
        let is_prefix = |word: &&String| {
            WRAPPERS.contains(&word.as_str())
                || word.contains('=')
                || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
        };
        let started = || {
            let mut words = words.iter().skip_while(is_prefix);
            let path = words.next()?;
            let program = path.rsplit(['/', '\\']).next()?.trim_end_matches(".exe");
            if SHELLS.contains(&program) {
                return words.find_map(|script| inside(script));
            }
            // A package runner names the package, which starts with the program's name.
            let is_program = |name: &str| program == name || path.starts_with('@') && program.starts_with(name);
            let agent = agents.iter().find(|agent| is_program(&agent.program))?;
            let has = |arguments: &[&str]| {
                words.clone().any(|word| arguments.contains(&word.split('=').next().unwrap_or(word)))
            };
            let headless: Vec<_> = agent.arguments.iter().map(String::as_str).collect();
            (has(&headless) && !has(&["--help", "-h"])).then_some(agent.program.as_str())
        };
        started().or_else(|| words.iter().find_map(|word| inside(word.split_once("$(")?.1)))
    })
}

/// Leaves out comment lines and the text of here-documents, whose stray quotation marks would hide what follows.
fn without_documents<'a>(script: &'a str) -> String {
    let mut end_mark: Option<&str> = None;
    let is_command = |&line: &&'a str| {
        if end_mark.is_some() {
            end_mark.take_if(|mark| *mark == line.trim());
            return false;
        }
        let mark = line.split_once("<<").map(|(_, rest)| rest.trim_start_matches(['-', ' ', '\'', '"', '\\']));
        end_mark = mark
            .and_then(|mark| mark.split(|c: char| !c.is_alphanumeric() && c != '_').next())
            .filter(|mark| !mark.is_empty());
        !line.trim_start().starts_with('#')
    };
    script.lines().filter(is_command).collect::<Vec<_>>().join("\n")
}

/// Splits a command line at its operators.
fn simple_commands(line: &str) -> Vec<Vec<String>> {
    let (mut commands, mut start, mut quote, mut is_escaped) = (Vec::new(), 0, None, false);
    let words =
        |command: &str| shlex::split(command).unwrap_or_else(|| command.split_whitespace().map(Into::into).collect());
    for (at, c) in line.char_indices() {
        match (c, quote) {
            _ if std::mem::take(&mut is_escaped) => {}
            ('\\', None | Some('"')) => is_escaped = true,
            ('"' | '\'', None) => quote = Some(c),
            (_, Some(open)) => quote = Some(open).filter(|&open| open != c),
            (';' | '&' | '|' | '(' | ')' | '`' | '\n', None) => {
                commands.push(words(&line[start..at]));
                start = at + 1;
            }
            _ => {}
        }
    }
    commands.push(words(&line[start..]));
    commands
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_command_that_runs_an_agent_counts() {
        let agent =
            |program: &str, argument: &str| AgentCommand { program: program.into(), arguments: vec![argument.into()] };
        let agents = [agent("claude", "-p"), agent("codex", "exec")];
        for (line, expected) in [
            ("claude -p 'use three subagents'", Some("claude")),
            ("cd x && FOO=1 timeout 60 /usr/bin/codex --yolo exec go > out 2>&1 &", Some("codex")),
            ("cat task | npx -y @openai/codex exec -", Some("codex")),
            ("for f in *; do bash -lc \"claude -p $f\"; done", Some("claude")),
            ("out=$(claude -p hi)", Some("claude")),
            ("claude -p <<EOF\nit's a task\nEOF", Some("claude")),
            ("claude -p \"$(cat <<'EOF'\nit's \"x\nEOF\n)\"", Some("claude")),
            ("cat > x <<EOF\nit's\nEOF\n# let's ask\ntime claude -p hi", Some("claude")),
            ("out=\"$(npx @anthropic-ai/claude-code -p hi)\"", Some("claude")),
            ("codex exec --help", None),
            ("claude --version; mkdir -p x", None),
            ("git commit -m 'run it; claude -p works'", None),
            ("echo claude -p", None),
            ("cat > notes <<EOF\nclaude -p hi\nEOF", None),
        ] {
            assert_eq!(started_agent(line, &agents, MAX_DEPTH), expected, "{line}");
        }
    }
}
