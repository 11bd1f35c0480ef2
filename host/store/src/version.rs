//! Rejects data that a later release stored, before any more of it is read or changed.

use serde::Deserialize;

#[derive(Debug, thiserror::Error)]
#[error("it has version {found} and this Subwarden reads version {known}; upgrade Subwarden")]
pub struct TooNew {
    found: u32,
    known: u32,
}

pub fn check(found: u32, known: u32) -> Result<(), TooNew> {
    if found > known { Err(TooNew { found, known }) } else { Ok(()) }
}

/// Checks only `schemaVersion`, since a later release may have changed everything else. JSON without one passes, and
/// its reader must reject it.
pub fn check_json(json: &[u8], known: u32) -> Result<(), TooNew> {
    of_json(json).map_or(Ok(()), |found| check(found, known))
}

pub fn of_json(json: &[u8]) -> Option<u32> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Header {
        schema_version: u32,
    }
    serde_json::from_slice(json).ok().map(|Header { schema_version }| schema_version)
}
