//! The command line, and the one place where results become exit codes.

use std::ffi::OsString;
use std::io;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{
    Status, audit, catalog, compare, completions, config, contract, demo, doctor, explain, generate, hook, install,
    log, man, plugin, roles, rules, schema, simulate, status, statusline, stop, trust,
};
use crate::terminal::warn;

/// Keeps the subagents of coding agents opt-in and within budget
///
/// Coding agents call it from their hooks. Put +agents in a prompt to allow subagents in that turn.
///
/// Every command but `hook` exits with 0 when all is well, 1 on findings and 2 on an error.
#[derive(Parser)]
#[command(name = "subwarden", version, after_help = examples!("demo", "install", "audit --since 7d"))]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Options),
    Install(install::Options),
    Uninstall(install::UninstallOptions),
    Doctor(doctor::Options),
    Config(config::Options),
    Generate(generate::Options),
    Explain(explain::Options),
    Log(log::Options),
    Audit(Box<audit::Options>),
    Compare(compare::Options),
    Simulate(simulate::Options),
    Catalog(catalog::Options),
    Rules(rules::Options),
    Roles(roles::Options),
    Contract(contract::Options),
    Status(status::Options),
    Statusline(statusline::Options),
    Stop(stop::Options),
    Plugin(plugin::Options),
    Trust(trust::Options),
    Schema(schema::Options),
    Completions(completions::Options),
    Man(man::Options),
    Hook(hook::Options),
}

/// The commands that a client calls all the time, which must not spend it on building the other commands' options.
#[derive(Parser)]
#[command(name = "subwarden")]
enum Frequent {
    Hook(hook::Options),
    Statusline(statusline::Options),
}

/// Every command with its options.
pub fn command_line() -> clap::Command {
    Cli::command()
}

/// Runs a command line, the program's name first, and returns the exit code.
pub fn run(arguments: Vec<OsString>) -> i32 {
    // Exit codes mean different things to each client, and one of them blocks the user's prompt.
    let is_hook = arguments.get(1).is_some_and(|command| command == "hook");
    let parsed = match is_hook || arguments.get(1).is_some_and(|command| command == "statusline") {
        true => Frequent::try_parse_from(arguments).map(|command| match command {
            Frequent::Hook(options) => Command::Hook(options),
            Frequent::Statusline(options) => Command::Statusline(options),
        }),
        false => Cli::try_parse_from(arguments).map(|cli| cli.command),
    };
    let code = match parsed {
        Ok(command) => std::panic::catch_unwind(move || exit_code(dispatch(command))).unwrap_or(2),
        Err(usage) => {
            // There is nowhere left to report that printing failed.
            let _ = usage.print();
            usage.exit_code()
        }
    };
    if is_hook { 0 } else { code }
}

fn dispatch(command: Command) -> Result<Status> {
    match command {
        Command::Demo(options) => demo::run(&options),
        Command::Install(options) => install::run(&options),
        Command::Uninstall(options) => install::undo(&options),
        Command::Doctor(options) => doctor::run(&options),
        Command::Config(options) => config::run(&options),
        Command::Generate(options) => generate::run(&options),
        Command::Explain(options) => explain::run(&options),
        Command::Log(options) => log::run(&options),
        Command::Audit(options) => audit::run(&options),
        Command::Compare(options) => compare::run(&options),
        Command::Simulate(options) => simulate::run(&options),
        Command::Catalog(options) => catalog::run(&options),
        Command::Rules(options) => rules::run(&options),
        Command::Roles(options) => roles::run(&options),
        Command::Contract(options) => contract::run(&options),
        Command::Status(options) => status::run(&options),
        Command::Statusline(options) => statusline::run(&options),
        Command::Stop(options) => stop::run(&options),
        Command::Plugin(options) => plugin::run(&options),
        Command::Trust(options) => trust::run(&options),
        Command::Schema(options) => schema::run(&options),
        Command::Completions(options) => completions::run(&options, command_line()),
        Command::Man(options) => man::run(&options, command_line()),
        Command::Hook(options) => hook::run(options),
    }
}

fn exit_code(result: Result<Status>) -> i32 {
    match result {
        Ok(Status::Fine) => 0,
        Ok(Status::Findings) => 1,
        Ok(Status::Failed) => 2,
        Err(error)
            if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            0
        }
        Err(error) => {
            warn(&format!("{error:#}"));
            2
        }
    }
}
