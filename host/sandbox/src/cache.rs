//! The user's private cache of the compiled code of added components.
//!
//! An entry is native code that runs outside the sandbox's checks, so it is used only if nobody
//! else can have written it and its checksum holds. Anything else is a miss.
//!
//! An entry is wasmtime's serialised component, followed by a CRC-32 of the entry's name and that code.

use std::fs::{self, File, Metadata, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use wasmtime::Engine;
use wasmtime::component::Component;

/// Entries older than this are removed when a new one is written. An entry that is still in use is compiled again.
const MAX_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

const CHECKSUM_BYTES: usize = size_of::<u32>();

/// The place of one component's code. It need not exist.
pub(crate) struct Entry<'a> {
    folder: &'a Path,
    name: String,
}

/// An entry that is private and whole.
pub(crate) struct VerifiedEntry(PathBuf);

impl VerifiedEntry {
    pub(crate) fn path(&self) -> &Path {
        &self.0
    }
}

impl<'a> Entry<'a> {
    pub(crate) fn new(folder: &'a Path, engine: &Engine, digest: &str) -> Self {
        // Code is only valid for the wasmtime version, settings and processor that it was made for.
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        Self { folder, name: format!("{digest}-{:016x}", hasher.finish()) }
    }

    pub(crate) fn verify(&self) -> io::Result<VerifiedEntry> {
        let path = self.path("cwasm");
        require_private(&fs::metadata(self.folder)?)?;
        let metadata = fs::symlink_metadata(&path)?;
        require_private(&metadata)?;
        let code_length = metadata.len().checked_sub(CHECKSUM_BYTES as u64).filter(|_| metadata.is_file());
        let code_length = code_length.ok_or(io::ErrorKind::InvalidData)?;

        let (mut file, mut checksum) = (File::open(&path)?, self.checksum());
        let mut code = BufReader::with_capacity(32 << 10, (&file).take(code_length));
        while let piece @ [_, ..] = code.fill_buf()? {
            checksum.update(piece);
            let length = piece.len();
            code.consume(length);
        }
        let mut stored = [0; CHECKSUM_BYTES];
        file.read_exact(&mut stored)?;
        if stored != checksum.finalize().to_le_bytes() {
            return Err(io::ErrorKind::InvalidData.into());
        }
        Ok(VerifiedEntry(path))
    }

    /// Waits for the right to compile this component, which lasts while the file is open.
    pub(crate) fn lock(&self) -> io::Result<File> {
        let lock = self.lock_file()?;
        lock.lock().map(|()| lock)
    }

    /// Whether the entry can be written, and no process is at work on it.
    pub(crate) fn needs_compiling(&self) -> bool {
        self.lock_file().is_ok_and(|lock| !matches!(lock.try_lock(), Err(TryLockError::WouldBlock)))
    }

    pub(crate) fn write(&self, component: &Component) -> io::Result<()> {
        self.prune();
        let (code, mut checksum) = (component.serialize().map_err(io::Error::other)?, self.checksum());
        checksum.update(&code);
        let mut file = tempfile::NamedTempFile::new_in(self.folder)?;
        file.as_file_mut().write_all(&code)?;
        file.as_file_mut().write_all(&checksum.finalize().to_le_bytes())?;
        file.persist(self.path("cwasm"))?;
        Ok(())
    }

    /// The checksum covers the entry's name, so that an entry is not valid under another component's name.
    fn checksum(&self) -> crc32fast::Hasher {
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(self.name.as_bytes());
        checksum
    }

    fn path(&self, extension: &str) -> PathBuf {
        self.folder.join(&self.name).with_extension(extension)
    }

    fn lock_file(&self) -> io::Result<File> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(self.folder)?;
        require_private(&fs::metadata(self.folder)?)?;
        File::create(self.path("lock"))
    }

    fn prune(&self) {
        for entry in fs::read_dir(self.folder).into_iter().flatten().flatten() {
            let age = entry.metadata().and_then(|metadata| metadata.modified()).map(|at| at.elapsed());
            if matches!(age, Ok(Ok(age)) if age > MAX_AGE) {
                // A failure is ignored, because a leftover entry only costs disk space.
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
