//! `subwarden plugin`

mod cases;
mod code;
mod leftovers;
mod lock_editor;
mod oci;
mod offer;
mod pinning;
mod publisher;
mod replacement;
pub mod review;
mod scaffold;
mod testing;
mod trace;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use subwarden_config::bounded;
use subwarden_config::manifest::Manifest;
use subwarden_runtime::{Component, Host, MAX_COMPONENT_BYTES, Places};
use subwarden_sandbox::Source;

use super::{Status, when};
use crate::open_host;
use lock_editor::Scope;
use offer::{Changes, Signing};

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
        /// A file, an oci:// address, or the name of an installed component
        component: String,
        /// Show only what differs from the installed one of its name, or with =OLD from that file
        #[arg(long, value_name = "OLD", num_args = 0..=1, require_equals = true)]
        diff: Option<Option<String>>,
        #[command(flatten)]
        signing: Signing,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show what a component asks for and, if you agree, pin a copy of it
    #[command(after_help = examples!("plugin add guard.wasm"))]
    Add {
        /// The component, or its oci:// address
        file: PathBuf,
        #[command(flatten)]
        options: pinning::Options,
    },
    /// Replace a component with a new version, and keep the old one for `rollback`
    #[command(after_help = examples!("plugin update guard", "plugin update guard guard.wasm --withhold prompt"))]
    Update {
        /// As `plugin list` shows it
        name: String,
        /// The new version, or its oci:// address [default: the tag that it came from]
        file: Option<PathBuf>,
        #[command(flatten)]
        options: pinning::Options,
        /// With --yes, accept a wider grant too
        #[arg(long, requires = "yes")]
        allow_wider: bool,
    },
    /// Go back to the version that the latest update replaced
    #[command(after_help = examples!("plugin rollback guard"))]
    Rollback {
        /// As `plugin list` shows it
        name: String,
        #[command(flatten)]
        scope: Scope,
        /// Do not ask
        #[arg(long)]
        yes: bool,
        /// With --yes, accept a wider grant too
        #[arg(long, requires = "yes")]
        allow_wider: bool,
    },
    /// Withhold files, events or effects from a component that you added, or grant them again
    #[command(after_help = examples!("plugin grant guard --withhold add-context --withhold 'docs/private/**'"))]
    #[command(group(clap::ArgGroup::new("change").args(["withhold", "allow"]).multiple(true).required(true)))]
    Grant {
        /// As `plugin list` shows it
        name: String,
        #[command(flatten)]
        changes: Changes,
        #[command(flatten)]
        scope: Scope,
    },
    /// Push a component to a registry as a Wasm OCI artifact, with `oras`
    #[command(after_help = examples!("plugin publish guard.wasm oci://registry.example/team/guard:stable --signature guard.sig"))]
    Publish {
        /// The component
        file: PathBuf,
        /// oci://REGISTRY/NAME:TAG
        address: String,
        /// What `cosign sign-blob` wrote for it
        #[arg(long, value_name = "FILE")]
        signature: Option<PathBuf>,
    },
    /// List the keys whose signatures you accept, or require one
    #[command(subcommand, after_help = examples!("plugin publisher add platform-team cosign.pub"))]
    Publisher(publisher::Action),
    /// Sum up what a component has done while `trace` was on, and the grants that it never used
    #[command(after_help = examples!("plugin trace guard --since 7d"))]
    Trace {
        /// As `plugin list` shows it
        name: String,
        /// Only from this time on: 30m, 2h, 7d, 2026-03-01 or 2026-03-01T14:30
        #[arg(long, value_name = "WHEN", value_parser = when::start)]
        since: Option<jiff::Timestamp>,
        /// Print JSON
        #[arg(long)]
        json: bool,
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
        #[command(flatten)]
        scope: Scope,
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
        Action::Inspect { component, diff, signing, json } => review::inspect(
            &host.within_working_project()?,
            component,
            diff.as_ref().map(Option::as_deref),
            signing,
            *json,
        ),
        Action::New { name, adapter } => scaffold::create(name, *adapter),
        Action::Test { file, cases, json } => testing::run(&host, file, cases, *json),
        Action::List { json } => review::list(host, *json),
        Action::Add { file, options } => pinning::add(&host, file, options),
        Action::Update { name, file, options, allow_wider } => {
            pinning::update(&host, name, file.as_deref(), options, *allow_wider)
        }
        Action::Rollback { name, scope, yes, allow_wider } => {
            pinning::roll_back(&host, name, *scope, *yes, *allow_wider)
        }
        Action::Grant { name, changes, scope } => pinning::grant(&host, name, changes, *scope),
        Action::Publish { file, address, signature } => oci::publish(file, address, signature.as_deref()),
        Action::Publisher(action) => publisher::run(&host, action),
        Action::Trace { name, since, json } => trace::run(&host.within_working_project()?, name, *since, *json),
        Action::Remove { name, scope } => pinning::remove(&host, name, *scope),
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

fn read(file: &Path) -> Result<Component> {
    let attempt = || -> Result<_> {
        let source = Source::new(bounded::read(file, MAX_COMPONENT_BYTES)?.context("it does not exist")?);
        Ok(Component::new(Manifest::of(&source)?, source))
    };
    attempt().with_context(|| file.display().to_string())
}
