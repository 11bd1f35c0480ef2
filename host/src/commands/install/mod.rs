//! `subwarden install` and `subwarden uninstall`

mod exemptions;
mod managed;

use std::io::{self, Write};

use anyhow::{Context, Result, ensure};
use subwarden_engine::text::{escape_control_chars, escape_line};
use subwarden_runtime::{Adapter, Host, Places};
use subwarden_world::{CapsMode, InstallRequest};

use super::{BAD, DOUBTFUL, GOOD, HEADING, Status, warn};
use crate::open_host;
use crate::setup::{self, Change, Place, Plan};

/// Put the hook into the settings of your coding agents
///
/// It keeps all else in those files, backs them up, and can be run again at any time.
#[derive(clap::Args)]
#[command(after_help = examples!("install --dry-run", "install --client codex --native-caps", "install --scope project --binary subwarden"))]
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
    /// The path by which clients are to call us, or `subwarden` to search PATH [default: this program's]
    #[arg(long, value_name = "PATH")]
    binary: Option<String>,
    /// Write nothing, and print the managed files for machines of this platform as JSON
    #[arg(long, value_enum, value_name = "PLATFORM", conflicts_with = "dry_run")]
    print: Option<managed::Platform>,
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
    /// The administrator's, for all users of this machine
    Managed,
}

pub fn run(options: &Options) -> Result<Status> {
    let (host, target) = (open_host(Places::of_user()?)?, &options.target);
    let place = target.place(&host)?;
    options.check_fit(&place)?;
    let config = host.config(place.project()).strict()?;
    host.registry.problems.iter().for_each(|why| warn(why));
    let clients = target.clients(&host, &place)?;
    let known: Vec<_> = host.registry.clients().map(|(_, role)| role.client.as_str()).collect();
    ensure!(!clients.is_empty(), "found no client on this machine; name one with --client: {}", known.join(", "));
    let own = match (&options.binary, options.print) {
        // Printed files are for other machines, so their path cannot be checked here.
        (Some(given), Some(_)) => given.clone(),
        (given, _) => setup::binary_path(given.as_deref())?,
    };
    let copy = setup::lasting_path(&own, &host.places).filter(|_| options.binary.is_none());
    ensure!(
        place != Place::Managed || copy.is_none() && own != setup::PROGRAM,
        "managed hooks need a program at a path that users cannot change; install it for all users, or pass --binary PATH"
    );
    let binary = copy.as_ref().map_or_else(|| own.clone(), |copy| copy.display().to_string());
    let request = |adapter: &Adapter| InstallRequest {
        command: setup::hook_command(&host, adapter, &binary, &place),
        scope: if place.project().is_some() { subwarden_world::Scope::Project } else { subwarden_world::Scope::User },
        caps: match (options.force_policy, options.native_caps) {
            (true, _) => CapsMode::Force,
            (false, true) => CapsMode::WriteAbsent,
            (false, false) => CapsMode::Propose,
        },
        limits: config.limits(),
        default_model: options.subagent_model.clone(),
        default_effort: options.subagent_effort.clone(),
        memo: None,
    };
    if let Some(platform) = options.print {
        return managed::print(&host, &clients, platform, request);
    }
    if !target.dry_run {
        host.compile_added()?;
        copy.iter().try_for_each(|copy| setup::keep_copy(&own, copy))?;
    }
    if place == Place::Managed {
        managed::create_files_for_all_users();
    }

    let mut harmless = Vec::new();
    let outcome = target.each(&host, &clients, |adapter| {
        let request = request(adapter);
        let status_line = options.statusline.then(|| setup::status_line_command(&request.command));
        let mut plan = Plan::install(&host, adapter, &place, request, status_line)?;
        // What stands in the way of a user's hooks does not concern managed ones.
        if place != Place::Managed {
            adapter.grant_setup_access(place.project(), &config);
            let obstacles =
                adapter.check_config()?.into_iter().filter_map(|check| Some((check.message, check.remedy?)));
            plan.notes.extend(obstacles.map(|(message, remedy)| format!("Warning: {message} To fix it: {remedy}")));
        }
        harmless.extend(plan.harmless_roles.iter().map(|role| (adapter.client.to_owned(), role.clone())));
        Ok(plan)
    });
    if let Some(why) = host.sandbox.cache_error() {
        warn(&format!("added components will be slow, since their compiled code cannot be kept in {why}"));
    }
    outcome?;

    let mut out = anstream::stdout().lock();
    explain_binary(&mut out, &binary, &place, copy.is_some())?;
    exemptions::offer(&mut out, &host, &harmless, options)?;
    if target.dry_run {
        writeln!(out, "Nothing was changed. Once installed:")?;
    }
    for line in host.registry.policies().flat_map(|policy| config.summary_of(&policy.manifest)) {
        writeln!(out, "{}", escape_line(&line))?;
    }
    writeln!(out, "To see that the gate is on, run: subwarden doctor")?;
    Ok(Status::Fine)
}

impl Options {
    /// Rejects the options that have no meaning in this place.
    fn check_fit(&self, place: &Place) -> Result<()> {
        // A project's status line would replace each user's own.
        ensure!(!self.statusline || *place == Place::User, "--statusline is for your own settings; leave out --scope");
        ensure!(self.print.is_none() || *place == Place::Managed, "--print needs --scope managed");
        let sets_more = self.native_caps || self.force_policy || self.exempt_roles;
        ensure!(
            *place != Place::Managed || !sets_more && self.subagent_model.is_none() && self.subagent_effort.is_none(),
            "--scope managed writes only the hooks; put limits for all users into the machine's config.toml"
        );
        Ok(())
    }
}

/// Says what could make the hook's path stop working.
fn explain_binary(out: &mut impl Write, binary: &str, place: &Place, is_copy: bool) -> io::Result<()> {
    let shown = escape_line(binary);
    if binary == setup::PROGRAM {
        return writeln!(
            out,
            "The hook calls subwarden from PATH, so these files can be committed. Where it is missing, the user is told \
             how to get it, and nothing is blocked.\n"
        );
    }
    if is_copy {
        writeln!(
            out,
            "The hook calls a copy of this program, {shown}. To upgrade it, run `install` from a newer release.\n"
        )?;
    }
    if place.project().is_some() {
        writeln!(
            out,
            "These files name {shown}, a path on this machine. Where it is missing, the hook does nothing. \
             For files that you can commit, add: --binary subwarden\n"
        )?;
    }
    if *place == Place::Managed && managed::is_unfit_for_all_users(binary.as_ref()) {
        writeln!(
            out,
            "{DOUBTFUL}The hook calls {shown}, which some users can replace or cannot run.{DOUBTFUL:#} \
             Put the program in a folder that only root can write, such as /usr/local/bin, and install from there.\n"
        )?;
    } else if let Some(why) = setup::why_path_is_unstable(binary.as_ref()) {
        writeln!(
            out,
            "{DOUBTFUL}The hook calls {shown}, which {why}.{DOUBTFUL:#} If it is removed, subagents run unchecked. \
             Put the program in a folder on your PATH, and install from there.\n"
        )?;
    }
    Ok(())
}

pub fn undo(UninstallOptions { target }: &UninstallOptions) -> Result<Status> {
    let host = open_host(Places::of_user()?)?;
    let place = target.place(&host)?;
    // A client that is gone may still have our entries in a project.
    let clients = match target.client.as_slice() {
        [] if place != Place::Managed => host.registry.clients().map(|(_, role)| role.client.as_str()).collect(),
        _ => target.clients(&host, &place)?,
    };
    target.each(&host, &clients, |adapter| Plan::uninstall(&host, adapter, &place))?;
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
    fn place(&self, host: &Host) -> Result<Place> {
        Ok(match self.scope {
            Scope::User => Place::User,
            Scope::Managed => Place::Managed,
            Scope::Project => Place::Project(
                (host.places.working_project()?)
                    .context("your home folder is not a project; run this inside one, or leave out --scope")?,
            ),
        })
    }

    /// The administrator's own home says nothing of the clients that the machine's users run.
    fn clients<'h>(&self, host: &'h Host, place: &Place) -> Result<Vec<&'h str>> {
        if *place != Place::Managed || !self.client.is_empty() {
            return setup::clients(host, &self.client);
        }
        let with_managed_hooks = host.registry.clients().filter(|(_, role)| role.managed.is_some());
        Ok(with_managed_hooks.map(|(_, role)| role.client.as_str()).collect())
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
