//! The user's private cache of compiled components.
//!
//! An entry is native code that runs outside the sandbox's checks, so it is used only if nobody
//! else can have written it and it is still sealed. Anything else is a miss.
//!
//! An entry is wasmtime's serialised component followed by its [`Seal`].

use std::fs::{self, File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use wasmtime::Engine;
use wasmtime::component::Component;

use crate::Error;

/// How long to wait for another process that is compiling the same component, before doing it too.
const COMPILE_PATIENCE: Duration = Duration::from_secs(10);

/// Entries older than this go when a new one is written. One still in use is simply compiled again.
const MAX_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// An entry's length and modification time, as written at its end. Whatever changes the file
/// afterwards moves its time, so this finds damage as a checksum would, short of a failing disk,
/// without reading megabytes on every hook call.
#[derive(PartialEq)]
struct Seal([u8; Seal::BYTES]);

impl Seal {
    const BYTES: usize = 32;

    fn new(length: u64, modified: SystemTime) -> io::Result<Self> {
        let since_epoch = modified.duration_since(UNIX_EPOCH).map_err(io::Error::other)?;
        let mut bytes = [0; Self::BYTES];
        bytes[..16].copy_from_slice(&u128::from(length).to_le_bytes());
        bytes[16..].copy_from_slice(&since_epoch.as_nanos().to_le_bytes());
        Ok(Self(bytes))
    }

    fn append_to(mut file: &File, code_length: usize) -> io::Result<()> {
        // In the past, so that no later write has this time, and on a whole minute, which every
        // file system can store.
        let minutes = UNIX_EPOCH.elapsed().map_err(io::Error::other)?.as_secs() / 60;
        let modified = UNIX_EPOCH + Duration::from_secs(minutes.saturating_sub(1) * 60);
        file.write_all(&Self::new((code_length + Self::BYTES) as u64, modified)?.0)?;
        // The code must be on disk before the seal can hold.
        file.sync_data()?;
        file.set_modified(modified)
    }

    fn holds(mut file: File, metadata: &Metadata) -> io::Result<bool> {
        let mut stored = Self([0; Self::BYTES]);
        file.seek(SeekFrom::End(-(Self::BYTES as i64)))?;
        file.read_exact(&mut stored.0)?;
        Ok(stored == Self::new(metadata.len(), metadata.modified()?)?)
    }
}

pub(crate) struct Cache {
    folder: PathBuf,
    /// Code is only valid for the wasmtime version, settings and processor that it was made for.
    engine_key: u64,
    trouble: OnceLock<String>,
}

impl Cache {
    pub(crate) fn new(folder: PathBuf, engine: &Engine) -> Self {
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        Self { folder, engine_key: hasher.finish(), trouble: OnceLock::new() }
    }

    pub(crate) fn trouble(&self) -> Option<&str> {
        self.trouble.get().map(String::as_str)
    }

    pub(crate) fn get_or_compile(
        &self,
        engine: &Engine,
        digest: &str,
        compile: impl FnOnce() -> Result<Component, Error>,
    ) -> Result<Component, Error> {
        let entry = self.folder.join(format!("{digest}-{:016x}.cwasm", self.engine_key));
        if let Ok(component) = self.read(engine, &entry) {
            return Ok(component);
        }
        // Hooks start in bursts. Without the lock each would compile, and all would be late.
        let lock = self.lock(&entry);
        if let Ok(component) = self.read(engine, &entry) {
            return Ok(component);
        }
        let component = compile()?;
        if let Err(error) = lock.and_then(|_held| self.write(&entry, &component)) {
            self.trouble.get_or_init(|| format!("{}: {error}", self.folder.display()));
        }
        Ok(component)
    }

    fn read(&self, engine: &Engine, entry: &Path) -> wasmtime::Result<Component> {
        require_private(&fs::metadata(&self.folder)?)?;
        let metadata = fs::symlink_metadata(entry)?;
        require_private(&metadata)?;
        wasmtime::ensure!(metadata.is_file(), "not a regular file");
        wasmtime::ensure!(Seal::holds(File::open(entry)?, &metadata)?, "changed since it was written");
        // SAFETY: only this user can write the file and its folder, and the seal shows it is
        // untouched, so it is what `write` stored. Entries are replaced by rename and never changed in
        // place. Another program of the same user could forge one, but could as well replace us.
        #[expect(unsafe_code, reason = "loading native code cannot be checked by wasmtime")]
        unsafe {
            Component::deserialize_file(engine, entry)
        }
    }

    fn lock(&self, entry: &Path) -> io::Result<File> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.folder)?;
        require_private(&fs::metadata(&self.folder)?)?;
        let lock = File::create(entry.with_extension("lock"))?;
        let give_up = Instant::now() + COMPILE_PATIENCE;
        while matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock)) && Instant::now() < give_up {
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(lock)
    }

    fn write(&self, entry: &Path, component: &Component) -> io::Result<()> {
        self.prune();
        let code = component.serialize().map_err(io::Error::other)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&code)?;
        Seal::append_to(file.as_file(), code.len())?;
        file.persist(entry)?;
        Ok(())
    }

    fn prune(&self) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let age = entry.metadata().and_then(|metadata| metadata.modified()).map(|at| at.elapsed());
            if matches!(age, Ok(Ok(age)) if age > MAX_AGE) {
                // It is only a cache: what stays costs disk space and nothing else.
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

#[cfg(unix)]
fn require_private(metadata: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;
    if metadata.uid() != rustix::process::geteuid().as_raw() {
        return Err(io::Error::other("it belongs to another user"));
    }
    if metadata.mode() & 0o022 != 0 {
        return Err(io::Error::other("other users can write to it"));
    }
    Ok(())
}

/// The user's local application data is private by its default access list.
#[cfg(not(unix))]
fn require_private(_: &Metadata) -> io::Result<()> {
    Ok(())
}
