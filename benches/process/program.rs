//! A build of Subwarden that is being timed.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::session::Call;
use crate::support::{Sample, subwarden, time};

/// What a turn's three calls are called in the tables.
pub const STEPS: [&str; 3] = ["prompt", "spawn", "shell command"];

pub struct Program(PathBuf);

impl Program {
    pub fn measured() -> Self {
        Self(subwarden().into())
    }

    pub fn earlier() -> Option<Self> {
        std::env::var_os("SUBWARDEN_EARLIER").map(|path| Self(path.into()))
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.0);
        command.env_clear().args(arguments);
        command
    }

    /// An earlier build may lack an adapter.
    pub fn serves(&self, home: &Path, client: &str) -> bool {
        let listed = time(&mut self.command(&["plugin", "list"]), home, &[]).1;
        listed.contains(&format!("adapter-{client}"))
    }

    pub fn hook_command(&self, client: &str, call: &Call) -> Command {
        self.command(&["hook", "--client", client, "--event", call.event])
    }

    pub fn hook(&self, home: &Path, client: &str, call: &Call) -> (Sample, String) {
        time(&mut self.hook_command(client, call), home, &call.payload)
    }
}
