//! `subwarden rules`

use std::io::Write;
use std::path::{Path, PathBuf};

use anstyle::Style;
use anyhow::{Context, Result, ensure};
use serde_json::json;
use subwarden_audit_document::counted;

use super::{HEADING, QUIET, Status, destination, print_json, syncing, warn};
use crate::components::RuleChecker;
use crate::governance::{self, edits};
use crate::reports::diagnostics::{self, Diagnostic, shown};
use crate::reports::table::Align::{Left, Right};
use crate::reports::table::Table;
use crate::text::{inert_json, inert_line};
use crate::wit::{Checked, Finding, Problem};
use crate::{Host, Places};

/// Find stale delegation rules, and keep one policy current in each project
///
/// Example: subwarden rules check --project ../shop --project ../api
#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    action: Action,
    /// A project; it may be repeated [default: the one around the working folder]
    #[arg(long, value_name = "DIR", global = true)]
    project: Vec<PathBuf>,
    /// Your team's policy, in place of the setting rules.policy_folder
    #[arg(long, value_name = "DIR", global = true)]
    policy: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Report stale wording, and a policy that is missing, old or edited
    Check {
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Print SARIF 2.1.0, or with =FILE write it there
        #[arg(long, value_name = "FILE", num_args = 0..=1, require_equals = true, default_missing_value = destination::STDOUT)]
        sarif: Option<PathBuf>,
        /// Fail on warnings too, such as a policy that was never adopted
        #[arg(long)]
        strict: bool,
    },
    /// Bring the managed blocks up to date
    Sync(syncing::Options),
    /// List each sentence about delegation, with its class
    Inventory {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Write the manifest of your team's policy folder
    Publish {
        /// The policy's version [default: today's date]
        #[arg(long, value_name = "VERSION")]
        policy_version: Option<String>,
        #[command(flatten)]
        syncing: syncing::Options,
    },
}

pub fn run(options: &Options) -> Result<Status> {
    let host = Host::new(Places::of_user()?)?;
    let projects = super::projects(&host, &options.project)?;
    let checker = |project: &Path| {
        let mut config = host.config(Some(project)).strict()?;
        config.ignored.iter().for_each(|why| warn(why));
        let (component, role) = RuleChecker::installed(&host)?;
        if let Some(folder) = &options.policy {
            config.set_text(component, &role.policy_setting, &std::path::absolute(folder)?.to_string_lossy());
        }
        let checker = RuleChecker::start(&host, project, &config)?;
        let wanted = config.text_of(component, &role.policy_setting).unwrap_or_default();
        ensure!(
            wanted.trim().is_empty() || checker.policy_folder().is_some(),
            "the policy folder {wanted} leads out of the project"
        );
        Ok(checker)
    };
    match &options.action {
        Action::Check { json, sarif, strict } => {
            ensure!(
                !json || !sarif.as_deref().is_some_and(destination::is_stdout),
                "two reports cannot both go to standard output"
            );
            let check = |project: &PathBuf| governance::check(&checker(project)?, project);
            let results: Vec<_> = projects
                .iter()
                .map(PathBuf::as_path)
                .zip(projects.iter().map(check).collect::<Result<Vec<_>>>()?)
                .collect();
            if let Some(path) = sarif {
                let runs = results
                    .iter()
                    .map(|(project, checked)| (*project, &checked.review.findings[..], &checked.review.problems[..]));
                let sarif = diagnostics::sarif(&checker(&projects[0])?.describe()?, runs);
                destination::write(path, |out| writeln!(out, "{}", inert_json(format!("{sarif:#}"))))?;
            }
            let status = worst(
                results
                    .iter()
                    .map(|(_, checked)| Standing::of(&checked.review.findings, &checked.review.problems, *strict)),
            );
            if *json {
                print_checks_as_json(&results, status, *strict)?;
            } else if !sarif.as_deref().is_some_and(destination::is_stdout) {
                print_checks(&results, *strict)?;
            }
            Ok(status.into())
        }
        Action::Sync(syncing) => {
            let plan = |project| {
                let checker = checker(project)?;
                Ok((
                    project,
                    edits::vet(project, governance::plan_sync(&checker, project)?, |path| {
                        checker.role.may_write(path)
                    })?,
                ))
            };
            syncing::carry_out(
                &host,
                syncing,
                &projects.iter().map(PathBuf::as_path).map(plan).collect::<Result<Vec<_>>>()?,
            )
        }
        Action::Inventory { json } => {
            let list = |project: &PathBuf| governance::inventory(&checker(project)?, project);
            let (lists, problems): (Vec<_>, Vec<_>) = projects.iter().map(list).collect::<Result<_>>()?;
            for (project, problems) in projects.iter().zip(&problems) {
                diagnostics::print(&mut anstream::stderr(), project, &[], problems)?;
            }
            let all =
                projects.iter().zip(&lists).flat_map(|(project, list)| list.iter().map(move |found| (project, found)));
            if *json {
                let all = all.map(|(project, found)| json!({ "project": project.to_string_lossy(), "path": found.path, "line": found.line, "class": found.class, "text": found.text }));
                print_json(&json!({ "instructions": all.collect::<Vec<_>>() }))?;
            } else {
                let (mut out, mut table) =
                    (anstream::stdout().lock(), Table::new([(Left, HEADING), (Left, QUIET), (Left, Style::new())]));
                all.for_each(|(project, found)| {
                    table.add([
                        inert_line(&found.class),
                        format!("{}:{}", shown(project, &found.path), found.line),
                        inert_line(&found.text),
                    ])
                });
                table.print(&mut out)?;
                writeln!(
                    out,
                    "{} about delegation.",
                    counted(lists.iter().map(Vec::len).sum::<usize>() as u64, "sentence")
                )?;
            }
            Ok(if problems.iter().all(Vec::is_empty) { Status::Fine } else { Status::Failed })
        }
        Action::Publish { policy_version, syncing } => {
            let checker = checker(&projects[0])?;
            let folder = checker
                .policy_folder()
                .context("name your team's policy folder with --policy DIR, or in rules.policy_folder")?;
            ensure!(
                folder.is_dir(),
                "{} is not a folder; make it, and it will be filled with the built-in policy",
                folder.display()
            );
            let review =
                checker.publish(policy_version.clone().unwrap_or_else(|| jiff::Zoned::now().date().to_string()))?;
            syncing::carry_out(
                &host,
                syncing,
                &[(folder, edits::vet(folder, review, |path| checker.may_publish(path))?)],
            )
        }
    }
}

/// How files stand, the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Ok,
    Stale,
    /// A file could not be checked.
    Error,
}

impl Standing {
    pub fn of(findings: &[Finding], problems: &[Problem], is_strict: bool) -> Self {
        match findings.iter().any(|finding| finding.is_error || is_strict) {
            _ if !problems.is_empty() => Self::Error,
            true => Self::Stale,
            false => Self::Ok,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Stale => "stale",
            Self::Error => "error",
        }
    }
}

impl From<Standing> for Status {
    fn from(standing: Standing) -> Self {
        match standing {
            Standing::Ok => Self::Fine,
            Standing::Stale => Self::Findings,
            Standing::Error => Self::Failed,
        }
    }
}

fn worst(standings: impl Iterator<Item = Standing>) -> Standing {
    standings.max().unwrap_or(Standing::Ok)
}

fn print_checks_as_json(results: &[(&Path, Checked)], status: Standing, is_strict: bool) -> Result<()> {
    let (mut projects, mut findings, mut problems) = (Vec::new(), Vec::new(), Vec::new());
    for (project, Checked { review, policy_version, files }) in results {
        let (status, path) =
            (Standing::of(&review.findings, &review.problems, is_strict).name(), project.to_string_lossy());
        projects
            .push(json!({ "project": path, "status": status, "policyVersion": policy_version, "filesChecked": files }));
        findings.extend(review.findings.iter().map(|finding| Diagnostic::of(finding, Some(project))));
        problems.extend(
            review
                .problems
                .iter()
                .map(|problem| json!({ "project": path, "path": problem.path, "cause": problem.cause })),
        );
    }
    print_json(
        &json!({ "status": status.name(), "findings": serde_json::to_value(findings)?, "problems": problems, "projects": projects }),
    )
}

fn print_checks(results: &[(&Path, Checked)], is_strict: bool) -> Result<()> {
    let mut out = anstream::stdout().lock();
    let mut table = Table::new([Left, Left, Right, Left, Left].map(|align| (align, Style::new())));
    table.add(["Project", "Status", "Files", "Policy", "Findings"].map(String::from));
    for (project, Checked { review, policy_version, files }) in results {
        diagnostics::print(&mut out, project, &review.findings, &review.problems)?;
        let status = Standing::of(&review.findings, &review.problems, is_strict).name().into();
        table.add([
            inert_line(&project.to_string_lossy()),
            status,
            files.to_string(),
            inert_line(policy_version),
            diagnostics::tally(&review.findings),
        ]);
    }
    match results {
        [(_, Checked { review, files, .. })] => {
            writeln!(out, "{} checked: {}.", counted((*files).into(), "file"), diagnostics::tally(&review.findings))?
        }
        _ => table.print(&mut out)?,
    }
    Ok(())
}
