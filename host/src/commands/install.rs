//! `subwarden install` and `subwarden uninstall`

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use subwarden_config::{USER_FILE, USUAL_EXEMPT_LIMIT};
use subwarden_engine::text::{escape_control_chars, escape_line};
use subwarden_runtime::{Adapter, Host, Places};
use subwarden_world::{CapsMode, InstallRequest};

use super::{BAD, DOUBTFUL, GOOD, HEADING, Status, confirm, warn};
use crate::open_host;
use crate::setup::{self, Change, Plan};

/// Put the hook into the settings of your coding agents
///
/// It keeps all else in those files, backs them up, and can be run again at any time.
#[derive(clap::Args)]
#[command(after_help = examples!("install --dry-run", "install --client codex --native-caps"))]
pub struct Options {
    #[command(flatten)]
    target: Target,
    /// Also set the client's own caps on subagents where they are absent, as a backstop
    #[arg(long)]
    native_caps: bool,
    /// Also replace those caps where you have set them. Uninstalling restores them
    #[arg(long)]
    force_policy: bool,
    /// Set the client's default model for subagents, unless you have set one
    #[arg(long, value_name = "MODEL", requires = "client")]
    subagent_model: Option<String>,
    /// Set the client's default reasoning effort for subagents, unless you have set one
    #[arg(long, value_name = "EFFORT", requires = "client")]
    subagent_effort: Option<String>,
    /// Let the built-in roles that a client uses in its ordinary work run without an opt-in
    #[arg(long)]
    exempt_roles: bool,
    /// Show the subagents in the client's status line, unless you have one of your own
    #[arg(long)]
    statusline: bool,
    /// The path by which clients are to call us [default: this program's]
    #[arg(long, value_name = "PATH")]
    binary: Option<String>,
}

/// Take the hook out again, and restore any caps that `install` changed
#[derive(clap::Args)]
#[command(after_help = examples!("uninstall --client codex"))]
pub struct UninstallOptions {
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args)]
struct Target {
    /// Only this client [default: all that are found]
    #[arg(long, value_delimiter = ',')]
    client: Vec<String>,
    /// Whose settings to change
    #[arg(long, value_enum, default_value_t = Scope::User)]
    scope: Scope,
    /// Show the changes as a diff, and make none
    #[arg(long)]
    dry_run: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Scope {
    /// Yours, for all projects
    User,
    /// Those of the project around the working folder
    Project,
}

pub fn run(options: &Options) -> Result<Status> {
    let (host, target) = (open_host(Places::of_user()?)?, &options.target);
    let project = target.project(&host)?;
    // A project's status line would replace each user's own.
    ensure!(!options.statusline || project.is_none(), "--statusline is for your own settings; leave out --scope");
    let config = host.config(project.as_deref()).strict()?;
    host.registry.problems.iter().for_each(|why| warn(why));
    let clients = setup::clients(&host, &target.client)?;
    let known: Vec<_> = host.registry.clients().map(|(_, role)| role.client.as_str()).collect();
    ensure!(!clients.is_empty(), "found no client on this machine; name one with --client: {}", known.join(", "));
    let binary = setup::binary_path(options.binary.as_deref())?;
    if !target.dry_run {
        host.compile_added()?;
    }

    let caps = match (options.force_policy, options.native_caps) {
        (true, _) => CapsMode::Force,
        (false, true) => CapsMode::WriteAbsent,
        (false, false) => CapsMode::Propose,
    };
    let mut harmless = Vec::new();
    let outcome = target.each(&host, &clients, |adapter| {
        let request = InstallRequest {
            command: setup::hook_command(adapter, &binary, &host.config(None)),
            scope: if project.is_some() { subwarden_world::Scope::Project } else { subwarden_world::Scope::User },
            caps,
            limits: config.limits(),
            default_model: options.subagent_model.clone(),
            default_effort: options.subagent_effort.clone(),
            memo: None,
        };
        let status_line = options.statusline.then(|| setup::status_line_command(&request.command));
        let mut plan = Plan::install(&host, adapter, project.as_deref(), request, status_line)?;
        adapter.grant_access(project.as_deref(), &config);
        let obstacles = adapter.check_config()?.into_iter().filter_map(|check| Some((check.message, check.remedy?)));
        plan.notes.extend(obstacles.map(|(message, remedy)| format!("Warning: {message} To fix it: {remedy}")));
        harmless.extend(plan.harmless_roles.iter().map(|role| (adapter.client.to_owned(), role.clone())));
        Ok(plan)
    });
    if let Some(why) = host.sandbox.cache_error() {
        warn(&format!("added components will be slow, since their compiled code cannot be kept in {why}"));
    }
    outcome?;

    let mut out = anstream::stdout().lock();
    if project.is_some() {
        writeln!(
            out,
            "These files name {}, a path on this machine. Where it is missing, the hook does nothing.\n",
            escape_line(&binary)
        )?;
    }
    if let Some(why) = setup::why_path_is_unstable(binary.as_ref()) {
        writeln!(
            out,
            "{DOUBTFUL}The hook calls {}, which {why}.{DOUBTFUL:#} If it is removed, subagents run unchecked. \
             Put the program in a folder on your PATH, and install from there.\n",
            escape_line(&binary)
        )?;
    }
    offer_exemptions(&mut out, &host, &harmless, options)?;
    if target.dry_run {
        writeln!(out, "Nothing was changed. Once installed:")?;
    }
    for line in host.registry.policies().flat_map(|policy| config.summary_of(&policy.manifest)) {
        writeln!(out, "{}", escape_line(&line))?;
    }
    writeln!(out, "To see that the gate is on, run: subwarden doctor")?;
    Ok(Status::Fine)
}

pub fn undo(UninstallOptions { target }: &UninstallOptions) -> Result<Status> {
    let host = open_host(Places::of_user()?)?;
    let project = target.project(&host)?;
    // A client that is gone may still have our entries in a project.
    let clients = match target.client.as_slice() {
        [] => host.registry.clients().map(|(_, role)| role.client.as_str()).collect(),
        named => setup::clients(&host, named)?,
    };
    target.each(&host, &clients, |adapter| Plan::uninstall(&host, adapter, project.as_deref()))?;
    if !target.dry_run {
        let Places { config, state, .. } = &host.places;
        let kept = escape_line(&format!("{} and {}", config.display(), state.display()));
        writeln!(
            io::stdout(),
            "A client that is running may call the hook until you restart it.\nYour settings, journal and backups stay in {kept}."
        )?;
    }
    Ok(Status::Fine)
}

impl Target {
    fn project(&self, host: &Host) -> Result<Option<PathBuf>> {
        if self.scope == Scope::User {
            return Ok(None);
        }
        host.places
            .working_project()?
            .context("your home folder is not a project; run this inside one, or leave out --scope")
            .map(Some)
    }

    /// Plans, and shows or applies, for each client. One that fails does not stop the others.
    fn each(&self, host: &Host, clients: &[&str], mut plan: impl FnMut(&mut Adapter) -> Result<Plan>) -> Result<()> {
        let mut out = anstream::stdout().lock();
        let mut failed = Vec::new();
        for &client in clients {
            writeln!(out, "{HEADING}{client}{HEADING:#}")?;
            let planned =
                Adapter::start(host, client, Host::command_deadline()).and_then(|mut adapter| plan(&mut adapter));
            if let Err(error) = planned.and_then(|plan| self.execute(&mut out, host, plan)) {
                warn(&format!("{error:#}"));
                failed.push(client);
            }
            writeln!(out)?;
        }
        ensure!(failed.is_empty(), "not done for {}", failed.join(", "));
        Ok(())
    }

    fn execute(&self, out: &mut impl Write, host: &Host, mut plan: Plan) -> Result<()> {
        let mut lines = std::mem::take(&mut plan.notes);
        if plan.changes.is_empty() {
            lines.insert(0, "Nothing to change.".into());
        } else {
            lines.extend(plan.manual_steps.iter().map(|step| format!("Next: {step}")));
        }
        if self.dry_run {
            plan.changes.iter().try_for_each(|change| print_diff(out, change))?;
        } else {
            lines.splice(..0, plan.apply(host)?);
        }
        Ok(lines.iter().try_for_each(|line| writeln!(out, "  {}", escape_line(line)))?)
    }
}

fn print_diff(out: &mut impl Write, change: &Change) -> io::Result<()> {
    for line in change.diff().lines() {
        let style = match line.as_bytes() {
            [b'+', ..] => GOOD,
            [b'-', ..] => BAD,
            _ => anstyle::Style::new(),
        };
        writeln!(out, "{style}{}{style:#}", escape_control_chars(line))?;
    }
    Ok(())
}

/// `harmless` holds each role with its client.
fn offer_exemptions(out: &mut impl Write, host: &Host, harmless: &[(String, String)], options: &Options) -> Result<()> {
    let own = host.config(None);
    let Some((section, key, exempt)) = own.exempt_roles() else { return Ok(()) };
    let offered: Vec<_> =
        harmless.iter().filter(|(_, role)| !exempt.iter().any(|other| other.eq_ignore_ascii_case(role))).collect();
    let Some((client, _)) = offered.first() else { return Ok(()) };
    let roles: Vec<&str> = offered.iter().map(|(_, role)| role.as_str()).collect();
    let offer = escape_line(&format!(
        "{client} uses its {} roles in ordinary work, and they need an opt-in too.",
        roles.join(" and ")
    ));

    if !options.exempt_roles {
        if options.target.dry_run || !io::stdin().is_terminal() || !io::stdout().is_terminal() {
            return Ok(writeln!(out, "{offer} To exempt them, add --exempt-roles.\n")?);
        }
        if !confirm(out, &format!("{offer} Exempt them?"))? {
            return Ok(writeln!(out)?);
        }
    }
    let mut change = Change::read(host.places.config.join(USER_FILE), None)?;
    let mut document: toml_edit::DocumentMut = change.before.as_deref().unwrap_or_default().parse()?;
    let list = document.entry(section).or_insert_with(toml_edit::table)[key]
        .or_insert(toml_edit::value(toml_edit::Array::new()));
    list.as_array_mut().context("the exempt roles are not a list")?.extend(roles);
    if let Some((section, key)) = own.unset_exempt_limit() {
        document[section][key].or_insert(toml_edit::value(i64::from(USUAL_EXEMPT_LIMIT)));
    }
    change.edit(Some(document.to_string()));
    match options.target.dry_run {
        true => print_diff(out, &change)?,
        false => writeln!(out, "{}", setup::apply(&change, &host.storage())?)?,
    }
    Ok(writeln!(out)?)
}
