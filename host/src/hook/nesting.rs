//! Notices a session that another session's shell call started. Its prompt was written by a model, not by the user.
//!
//! The environment cannot show this, because every client sets the same variables for its hooks. Two other signs do,
//! while the outer turn lasts: the outer client is an ancestor of the inner one, or the prompt was an argument of the
//! call. The second sign also holds for a process that was detached or has its own process ids.

use sha2::{Digest, Sha256};
use subwarden_engine::text::Author;
use subwarden_engine::{HOST, HookResults};
use subwarden_store::{Process, ShellCalls, Storage};
use subwarden_world::{Actor, AgentCommand, Event, EventBody, Note, Notice, PromptOrigin, Verdict};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

const RULE: &str = "nested-session";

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

/// If the event is a shell command that may start a client, returns the text from that program's name on. The budget
/// policy reads the command properly. This only spares most commands the time to load that policy.
pub fn client_command<'e>(event: &'e Event, commands: &[AgentCommand]) -> Option<&'e str> {
    let line = event.shell_command()?;
    commands.iter().find_map(|AgentCommand { program, arguments }| {
        let starts_word = |&at: &usize| !line[..at].ends_with(|c: char| c.is_alphanumeric() || c == '.');
        let rest = &line[line.match_indices(program).map(|(at, _)| at).find(starts_word)?..];
        rest.split([' ', '\t', '\n', '=']).any(|word| arguments.iter().any(|argument| argument == word)).then_some(rest)
    })
}

impl Session<'_> {
    /// Records a shell call, or gives a prompt its true origin. `arguments` are those of a command that starts a client.
    pub fn track(&self, event: &mut Event, arguments: Vec<String>, results: &mut HookResults) {
        if event.shell_command().is_some() {
            self.record(arguments);
        }
        match &mut event.body {
            // A shell call can also resume the outer session itself. The outer turn outlasts that run.
            EventBody::TurnEnded(_) | EventBody::SessionEnded if !self.is_resumed_by_own_shell() => {
                self.storage.clear_shell_calls(self.client, self.id);
            }
            EventBody::Prompt(prompt) if prompt.origin == PromptOrigin::Human && event.actor == Actor::Root => {
                if was_started_by_one_of(&self.storage.all_shell_calls(), &prompt.text) {
                    (prompt.origin, prompt.starts_turn) = (PromptOrigin::Agent, false);
                    let message = "Another session's shell call started this one, so its prompt cannot open the gate.";
                    results.notes.push(Note::new("prompt", Verdict::Warn, HOST, RULE).with_message(message));
                    return results
                        .outcome
                        .warnings
                        .push(Notice { rule: RULE.into(), text: Author::HOST.sign(message) });
                }
                // An interrupted turn has no end of its own.
                self.storage.clear_shell_calls(self.client, self.id);
            }
            _ => {}
        }
    }

    fn is_resumed_by_own_shell(&self) -> bool {
        let outer = self.storage.shell_calls(self.client, self.id).and_then(|calls| calls.client);
        is_any_above_client(outer.as_slice())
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
    let prompt = digest(prompt);
    // A client that was killed leaves its record behind.
    let is_running = |client: Process| look_up(client.id).is_some_and(|found| found.process == client);
    sessions.iter().any(|calls| calls.arguments.contains(&prompt) && calls.client.is_some_and(is_running))
        || is_any_above_client(&Vec::from_iter(sessions.iter().filter_map(|calls| calls.client)))
}

/// One client can hold several sessions, so only the processes above it count.
fn is_any_above_client(clients: &[Process]) -> bool {
    if clients.is_empty() {
        return false;
    }
    let mut chain = client_and_ancestors();
    let own = chain.next();
    // Each step up takes time and leads to an older process, so the search ends at the age of the oldest client.
    let oldest = clients.iter().filter(|&&client| Some(client) != own).map(|client| client.started).min();
    oldest.is_some_and(|oldest| {
        chain.take_while(|ancestor| ancestor.started >= oldest).any(|ancestor| clients.contains(&ancestor))
    })
}

fn digest(argument: &str) -> String {
    format!("{:.16x}", Sha256::digest(argument.trim()))
}

/// The client that called the hook, and then the processes above it.
fn client_and_ancestors() -> impl Iterator<Item = Process> {
    let mut next = Some(std::process::id());
    let chain = std::iter::from_fn(move || look_up(next.take()?).inspect(|found| next = found.parent));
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
