//! `plugin add`, `update`, `rollback`, `grant`, `remove`, `disable` and `enable`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use subwarden_runtime::Host;
use subwarden_runtime::inspection::Inspection;
use subwarden_runtime::lock::Pin;
use subwarden_world::EffectKind;

use super::lock_editor::{LockEditor, Scope};
use super::oci::Reference;
use super::offer::{self, Changes, Offer, Signing};
use super::replacement::{Replacement, save};
use super::review;
use crate::commands::{Status, warn};
use crate::open_host;

/// What `add` and `update` have in common.
#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Reject the file unless it has this digest
    #[arg(long, value_name = "HEX")]
    sha256: Option<String>,
    #[command(flatten)]
    signing: Signing,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    scope: Scope,
    /// Do not ask
    #[arg(long)]
    yes: bool,
}

pub fn add(host: &Host, origin: &Path, options: &Options) -> Result<Status> {
    let lock = LockEditor::open(host, options.scope)?;
    let offer = Offer::fetch(origin, &options.signing)?;
    let prepare = || Replacement::of(host, lock, checked(offer, options)?, &options.changes, offer::review);
    let replacement = prepare().with_context(|| format!("{} was not added", origin.display()))?;
    replacement.show()?;
    replacement.apply(options.yes, "Added")
}

pub fn update(host: &Host, name: &str, origin: Option<&Path>, options: &Options, may_widen: bool) -> Result<Status> {
    let lock = LockEditor::open(host, options.scope)?;
    let installed = lock.existing_pin(name)?.clone();
    let tag = installed.source.as_deref().and_then(Reference::parse).transpose()?.and_then(Reference::latest);
    let followed = tag.map(|tag| PathBuf::from(tag.to_string()));
    let from = origin.or(followed.as_deref()).with_context(|| {
        format!("{name} did not come from an OCI tag; name the new version: subwarden plugin update {name} FILE")
    })?;
    let prepare = || {
        let mut offer = checked(Offer::fetch(from, &options.signing)?, options)?;
        ensure!(offer.name() == name, "{} holds {}", from.display(), offer.name());
        let is_same = offer.pin.sha256.eq_ignore_ascii_case(&installed.sha256);
        offer.pin.previous = if is_same {
            installed.previous.clone()
        } else {
            Some(Box::new(Pin { previous: None, ..installed.clone() }))
        };
        let replacement = Replacement::of(host, lock, offer, &options.changes, offer::review)?;
        replacement.check_succession(&installed, origin.is_none()).map(|()| replacement)
    };
    let replacement = prepare().with_context(|| format!("{name} was not updated"))?;
    let is_current = replacement.old.as_ref().is_some_and(|old| {
        let [old, new] = [old, &replacement.new]
            .map(|it| it.pin.as_ref().map(|pin| (&pin.sha256, &pin.withheld, &pin.source, &pin.signature)));
        old == new
    });
    if is_current {
        writeln!(io::stdout(), "{name} is up to date.")?;
        return Ok(Status::Fine);
    }
    replacement.show()?;
    replacement.check_not_wider(options.yes && !may_widen)?;
    replacement.apply(options.yes, "Updated")
}

pub fn roll_back(host: &Host, name: &str, scope: Scope, is_agreed: bool, may_widen: bool) -> Result<Status> {
    let lock = LockEditor::open(host, scope)?;
    let mut installed = lock.existing_pin(name)?.clone();
    let previous = installed
        .previous
        .take()
        .with_context(|| format!("{name} has not been updated, so there is no earlier version"))?;
    let prepare = || {
        let source = lock.load(&previous)?.source;
        let offer =
            Offer { source, pin: Pin { name: Some(name.into()), previous: Some(installed.into()), ..*previous } };
        Replacement::of(host, lock, offer, &Changes::default(), |host, it| Inspection::of(it, &host.registry))
    };
    let replacement = prepare().with_context(|| format!("{name} was not rolled back"))?;
    replacement.show()?;
    replacement.check_not_wider(is_agreed && !may_widen)?;
    replacement.apply(is_agreed, "Rolled back")
}

pub fn grant(host: &Host, name: &str, changes: &Changes, scope: Scope) -> Result<Status> {
    let lock = LockEditor::open(host, scope)?;
    let pin = lock.existing_pin(name)?;
    let offer = Offer { source: lock.load(pin)?.source, pin: Pin { name: Some(name.into()), ..pin.clone() } };
    let replacement = Replacement::of(host, lock, offer, changes, |host, it| Inspection::of(it, &host.registry))?;
    review::print_request(&mut anstream::stdout().lock(), &replacement.inspection)?;
    replacement.apply(true, "Set the grant of")
}

fn checked(offer: Offer, options: &Options) -> Result<Offer> {
    let digest = offer.source.digest();
    let is_wanted = options.sha256.as_ref().is_none_or(|wanted| wanted.trim().eq_ignore_ascii_case(digest));
    ensure!(is_wanted, "its SHA-256 is {digest}");
    Ok(offer)
}

pub fn remove(host: &Host, name: &str, scope: Scope) -> Result<Status> {
    let mut lock = LockEditor::open(host, scope)?;
    let section = lock.load(lock.existing_pin(name)?).ok().and_then(|old| old.manifest.settings).map(|it| it.section);
    lock.set_pin(name, None);
    let advice = save(host, lock, name, None, section.as_deref())?;
    writeln!(io::stdout(), "Removed {name}. {advice}")?;
    // The section of a component that no longer loaded is unknown, so the user has to take it out.
    open_host(host.places.clone())?.config(None).errors.iter().for_each(|why| warn(why));
    Ok(Status::Fine)
}

pub fn switch(host: &Host, name: &str, is_on: bool) -> Result<Status> {
    let component = host
        .registry
        .named(name)
        .with_context(|| format!("no component is named {name:?}; see subwarden plugin list"))?;
    let may_change = host.registry.check_not_required(name);
    let is_required = may_change.is_err();
    may_change.or_else(|why| if is_on { Ok(()) } else { Err(why) })?;
    ensure!(is_on || component.pin.is_none(), "you added {name}; to take it out, run: subwarden plugin remove {name}");
    if is_on && !is_required {
        host.registry.check_conflicts(component)?;
    }
    let mut lock = LockEditor::open(host, Scope::default())?;
    lock.set_disabled(name, !is_on);
    lock.save()?;
    let state = match is_on {
        true => "on",
        false if component.manifest.may(EffectKind::SetGate) => {
            "off. It read your opt-ins, so no prompt can allow subagents now"
        }
        false => "off. To see that the gate still holds, run: subwarden doctor",
    };
    writeln!(io::stdout(), "{name} is {state}.")?;
    Ok(Status::Fine)
}
