//! Notices a session that another session's shell call started. Its prompt was written by a model, not by the user.
//!
//! The environment cannot show this, because every client sets the same variables for its hooks. Two other signs do,
//! while the outer turn lasts: the outer client is an ancestor of the inner one, or the prompt was an argument of the
//! call. The second sign also holds for a process that was detached or has its own process ids.

use sha2::{Digest, Sha256};
use subwarden_engine::HOST;
use subwarden_store::{Process, ShellCalls, Storage};
use subwarden_world::{Actor, AgentCommand, Event, EventBody, Note, PromptOrigin, Verdict};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

/// Programs that may stand between a client and its hook.
const SHELLS: [&str; 9] = ["sh", "bash", "dash", "zsh", "fish", "ash", "cmd", "powershell", "pwsh"];

/// More than any real chain of processes has. A parent's id can be reused, which could otherwise close a circle.
const MAX_ANCESTORS: usize = 64;

/// Arguments that are remembered in one turn.
const MAX_ARGUMENTS: usize = 256;

pub struct Session<'a> {
    pub storage: Storage<'a>,
    pub client: &'a str,
    pub id: &'a str,
}

/// Whether the event is a shell command in which a client's program appears with arguments.
pub fn names_client(event: &Event, commands: &[AgentCommand]) -> bool {
    let is_in = |line: &str, AgentCommand { program, .. }: &AgentCommand| {
        line.match_indices(program).any(|(at, _)| line[at + program.len()..].starts_with([' ', '\t', '"', '\'']))
    };
    event.shell_command().is_some_and(|line| commands.iter().any(|command| is_in(line, command)))
}

impl Session<'_> {
    /// Records a shell call, or gives a prompt its true origin. Returns a note for the journal if it did the latter.
    pub fn track(&self, event: &mut Event, names_client: bool) -> Option<Note> {
        if let Some(line) = event.shell_command() {
            self.record(names_client.then(|| shlex::split(line)).flatten().unwrap_or_default());
        }
        match &mut event.body {
            EventBody::TurnEnded(_) | EventBody::SessionEnded => self.storage.clear_shell_calls(self.client, self.id),
            EventBody::Prompt(prompt) if prompt.origin == PromptOrigin::Human && event.actor == Actor::Root => {
                if was_started_by_one_of(&self.storage.all_shell_calls(), &prompt.text) {
                    (prompt.origin, prompt.starts_turn) = (PromptOrigin::Agent, false);
                    let message = "Another session's shell call started this one, so its prompt cannot open the gate.";
                    return Some(Note::new("prompt", Verdict::Note, HOST, "nested-session").with_message(message));
                }
                // An interrupted turn has no end of its own.
                self.storage.clear_shell_calls(self.client, self.id);
            }
            _ => {}
        }
        None
    }

    fn record(&self, arguments: Vec<String>) {
        let stored = self.storage.shell_calls(self.client, self.id);
        if stored.is_some() && arguments.is_empty() {
            return;
        }
        let mut calls =
            stored.unwrap_or_else(|| ShellCalls { client: client_and_ancestors().next(), arguments: Vec::new() });
        calls.arguments.extend(arguments.iter().map(|argument| digest(argument)));
        calls.arguments.drain(..calls.arguments.len().saturating_sub(MAX_ARGUMENTS));
        // A state folder that cannot be written is reported when the session is saved.
        let _ = self.storage.save_shell_calls(self.client, self.id, &calls);
    }
}

fn was_started_by_one_of(sessions: &[ShellCalls], prompt: &str) -> bool {
    if sessions.is_empty() {
        return false;
    }
    // One client can hold several sessions, so only the processes above it count.
    let (ancestors, prompt): (Vec<_>, _) = (client_and_ancestors().skip(1).collect(), digest(prompt));
    sessions.iter().any(|ShellCalls { client, arguments }| {
        // A client that was killed leaves its record behind.
        let is_running = |client: Process| look_up(client.id).is_some_and(|found| found.process == client);
        client.is_some_and(|client| ancestors.contains(&client) || arguments.contains(&prompt) && is_running(client))
    })
}

fn digest(argument: &str) -> String {
    format!("{:.16x}", Sha256::digest(argument.trim()))
}

/// The client that called the hook, and then the processes above it.
fn client_and_ancestors() -> impl Iterator<Item = Process> {
    let chain = std::iter::successors(look_up(std::process::id()), |child| look_up(child.parent?));
    chain.take(MAX_ANCESTORS).skip(1).skip_while(|found| found.is_shell).map(|found| found.process)
}

struct Found {
    process: Process,
    parent: Option<u32>,
    is_shell: bool,
}

fn look_up(id: u32) -> Option<Found> {
    let (mut system, pid) = (System::new().ok()?, Pid::from_u32(id));
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[pid]),
        false,
        ProcessRefreshKind::nothing().without_tasks(),
    );
    let process = system.process(pid)?;
    let name = process.name().to_string_lossy().to_lowercase();
    Some(Found {
        process: Process { id, started: process.start_time() },
        parent: process.parent().map(Pid::as_u32),
        is_shell: SHELLS.contains(&name.trim_end_matches(".exe")),
    })
}
