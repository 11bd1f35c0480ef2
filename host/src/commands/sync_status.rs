//! The overall status of a check of rules, roles or contracts.

use subwarden_world::{Finding, Problem};

use super::Status;

/// Whether the checked files are up to date. The variants are ordered from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SyncStatus {
    Ok,
    Stale,
    /// A file could not be checked.
    Error,
}

impl SyncStatus {
    pub fn of(findings: &[Finding], problems: &[Problem], is_strict: bool) -> Self {
        match findings.iter().any(|finding| finding.is_error || is_strict) {
            _ if !problems.is_empty() => Self::Error,
            true => Self::Stale,
            false => Self::Ok,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Stale => "stale",
            Self::Error => "error",
        }
    }
}

impl From<SyncStatus> for Status {
    fn from(sync_status: SyncStatus) -> Self {
        match sync_status {
            SyncStatus::Ok => Self::Fine,
            SyncStatus::Stale => Self::Findings,
            SyncStatus::Error => Self::Failed,
        }
    }
}
