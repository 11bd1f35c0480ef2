//! `subwarden completions`

use std::io::{self, Write};

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{Arg, Command};
use clap_complete::Shell;
use subwarden_runtime::{Places, Registry};

use super::Status;
use crate::BUILT_INS;

/// Print the script that completes these commands in a shell
#[derive(clap::Args)]
#[command(after_help = examples!("completions fish > ~/.config/fish/completions/subwarden.fish"))]
pub struct Options {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn run(options: &Options, command_line: Command) -> Result<Status> {
    let registry = Registry::load(BUILT_INS, &Places::of_user()?)?;
    let clients: Vec<_> = registry.clients().map(|(_, role)| role.client.clone()).collect();
    let mut command_line = with_client_values(&clients, command_line);
    // The generator panics if a write fails, as one to a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut command_line, "subwarden", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Status::Fine)
}

/// Adapters name the clients, so the command line cannot list them itself.
fn with_client_values(clients: &[String], command: Command) -> Command {
    let offer = |option: Arg| match option.get_long() {
        Some("client") => option.value_parser(PossibleValuesParser::new(clients.to_vec())),
        _ => option,
    };
    command.mut_args(offer).mut_subcommands(|inner| with_client_values(clients, inner))
}
