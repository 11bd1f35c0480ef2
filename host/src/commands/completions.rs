//! `subwarden completions`

use std::io::{self, Write};

use anyhow::Result;
use clap_complete::Shell;

use super::Status;

/// Print the script that completes these commands in a shell
#[derive(clap::Args)]
#[command(after_help = examples!("completions fish > ~/.config/fish/completions/subwarden.fish"))]
pub struct Options {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn run(options: &Options, mut command_line: clap::Command) -> Result<Status> {
    // The generator panics if a write fails, as one to a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut command_line, "subwarden", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Status::Fine)
}
