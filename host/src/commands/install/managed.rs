//! What `--scope managed` does beyond any other install.

use std::path::Path;

use anyhow::{Result, ensure};
use serde::Serialize;
use subwarden_runtime::{Adapter, Host};
use subwarden_world::InstallRequest;

use crate::commands::{Status, print_json};
use crate::setup;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Platform {
    Linux,
    Macos,
    Windows,
}

#[derive(Serialize)]
struct Listing<'a> {
    files: Vec<File<'a>>,
}

#[derive(Serialize)]
struct File<'a> {
    client: &'a str,
    path: String,
    content: String,
}

/// Prints the files for a device-management tool.
pub fn print(
    host: &Host,
    clients: &[&str],
    platform: Platform,
    request: impl Fn(&Adapter) -> InstallRequest,
) -> Result<Status> {
    let platform = match platform {
        Platform::Linux => "linux",
        Platform::Macos => "macos",
        Platform::Windows => "windows",
    };
    let mut files = Vec::new();
    for &client in clients {
        let adapter = Adapter::start(host, client, Host::command_deadline())?;
        let request = request(&adapter);
        let binary = &request.command.binary;
        let is_absolute = if platform == "windows" { setup::is_windows_path(binary) } else { binary.starts_with('/') };
        ensure!(is_absolute, "{binary} is no full path on {platform}; give one with --binary");
        let planned = setup::managed_files(&adapter, request, platform)?.into_iter();
        files.extend(planned.filter_map(|file| Some(File { client, path: file.path, content: file.content? })));
    }
    print_json(&Listing { files })?;
    Ok(Status::Fine)
}

/// Every user must be able to read the files, and Copilot ignores one that others can write.
pub fn create_files_for_all_users() {
    #[cfg(unix)]
    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o022));
}

/// Whether someone other than root could replace the program, or some user could not reach it.
#[cfg(unix)]
pub fn is_unfit_for_all_users(binary: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let is_fit = |part: &Path| part.metadata().is_ok_and(|it| it.uid() == 0 && it.mode() & 0o003 == 0o001);
    [Ok(binary.to_owned()), binary.canonicalize()].into_iter().flatten().any(|path| !path.ancestors().all(is_fit))
}

#[cfg(not(unix))]
pub fn is_unfit_for_all_users(_: &Path) -> bool {
    false
}
