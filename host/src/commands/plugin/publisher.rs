//! `plugin publisher`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use subwarden_config::manifest::Manifest;
use subwarden_engine::text::escape_line;
use subwarden_runtime::Host;
use subwarden_runtime::publishers::PublicKey;

use super::lock_editor::{LockEditor, Scope};
use super::offer::read_text;
use crate::commands::{Status, print_json};

#[derive(clap::Subcommand)]
pub enum Action {
    /// List a publisher's public key
    #[command(after_help = examples!("plugin publisher add platform-team cosign.pub"))]
    Add {
        /// Your own name for the publisher
        name: String,
        /// The public key, as `cosign generate-key-pair` writes it
        key: PathBuf,
    },
    /// Take a key off the list. Its updates are then no longer trusted in any project
    #[command(after_help = examples!("plugin publisher remove platform-team"))]
    Remove {
        /// As `plugin publisher list` shows it
        name: String,
    },
    /// Show the publishers that you and this machine list
    #[command(after_help = examples!("plugin publisher list"))]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Load only components that a listed publisher has signed
    #[command(after_help = examples!("plugin publisher require"))]
    Require {
        /// Load unsigned components again
        #[arg(long)]
        off: bool,
    },
}

#[derive(Serialize)]
struct Listed<'a> {
    name: &'a str,
    key: String,
    /// `machine` or `user`.
    layer: &'static str,
}

pub fn run(host: &Host, action: &Action) -> Result<Status> {
    let open = || LockEditor::open(host, Scope::default());
    let (lock, done) = match action {
        Action::List { json } => return list(host, *json),
        Action::Add { name, key } => {
            Manifest::check_name(name)?;
            let (mut lock, key): (_, PublicKey) = (open()?, read_text(key)?);
            let mut listed = host.registry.publishers.listed.iter();
            ensure!(listed.all(|other| other.name != *name || other.key == key), "{name} is listed with another key");
            lock.set_publisher(name, Some(&key));
            (lock, format!("Listed {name}."))
        }
        Action::Remove { name } => {
            let mut lock = open()?;
            let key =
                lock.lock.publishers.get(name).with_context(|| format!("you list no publisher named {name:?}"))?;
            host.storage().forget_publisher(&key.to_string())?;
            lock.set_publisher(name, None);
            (lock, format!("Removed {}.", escape_line(name)))
        }
        Action::Require { off: true } => {
            let mut lock = open()?;
            ensure!(!host.registry.publishers.is_required_by_machine, "this machine's policy requires a publisher");
            lock.require_publisher(false);
            (lock, "Components need no signature.".into())
        }
        Action::Require { off: false } => {
            let (mut lock, publishers) = (open()?, &host.registry.publishers);
            let is_users = |name| lock.pin_of(name).is_some();
            let unsigned =
                host.registry.all().iter().filter(|it| is_users(it.name()) && publishers.signer_of(it).is_none());
            let unsigned: Vec<_> = unsigned.map(|component| component.name()).collect();
            ensure!(
                unsigned.is_empty(),
                "no listed publisher has signed {}; remove or replace that first",
                unsigned.join(", ")
            );
            lock.require_publisher(true);
            (lock, "Only components that a listed publisher has signed are loaded now, a project's too.".into())
        }
    };
    lock.save()?;
    writeln!(io::stdout(), "{done}")?;
    Ok(Status::Fine)
}

fn list(host: &Host, json: bool) -> Result<Status> {
    let publishers = &host.registry.publishers;
    let layer = |is_machines| if is_machines { "machine" } else { "user" };
    let listed = publishers.listed.iter().map(|it| Listed {
        name: &it.name,
        key: it.key.to_string(),
        layer: layer(it.is_machines),
    });
    let listed: Vec<_> = listed.collect();
    let is_required = publishers.is_required_by_machine || publishers.is_required_by_user;
    let required_by = is_required.then(|| layer(publishers.is_required_by_machine));
    if json {
        print_json(&serde_json::json!({ "publishers": listed, "requiredBy": required_by }))?;
    } else {
        let mut out = io::stdout().lock();
        listed
            .iter()
            .try_for_each(|Listed { name, key, layer }| writeln!(out, "{} ({layer})  {key}", escape_line(name)))?;
        match required_by {
            Some(layer) => writeln!(out, "The {layer}'s lock file requires a signature.")?,
            None => writeln!(out, "Components need no signature.")?,
        }
    }
    Ok(Status::Fine)
}
