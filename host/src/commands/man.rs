//! `subwarden man`

use std::path::PathBuf;
use std::{fs, io};

use anyhow::{Context, Result};

use super::Status;

/// Print the manual page, or write one for each command
#[derive(clap::Args)]
#[command(after_help = examples!("man | man -l -", "man --output ~/.local/share/man/man1"))]
pub struct Options {
    /// The folder to write all the pages to
    #[arg(long, value_name = "DIR")]
    output: Option<PathBuf>,
}

pub fn run(options: &Options, command_line: clap::Command) -> Result<Status> {
    match &options.output {
        None => clap_mangen::Man::new(command_line.disable_help_subcommand(true)).render(&mut io::stdout())?,
        Some(folder) => fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(command_line, folder))
            .with_context(|| format!("cannot write to {}", folder.display()))?,
    }
    Ok(Status::Fine)
}
