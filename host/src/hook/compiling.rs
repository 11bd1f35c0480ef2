//! Added components whose compiled code is missing, as after an upgrade.
//!
//! Another process compiles them, since a hook may have to answer first and its work would be lost.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use subwarden_sandbox::{Sandbox, Source};

/// The size, in bytes, of the largest policy that a call waits for. A Rust policy is smaller and compiles within a
/// second.
const MAX_AWAITED_BYTES: usize = 2 << 20;

/// How long a call waits for such policies.
const POLICY_WAIT: Duration = Duration::from_secs(5);

/// The components that a call had to leave out.
pub struct Uncompiled<'s> {
    sandbox: &'s Sandbox,
    sources: Vec<Source>,
}

impl<'s> Uncompiled<'s> {
    /// Starts `subwarden plugin compile` for them, unless a process is at it already.
    pub fn start_compiling(sandbox: &'s Sandbox, project: Option<&Path>) -> Self {
        let sources = sandbox.take_deferred();
        if sources.iter().any(|source| sandbox.needs_compiling(source))
            && let Ok(program) = std::env::current_exe()
        {
            let mut command = Command::new(program);
            command.args(["plugin", "compile"]);
            if let Some(project) = project.filter(|project| project.is_dir()) {
                command.arg("--project").arg(project);
            }
            // The client waits until our pipes close, and may end our whole process group.
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            #[cfg(unix)]
            std::os::unix::process::CommandExt::process_group(&mut command, 0);
            // If it cannot start, the user is still told of that command.
            let _ = command.spawn();
        }
        Self { sandbox, sources }
    }

    /// Keeps only the small components, and returns the deadline for waiting for them.
    pub fn small(mut self, latest: Instant) -> (Self, Instant) {
        self.sources.retain(|source| source.bytes().len() <= MAX_AWAITED_BYTES);
        (self, latest.min(Instant::now() + POLICY_WAIT))
    }

    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    /// Waits for their code, or compiles it here if nobody else does.
    pub fn wait(self, until: Instant) {
        let (sandbox, (done, finished)) = (self.sandbox.clone(), mpsc::channel::<()>());
        // Whatever fails here fails again when the component is started, and is reported then.
        let _ = std::thread::Builder::new().spawn(move || {
            self.sources.iter().for_each(|source| drop(sandbox.load(source)));
            drop(done);
        });
        let _ = finished.recv_timeout(until.saturating_duration_since(Instant::now()));
    }
}
