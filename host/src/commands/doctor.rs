//! `subwarden doctor`

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;
use subwarden_config::manifest::Manifest;
use subwarden_config::{Config, USER_FILE};
use subwarden_engine::text::escape_line;
use subwarden_runtime::{Adapter, Host, Places};
use subwarden_world::{Check, CheckStatus, Diagnosis, EffectKind, Request};

use super::{BAD, DOUBTFUL, GOOD, HEADING, QUIET, Status, print_json};
use crate::hook::Call;
use crate::{governance, open_host, setup};

/// Check that the gate is really on
///
/// Exits 1 if a check fails. Each failure comes with its remedy.
#[derive(clap::Args)]
#[command(after_help = examples!("doctor --client codex"))]
pub struct Options {
    /// Only this client [default: all that are found]
    #[arg(long, value_delimiter = ',')]
    client: Vec<String>,
    /// Fail unless the client has called the hook, as it must have after a run in CI
    #[arg(long)]
    require_fired: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report<'a> {
    /// The status of the worst check.
    status: &'static str,
    checks: Vec<Finding<'a>>,
    /// By client, then by event.
    last_fired: BTreeMap<&'a str, BTreeMap<String, Timestamp>>,
}

#[derive(Serialize)]
struct Finding<'a> {
    /// None for Subwarden itself.
    client: Option<&'a str>,
    #[serde(flatten)]
    check: Check,
}

pub fn run(options: &Options) -> Result<Status> {
    let host = open_host(Places::of_user()?)?;
    let project = host.places.working_project()?;
    let host = project.as_deref().and_then(|project| host.within(project)).unwrap_or(host);
    let config = host.config(project.as_deref());
    let clients = setup::clients(&host, &options.client)?;

    let (mut of_clients, mut last_fired) = (Vec::new(), BTreeMap::new());
    for &client in &clients {
        let fired = host.storage().last_fired(client);
        let if_silent = if options.require_fired { CheckStatus::Failure } else { CheckStatus::Warning };
        let checks = examine(&host, client, project.as_deref(), &config, check_fired(&fired, if_silent))?;
        of_clients.extend(checks.into_iter().map(|check| Finding { client: Some(client), check }));
        last_fired.insert(client, fired);
    }
    // Only a real project is scanned, because any other folder could be a whole disk.
    let of_project = project.iter().filter(|project| Places::is_project(project)).flat_map(|project| {
        governance::health::checks(&host, project, &config).unwrap_or_else(|error| {
            vec![problem(
                CheckStatus::Warning,
                "shared_agent_rules_version",
                format!("{error:#}"),
                "subwarden rules check",
            )]
        })
    });
    let of_user = governance::health::user_checks(&host, &config).unwrap_or_else(|error| {
        let remedy = "subwarden rules check --user";
        vec![problem(CheckStatus::Warning, "legacy_user_policy_detected", format!("{error:#}"), remedy)]
    });
    let own = examine_self(&host, &config, &clients)
        .into_iter()
        .chain(of_user)
        .chain(of_project)
        .map(|check| Finding { client: None, check });
    let checks: Vec<_> = own.chain(of_clients).collect();
    let has = |status| checks.iter().any(|finding| finding.check.status == status);
    let worst =
        [CheckStatus::Failure, CheckStatus::Warning].into_iter().find(|&status| has(status)).unwrap_or(CheckStatus::Ok);

    let report = Report { status: worst.name(), checks, last_fired };
    if options.json { print_json(&report) } else { report.print() }?;
    Ok(if worst == CheckStatus::Failure { Status::Findings } else { Status::Fine })
}

fn fine(id: &str, message: impl Into<String>) -> Check {
    Check { id: id.into(), status: CheckStatus::Ok, message: message.into(), remedy: None }
}

fn problem(status: CheckStatus, id: &str, message: impl Into<String>, remedy: impl Into<String>) -> Check {
    Check { status, remedy: Some(remedy.into()), ..fine(id, message) }
}

fn examine_self(host: &Host, config: &Config, clients: &[&str]) -> Vec<Check> {
    use CheckStatus::{Failure, Warning};
    let mut checks: Vec<_> =
        (config.errors.iter().map(|why| problem(Failure, "configuration", why, "correct that file")))
            .chain(
                config
                    .ignored
                    .iter()
                    .map(|why| problem(Warning, "configuration", why, "remove that line, or trust the project")),
            )
            .chain(config.overruled.iter().map(|why| problem(Warning, "configuration", why, "remove that line")))
            .chain(
                host.registry
                    .problems
                    .iter()
                    .map(|why| problem(Failure, "components", why, "correct or remove its entry in plugins.lock")),
            )
            .collect();
    if checks.is_empty() {
        checks.push(fine("configuration", "The configuration is valid."));
    }
    for component in host.registry.all() {
        let remedy = format!("if you did not mean that, run: subwarden plugin remove {}", component.name());
        checks.extend(host.registry.control_taken_by(component).map(|why| problem(Warning, "components", why, remedy)));
    }
    if host.registry.gate_policy().is_none() {
        let remedy = enable_command(host, |manifest| manifest.may(EffectKind::SetGate))
            .unwrap_or_else(|| "subwarden plugin list".into());
        checks.push(problem(
            Failure,
            "components",
            "No component reads opt-ins, so no prompt can allow subagents.",
            remedy,
        ));
    }
    if let Some((section, key)) = config.unset_exempt_limit()
        && config.exempt_roles().is_some_and(|(.., roles)| !roles.is_empty())
    {
        let message = "Subagents with exempt roles need no opt-in, and any number of them may start in a turn.";
        let remedy = format!("set {section}.{key} = {}", subwarden_config::USUAL_EXEMPT_LIMIT);
        checks.push(problem(Warning, "exempt_roles_limit", message, remedy));
    }
    // A folder that is not there yet is made in the nearest one that is.
    let state = &host.places.state;
    checks.push(match tempfile::tempfile_in(state.ancestors().find(|folder| folder.exists()).unwrap_or(state)) {
        Ok(_) => fine("state_writable", format!("State is kept in {}.", state.display())),
        Err(error) => {
            let message = format!("Opt-ins and counts cannot be kept in {}: {}.", state.display(), error.kind());
            problem(Failure, "state_writable", message, "make that folder writable, or set XDG_STATE_HOME")
        }
    });
    if let Some(why) = host.sandbox.cache_error() {
        let message = format!("Added components are slow, since their compiled code cannot be kept in {why}.");
        checks.push(problem(Warning, "cache", message, "remove that folder, or set XDG_CACHE_HOME"));
    }
    if clients.is_empty() {
        checks.push(problem(
            Failure,
            "clients",
            "No client was found on this machine.",
            "subwarden install --client NAME",
        ));
    }
    checks
}

fn examine(host: &Host, client: &str, project: Option<&Path>, config: &Config, fired: Check) -> Result<Vec<Check>> {
    let mut adapter = Adapter::start(host, client, Host::command_deadline())?;
    adapter.grant_setup_access(project, config);
    let command = setup::hook_command(host, &adapter, &setup::binary_path(None)?, &setup::Place::User);
    let Diagnosis { mut checks, binaries, reinstall, spawn, denial_mark } =
        match adapter.diagnose(command, config.limits()) {
            Ok(diagnosis) => diagnosis,
            Err(error) => {
                let message = format!("{} {error}", adapter.component.name());
                return Ok(vec![problem(
                    CheckStatus::Failure,
                    "adapter",
                    message,
                    "correct or remove its entry in plugins.lock",
                )]);
            }
        };
    checks.extend(binaries.iter().map(|binary| check_binary(binary, &reinstall)));
    checks.push(self_test(host, client, spawn, &denial_mark)?);
    if !binaries.is_empty() {
        checks.push(fired);
        checks.extend(host.storage().other_callers(client).into_iter().filter_map(check_other_caller));
    }
    Ok(checks)
}

/// Checks the hook's binary without running it, because a project's settings could name any program.
fn check_binary(binary: &str, install: &str) -> Check {
    let path = Path::new(binary);
    let found = if path.is_absolute() { Some(path.to_owned()) } else { setup::on_path(binary).next() };
    let (status, problem_text, remedy) = match found.as_deref().map(setup::is_this_program) {
        Some(Ok(_)) if which::which(path).is_err() => (CheckStatus::Failure, "cannot be run", install),
        Some(Ok(true)) => return fine("binary", format!("The hook calls {binary}, which is this program.")),
        None if binary == setup::PROGRAM => (CheckStatus::Failure, "is not on PATH", "npm install -g subwarden"),
        None | Some(Err(_)) => (CheckStatus::Failure, "does not exist", install),
        Some(Ok(false)) => (CheckStatus::Warning, "is not the program that ran these checks", install),
    };
    problem(status, "binary", format!("The hook calls {binary}, which {problem_text}."), remedy)
}

/// Puts a spawn through the real components and the user's configuration, on scratch state.
fn self_test(host: &Host, client: &str, spawn: Request, denial_mark: &str) -> Result<Check> {
    let scratch = tempfile::tempdir()?;
    let mut places = host.places.clone();
    places.state = scratch.path().to_owned();
    let answer = Call::start(&open_host(places)?, client)?.answer(spawn);
    if answer.stdout.contains(denial_mark) {
        return Ok(fine("self_test", "A spawn that nobody asked for is denied."));
    }
    let errors: String = answer.errors.iter().map(|error| format!(" {}", error.message)).collect();
    let config = host.config(None);
    let summary_lines = host
        .registry
        .policies()
        .filter(|policy| policy.manifest.states_the_budget())
        .flat_map(|policy| config.summary_of(&policy.manifest));
    let summary: String = summary_lines.take(usize::from(errors.is_empty())).map(|line| format!(" {line}")).collect();
    let remedy = enable_command(host, Manifest::states_the_budget)
        .unwrap_or_else(|| format!("let the policies enforce, in {}", host.places.config.join(USER_FILE).display()));
    Ok(problem(
        CheckStatus::Failure,
        "self_test",
        format!("A spawn that nobody asked for is not denied.{errors}{summary}"),
        remedy,
    ))
}

/// The command that turns on a built-in component of this kind, if the user has turned one off.
fn enable_command(host: &Host, is_selected: impl Fn(&Manifest) -> bool) -> Option<String> {
    let component = host.registry.disabled.iter().find(|component| is_selected(&component.manifest))?;
    Some(format!("subwarden plugin enable {}", component.name()))
}

fn check_fired(fired: &BTreeMap<String, Timestamp>, if_silent: CheckStatus) -> Check {
    if fired.is_empty() {
        return problem(
            if_silent,
            "last_fired",
            "The client has not called the hook yet.",
            "send it a prompt, then run: subwarden doctor",
        );
    }
    let events: Vec<_> = fired.iter().map(|(event, &time)| format!("{event} {}", ago(time))).collect();
    fine("last_fired", format!("Last fired: {}.", events.join(", ")))
}

/// An editor that has not called for a week is taken to be out of use.
fn check_other_caller((caller, time): (String, Timestamp)) -> Option<Check> {
    let message = format!("{caller} called this hook {}. Its subagents are not checked.", ago(time));
    let remedy = "run the client's own command-line program for work that must stay within the budget";
    (Timestamp::now().duration_since(time).as_hours() < 7 * 24)
        .then(|| problem(CheckStatus::Warning, "other_callers", message, remedy))
}

fn ago(time: Timestamp) -> String {
    match Timestamp::now().duration_since(time).as_secs().max(0) {
        seconds @ ..120 => format!("{seconds} s ago"),
        seconds @ ..7200 => format!("{} min ago", seconds / 60),
        seconds @ ..172_800 => format!("{} h ago", seconds / 3600),
        seconds => format!("{} days ago", seconds / 86_400),
    }
}

impl Report<'_> {
    fn print(&self) -> Result<()> {
        let mut out = anstream::stdout().lock();
        for group in self.checks.chunk_by(|a, b| a.client == b.client) {
            writeln!(out, "{HEADING}{}{HEADING:#}", group[0].client.unwrap_or("subwarden"))?;
            for Finding { check, .. } in group {
                let (style, mark) = match check.status {
                    CheckStatus::Ok => (GOOD, "ok"),
                    CheckStatus::Warning => (DOUBTFUL, "warn"),
                    CheckStatus::Failure => (BAD, "FAIL"),
                };
                let (message, id) = (escape_line(&check.message), escape_line(&check.id));
                writeln!(out, "  {style}{mark:<4}{style:#}  {message} {QUIET}({id}){QUIET:#}")?;
                check
                    .remedy
                    .iter()
                    .try_for_each(|remedy| writeln!(out, "        To fix it: {}", escape_line(remedy)))?;
            }
        }
        Ok(())
    }
}
