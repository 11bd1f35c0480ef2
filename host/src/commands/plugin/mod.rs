//! `subwarden plugin`

mod cases;
mod code;
mod lock_editor;
mod pinning;
pub mod review;
mod scaffold;
mod testing;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use subwarden_config::bounded;
use subwarden_config::manifest::Manifest;
use subwarden_runtime::{Component, Host, MAX_COMPONENT_BYTES, Places};
use subwarden_sandbox::Source;

use super::Status;
use crate::open_host;

/// Write, test, review, add and remove components
#[derive(clap::Args)]
#[command(after_help = examples!("plugin new guard", "plugin inspect budget-policy"))]
pub struct Options {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Start a Rust project for a component, in a new folder of its name
    #[command(after_help = examples!("plugin new guard"))]
    New {
        /// Lower-case letters, digits and hyphens
        name: String,
        /// An adapter for a client, in place of a policy
        #[arg(long)]
        adapter: bool,
    },
    /// Run a component against cases, and report its time and memory
    #[command(after_help = examples!("plugin test guard.wasm --cases cases.toml"))]
    Test {
        /// The component
        file: PathBuf,
        /// The events and the effects that are expected
        #[arg(long, value_name = "FILE", default_value = "cases.toml")]
        cases: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show what a component could see and do, without running it
    #[command(after_help = examples!("plugin inspect guard.wasm --diff"))]
    Inspect {
        /// A file, or the name of an installed component
        component: String,
        /// Show only what differs from the installed one of its name, or with =OLD from that file
        #[arg(long, value_name = "OLD", num_args = 0..=1, require_equals = true)]
        diff: Option<Option<String>>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show what a component asks for and, if you agree, pin a copy of it
    #[command(after_help = examples!("plugin add guard.wasm"))]
    Add {
        /// The component
        file: PathBuf,
        /// Reject the file unless it has this digest
        #[arg(long, value_name = "HEX")]
        sha256: Option<String>,
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
    /// List the components
    #[command(after_help = examples!("plugin list"))]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Remove a component that you added. A built-in one that it replaced comes back
    #[command(after_help = examples!("plugin remove guard"))]
    Remove {
        /// As `plugin list` shows it
        name: String,
    },
    /// Turn a built-in component off
    #[command(after_help = examples!("plugin disable rule-drift"))]
    Disable {
        /// As `plugin list` shows it
        name: String,
    },
    /// Turn a built-in component on again
    #[command(after_help = examples!("plugin enable rule-drift"))]
    Enable {
        /// As `plugin list` shows it
        name: String,
    },
    /// Compile the components that you added, if their code is missing, as after an upgrade
    #[command(after_help = examples!("plugin compile"))]
    Compile {
        /// Also this project's, if you trust them [default: the one around the working folder]
        #[arg(long, value_name = "DIR")]
        project: Option<PathBuf>,
    },
    /// Compile the built-in components anew, and compare the result with the code in this program
    #[command(after_help = examples!("plugin verify budget-policy"))]
    Verify {
        /// As `plugin list` shows it [default: all]
        name: Option<String>,
    },
}

pub fn run(options: &Options) -> Result<Status> {
    let host = open_host(Places::of_user()?)?;
    match &options.action {
        Action::Inspect { component, diff, json } => {
            review::inspect(&host.within_working_project()?, component, diff.as_ref().map(Option::as_deref), *json)
        }
        Action::New { name, adapter } => scaffold::create(name, *adapter),
        Action::Test { file, cases, json } => testing::run(&host, file, cases, *json),
        Action::List { json } => review::list(host, *json),
        Action::Add { file, sha256, yes } => pinning::add(&host, file, sha256.as_deref(), *yes),
        Action::Remove { name } => pinning::remove(&host, name),
        Action::Disable { name } => pinning::switch(&host, name, false),
        Action::Enable { name } => pinning::switch(&host, name, true),
        Action::Compile { project } => code::compile(&host, project.as_deref()),
        Action::Verify { name } => code::verify(&host, name.as_deref()),
    }
}

/// Compiles a file and puts it in use until this process ends. Returns its name.
pub fn load_for_this_run(host: &mut Host, file: &Path) -> Result<String> {
    let source = read(file)?.source;
    let attempt = || {
        let component = Component::validated(source)?;
        host.sandbox.load(&component.source)?;
        let name = component.name().to_owned();
        host.registry.add(component).map(|()| name)
    };
    attempt().with_context(|| file.display().to_string())
}

/// The file is read once, so that what is shown, compiled and pinned is the same.
fn read(file: &Path) -> Result<Component> {
    let attempt = || -> Result<_> {
        let source = Source::new(bounded::read(file, MAX_COMPONENT_BYTES)?.context("it does not exist")?);
        Ok(Component { manifest: Manifest::of(&source)?, source, pinned_at: None })
    };
    attempt().with_context(|| file.display().to_string())
}
