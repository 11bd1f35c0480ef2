//! What the user has agreed to in a project, as digests of the exact bytes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::{Storage, replace, version};

const FOLDER: &str = "trust";
const VERSION: u32 = 1;

/// The trusted digests. They are independent: a change to one part leaves the others trusted.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Trust {
    pub settings: Option<String>,
    pub components: Option<String>,
    pub packs: Option<String>,
    /// What the user was shown, so that the next review can show what has changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reviewed: Option<Reviewed>,
    /// The keys of publishers whose updates need no new trust. Only a repository's record has any.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub publishers: BTreeSet<String>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reviewed {
    /// The text of the project's settings.
    pub settings: String,
    /// By name.
    pub components: BTreeMap<String, ReviewedComponent>,
    /// Each file's digest, by its path.
    pub packs: BTreeMap<String, String>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ReviewedComponent {
    pub version: String,
    pub sha256: String,
    /// The key of the listed publisher who signed it.
    pub signer: Option<String>,
    /// Each power that it is granted, as its kind, its scope and its name.
    pub powers: BTreeSet<String>,
    /// The globs of the files that are withheld from it.
    pub hidden: BTreeSet<String>,
    /// By each limit's key in a manifest.
    pub limits: BTreeMap<String, u64>,
}

impl ReviewedComponent {
    /// Each way in which this grant is wider than an earlier one.
    pub fn beyond(&self, earlier: &Self) -> Vec<String> {
        let raised = self.limits.iter().filter(|&(key, limit)| Some(limit) > earlier.limits.get(key));
        (self.powers.difference(&earlier.powers).cloned())
            .chain(earlier.hidden.difference(&self.hidden).map(|glob| format!("{glob} is no longer withheld")))
            .chain(raised.map(|(key, limit)| format!("{key} = {limit}")))
            .collect()
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    schema_version: u32,
    /// The project's path, for a person who reads the file, whose name is only a hash.
    #[serde(default)]
    project: String,
    #[serde(flatten)]
    trust: Trust,
}

impl Storage<'_> {
    /// A damaged record trusts nothing.
    ///
    /// # Errors
    /// If a newer release wrote the record.
    pub fn trust_in(&self, project: &Path) -> Result<Trust> {
        // Most users trust no project, and resolving its path takes a call for each part.
        let path = self.0.join(FOLDER).is_dir().then(|| self.trust_path(project));
        let Some((bytes, path)) = path.and_then(|path| Some((fs::read(&path).ok()?, path))) else {
            return Ok(Trust::default());
        };
        version::check_json(&bytes, VERSION)
            .with_context(|| format!("cannot use {}, this project's trust record", path.display()))?;
        Ok(serde_json::from_slice(&bytes).map(|record: Record| record.trust).unwrap_or_default())
    }

    /// # Errors
    /// If it cannot be written, or a newer release wrote the present record.
    pub fn set_trust(&self, project: &Path, trust: Trust) -> Result<()> {
        self.trust_in(project)?;
        let record = Record { schema_version: VERSION, project: project.to_string_lossy().into(), trust };
        Ok(replace(&self.trust_path(project), &serde_json::to_vec(&record)?)?)
    }

    /// Ends the trust in a publisher's key, in every repository.
    pub fn forget_publisher(&self, key: &str) -> Result<()> {
        for file in fs::read_dir(self.0.join(FOLDER)).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let record = fs::read(&file).ok().and_then(|bytes| serde_json::from_slice::<Record>(&bytes).ok());
            if let Some(mut record) = record.filter(|record| record.schema_version == VERSION)
                && record.trust.publishers.remove(key)
            {
                replace(&file, &serde_json::to_vec(&record)?)?;
            }
        }
        Ok(())
    }

    /// The record of a project within a repository is kept under a path that does not exist.
    fn trust_path(&self, project: &Path) -> PathBuf {
        self.path_for(FOLDER, "project", &fs::canonicalize(project).as_deref().unwrap_or(project).to_string_lossy())
    }
}
