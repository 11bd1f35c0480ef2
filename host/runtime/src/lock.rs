//! `plugins.lock`: the components that the user pinned, the built-in ones that they turned off, and their publishers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use subwarden_config::bounded::{self, MAX_TEXT_BYTES};

use crate::publishers::{PublicKey, Signature};

pub const FILE: &str = "plugins.lock";
/// Version 2 adds publishers, and all of a pin but its name, path and digest.
pub const VERSION: u32 = 2;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default)]
    pub disabled: Vec<String>,
    #[serde(default, rename = "component")]
    pub pins: Vec<Pin>,
    /// By the name that the user gave each.
    #[serde(default)]
    pub publishers: BTreeMap<String, PublicKey>,
    /// Only a component that one of them has signed may be added.
    #[serde(default)]
    pub require_publisher: bool,
}

/// The manifest is part of the bytes, so the digest pins the grants too.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    /// The name lets the user remove an entry even when its file is missing or altered.
    pub name: Option<String>,
    /// Absolute, or from the folder of the lock file.
    pub path: PathBuf,
    pub sha256: String,
    /// The events, effects and globs that it is not granted.
    #[serde(default)]
    pub withheld: Vec<String>,
    /// The OCI artifact that it came from, with that artifact's digest.
    pub source: Option<String>,
    pub signature: Option<Signature>,
    /// The version that the latest update replaced.
    pub previous: Option<Box<Pin>>,
}

impl Lock {
    pub fn read(config_folder: &Path) -> Result<Self> {
        let bytes = bounded::read(&config_folder.join(FILE), MAX_TEXT_BYTES)?;
        bytes.map_or(Ok(Self::default()), |bytes| Self::parse(&bytes))
    }

    /// Whether it has anything that version 1 lacks. A lock that does not stays readable by older releases.
    pub fn needs_version_2(&self) -> bool {
        let is_extended = |pin: &Pin| {
            !pin.withheld.is_empty() || pin.source.is_some() || pin.signature.is_some() || pin.previous.is_some()
        };
        self.require_publisher || !self.publishers.is_empty() || self.pins.iter().any(is_extended)
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let text = str::from_utf8(bytes).ok().context("it is not UTF-8 text; save it as UTF-8")?;
        subwarden_lookalikes::parse(text, Self::from_toml, anyhow::Error::msg)
    }

    fn from_toml(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let Versioned { version } = toml::from_str(text)?;
        ensure!(version > 0, "its version must be 1 or {VERSION}");
        subwarden_store::version::check(version, VERSION)?;
        Ok(toml::from_str(text)?)
    }
}
