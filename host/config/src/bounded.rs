//! Reading a whole file that someone else chose: never a pipe, which would block, and never past a size.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use cap_std::ambient_authority;
use cap_std::fs::Dir;

/// The size limit, in bytes, for a file that is read on every hook call.
pub const MAX_TEXT_BYTES: u64 = 1 << 20;

/// None if it does not exist.
pub fn read(path: &Path, most: u64) -> io::Result<Option<Vec<u8>>> {
    whole(path.metadata().map(|found| (found.is_file(), found.len())), || File::open(path), most)
}

/// Like [`read`], but does not follow a link out of `root`.
pub fn read_within(root: &Path, path: &Path, most: u64) -> io::Result<Option<Vec<u8>>> {
    match Dir::open_ambient_dir(root, ambient_authority()) {
        Ok(root) => whole(
            root.metadata(path).map(|found| (found.is_file(), found.len())),
            || Ok(root.open(path)?.into_std()),
            most,
        ),
        Err(error) => absent(error),
    }
}

/// `found` says whether it is a regular file, and how long.
fn whole(
    found: io::Result<(bool, u64)>,
    open: impl FnOnce() -> io::Result<File>,
    most: u64,
) -> io::Result<Option<Vec<u8>>> {
    match found {
        Err(error) => absent(error),
        Ok((false, _)) => Err(io::Error::other("it is not a regular file")),
        Ok((_, length)) if length > most => Err(io::Error::other(format!("it is larger than {} MiB", most >> 20))),
        Ok((_, length)) => {
            let mut bytes = Vec::with_capacity(length as usize);
            open()?.take(most).read_to_end(&mut bytes)?;
            Ok(Some(bytes))
        }
    }
}

fn absent(error: io::Error) -> io::Result<Option<Vec<u8>>> {
    if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) { Ok(None) } else { Err(error) }
}
