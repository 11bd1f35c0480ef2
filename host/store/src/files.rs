//! Writing in the user's folders: a file is replaced whole or not at all, and stays theirs even when
//! we run as root.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::Path;

use tempfile::NamedTempFile;

/// Replaces or makes a file, with the owner and permissions that it had. `target` must not be a link.
///
/// # Errors
/// If it cannot be written. It is then as it was.
pub fn replace(target: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let (folder, old) = (target.parent().ok_or(io::ErrorKind::IsADirectory)?, fs::metadata(target).ok());
    #[cfg_attr(not(unix), expect(unused_mut, reason = "only Unix has modes"))]
    let mut builder = tempfile::Builder::new();
    // A new file gets its permissions from the user's umask. A replacement starts private.
    #[cfg(unix)]
    if old.is_none() {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    // Only the error's kind is kept, since the full error names the temporary file.
    let mut file = builder.tempfile_in(folder).map_err(|error| error.kind())?;
    write(file.as_file_mut())?;
    match old {
        Some(old) => {
            set_owner(file.as_file(), &old);
            file.as_file().set_permissions(old.permissions())?;
        }
        None => inherit_folder_owner(&file),
    }
    file.as_file().sync_all()?;
    file.persist(target)?;
    Ok(())
}

/// Makes a folder and those above it, with `mode` where there are modes.
///
/// # Errors
/// If one cannot be made.
pub fn create_folders(folder: &Path, mode: u32) -> io::Result<()> {
    let missing: Vec<_> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, mode);
    #[cfg(not(unix))]
    let _ = mode;
    builder.recursive(true).create(folder)?;
    for made in missing.into_iter().rev() {
        if let Some(above) = users_folder_above(made) {
            set_folder_owner(made, &above);
        }
    }
    Ok(())
}

/// When the root user creates a file in a user's folder, that user must own it so that their hooks can change it.
pub fn inherit_folder_owner(file: &NamedTempFile) {
    users_folder_above(file.path()).iter().for_each(|folder| set_owner(file.as_file(), folder));
}

/// The folder that holds `path`, if we are root and it is someone else's.
#[cfg(unix)]
fn users_folder_above(path: &Path) -> Option<Metadata> {
    let folder = path.parent().filter(|_| rustix::process::geteuid().is_root())?;
    fs::metadata(folder).ok().filter(|folder| std::os::unix::fs::MetadataExt::uid(folder) != 0)
}

/// Only root may give a file away, and some file systems have no owners. The file then stays ours.
#[cfg(unix)]
fn set_owner(file: &File, like: &Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    let _ = fchown(file, Some(like.uid()), Some(like.gid())).or_else(|_| fchown(file, None, Some(like.gid())));
}

/// The user could have put a link in the new folder's place, and must not be given what it leads to.
#[cfg(unix)]
fn set_folder_owner(folder: &Path, like: &Metadata) {
    use rustix::fs::{Mode, OFlags, open};
    if let Ok(opened) = open(folder, OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty()) {
        set_owner(&opened.into(), like);
    }
}

#[cfg(not(unix))]
fn users_folder_above(_: &Path) -> Option<Metadata> {
    None
}

#[cfg(not(unix))]
fn set_owner(_: &File, _: &Metadata) {}

#[cfg(not(unix))]
fn set_folder_owner(_: &Path, _: &Metadata) {}
