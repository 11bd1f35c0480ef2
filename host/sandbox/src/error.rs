//! The ways in which the sandbox stops or refuses a component.

use std::time::Duration;

/// Why a component gave no answer. Each message reads as the rest of a sentence that starts with
/// the component's name.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// It is no valid component of the expected kind.
    #[error("cannot be loaded: {0}")]
    Load(String),
    /// It imports an interface that is never offered.
    #[error("imports {0}, which no component may use")]
    ForbiddenImport(String),
    /// It did not answer in time.
    #[error("ran past its deadline of {0:?}")]
    Deadline(Duration),
    /// It asked for more memory than its limit, in bytes.
    #[error("needed more than its {} MiB of memory", .0 >> 20)]
    Memory(usize),
    /// It crashed, or broke another limit.
    #[error("crashed: {reason}")]
    Trap {
        /// What wasmtime reported.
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
}
