//! What each session's shell has run in its present turn. A session that such a call starts finds it here.

use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::{SHELL_CALLS, Storage, replace_without_flush};

/// The start time tells a process from a later one with the same id.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pub id: u32,
    pub started: u64,
}

#[derive(Serialize, Deserialize)]
pub struct ShellCalls {
    /// The client that ran them, if the system says.
    pub client: Option<Process>,
    /// Digests of the arguments of the calls that name a client's program. One of them may be a prompt.
    pub arguments: Vec<String>,
}

impl Storage<'_> {
    pub fn shell_calls(&self, client: &str, session: &str) -> Option<ShellCalls> {
        serde_json::from_slice(&fs::read(self.path_for(SHELL_CALLS, client, session)).ok()?).ok()
    }

    pub fn all_shell_calls(&self) -> Vec<ShellCalls> {
        let files = fs::read_dir(self.0.join(SHELL_CALLS)).into_iter().flatten().flatten();
        files.filter_map(|file| serde_json::from_slice(&fs::read(file.path()).ok()?).ok()).collect()
    }

    pub fn save_shell_calls(&self, client: &str, session: &str, calls: &ShellCalls) -> io::Result<()> {
        replace_without_flush(&self.path_for(SHELL_CALLS, client, session), &serde_json::to_vec(calls)?)
    }

    pub fn clear_shell_calls(&self, client: &str, session: &str) {
        // There is usually no file.
        let _ = fs::remove_file(self.path_for(SHELL_CALLS, client, session));
    }
}
