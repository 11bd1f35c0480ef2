//! Where a report goes: standard output, or a file that is never a log.

use std::fs;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use subwarden_runtime::places::resolve_links;
use subwarden_store::files;

pub const STDOUT: &str = "-";

pub fn is_stdout(path: &Path) -> bool {
    path == Path::new(STDOUT)
}

/// # Errors
/// If writing there would destroy one of `inputs`, or a file that may be a log and was named by mistake.
pub fn check<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    let Some(real) = fs::canonicalize(path).ok().filter(|real| real.is_file()) else { return Ok(()) };
    let is_named_like_log = real.extension().is_some_and(|extension| extension == "jsonl" || extension == "zst");
    let file = same_file::Handle::from_path(&real).ok();
    let is_input = |input| file.is_some() && same_file::Handle::from_path(input).ok() == file;
    ensure!(
        (!is_named_like_log || is_our_json(&real)) && !inputs.into_iter().filter(|input| input.is_file()).any(is_input),
        "{} is an input or looks like a session log, so it is not overwritten; name another file for the report",
        path.display()
    );
    Ok(())
}

/// All our JSON starts with its version, and no client's log does.
pub fn is_our_json(path: &Path) -> bool {
    let mut head = Vec::new();
    let is_read = path.is_file() && fs::File::open(path).and_then(|file| file.take(32).read_to_end(&mut head)).is_ok();
    is_read && String::from_utf8_lossy(&head).contains("\"schemaVersion\"")
}

/// # Errors
/// If the file cannot be written. An earlier report is then still there.
pub fn write(path: &Path, report: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let buffered = |out: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(64 << 10, out);
        report(&mut out).and_then(|()| out.flush())
    };
    if is_stdout(path) {
        return Ok(buffered(&mut io::stdout().lock())?);
    }
    let attempt = || -> Result<()> {
        // Opening it shows whether the user may write it, which replacing it would not.
        match fs::File::options().append(true).open(path) {
            Ok(mut stream)
                if path.starts_with("/dev/fd") || path.parent() == Some(Path::new("/dev")) || !path.is_file() =>
            {
                Ok(buffered(&mut stream)?)
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
            _ => Ok(files::replace(&resolve_links(&std::path::absolute(path)?)?, |file| buffered(file))?),
        }
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}
