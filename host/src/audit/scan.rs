//! Getting the facts of every file: from the cache, or from an adapter, on all cores.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::ScopedJoinHandle;

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use subwarden_audit_document::Remark;
use subwarden_config::Config;
use subwarden_runtime::Host;
use subwarden_world::Log;

use super::Coverage;
use super::cache::{Cache, Entry, ReaderFingerprint};
use super::discover::{Found, Source, remark};
use super::worker::{Content, Worker};
use crate::terminal::warn;

/// A progress bar is shown when there are at least this many bytes to read. A shorter run would only make it flicker.
const LONG_RUN_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Audit {
        use_cache: bool,
    },
    /// The facts keep their texts, so they are never cached.
    Replay,
}

#[derive(Default)]
pub struct Scan {
    /// The models that the logs name.
    pub models: BTreeSet<String>,
    pub warnings: Vec<Remark>,
    pub skipped: Vec<Remark>,
    pub coverage: Coverage,
}

/// A file's [`Content`], serialised. Many files then take a fraction of the memory, and the cache needs that form anyway.
struct Packed<'a> {
    bytes: Cow<'a, [u8]>,
    is_cacheable: bool,
}

/// Passes the logs of each source to `add`.
///
/// # Errors
/// If the system could not run a reader. Totals that left out those files would look complete.
pub fn all(
    host: &Host,
    config: &Config,
    sources: Vec<Source>,
    purpose: Purpose,
    add: impl Fn(&mut dyn Iterator<Item = Log>) -> Result<()>,
) -> Result<Scan> {
    let gate_policy = host.registry.gate_policy();
    let gate_settings = gate_policy.map(|policy| config.json_for(&policy.manifest)).unwrap_or_default();
    let components = host.registry.clients().map(|(adapter, _)| adapter).chain(gate_policy);
    let readers =
        ReaderFingerprint::of(components.map(|component| component.source.digest()).chain([gate_settings.as_str()]));
    let use_cache = purpose == Purpose::Audit { use_cache: true };
    let open = |source: &Source| {
        (use_cache && source.root.exists()).then(|| Cache::open(&host.places.audit_cache, &source.root, readers))
    };
    let caches: Vec<_> = sources.iter().map(open).collect();
    let stored: Vec<_> = caches.iter().map(|cache| cache.as_ref().map(Cache::stored).unwrap_or_default()).collect();

    let files = sources
        .iter()
        .zip(&stored)
        .flat_map(|(source, stored)| source.files.iter().filter(|file| stored.get(file).is_none()));
    let new_worker = |progress| Worker::new(host, config, purpose == Purpose::Replay, progress);
    let mut fresh = read(&files.collect::<Vec<_>>(), new_worker)?.into_iter();

    let mut scan = Scan::default();
    for ((source, cache), stored) in sources.into_iter().zip(&caches).zip(stored) {
        let cached = |file| Some(Packed { bytes: stored.get(file)?.into(), is_cacheable: true });
        let contents: Vec<_> = source.files.iter().filter_map(|file| cached(file).or_else(|| fresh.next())).collect();
        let files = source.files.iter().zip(&contents).filter(|(_, content)| content.is_cacheable);
        let entries: Vec<_> = files.map(|(file, content)| Entry::new(file, &content.bytes)).collect();
        let is_new = |content: &Packed| content.is_cacheable && matches!(content.bytes, Cow::Owned(_));
        if let Some(cache) = cache.as_ref().filter(|_| entries.len() < stored.len() || contents.iter().any(is_new))
            && let Err(error) = cache.save(&entries)
        {
            warn(&format!("cannot keep what was read in {}: {error}", host.places.audit_cache.display()));
        }
        drop(entries);
        add(&mut source.files.into_iter().zip(contents).filter_map(|(file, content)| scan.unpack(file, &content)))?;
        scan.skipped.extend(source.skipped);
        scan.coverage.roots.push(source.root);
    }
    for remarks in [&mut scan.warnings, &mut scan.skipped] {
        remarks.sort();
        remarks.dedup();
    }
    Ok(scan)
}

impl Scan {
    fn unpack(&mut self, file: Found, content: &Packed) -> Option<Log> {
        let damaged = |error| Content::Unread(format!("what was read from it is damaged: {error}"));
        match postcard::from_bytes(&content.bytes).unwrap_or_else(damaged) {
            Content::Log { client, mut facts, .. } => {
                self.warnings.extend(facts.warnings.drain(..).map(|reason| remark(&file.path, reason)));
                for model in facts.threads.iter().flat_map(|thread| thread.models.iter().chain(&thread.model)) {
                    if !self.models.contains(model) {
                        self.models.insert(model.clone());
                    }
                }
                let path = file.path.to_string_lossy().into();
                self.coverage.logs.push(file.path);
                Some(Log { client, path, facts })
            }
            Content::NoLog(reason) | Content::Unread(reason) | Content::SystemFailure(reason) => {
                self.skipped.push(remark(&file.path, reason));
                None
            }
        }
    }
}

fn pack(file: &Found, content: &Content) -> Result<Packed<'static>> {
    if let Content::SystemFailure(reason) = content {
        bail!("cannot read {}: {reason}", file.path.display());
    }
    let bytes = postcard::to_stdvec(content)?.into_boxed_slice().into_vec();
    Ok(Packed { bytes: bytes.into(), is_cacheable: content.is_cacheable() })
}

/// The number of workers: one for each core, or fewer under a limit such as `ulimit -v`.
fn most_workers() -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    #[cfg(unix)]
    if let Some(limit) = rustix::process::getrlimit(rustix::process::Resource::As).current {
        // Bytes of address space for a worker's readers, their threads and those threads' allocator arenas.
        const ADDRESSES_PER_WORKER: u64 = 1 << 30;
        return cores.min((limit / ADDRESSES_PER_WORKER) as usize);
    }
    cores
}

/// The content of each file, in their order.
fn read<'h>(files: &[&Found], new_worker: impl Fn(ProgressBar) -> Worker<'h> + Sync) -> Result<Vec<Packed<'static>>> {
    let bytes = files.iter().map(|file| file.stamp.bytes).sum();
    // It draws nothing unless standard error is a terminal.
    let progress = if bytes >= LONG_RUN_BYTES { ProgressBar::new(bytes) } else { ProgressBar::hidden() };
    if let Ok(style) =
        ProgressStyle::with_template("Reading logs {wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left")
    {
        progress.set_style(style);
    }
    // The largest files go first, so that one core is not still reading a large file when the others are done.
    let mut queue: Vec<_> = (0..files.len()).collect();
    queue.sort_by_key(|&place| Reverse(files[place].stamp.bytes));
    let next = AtomicUsize::new(0);
    let work = || {
        let mut worker = new_worker(progress.clone());
        let places = std::iter::from_fn(|| queue.get(next.fetch_add(1, Ordering::Relaxed)));
        places.map(|&place| (place, pack(files[place], &worker.read(files[place])))).collect::<Vec<_>>()
    };
    let mut contents: Vec<_> = std::thread::scope(|scope| {
        // This thread works too, so the job is done even if the system refuses others.
        let start = |_| std::thread::Builder::new().spawn_scoped(scope, work).ok();
        let others: Vec<_> = (1..most_workers().min(files.len())).map_while(start).collect();
        let join = |other: ScopedJoinHandle<_>| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        work().into_iter().chain(others.into_iter().flat_map(join)).collect()
    });
    progress.finish_and_clear();
    contents.sort_by_key(|&(place, _)| place);
    contents.into_iter().map(|(_, content)| content).collect()
}
