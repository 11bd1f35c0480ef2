//! `subwarden trust`

mod changes;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use subwarden_config::project_files;
use subwarden_engine::text::{escape_control_chars, escape_line};
use subwarden_runtime::inspection::Inspection;
use subwarden_runtime::{Component, Host, Places, project};
use subwarden_store::{Reviewed, Trust};

use super::plugin::review;
use super::{HEADING, Status, ask, project_at, warn};
use crate::open_host;

/// Review a project's settings, components and packs, and let them apply as they are now
///
/// Until then a project can only tighten your settings.
#[derive(clap::Args)]
#[command(after_help = examples!("trust", "trust --publisher platform-team", "trust --revoke"))]
pub struct Options {
    /// The project [default: the one around the working folder]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Also accept this listed publisher's later versions of these components, in any worktree, if they ask for no more
    #[arg(long, value_name = "NAME", conflicts_with = "revoke")]
    publisher: Vec<String>,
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
    let repository = project::repository(project);
    let mut shared = storage.trust_in(&repository)?;
    if options.revoke {
        storage.set_trust(project, Trust::default())?;
        if shared != Trust::default() {
            storage.set_trust(&repository, Trust::default())?;
        }
        writeln!(out, "Nothing of {name} is trusted.")?;
        return Ok(Status::Fine);
    }
    let (settings, lock) =
        (project::read_text(project, project_files::SETTINGS)?, project::read_text(project, project_files::LOCK)?);
    let components =
        lock.as_ref().map(|lock| project::components(project, lock, &host.registry)).transpose()?.unwrap_or_default();
    let (packs, packs_digest) = project::packs(project)?;
    let mut trust = Trust {
        settings: settings.as_ref().map(project_files::digest),
        components: lock.map(project_files::digest),
        packs: packs_digest,
        ..Trust::default()
    };
    ensure!(trust != Trust::default(), "{name} has no settings, components or packs under .subwarden");
    shared.publishers.extend(keys_of(&host, &options.publisher, &components)?);

    host.config(Some(project)).errors.iter().for_each(|why| warn(why));
    let text = settings.as_deref().map(|settings| String::from_utf8_lossy(settings).replace("\r\n", "\n"));
    if let Some(text) = &text {
        writeln!(
            out,
            "{HEADING}{}{HEADING:#} would apply whole, even where it loosens your own settings:",
            project_files::SETTINGS
        )?;
        escape_control_chars(text).lines().try_for_each(|line| writeln!(out, "  | {line}"))?;
    }
    let mut reviewed = Reviewed { settings: text.unwrap_or_default(), packs, ..Reviewed::default() };
    for component in &components {
        let inspection = Inspection::of(component, &host.registry)?;
        review::print_identity(&mut out, &inspection)?;
        review::print_request(&mut out, &inspection)?;
        if host.registry.has_own_copy_of(component) {
            writeln!(out, "  You have added a {} yourself, which runs in place of this one.", component.name())?;
        }
        reviewed.components.insert(component.name().into(), inspection.reviewed());
    }
    for pack in reviewed.packs.keys() {
        let pack = escape_line(pack);
        writeln!(out, "{HEADING}{pack}{HEADING:#} could add text to the model's context, and deny tool calls.")?;
    }
    if let Some(earlier) = storage.trust_in(project)?.reviewed.or(shared.reviewed.take()) {
        changes::print(&mut out, &earlier, &reviewed)?;
    }
    for publisher in host.registry.publishers.listed.iter().filter(|it| shared.publishers.contains(&it.key.to_string()))
    {
        let publisher = escape_line(&publisher.name);
        writeln!(
            out,
            "Other versions that {publisher} has signed would run unasked, in any worktree, unless they ask for more."
        )?;
    }
    if !options.yes && !ask(&mut out)? {
        writeln!(out, "Nothing was changed.")?;
        return Ok(Status::Findings);
    }
    components.iter().try_for_each(|component| host.sandbox.load(&component.source).map(drop))?;
    if !shared.publishers.is_empty() {
        storage.set_trust(&repository, Trust { reviewed: Some(reviewed.clone()), ..shared })?;
    }
    trust.reviewed = Some(reviewed);
    storage.set_trust(project, trust)?;
    writeln!(out, "{name} is trusted, until these files change.")?;
    Ok(Status::Fine)
}

/// # Errors
/// If one of the publishers is not listed, or has signed none of the components.
fn keys_of(host: &Host, names: &[String], components: &[Component]) -> Result<BTreeSet<String>> {
    let key_of = |name: &String| {
        let publisher = host.registry.publishers.listed.iter().find(|publisher| publisher.name == *name);
        let key = &publisher
            .with_context(|| format!("no publisher is named {name:?}; see subwarden plugin publisher list"))?
            .key;
        ensure!(components.iter().any(|it| key.has_signed(it)), "{name} has signed none of this project's components");
        Ok(key.to_string())
    };
    names.iter().map(key_of).collect()
}
