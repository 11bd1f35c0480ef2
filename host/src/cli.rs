//! The command line, and the one place where results become exit codes.

use std::ffi::OsString;
use std::io;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::commands::{
    Status, audit, catalog, compare, contract, demo, doctor, explain, generate, hook, install, log, plugin, roles,
    rules, simulate, status, trust,
};
use crate::text::inert;

/// Keeps the subagents of coding agents opt-in and within budget.
#[derive(Parser)]
#[command(name = "subwarden", version)]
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
    Generate(generate::Options),
    Explain(explain::Options),
    Log(log::Options),
    Audit(audit::Options),
    Compare(compare::Options),
    Simulate(simulate::Options),
    Catalog(catalog::Options),
    Rules(rules::Options),
    Roles(roles::Options),
    Contract(contract::Options),
    Status(status::Options),
    Plugin(plugin::Options),
    Trust(trust::Options),
    Hook(hook::Options),
}

/// Runs a command line, the program's name first, and returns the exit code.
pub fn run(arguments: Vec<OsString>) -> i32 {
    // Exit codes mean different things to each client, and one of them blocks the user's prompt.
    let is_hook = arguments.get(1).is_some_and(|command| command == "hook");
    let code = match Cli::try_parse_from(arguments) {
        Ok(cli) => std::panic::catch_unwind(move || exit_code(dispatch(cli.command))).unwrap_or(2),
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
        Command::Plugin(options) => plugin::run(&options),
        Command::Trust(options) => trust::run(&options),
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
            eprintln!("subwarden: {}", inert(&format!("{error:#}")));
            2
        }
    }
}
