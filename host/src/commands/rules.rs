//! `subwarden rules`

use std::io::Write;
use std::path::{Path, PathBuf};

use anstyle::Style;
use anyhow::{Context, Result, ensure};
use serde_json::json;
use subwarden_amounts::counted;
use subwarden_engine::text::{escape_json, escape_line};
use subwarden_runtime::{Host, Places, RuleChecker};
use subwarden_world::{Checked, Instruction};

use super::sync_status::SyncStatus;
use super::{HEADING, QUIET, Status, destination, print_json, syncing, warn};
use crate::governance::{self, edits};
use crate::open_host;
use crate::reports::diagnostics::{self, Diagnostic, shown};
use crate::reports::table::Align::{Left, Right};
use crate::reports::table::Table;

/// Find stale delegation rules, and keep one policy current in each project
#[derive(clap::Args)]
#[command(after_help = examples!("rules check", "rules sync --dry-run"))]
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
    #[command(after_help = examples!("rules check --project ../shop --project ../api", "rules check --sarif=rules.sarif", "rules check --user"))]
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
        /// Check your own instruction files, roles, skills and commands, in place of a project's
        #[arg(long, conflicts_with_all = ["project", "policy"])]
        user: bool,
    },
    /// Bring the managed blocks up to date
    #[command(after_help = examples!("rules sync --dry-run", "rules sync --apply --backup"))]
    Sync(syncing::Options),
    /// List each sentence about delegation, with its class
    #[command(after_help = examples!("rules inventory"))]
    Inventory {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Write the manifest of your team's policy folder
    #[command(after_help = examples!("rules publish --policy ../agent-policy"))]
    Publish {
        /// The policy's version [default: today's date]
        #[arg(long, value_name = "VERSION")]
        policy_version: Option<String>,
        #[command(flatten)]
        syncing: syncing::Options,
    },
}

pub fn run(options: &Options) -> Result<Status> {
    let host = open_host(Places::of_user()?)?;
    if let Action::Check { json, sarif, strict, user: true } = &options.action {
        let config = host.config(None).strict()?;
        let describe = || RuleChecker::start_for_user(&host, None, &config)?.describe();
        return report(&governance::check_user(&host, &config)?, describe, *json, sarif.as_deref(), *strict);
    }
    let projects = super::projects(&host, &options.project)?;
    let scope = Scope { host: &host, projects: &projects, policy: options.policy.as_deref() };
    match &options.action {
        Action::Check { json, sarif, strict, .. } => {
            let describe = || scope.checker(&projects[0])?.describe();
            report(&scope.each(governance::check)?, describe, *json, sarif.as_deref(), *strict)
        }
        Action::Sync(syncing) => scope.sync(syncing),
        Action::Inventory { json } => scope.inventory(*json),
        Action::Publish { policy_version, syncing } => {
            scope.publish(policy_version.clone().unwrap_or_else(|| jiff::Zoned::now().date().to_string()), syncing)
        }
    }
}

/// What every action works on.
struct Scope<'a> {
    host: &'a Host,
    /// Never empty.
    projects: &'a [PathBuf],
    policy: Option<&'a Path>,
}

impl Scope<'_> {
    fn checker(&self, project: &Path) -> Result<RuleChecker<'_>> {
        let mut config = self.host.config(Some(project)).strict()?;
        config.ignored.iter().for_each(|why| warn(why));
        let (component, role) = RuleChecker::installed(self.host)?;
        if let Some(folder) = self.policy {
            config.set_text(&component.manifest, &role.policy_setting, &std::path::absolute(folder)?.to_string_lossy());
        }
        let checker = RuleChecker::start(self.host, project, &config)?;
        let wanted = config.text_of(&component.manifest, &role.policy_setting).unwrap_or_default();
        ensure!(
            wanted.trim().is_empty() || checker.policy_folder().is_some(),
            "the policy folder {wanted} leads out of the project"
        );
        Ok(checker)
    }

    fn each<T>(&self, work: impl Fn(&RuleChecker, &Path) -> Result<T>) -> Result<Vec<(PathBuf, T)>> {
        self.projects.iter().map(|project| Ok((project.clone(), work(&self.checker(project)?, project)?))).collect()
    }

    fn sync(&self, options: &syncing::Options) -> Result<Status> {
        let plans = self.each(|checker, project| {
            edits::validate(project, governance::plan_sync(checker, project)?, |path| checker.role.may_write(path))
        })?;
        syncing::execute(self.host, options, &plans)
    }

    fn inventory(&self, json: bool) -> Result<Status> {
        let results = self.each(governance::inventory)?;
        for (project, (_, problems)) in &results {
            diagnostics::print(&mut anstream::stderr(), project, &[], problems)?;
        }
        let all: Vec<_> =
            results.iter().flat_map(|(project, (list, _))| list.iter().map(move |found| (project, found))).collect();
        if json {
            let entries = all.iter().map(|(project, Instruction { path, line, class, text })| {
                json!({ "project": project.to_string_lossy(), "path": path, "line": line, "class": class, "text": text })
            });
            print_json(&json!({ "instructions": entries.collect::<Vec<_>>() }))?;
        } else {
            let mut table = Table::new([(Left, HEADING), (Left, QUIET), (Left, Style::new())]);
            for (project, Instruction { path, line, class, text }) in &all {
                table.add([escape_line(class), format!("{}:{line}", shown(project, path)), escape_line(text)]);
            }
            let mut out = anstream::stdout().lock();
            table.print(&mut out)?;
            writeln!(out, "{} about delegation.", counted(all.len() as u64, "sentence"))?;
        }
        Ok(if results.iter().all(|(_, (_, problems))| problems.is_empty()) { Status::Fine } else { Status::Failed })
    }

    fn publish(&self, version: String, options: &syncing::Options) -> Result<Status> {
        let checker = self.checker(&self.projects[0])?;
        let folder = checker
            .policy_folder()
            .context("name your team's policy folder with --policy DIR, or in rules.policy_folder")?;
        ensure!(
            folder.is_dir(),
            "{} is not a folder; make it, and it will be filled with the built-in policy",
            folder.display()
        );
        let plan = edits::validate(folder, checker.publish(version)?, |path| checker.may_publish(path))?;
        syncing::execute(self.host, options, &[(folder, plan)])
    }
}

fn report(
    results: &[(PathBuf, Checked)],
    describe: impl FnOnce() -> Result<Vec<(String, String)>>,
    json: bool,
    sarif: Option<&Path>,
    is_strict: bool,
) -> Result<Status> {
    let prints_sarif = sarif.is_some_and(destination::is_stdout);
    ensure!(!json || !prints_sarif, "two reports cannot both go to standard output");
    let reviews = || {
        results
            .iter()
            .map(|(project, Checked { review, .. })| (project.as_path(), &review.findings[..], &review.problems[..]))
    };
    if let Some(path) = sarif {
        let sarif = diagnostics::sarif(&describe()?, reviews());
        destination::write(path, |out| writeln!(out, "{}", escape_json(format!("{sarif:#}"))))?;
    }
    let statuses = reviews().map(|(_, findings, problems)| SyncStatus::of(findings, problems, is_strict));
    let worst = statuses.max().unwrap_or(SyncStatus::Ok);
    if json {
        print_checks_as_json(results, worst, is_strict)?;
    } else if !prints_sarif {
        print_checks(results, is_strict)?;
    }
    Ok(worst.into())
}

fn print_checks_as_json(results: &[(PathBuf, Checked)], status: SyncStatus, is_strict: bool) -> Result<()> {
    let (mut projects, mut findings, mut problems) = (Vec::new(), Vec::new(), Vec::new());
    for (project, Checked { review, policy_version, files }) in results {
        let (status, path) =
            (SyncStatus::of(&review.findings, &review.problems, is_strict).name(), project.to_string_lossy());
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

fn print_checks(results: &[(PathBuf, Checked)], is_strict: bool) -> Result<()> {
    let mut out = anstream::stdout().lock();
    let mut table = Table::new([Left, Left, Right, Left, Left].map(|align| (align, Style::new())));
    table.add(["Project", "Status", "Files", "Policy", "Findings"].map(String::from));
    for (project, Checked { review, policy_version, files }) in results {
        diagnostics::print(&mut out, project, &review.findings, &review.problems)?;
        let status = SyncStatus::of(&review.findings, &review.problems, is_strict).name().into();
        table.add([
            escape_line(&project.to_string_lossy()),
            status,
            files.to_string(),
            escape_line(policy_version),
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
