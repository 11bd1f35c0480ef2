//! Where a report goes: standard output, or a file that is never a log.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub const STDOUT: &str = "-";

pub fn is_stdout(path: &Path) -> bool {
    path == Path::new(STDOUT)
}

/// # Errors
/// If writing there would destroy one of `logs`, or a file that may be a log and was named by mistake.
pub fn check(path: &Path, may_be_lines: bool, logs: &[PathBuf]) -> Result<()> {
    let Ok(real) = fs::canonicalize(path) else { return Ok(()) };
    let is_named_like_log = real.extension().is_some_and(|extension| extension == "jsonl" || extension == "zst");
    let is_input = || logs.iter().any(|log| fs::canonicalize(log).is_ok_and(|log| log == real));
    ensure!(
        (may_be_lines || !is_named_like_log) && !is_input(),
        "{} looks like a session log, so it is not overwritten; name another file for the report",
        path.display()
    );
    Ok(())
}

/// # Errors
/// If the file cannot be written.
pub fn write(path: &Path, report: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let buffered = |out: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(64 << 10, out);
        report(&mut out).and_then(|()| out.flush())
    };
    if is_stdout(path) {
        return Ok(buffered(&mut io::stdout().lock())?);
    }
    fs::File::create(path)
        .and_then(|mut file| buffered(&mut file))
        .with_context(|| format!("cannot write {}", path.display()))
}
