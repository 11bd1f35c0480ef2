//! What the user has agreed to in a project, as digests of the exact bytes.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Storage, replace};

const FOLDER: &str = "trust";
const VERSION: u32 = 1;

/// The three parts stand alone: a change to one leaves the others trusted.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Trust {
    pub settings: Option<String>,
    pub components: Option<String>,
    pub packs: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    schema_version: u32,
    /// For a person who looks: the file's name is its hash.
    #[serde(default)]
    project: String,
    #[serde(flatten)]
    trust: Trust,
}

impl Storage<'_> {
    /// A record that cannot be read trusts nothing.
    pub fn trust_in(&self, project: &Path) -> Trust {
        let record = self.trust_record(project).filter(|record| record.schema_version == VERSION);
        record.map(|record| record.trust).unwrap_or_default()
    }

    /// # Errors
    /// If it cannot be written, or a newer release wrote the present record.
    pub fn set_trust(&self, project: &Path, trust: Trust) -> Result<()> {
        let version = self.trust_record(project).map_or(VERSION, |record| record.schema_version);
        ensure!(
            version <= VERSION,
            "its trust record has version {version} and this Subwarden reads version {VERSION}; upgrade Subwarden"
        );
        let record = Record { schema_version: VERSION, project: project.to_string_lossy().into(), trust };
        Ok(replace(&self.trust_path(project)?, &serde_json::to_vec(&record)?)?)
    }

    fn trust_record(&self, project: &Path) -> Option<Record> {
        // Most users trust no project, and resolving its path takes a call for each part.
        self.0.join(FOLDER).is_dir().then_some(())?;
        serde_json::from_slice(&fs::read(self.trust_path(project).ok()?).ok()?).ok()
    }

    fn trust_path(&self, project: &Path) -> io::Result<PathBuf> {
        Ok(self.path_for(FOLDER, "project", &fs::canonicalize(project)?.to_string_lossy()))
    }
}
