//! `plugin add`, `remove`, `disable` and `enable`

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use subwarden_runtime::Host;
use subwarden_runtime::inspection::Inspection;
use subwarden_runtime::lock::Pin;
use subwarden_world::EffectKind;

use super::lock_editor::LockEditor;
use super::review::{self, Diff};
use crate::commands::{Status, ask};

/// Where `add` puts its copy, from the configuration's folder.
fn copy_of(name: &str, digest: &str) -> String {
    format!("plugins/{name}-{digest:.12}.wasm")
}

pub fn add(host: &Host, file: &Path, sha256: Option<&str>, is_agreed: bool) -> Result<Status> {
    let (component, mut lock) = (super::read(file)?, LockEditor::open(&host.places.config)?);
    let (name, digest, inspection) =
        (component.name(), component.source.digest(), Inspection::of(&component, &host.registry)?);
    let not_added = || format!("{} was not added", file.display());
    let replaced = host.registry.named(name);
    let validate = || {
        ensure!(sha256.is_none_or(|wanted| wanted.trim().eq_ignore_ascii_case(digest)), "its SHA-256 is {digest}");
        ensure!(inspection.refusals.is_empty(), "{}", inspection.refusals.join("; "));
        anyhow::Ok(())
    };
    validate().with_context(not_added)?;

    let mut out = anstream::stdout().lock();
    review::print_identity(&mut out, &inspection)?;
    review::print_request(&mut out, &inspection)?;
    if let Some(old) = replaced {
        review::print_diff(&mut out, &Diff::between(&Inspection::of(old, &host.registry)?, &inspection), &inspection)?;
        writeln!(
            out,
            "It takes the place of the {} {name}.",
            if old.pinned_at.is_some() { "installed" } else { "built-in" }
        )?;
    }
    if !is_agreed && !ask(&mut out)? {
        writeln!(out, "Nothing was changed.")?;
        return Ok(Status::Findings);
    }
    host.sandbox.load(&component.source).with_context(not_added)?;

    let copy = copy_of(name, digest);
    subwarden_store::replace(&host.places.config.join(&copy), component.source.bytes()).with_context(not_added)?;
    let mut unpinned = lock.unpin(name, replaced.and_then(|old| old.pinned_at.as_deref()));
    lock.pin(name, &copy, digest);
    lock.save()?;
    unpinned.retain(|pin| *pin.path != *copy);
    remove_copies(host, &unpinned);
    writeln!(out, "Added {name}. It applies from the next hook call.")?;
    Ok(Status::Fine)
}

pub fn remove(host: &Host, name: &str) -> Result<Status> {
    let (component, mut lock) = (host.registry.named(name), LockEditor::open(&host.places.config)?);
    let unpinned = lock.unpin(name, component.and_then(|component| component.pinned_at.as_deref()));
    if unpinned.is_empty() {
        host.registry.check_not_required(name)?;
        component.with_context(|| format!("no component is named {name:?}; see subwarden plugin list"))?;
        anyhow::bail!("{name} is built in; to turn it off, run: subwarden plugin disable {name}");
    }
    lock.save()?;
    remove_copies(host, &unpinned);
    writeln!(io::stdout(), "Removed {name}.")?;
    Ok(Status::Fine)
}

/// Removes the copies that `add` made. A file that the user pinned by hand is left alone.
fn remove_copies(host: &Host, pins: &[Pin]) {
    let is_copy = |pin: &&Pin| pin.name.as_ref().is_some_and(|name| *pin.path == *copy_of(name, &pin.sha256));
    for Pin { path, .. } in pins.iter().filter(is_copy) {
        // A failure is ignored, because an unpinned copy is never loaded again.
        let _ = std::fs::remove_file(host.places.config.join(path));
    }
}

pub fn switch(host: &Host, name: &str, is_on: bool) -> Result<Status> {
    let component = host
        .registry
        .named(name)
        .with_context(|| format!("no component is named {name:?}; see subwarden plugin list"))?;
    let may_change = host.registry.check_not_required(name);
    let is_required = may_change.is_err();
    may_change.or_else(|why| if is_on { Ok(()) } else { Err(why) })?;
    ensure!(
        is_on || component.pinned_at.is_none(),
        "you added {name}; to take it out, run: subwarden plugin remove {name}"
    );
    if is_on && !is_required {
        host.registry.check_conflicts(&component.manifest)?;
    }
    let mut lock = LockEditor::open(&host.places.config)?;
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
