//! Times whole processes, warm and cold, beside Node and `cat`, interleaved in one run.
//!
//! `SUBWARDEN_EARLIER` names another build to compare with, and to upgrade from. Arguments name the parts to run.

#[cfg(unix)]
mod cold;
#[cfg(unix)]
mod heavy;
#[cfg(unix)]
mod program;
#[cfg(unix)]
#[path = "../session.rs"]
mod session;
#[cfg(unix)]
mod spend;
#[cfg(unix)]
#[path = "../support/mod.rs"]
mod support;
#[cfg(unix)]
mod warm;

#[cfg(unix)]
fn main() {
    // Beside the build, because the temporary folder may be in memory, which a home is not.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (measured, earlier) = (program::Program::measured(), program::Program::earlier());
    let named: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for (name, compare) in [("warm", warm::compare as fn(_, _, _)), ("cold", cold::compare), ("spend", spend::compare)]
    {
        if named.is_empty() || named.iter().any(|wanted| wanted == name) {
            compare(folder.path(), &measured, earlier.as_ref());
        }
    }
}

#[cfg(not(unix))]
fn main() {
    eprintln!("this benchmark needs Unix, for the peak memory of a child process");
}
