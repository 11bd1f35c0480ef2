//! The options that select the logs for `audit` and `simulate`.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;
use subwarden_config::Config;
use subwarden_config::prices::PriceTable;
use subwarden_runtime::{Host, Places};
use subwarden_world::Selection;

use super::{warn, when};
use crate::audit::{AuditQuery, Coverage};
use crate::open_host;

#[derive(clap::Args)]
pub struct Options {
    /// Log files or folders [default: the usual folders of every client]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The same as PATH
    #[arg(long, value_name = "PATH")]
    input: Vec<PathBuf>,
    /// Only what happened from this time on: 7d, 2026-03-01 or 2026-03-01T14:30
    #[arg(long, value_name = "WHEN", value_parser = when::start)]
    since: Option<Timestamp>,
    /// Only what happened up to this time; a date includes that day
    #[arg(long, value_name = "WHEN", value_parser = when::end)]
    until: Option<Timestamp>,
    /// Only sessions that worked in or under this folder
    #[arg(long, value_name = "DIR")]
    project: Vec<PathBuf>,
    /// Only sessions with a thread whose id starts with this
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Estimate the cost with this price table: LiteLLM's JSON, or a TOML file of your own rates
    #[arg(long, value_name = "FILE")]
    prices: Option<PathBuf>,
}

/// The host and the user's configuration. A project's does not apply, since logs span projects.
pub fn host() -> Result<(Host, Config)> {
    host_with(&[])
}

/// Like [`host`], but also loads these component files for this run.
pub fn host_with(plugins: &[PathBuf]) -> Result<(Host, Config)> {
    let mut host = open_host(Places::of_user()?)?;
    plugins.iter().try_for_each(|file| super::plugin::load_for_this_run(&mut host, file).map(drop))?;
    let config = host.config(None).strict()?;
    host.registry.problems.iter().for_each(|why| warn(why));
    Ok((host, config))
}

impl Options {
    pub fn prices_file(&self, host: &Host, config: &Config) -> Option<PathBuf> {
        self.prices.clone().or_else(|| host.prices_file(config))
    }

    pub fn query(&self, host: &Host, config: &Config) -> Result<AuditQuery> {
        ensure!(
            self.since.zip(self.until).is_none_or(|(since, until)| since < until),
            "--since must be before --until"
        );
        let milliseconds = |at: Timestamp| at.as_millisecond().try_into().unwrap_or(0);
        // A log has the path as its client saw it: with or without links, or on another machine.
        let spellings = |folder: &PathBuf| [Ok(folder.clone()), std::path::absolute(folder), folder.canonicalize()];
        let projects = self.project.iter().flat_map(spellings).flatten().map(|folder| folder.to_string_lossy().into());
        let selection = Selection {
            since: self.since.map(milliseconds),
            until: self.until.map(milliseconds),
            projects: projects.collect(),
            session: self.session.as_deref().map(|id| id.trim().to_owned()),
        };
        let prices = self.prices_file(host, config).as_deref().map(PriceTable::load).transpose()?;
        Ok(AuditQuery { paths: [&self.paths[..], &self.input].concat(), selection, changed_since: None, prices })
    }

    pub fn narrows(&self) -> bool {
        self.since.or(self.until).is_some() || self.session.is_some() || !self.project.is_empty()
    }

    /// Says why nothing was found.
    ///
    /// # Errors
    /// If the user asked for one session and it does not exist.
    pub fn explain_emptiness(&self, coverage: &Coverage) -> Result<()> {
        let roots: Vec<_> = coverage.roots.iter().take(8).map(|root| root.display().to_string()).collect();
        let roots = roots.join(", ");
        match &self.session {
            Some(id) if self.since.or(self.until).is_none() && self.project.is_empty() => {
                bail!("no session or thread in {roots} has an id that starts with {id:?}")
            }
            _ if coverage.logs.is_empty() => warn(&format!("there are no session logs in {roots}")),
            _ => warn("no session in the logs matches the options"),
        }
        Ok(())
    }
}
