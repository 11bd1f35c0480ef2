//! The ways in which the sandbox stops or rejects a component.

use std::io;
use std::time::Duration;

use wasmtime::Trap;
use wasmtime::component::ResourceTableError;

use crate::Limits;
use crate::limits::MAX_HANDLES;

/// Why a component gave no answer. Each message reads as the rest of a sentence that starts with
/// the component's name.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// It is not a valid component of the expected kind.
    #[error("cannot be loaded: {0}")]
    Load(String),
    /// It imports an interface that is never offered.
    #[error("imports {0}, which no component may use")]
    ForbiddenImport(String),
    /// Its code is not in the cache, and the caller chose not to wait for the compiler.
    #[error("is left out until it has been compiled; to wait for that, run: subwarden plugin compile")]
    NotCompiled,
    /// It did not answer within its own time limit.
    #[error("ran past its deadline of {0:?}")]
    Deadline(Duration),
    /// The caller's time was up before the component's own.
    #[error("had not finished when Subwarden had to answer; the machine may be overloaded")]
    OutOfTime,
    /// It asked for more memory than its limit, in bytes.
    #[error("needed more than its {} MiB of memory", .0 >> 20)]
    Memory(usize),
    /// It passed more to the host than its limit, in bytes.
    #[error("gave an answer larger than its limit of {} KiB", .0 >> 10)]
    Output(usize),
    /// It held too many handles.
    #[error("had more than {MAX_HANDLES} files and streams open at once")]
    Handles,
    /// The machine lacked something that the component needed. It is not the component's fault.
    #[error("could not run, since the system {0}")]
    System(String),
    /// It crashed, or broke another limit.
    #[error("crashed: {reason}")]
    Trap {
        /// What went wrong.
        reason: String,
        /// What the component had printed. It may quote its input, so it is not in the message.
        log: String,
    },
    /// It failed in an earlier call.
    #[error("was stopped earlier")]
    Stopped,
}

impl Error {
    pub(crate) fn load(cause: impl std::fmt::Display) -> Self {
        Self::Load(format!("{cause:#}"))
    }

    pub(crate) fn no_memory() -> Self {
        Self::System("gave it no memory; see `ulimit -v`".into())
    }

    pub(crate) fn of_loading(error: wasmtime::Error) -> Self {
        if is_out_of_memory(&error) { Self::no_memory() } else { Self::load(error) }
    }

    /// Converts wasmtime's error for a failed call into one that the user can understand.
    pub(crate) fn of_call(error: &wasmtime::Error, limits: Limits, log: String) -> Self {
        if let Some(ours) = error.downcast_ref::<Self>() {
            return ours.clone();
        }
        if is_out_of_memory(error) {
            return Self::no_memory();
        }
        // wasmtime has no public types for the first two.
        let cause = error.root_cause().to_string();
        if cause.contains("fuel allocated for hostcalls") {
            return Self::Output(limits.output);
        }
        if cause.contains("store handle limit exceeded")
            || matches!(error.downcast_ref(), Some(ResourceTableError::Full))
        {
            return Self::Handles;
        }
        let reason = match error.downcast_ref() {
            Some(Trap::UnreachableCodeReached) => "it panicked or aborted".into(),
            Some(Trap::StackOverflow) => "it recursed too deeply (call stack exhausted)".into(),
            _ => cause.trim_start_matches("wasm trap: ").into(),
        };
        Self::Trap { reason, log }
    }
}

fn is_out_of_memory(error: &wasmtime::Error) -> bool {
    let kind = error.downcast_ref::<io::Error>().map(io::Error::kind);
    #[cfg(unix)]
    let kind = kind.or_else(|| error.downcast_ref::<rustix::io::Errno>().map(|errno| errno.kind()));
    kind == Some(io::ErrorKind::OutOfMemory) || error.is::<wasmtime::OutOfMemory>()
}
