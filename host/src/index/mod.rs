//! The index that an indexer compiles for a policy, kept until one of its sources changes.
//!
//! It is one private folder for each project, client, configuration and scope: `catalog` for the
//! policy, and `watch` for the host. A failure is never kept, since its cause may pass.

mod sources;
mod watch;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use subwarden_config::Config;
use subwarden_runtime::{Adapter, Component, Host, Indexer};
use subwarden_world::{Built, EventKind};
use tempfile::TempDir;

use watch::Watch;

pub use sources::{IndexScope, Sources};

const CATALOG: &str = "catalog";
const WATCH: &str = "watch";

#[derive(Default)]
pub struct Index {
    /// What the policy is given. None if no index could be kept.
    pub folder: Option<PathBuf>,
    /// The on-demand events that the policy needs with this index.
    pub wanted: Vec<EventKind>,
    /// What was skipped, for the user.
    pub problems: Vec<String>,
    /// Holds `folder` for one call, where the cache cannot be written.
    _temporary: Option<TempDir>,
}

#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    wanted: Vec<EventKind>,
    problems: Vec<String>,
    #[serde(borrow)]
    watch: Watch<'a>,
}

/// The project and the clients whose skills and roles are indexed.
pub struct IndexRequest<'a> {
    pub host: &'a Host,
    pub config: &'a Config,
    pub project: Option<&'a Path>,
    /// These adapters must already have been granted access to the project.
    pub adapters: &'a [&'a Adapter<'a>],
    pub deadline: Instant,
}

impl IndexRequest<'_> {
    /// Returns the stored index, and rebuilds it if needed. Errors are listed in its `problems`.
    pub fn index(&self, scope: IndexScope) -> Index {
        let Some((indexer, policy)) = self.host.registry.indexer() else { return Index::default() };
        let settings = self.config.json_for(&policy.manifest);
        // What an added indexer may read is part of what it builds from.
        let withheld = indexer.pin.iter().flat_map(|pin| &pin.withheld);
        let folder = self.folder(indexer, &withheld.fold(settings.clone(), |key, name| key + "\n" + name), scope);
        let stored = || {
            let bytes = fs::read(folder.join(WATCH)).ok()?;
            let Stored { wanted, problems, watch } = postcard::from_bytes(&bytes).ok()?;
            watch.holds().then(|| Index { folder: Some(folder.clone()), wanted, problems, _temporary: None })
        };
        stored().unwrap_or_else(|| {
            self.rebuild(indexer, settings, scope, &folder).unwrap_or_else(|error| Index {
                problems: vec![format!("there are no routing hints or reminders for now, since {error:#}")],
                ..Index::default()
            })
        })
    }

    /// Builds an index and keeps nothing.
    ///
    /// # Errors
    /// If no indexer is installed, or it fails.
    pub fn build(&self, scope: IndexScope) -> Result<Built> {
        let (indexer, policy) = self.host.registry.indexer().context("no indexer is installed")?;
        self.run(indexer, self.config.json_for(&policy.manifest), &Sources::of(self, scope))
    }

    fn trusts_packs(&self) -> bool {
        let trusted =
            self.project.and_then(|project| Some((project, self.host.storage().trust_in(project).ok()?.packs?)));
        trusted.is_some_and(|(project, trusted)| {
            subwarden_runtime::project::packs(project).is_ok_and(|(_, now)| now == Some(trusted))
        })
    }

    fn folder(&self, indexer: &Component, settings: &str, scope: IndexScope) -> PathBuf {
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
        let trust = if self.trusts_packs() { "trusted" } else { "" };
        let scope = if scope == IndexScope::Packs { "packs" } else { "" };
        let parts = paths.chain(digests.chain([settings, env!("CARGO_PKG_VERSION"), trust, scope]).map(str::as_bytes));
        let key = parts.fold(Sha256::new(), |hash, part| hash.chain_update(part).chain_update([0]));
        self.host.places.index_cache.join(format!("{:.32x}", key.finalize()))
    }

    fn rebuild(&self, indexer: &Component, settings: String, scope: IndexScope, folder: &Path) -> Result<Index> {
        subwarden_store::prune_cache(&self.host.places.index_cache);
        let sources = Sources::of(self, scope);
        // The stamps are taken before the files are read, so that a change made meanwhile is detected next time.
        let watched = watch::survey(&sources, folder.join(CATALOG));
        let Built { index, mut problems, wanted, .. } = self.run(indexer, settings, &sources)?;
        problems.extend(sources.withheld.into_iter().chain(watched.misnamed()));
        // Index errors are reported on prompts, so leave them out of tool calls.
        problems.retain(|_| scope != IndexScope::Packs);
        let stored = Stored { wanted, problems, watch: watched.watch() };
        let watch = postcard::to_stdvec(&stored)?;
        let kept = subwarden_store::replace(&folder.join(CATALOG), &index);
        let temporary = match kept.and_then(|()| subwarden_store::replace(&folder.join(WATCH), &watch)) {
            Ok(()) => None,
            Err(error) => Some(
                tempfile::tempdir()
                    .and_then(|temporary| fs::write(temporary.path().join(CATALOG), &index).map(|()| temporary))
                    .map_err(|_| anyhow!("the index cannot be kept in {}: {}", folder.display(), error.kind()))?,
            ),
        };
        let folder = temporary.as_ref().map_or(folder, TempDir::path).to_owned();
        Ok(Index { folder: Some(folder), wanted: stored.wanted, problems: stored.problems, _temporary: temporary })
    }

    fn run(&self, indexer: &Component, settings: String, sources: &Sources) -> Result<Built> {
        let running = Indexer::start(&self.host.sandbox, indexer, sources.grants()?);
        let mut listed = sources.listed();
        for adapter in self.adapters.iter().filter(|_| sources.scope == IndexScope::InUse) {
            let roles = adapter.roles().map(|roles| roles.installed()).transpose();
            listed.roles.extend(roles.with_context(|| adapter.component.name().to_owned())?.into_iter().flatten());
        }
        running.build(listed, settings, self.deadline).map_err(|error| anyhow!("{} {error}", indexer.name()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use subwarden_runtime::Places;

    #[test]
    fn a_build_that_was_given_no_time_is_tried_again() {
        let home = tempfile::tempdir().unwrap();
        let host = crate::open_host(Places::under(home.path())).unwrap();
        let config = host.config(None);
        let index = |deadline| {
            IndexRequest { host: &host, config: &config, project: None, adapters: &[], deadline }
                .index(IndexScope::InUse)
        };
        assert!(index(Instant::now()).problems[0].contains("had not finished"));
        let later = index(Host::command_deadline());
        assert_eq!((later.problems, later.folder.is_some()), (Vec::new(), true));
    }
}
