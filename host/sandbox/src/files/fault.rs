//! Distinguishes system failures from errors that are about the file itself.

use std::io;

use crate::Error;

/// The error that ends a guest's call if a system failure kept it from reading a file. If the guest were told that the
/// file is absent, it would give a wrong answer that might be cached.
pub(super) fn machine_fault(error: &io::Error) -> Option<Error> {
    use io::ErrorKind::{Interrupted, OutOfMemory, StaleNetworkFileHandle, TimedOut};
    let is_transient = matches!(error.kind(), Interrupted | OutOfMemory | StaleNetworkFileHandle | TimedOut);
    #[cfg(unix)]
    let is_transient = {
        use rustix::io::Errno;
        is_transient || matches!(Errno::from_io_error(error), Some(Errno::MFILE | Errno::NFILE | Errno::IO))
    };
    is_transient.then(|| Error::System(format!("failed to read a file: {error}")))
}
