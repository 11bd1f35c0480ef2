//! The paths of the project files that need `subwarden trust`.

use std::path::{Component, Path};

use sha2::{Digest, Sha256};

pub const SETTINGS: &str = ".subwarden/config.toml";
pub const LOCK: &str = ".subwarden/plugins.lock";
pub const PACKS: &str = ".subwarden/packs";

/// The form in which the trust record names a file's exact bytes.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// Whether a path stays below the folder that it starts from, if it has no links.
pub fn stays_inside(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_)))
}
