//! Auditing past sessions, and replaying them:
//!
//! ```text
//! discover files -> cache, or an adapter and the gate policy (on all cores) -> classifier -> report or scripts
//! ```

mod cache;
mod discover;
mod gates;
pub mod groups;
mod replay;
mod scan;
pub mod simulation;
pub mod suggestion;
mod work;
mod worker;
mod zstandard;

use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use subwarden_audit_document::Audit;
use subwarden_config::Config;
use subwarden_config::prices::PriceTable;
use subwarden_engine::ComponentError;
use subwarden_runtime::{Classifier, Host};
use subwarden_world::{Circumstances, ModelPrice, Selection};

use scan::{Purpose, Scan};
use simulation::Simulation;

/// No client wrote logs before this.
const FIRST_LOGS: Timestamp = Timestamp::constant(1_672_531_200, 0);

/// What the user asked about.
#[derive(Default)]
pub struct AuditQuery {
    /// Files and folders. None at all stands for the clients' usual folders.
    pub paths: Vec<PathBuf>,
    pub selection: Selection,
    /// Only files written after this are read.
    pub changed_since: Option<SystemTime>,
    pub prices: Option<PriceTable>,
}

/// The files and folders that an audit covered.
#[derive(Default)]
pub struct Coverage {
    /// The files that an adapter recognised as its client's logs.
    pub logs: Vec<PathBuf>,
    /// Where they were looked for.
    pub roots: Vec<PathBuf>,
}

/// # Errors
/// If a path does not exist, or the classifier fails. A bad file is only listed as skipped.
pub fn report(host: &Host, config: &Config, query: &AuditQuery, use_cache: bool) -> Result<(Audit, Coverage)> {
    let (classifier, scan) = gather(host, config, query, Purpose::Audit { use_cache })?;
    let prices = scan.prices_in(query);
    let (offsets, now) = (offsets(&TimeZone::system()), Timestamp::now().as_millisecond().unsigned_abs());
    let known = Circumstances { offsets, tiers: config.model_tiers(), now, prices, limits: config.subagent_limits() };
    let settings = config.json_for(&classifier.component.manifest);

    // The parts wait, compressed, until the classifier is gone. Otherwise each thread would be in memory twice.
    let (name, mut parts) = (classifier.component.name(), Vec::new());
    let mut part = classifier.report(query.selection.clone(), known, settings).map(Some);
    while let Some(json) = part.map_err(|error| failed(&classifier, &error))? {
        // The copy drops the spare capacity, which is that of the uncompressed text.
        parts.push(lz4_flex::block::compress_prepend_size(json.as_bytes()).as_slice().to_owned());
        part = classifier.more();
    }
    drop(classifier);

    let mut audit = Audit { warnings: scan.warnings, skipped: scan.skipped, ..Audit::default() };
    for part in parts {
        let json = lz4_flex::block::decompress_size_prepended(&part)?;
        audit.append(serde_json::from_slice(&json).with_context(|| format!("{name} returned no audit"))?);
    }
    Ok((audit, scan.coverage))
}

/// # Errors
/// As [`report`].
pub fn simulate(host: &Host, config: &Config, query: &AuditQuery) -> Result<(Simulation, Coverage)> {
    let (classifier, scan) = gather(host, config, query, Purpose::Replay)?;
    let scripts = classifier.scripts(query.selection.clone()).map_err(|error| failed(&classifier, &error))?;
    let replayed = replay::all(host, scripts, scan.prices_in(query).as_deref())?;
    let simulation = Simulation { warnings: scan.warnings, skipped: scan.skipped, ..replayed };
    Ok((simulation, scan.coverage))
}

impl Scan {
    /// The prices of the models that the logs name.
    fn prices_in(&self, query: &AuditQuery) -> Option<Vec<ModelPrice>> {
        query.prices.as_ref().map(|table| self.models.iter().filter_map(|model| table.price_of(model)).collect())
    }
}

fn gather<'h>(host: &'h Host, config: &Config, query: &AuditQuery, purpose: Purpose) -> Result<(Classifier<'h>, Scan)> {
    let classifier = Classifier::start(host)?;
    let mut sources = discover::sources(host, &query.paths)?;
    sources.iter_mut().for_each(|source| source.files.retain(|file| file.stamp.modified >= query.changed_since));
    let add = |logs: &mut dyn Iterator<Item = _>| classifier.add(logs).map_err(|error| failed(&classifier, &error));
    let scan = scan::all(host, config, sources, purpose, add)?;
    // The allocator would keep what the scan has freed, and the classifier's memory cannot reuse that.
    #[cfg(target_env = "musl")]
    mimalloc::collect(true);
    Ok((classifier, scan))
}

fn failed(classifier: &Classifier, error: &ComponentError) -> anyhow::Error {
    let advice = if matches!(error, ComponentError::Sandbox { .. }) {
        "; if the logs are very many, audit one folder at a time"
    } else {
        ""
    };
    anyhow!("{} {error}{advice}", classifier.component.name())
}

fn offsets(zone: &TimeZone) -> Vec<(u64, i32)> {
    let changes = zone.following(FIRST_LOGS).take_while(|change| change.timestamp() < Timestamp::now());
    let changes = changes.map(|change| (change.timestamp().as_millisecond().unsigned_abs(), change.offset().seconds()));
    [(0, zone.to_offset(FIRST_LOGS).seconds())].into_iter().chain(changes).collect()
}
