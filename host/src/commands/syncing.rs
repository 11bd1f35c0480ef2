//! What `rules sync`, `rules publish` and `roles sync` share: showing a plan, and applying it.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use subwarden_engine::text::{escape_control_chars, escape_line};
use subwarden_runtime::Host;

use super::{DOUBTFUL, GOOD, Status, print_json};
use crate::governance::edits::Planned;
use crate::reports::diagnostics::shown;

#[derive(clap::Args)]
pub struct Options {
    /// Show the changes, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Write nothing, and exit with 1 if anything would change
    #[arg(long)]
    check: bool,
    /// Keep a copy of each file that changes, in Subwarden's state folder
    #[arg(long)]
    backup: bool,
    /// Also change files that nothing marks as ours, and managed blocks that were edited
    #[arg(long)]
    apply: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    changes: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    project: &'a Path,
    path: &'a str,
    summary: &'a str,
    outcome: Outcome,
    diff: String,
    backup: Option<std::path::PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Outcome {
    Written,
    Planned,
    NeedsApply,
}

/// Shows or applies `plans`, which hold the validated edits under each root.
pub fn execute(host: &Host, options: &Options, plans: &[(impl AsRef<Path>, Vec<Planned>)]) -> Result<Status> {
    let outcome = |planned: &Planned| match planned.needs_consent && !options.apply {
        true => Outcome::NeedsApply,
        false if options.dry_run || options.check => Outcome::Planned,
        false => Outcome::Written,
    };
    let all = || plans.iter().flat_map(|(root, plan)| plan.iter().map(move |planned| (root.as_ref(), planned)));
    all()
        .filter(|(_, planned)| outcome(planned) == Outcome::Written)
        .try_for_each(|(_, planned)| planned.change.verify())?;

    let mut changes = Vec::new();
    for (project, planned) in all() {
        let (change, outcome, mut backup) = (&planned.change, outcome(planned), None);
        if outcome == Outcome::Written {
            if let Some(before) = change.before.as_ref().filter(|_| options.backup) {
                backup = Some(host.storage().back_up(&change.path, before).context("cannot make a backup")?);
            }
            change.apply()?;
        }
        changes.push(Entry {
            project,
            path: &planned.path,
            summary: &planned.summary,
            outcome,
            diff: change.diff(),
            backup,
        });
    }
    let is_left =
        |entry: &Entry| entry.outcome == Outcome::NeedsApply || (options.check && entry.outcome == Outcome::Planned);
    let status = Status::of(!changes.iter().any(is_left));
    if options.json { print_json(&Report { changes }) } else { print(&changes, options.check) }?;
    Ok(status)
}

fn print(changes: &[Entry], is_brief: bool) -> Result<()> {
    let mut out = anstream::stdout().lock();
    for entry in changes.iter().filter(|entry| entry.outcome != Outcome::Written && !is_brief) {
        writeln!(out, "{}", escape_control_chars(&entry.diff.replace('\r', "")))?;
    }
    for Entry { project, path, summary, outcome, backup, .. } in changes {
        let (style, word) = match outcome {
            Outcome::Written => (GOOD, "changed"),
            Outcome::Planned => (DOUBTFUL, "would change"),
            Outcome::NeedsApply => (DOUBTFUL, "needs --apply"),
        };
        writeln!(out, "{style}{word}{style:#} {}: {}", shown(project, path), escape_line(summary))?;
        backup.iter().try_for_each(|backup| writeln!(out, "  its backup is {}", backup.display()))?;
    }
    if changes.is_empty() {
        writeln!(out, "Everything is up to date.")?;
    }
    Ok(())
}
