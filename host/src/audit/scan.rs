//! Getting the facts of every file: from the cache, or from an adapter, on all cores.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::ScopedJoinHandle;

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use subwarden_audit_document::Remark;
use subwarden_config::Config;
use subwarden_runtime::Host;
use subwarden_world::Log;

use super::Coverage;
use super::cache::{Cache, ReaderFingerprint};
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

pub struct Scan {
    pub logs: Vec<Log>,
    pub warnings: Vec<Remark>,
    pub skipped: Vec<Remark>,
    pub coverage: Coverage,
}

/// # Errors
/// If the system could not run a reader. Totals that left out those files would look complete.
pub fn all(host: &Host, config: &Config, sources: Vec<Source>, purpose: Purpose) -> Result<Scan> {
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
    let stored: Vec<_> = caches.iter().map(|cache| cache.as_ref().map(Cache::stored)).collect();

    let files = sources.iter().zip(&stored).flat_map(|(source, stored)| {
        source.files.iter().map(move |file| (file, stored.as_ref().and_then(|stored| stored.get(file))))
    });
    let files: Vec<_> = files
        .map(|(file, entry)| (file, entry.and_then(|entry| Some((entry, postcard::from_bytes(entry.facts).ok()?)))))
        .collect();
    let unread: Vec<_> = files.iter().filter(|(_, cached)| cached.is_none()).map(|(file, _)| *file).collect();
    let mut fresh =
        read(&unread, |progress| Worker::new(host, config, purpose == Purpose::Replay, progress)).into_iter();

    let roots = sources.iter().map(|source| source.root.clone()).collect();
    let mut scan = Scan {
        logs: Vec::new(),
        warnings: Vec::new(),
        skipped: Vec::new(),
        coverage: Coverage { logs: Vec::new(), roots },
    };
    let mut files = files.into_iter();
    for ((source, cache), stored) in sources.iter().zip(&caches).zip(&stored) {
        let (mut kept, mut added) = (Vec::new(), Vec::new());
        for (file, cached) in files.by_ref().take(source.files.len()) {
            let content = match cached {
                Some((entry, content)) => {
                    kept.push(entry);
                    content
                }
                None => {
                    let content = fresh.next().expect("each unread file was read");
                    let bytes = (use_cache && content.is_cacheable()).then(|| postcard::to_stdvec(&content).ok());
                    added.extend(bytes.flatten().map(|bytes| (file, bytes)));
                    content
                }
            };
            scan.add(file, content)?;
        }
        scan.skipped.extend(source.skipped.iter().cloned());
        if let Some((cache, _)) =
            cache.as_ref().zip(stored.as_ref()).filter(|(_, stored)| !added.is_empty() || kept.len() < stored.len())
        {
            kept.extend(added.iter().map(|(file, bytes)| cache.entry(file, bytes)));
            if let Err(error) = cache.save(&kept) {
                warn(&format!("cannot keep what was read in {}: {error}", host.places.audit_cache.display()));
            }
        }
    }
    for remarks in [&mut scan.warnings, &mut scan.skipped] {
        remarks.sort();
        remarks.dedup();
    }
    Ok(scan)
}

impl Scan {
    fn add(&mut self, file: &Found, content: Content) -> Result<()> {
        match content {
            Content::Log { client, mut facts, .. } => {
                self.warnings.extend(facts.warnings.drain(..).map(|reason| remark(&file.path, reason)));
                self.logs.push(Log { client, path: file.path.to_string_lossy().into(), facts });
                self.coverage.logs.push(file.path.clone());
            }
            Content::NoLog(reason) | Content::Unread(reason) => self.skipped.push(remark(&file.path, reason)),
            Content::SystemFailure(reason) => bail!("cannot read {}: {reason}", file.path.display()),
        }
        Ok(())
    }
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
fn read<'h>(files: &[&Found], new_worker: impl Fn(ProgressBar) -> Worker<'h> + Sync) -> Vec<Content> {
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
        places.map(|&place| (place, worker.read(files[place]))).collect::<Vec<_>>()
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
