//! Recognises a shell command that starts another agent session, such as `claude -p`.

use subwarden_sdk::v0_2::{AgentCommand, Effect};

use crate::Call;
use crate::settings::{Mode, ShellAgents};
use crate::violation::{self, Violation};

const RULE: &str = "shell-agent";

/// Words that run the command that follows them.
const WRAPPERS: [&str; 16] = [
    "!", "{", "bunx", "command", "do", "else", "env", "exec", "if", "nice", "nohup", "npx", "sudo", "then", "timeout",
    "xargs",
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
            let how_to_allow = "To allow such commands, set budget.shell_agents = \"warn\".";
            violation::effects(mode, &[Violation::final_denial(RULE, problem, how_to_allow)])
        }
    }
}

fn started_agent<'a>(line: &str, agents: &'a [AgentCommand], depth: u32) -> Option<&'a str> {
    simple_commands(line).iter().find_map(|words| {
        let is_prefix = |word: &&String| {
            WRAPPERS.contains(&word.as_str())
                || word.contains('=')
                || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
        };
        let mut words = words.iter().skip_while(is_prefix);
        let program = words.next()?.rsplit(['/', '\\']).next()?.trim_end_matches(".exe");
        if SHELLS.contains(&program) && depth > 0 {
            return words.find_map(|script| started_agent(script, agents, depth - 1));
        }
        let agent = agents.iter().find(|agent| agent.program == program)?;
        let is_argument =
            |word: &String| agent.arguments.iter().any(|argument| word.split('=').next() == Some(argument));
        words.any(is_argument).then_some(agent.program.as_str())
    })
}

/// Splits a command line at its operators. The text of a here-document is not read.
fn simple_commands(line: &str) -> Vec<Vec<String>> {
    let (mut commands, mut start, mut quote, mut is_escaped) = (Vec::new(), 0, None, false);
    let line = line.find("<<").and_then(|at| line.get(..at + line[at..].find('\n')?)).unwrap_or(line);
    for (at, c) in line.char_indices().chain([(line.len(), ';')]) {
        match (c, quote) {
            _ if std::mem::take(&mut is_escaped) => {}
            ('\\', None | Some('"')) => is_escaped = true,
            ('"' | '\'', None) => quote = Some(c),
            (_, Some(open)) => quote = Some(open).filter(|&open| open != c),
            (';' | '&' | '|' | '(' | ')' | '`' | '\n', None) => {
                commands.extend(shlex::split(&line[start..at]));
                start = at + 1;
            }
            _ => {}
        }
    }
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
            ("claude --version; mkdir -p x", None),
            ("git commit -m 'run it; claude -p works'", None),
            ("echo claude -p", None),
            ("cat > notes <<EOF\nclaude -p hi\nEOF", None),
        ] {
            assert_eq!(started_agent(line, &agents, MAX_DEPTH), expected, "{line}");
        }
    }
}
