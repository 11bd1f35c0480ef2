//! `subwarden generate`

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use subwarden_engine::text::escape_line;
use subwarden_runtime::places::resolve_links;
use subwarden_runtime::{Adapter, Host, Places};
use subwarden_world::{Check, HookConfig};

use super::{Status, print_json, warn};
use crate::{open_host, setup};

/// Write a client's hook configuration to a file, for you to inspect and put in place
///
/// It never changes the client's own files.
#[derive(clap::Args)]
#[command(after_help = examples!("generate --client codex --check-config"))]
pub struct Options {
    /// The client, such as codex
    #[arg(long)]
    client: String,
    /// The file to write, or - for standard output [default: ./CLIENT-hooks.generated.json]
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long)]
    force_output: bool,
    /// Write only our entries, to merge into an existing file
    #[arg(long)]
    fragment: bool,
    /// Also say whether the client's settings let hooks run
    #[arg(long)]
    check_config: bool,
    /// The home folder in which to look for the client's files
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,
    /// The path by which the client is to call us [default: this program's]
    ///
    /// A Windows path gives a configuration for Windows.
    #[arg(long, value_name = "PATH")]
    binary: Option<String>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    client: String,
    binary: String,
    /// None for standard output.
    output: Option<PathBuf>,
    fragment: bool,
    destination: PathBuf,
    manual_steps: Vec<String>,
    checks: Vec<Check>,
    warnings: Vec<String>,
    /// The generated text.
    content: String,
    /// Further files that the client needs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    other_files: Vec<OtherFile>,
}

#[derive(Serialize)]
struct OtherFile {
    /// None if nothing was written.
    output: Option<PathBuf>,
    destination: PathBuf,
    content: String,
}

pub fn run(options: &Options) -> Result<Status> {
    let mut places = Places::of_user()?;
    if let Some(home) = &options.home {
        places = places.with_client_homes_in(std::path::absolute(home)?);
    }
    let host = open_host(places)?;
    let config = host.config(None).strict()?;
    host.registry.problems.iter().for_each(|why| warn(why));
    let mut adapter = Adapter::start(&host, &options.client, Host::command_deadline())?;
    adapter.grant_setup_access(None, &config);
    let failed = || adapter.component.name().to_owned();

    let binary = setup::binary_path(options.binary.as_deref())?;
    let command = setup::hook_command(&host, &adapter, &binary, &setup::Place::User);
    let mut files = adapter.generate(command, options.fragment).with_context(failed)?.into_iter();
    let generated = files.next().with_context(|| format!("{} generated no file", failed()))?;
    let checks = if options.check_config { adapter.check_config().with_context(failed)? } else { Vec::new() };

    let destination = adapter.home.join(&generated.destination);
    let output = match &options.output {
        Some(path) if path == Path::new("-") => None,
        Some(path) => Some(std::path::absolute(path)?),
        None => Some(std::path::absolute(format!("{}-hooks.generated.json", adapter.client))?),
    };
    let place = format!("Copy or merge the generated hooks into {}.", destination.display());
    let mut manual_steps: Vec<_> = [place].into_iter().chain(generated.manual_steps).collect();
    let mut other_files = Vec::new();
    for (number, HookConfig { text, destination, manual_steps: steps }) in (2..).zip(files) {
        let destination = adapter.home.join(destination);
        // The number keeps the names apart, and keeps an adapter from naming one of the user's files.
        let name = destination.file_name().unwrap_or_default().to_string_lossy();
        let output = output.as_ref().map(|first| first.with_extension(format!("{number}.{name}")));
        manual_steps.push(match &output {
            Some(path) => format!("Copy {} to {}.", path.display(), destination.display()),
            None => format!("{} is needed too. To get it, pass --json or --output FILE.", destination.display()),
        });
        manual_steps.extend(steps);
        other_files.push(OtherFile { output, destination, content: text });
    }
    let others = other_files.iter().filter_map(|file| Some((file.output.as_ref()?, &file.content)));
    for (path, text) in output.iter().map(|path| (path, &generated.text)).chain(others) {
        let real = |path: &Path| resolve_links(path).ok();
        let own_files = adapter.role.edits.user.iter().map(|file| adapter.home.join(file));
        let (client, is_live) =
            (adapter.client, own_files.map(|file| real(&file)).any(|file| file.is_some() && file == real(path)));
        ensure!(
            !is_live,
            "{} is {client}'s own file; to merge the hooks into it, run: subwarden install --client {client}",
            path.display()
        );
        write(path, text, options.force_output)?;
    }

    let problems = checks.iter().filter(|check| check.remedy.is_some());
    let problems =
        problems.map(|check| format!("{} To fix it: {}", check.message, check.remedy.as_deref().unwrap_or_default()));
    let report = Report {
        client: adapter.client.into(),
        binary,
        output,
        fragment: options.fragment,
        destination,
        manual_steps,
        warnings: ["Your existing hooks were neither read nor changed.".to_owned()]
            .into_iter()
            .chain(problems)
            .collect(),
        checks,
        content: generated.text,
        other_files,
    };
    match (&report.output, options.json) {
        (_, true) => print_json(&report)?,
        (Some(_), false) => report.print(&mut io::stdout())?,
        (None, false) => {
            io::stdout().write_all(report.content.as_bytes())?;
            report.print(&mut io::stderr())?;
        }
    }
    Ok(Status::Fine)
}

fn write(path: &Path, text: &str, replace: bool) -> Result<()> {
    let attempt = || {
        let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(text.as_bytes())?;
        if replace { file.persist(path) } else { file.persist_noclobber(path) }.map_err(io::Error::from)
    };
    match attempt() {
        Err(_) if !replace && path.symlink_metadata().is_ok() => {
            bail!("{} exists; pass --force-output to replace it", path.display())
        }
        written => written.map(drop).with_context(|| format!("cannot write {}", path.display())),
    }
}

impl Report {
    fn print(&self, out: &mut impl Write) -> io::Result<()> {
        for path in self.output.iter().chain(self.other_files.iter().flat_map(|file| &file.output)) {
            writeln!(out, "Wrote {}", path.display())?;
        }
        for check in self.checks.iter().filter(|check| check.remedy.is_none()) {
            writeln!(out, "{}", escape_line(&check.message))?;
        }
        for warning in &self.warnings {
            writeln!(out, "Warning: {}", escape_line(warning))?;
        }
        writeln!(out, "Next:")?;
        for (number, step) in (1..).zip(&self.manual_steps) {
            writeln!(out, "  {number}. {}", escape_line(step))?;
        }
        Ok(())
    }
}
