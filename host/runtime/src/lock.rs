//! `plugins.lock`: the components that the user pinned, and the built-in ones that they turned off.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use subwarden_config::bounded::{self, MAX_TEXT_BYTES};

pub const FILE: &str = "plugins.lock";
pub const VERSION: u32 = 1;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default)]
    pub disabled: Vec<String>,
    #[serde(default, rename = "component")]
    pub pins: Vec<Pin>,
}

/// The manifest is part of the bytes, so the digest pins the grants too.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    /// The name lets the user remove an entry even when its file is missing or altered.
    pub name: Option<String>,
    /// Absolute, or from the folder of the lock file.
    pub path: PathBuf,
    pub sha256: String,
}

impl Lock {
    pub fn read(config_folder: &Path) -> Result<Self> {
        let bytes = bounded::read(&config_folder.join(FILE), MAX_TEXT_BYTES)?;
        bytes.map_or(Ok(Self::default()), |bytes| Self::parse(&bytes))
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
        ensure!(version > 0, "its version must be {VERSION}");
        subwarden_store::version::check(version, VERSION)?;
        Ok(toml::from_str(text)?)
    }
}
