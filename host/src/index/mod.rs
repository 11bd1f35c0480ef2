//! The index that an indexer compiles for a policy, kept until one of its sources changes.
//!
//! It is one private folder for each project, client and configuration: `catalog` for the policy,
//! and `watch` for the host.

mod sources;
mod watch;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub use sources::{Reach, Sources};
pub use watch::Care;

use crate::components::{Adapter, Component, Indexer};
use crate::config::Config;
use crate::wit::{Built, EventKind};
use crate::{Host, storage};
use watch::Watch;

const CATALOG: &str = "catalog";
const WATCH: &str = "watch";

#[derive(Default)]
pub struct Index {
    /// What the policy is given. None if no index could be kept.
    pub folder: Option<PathBuf>,
    /// The events on demand that the policy has a use for.
    pub wanted: Vec<EventKind>,
    /// What was skipped, for the user.
    pub problems: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    wanted: Vec<EventKind>,
    problems: Vec<String>,
    #[serde(borrow)]
    watch: Watch<'a>,
}

/// Whose skills and roles an index is of.
pub struct Subject<'a> {
    pub host: &'a Host,
    pub config: &'a Config,
    pub project: Option<&'a Path>,
    /// They have entered the project.
    pub adapters: &'a [&'a Adapter<'a>],
    pub deadline: Instant,
}

impl Subject<'_> {
    /// The stored index, built anew if need be. What goes wrong is among its problems.
    pub fn index(&self, care: Care) -> Index {
        let Some((indexer, policy)) = self.host.registry.indexer() else { return Index::default() };
        let settings = self.config.json_for(policy);
        let folder = self.folder(indexer, &settings);
        let stored = || {
            let bytes = fs::read(folder.join(WATCH)).ok()?;
            let Stored { wanted, problems, watch } = postcard::from_bytes(&bytes).ok()?;
            watch.holds(care).then(|| Index { folder: Some(folder.clone()), wanted, problems })
        };
        stored().unwrap_or_else(|| {
            self.rebuild(indexer, settings, &folder).unwrap_or_else(|error| Index {
                problems: vec![format!("there are no routing hints, since the index cannot be kept: {error:#}")],
                ..Index::default()
            })
        })
    }

    /// Builds an index and keeps nothing.
    ///
    /// # Errors
    /// If no indexer is installed, or it fails.
    pub fn build(&self, reach: Reach) -> Result<Built> {
        let (indexer, policy) = self.host.registry.indexer().context("no indexer is installed")?;
        self.run(indexer, self.config.json_for(policy), &Sources::of(self, reach))
    }

    fn trusts_packs(&self) -> bool {
        let trusted =
            self.project.and_then(|project| Some((project, self.host.storage().trust_in(project).ok()?.packs?)));
        trusted
            .is_some_and(|(project, trusted)| crate::project::packs(project).is_ok_and(|(_, now)| now == Some(trusted)))
    }

    fn folder(&self, indexer: &Component, settings: &str) -> PathBuf {
        let places = [self.project, Some(&self.host.places.home), Some(&self.host.places.config)];
        let homes = self.adapters.iter().map(|adapter| adapter.home.as_path());
        let paths = places
            .into_iter()
            .map(|path| path.unwrap_or(Path::new("")))
            .chain(homes)
            .map(|path| path.as_os_str().as_encoded_bytes());
        let digests = self
            .adapters
            .iter()
            .map(|adapter| adapter.component)
            .chain([indexer])
            .map(|component| component.source.digest());
        let parts = paths.chain(
            digests
                .chain([settings, env!("CARGO_PKG_VERSION"), if self.trusts_packs() { "trusted" } else { "" }])
                .map(str::as_bytes),
        );
        let key = parts.fold(Sha256::new(), |hash, part| hash.chain_update(part).chain_update([0]));
        self.host.places.index_cache.join(format!("{:.32x}", key.finalize()))
    }

    fn rebuild(&self, indexer: &Component, settings: String, folder: &Path) -> Result<Index> {
        storage::prune_cache(&self.host.places.index_cache);
        let sources = Sources::of(self, Reach::InUse);
        // Before the files are read, so that a change made meanwhile is seen next time.
        let watched = watch::survey(&sources, folder.join(CATALOG));
        let built = match self.run(indexer, settings, &sources) {
            Ok(built) => built,
            Err(error) => {
                let problems = vec![format!("there are no routing hints, since {error:#}")];
                // It was cut short, as by compiling after an upgrade, and the next call may have the time.
                if Instant::now() >= self.deadline {
                    return Ok(Index { problems, ..Index::default() });
                }
                // Any other failure is kept: it would come again, and take as long, on every prompt.
                Built { index: Vec::new(), catalog: String::new(), problems, wanted: Vec::new() }
            }
        };
        let Built { index, mut problems, wanted, .. } = built;
        problems.extend(sources.withheld.into_iter().chain(watched.misnamed()));
        storage::replace(&folder.join(CATALOG), &index).with_context(|| folder.display().to_string())?;
        let stored = Stored { wanted, problems, watch: watched.watch() };
        storage::replace(&folder.join(WATCH), &postcard::to_stdvec(&stored)?)?;
        Ok(Index { folder: Some(folder.to_owned()), wanted: stored.wanted, problems: stored.problems })
    }

    fn run(&self, indexer: &Component, settings: String, sources: &Sources) -> Result<Built> {
        let running = Indexer::start(&self.host.sandbox, indexer, sources.grants()?);
        let mut listed = sources.listed();
        for adapter in self.adapters.iter().filter(|_| sources.reach != Reach::Project) {
            let roles = adapter.roles().map(|roles| roles.installed()).transpose();
            listed.roles.extend(roles.with_context(|| adapter.component.name().to_owned())?.into_iter().flatten());
        }
        running.build(listed, settings, self.deadline).with_context(|| indexer.name().to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Places;

    #[test]
    fn a_build_that_was_given_no_time_is_tried_again() {
        let home = tempfile::tempdir().unwrap();
        let host = Host::new(Places::under(home.path())).unwrap();
        let config = host.config(None);
        let index = |deadline| {
            Subject { host: &host, config: &config, project: None, adapters: &[], deadline }.index(Care::Everything)
        };
        assert!(index(Instant::now()).problems[0].contains("deadline"));
        let later = index(Host::unhurried());
        assert_eq!((later.problems, later.folder.is_some()), (Vec::new(), true));
    }
}
