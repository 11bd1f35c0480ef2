//! `subwarden trust`

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use subwarden_config::project_files;
use subwarden_engine::text::{escape_control_chars, escape_line};
use subwarden_runtime::inspection::Inspection;
use subwarden_runtime::{Places, project};
use subwarden_store::Trust;

use super::plugin::review;
use super::{HEADING, Status, ask, project_at, warn};
use crate::open_host;

/// Review a project's settings, components and packs, and let them apply as they are now
///
/// Until then a project can only tighten your settings.
#[derive(clap::Args)]
#[command(after_help = examples!("trust", "trust --revoke"))]
pub struct Options {
    /// The project [default: the one around the working folder]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Do not ask
    #[arg(long)]
    yes: bool,
    /// Take the trust back
    #[arg(long, conflicts_with = "yes")]
    revoke: bool,
}

pub fn run(options: &Options) -> Result<Status> {
    let host = open_host(Places::of_user()?)?;
    let (project, storage) = (&project_at(&host, options.project.as_deref())?, host.storage());
    let (mut out, name) = (anstream::stdout().lock(), escape_line(&project.to_string_lossy()));
    if options.revoke {
        storage.set_trust(project, Trust::default())?;
        writeln!(out, "Nothing of {name} is trusted.")?;
        return Ok(Status::Fine);
    }
    let (settings, lock) =
        (project::read_text(project, project_files::SETTINGS)?, project::read_text(project, project_files::LOCK)?);
    let components =
        lock.as_ref().map(|lock| project::components(project, lock, &host.registry)).transpose()?.unwrap_or_default();
    let (packs, packs_digest) = project::packs(project)?;
    let trust = Trust {
        settings: settings.as_ref().map(project_files::digest),
        components: lock.map(project_files::digest),
        packs: packs_digest,
    };
    ensure!(trust != Trust::default(), "{name} has no settings, components or packs under .subwarden");

    host.config(Some(project)).errors.iter().for_each(|why| warn(why));
    if let Some(settings) = settings {
        writeln!(
            out,
            "{HEADING}{}{HEADING:#} would apply whole, even where it loosens your own settings:",
            project_files::SETTINGS
        )?;
        escape_control_chars(&String::from_utf8_lossy(&settings).replace("\r\n", "\n"))
            .lines()
            .try_for_each(|line| writeln!(out, "  | {line}"))?;
    }
    for component in &components {
        let inspection = Inspection::of(component, &host.registry)?;
        review::print_identity(&mut out, &inspection)?;
        review::print_request(&mut out, &inspection)?;
    }
    for pack in packs.iter().map(PathBuf::as_path).map(Path::to_string_lossy) {
        writeln!(
            out,
            "{HEADING}{}{HEADING:#} could add text to the model's context, and deny tool calls.",
            escape_line(&pack)
        )?;
    }
    if !options.yes && !ask(&mut out)? {
        writeln!(out, "Nothing was changed.")?;
        return Ok(Status::Findings);
    }
    components.iter().try_for_each(|component| host.sandbox.load(&component.source).map(drop))?;
    storage.set_trust(project, trust)?;
    writeln!(out, "{name} is trusted, until these files change.")?;
    Ok(Status::Fine)
}
