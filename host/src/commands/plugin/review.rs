//! `plugin inspect` and `plugin list`

use std::io::{self, Write};
use std::path::Path;

use anstyle::Style;
use anyhow::{Context, Result};
use serde::Serialize;
use subwarden_engine::text::escape_line;
use subwarden_runtime::Host;
use subwarden_runtime::inspection::{Inspection, Limits, Power};

use super::offer::{self, Changes, Offer, Signing};
use crate::commands::{BAD, DOUBTFUL, HEADING, QUIET, Status, print_json, warn};
use crate::reports::table::Align::Left;
use crate::reports::table::Table;

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    inspection: &'a Inspection,
    /// Whether exactly these bytes are installed, and so have the listed powers.
    granted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<Diff<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diff<'a> {
    from_version: &'a str,
    from_sha256: &'a str,
    from_limits: Limits,
    added_powers: Vec<&'a Power>,
    removed_powers: Vec<&'a Power>,
    added_imports: Vec<&'a String>,
    added_cautions: Vec<&'a String>,
    no_longer_hidden: Vec<&'a String>,
}

impl<'a> Diff<'a> {
    pub fn between(old: &'a Inspection, new: &'a Inspection) -> Self {
        fn beyond<'a, T: PartialEq>(these: &'a [T], those: &[T]) -> Vec<&'a T> {
            these.iter().filter(|item| !those.contains(item)).collect()
        }
        Self {
            from_version: &old.version,
            from_sha256: &old.sha256,
            from_limits: old.limits,
            added_powers: new.granted().filter(|power| !old.powers.contains(power)).collect(),
            removed_powers: old.granted().filter(|power| !new.powers.contains(power)).collect(),
            no_longer_hidden: beyond(&old.hidden, &new.hidden),
            added_imports: beyond(&new.imports, &old.imports),
            added_cautions: beyond(&new.cautions, &old.cautions),
        }
    }
}

/// `against` is `Some(None)` to compare with the installed component of the same name.
pub fn inspect(
    host: &Host,
    component: &str,
    against: Option<Option<&str>>,
    signing: &Signing,
    json: bool,
) -> Result<Status> {
    let look_at = |name: &str, signing: &Signing| {
        // An installed name wins, so that no file in a project can pose as what is installed.
        if let Some(installed) = host.registry.named(name) {
            return Inspection::of(installed, &host.registry);
        }
        let is_there = Path::new(name).exists() || name.contains("://");
        anyhow::ensure!(is_there, "{name} is neither a file nor an installed component");
        let offer = Offer::fetch(name.as_ref(), signing)?;
        match host.registry.in_use(offer.source.digest()).filter(|_| offer.pin.signature.is_none()) {
            Some(installed) => Inspection::of(installed, &host.registry),
            None => {
                let old = host.registry.named(offer.name());
                let pin = old.and_then(|old| old.pin.as_ref());
                offer::review(host, &offer.narrow(host, pin, old, &Changes::default())?)
            }
        }
    };
    let inspection = &look_at(component, signing)?;
    let installed = || {
        host.registry
            .named(&inspection.name)
            .with_context(|| format!("no {} is installed; name the old file with --diff=OLD", inspection.name))
    };
    let old = against
        .map(|old| {
            old.map_or_else(|| Inspection::of(installed()?, &host.registry), |old| look_at(old, &Signing::default()))
        })
        .transpose()?;
    let diff = old.as_ref().map(|old| Diff::between(old, inspection));
    let granted = host.registry.in_use(&inspection.sha256).is_some();
    if json {
        print_json(&Report { inspection, granted, diff })?;
    } else {
        let mut out = anstream::stdout().lock();
        print_identity(&mut out, inspection)?;
        writeln!(
            out,
            "  {}",
            if granted {
                "In use, with all that follows and is not withheld."
            } else {
                "Not in use: it has none of what follows."
            }
        )?;
        match diff {
            Some(diff) => print_diff(&mut out, &diff, inspection)?,
            None => print_request(&mut out, inspection)?,
        }
    }
    Ok(Status::of(inspection.refusals.is_empty()))
}

pub fn print_identity(out: &mut impl Write, it: &Inspection) -> io::Result<()> {
    writeln!(out, "{HEADING}{} {}{HEADING:#}", it.name, escape_line(&it.version))?;
    writeln!(out, "  Its own description: {}", escape_line(&it.description))?;
    writeln!(out, "  SHA-256 {}", it.sha256)?;
    it.source.iter().try_for_each(|source| writeln!(out, "  From {}", escape_line(source)))?;
    it.publisher.iter().try_for_each(|publisher| writeln!(out, "  Signed by {}", escape_line(publisher)))?;
    writeln!(
        out,
        "  Worlds: {}, of version {}",
        it.worlds.join(", "),
        escape_line(it.wit_version.as_deref().unwrap_or("none"))
    )?;
    it.refusals.iter().try_for_each(|why| writeln!(out, "  {BAD}It cannot be loaded:{BAD:#} {}", escape_line(why)))
}

pub fn print_request(out: &mut impl Write, it: &Inspection) -> io::Result<()> {
    writeln!(out, "  Limits: {}", limits(it.limits))?;
    writeln!(out, "  {QUIET}Imports: {}{QUIET:#}", escape_line(&it.imports.join(", ")))?;
    print_powers(out, it.powers.iter().map(|power| ("", power)))?;
    if !it.hidden.is_empty() {
        let except =
            if it.not_hidden.is_empty() { String::new() } else { format!("; but not {}", it.not_hidden.join(", ")) };
        writeln!(out, "  These files look absent to it: {}", escape_line(&(it.hidden.join(", ") + &except)))?;
    }
    print_cautions(out, &it.cautions)
}

fn print_cautions<'a>(out: &mut impl Write, cautions: impl IntoIterator<Item = &'a String>) -> io::Result<()> {
    cautions.into_iter().try_for_each(|caution| writeln!(out, "  {BAD}Caution:{BAD:#} {}", escape_line(caution)))
}

pub fn print_diff(out: &mut impl Write, diff: &Diff, new: &Inspection) -> io::Result<()> {
    writeln!(out, "{HEADING}Compared with {} ({:.12}){HEADING:#}", escape_line(diff.from_version), diff.from_sha256)?;
    if diff.from_limits != new.limits {
        writeln!(out, "  Limits: {}, from {}", limits(new.limits), limits(diff.from_limits))?;
    }
    diff.added_imports.iter().try_for_each(|import| writeln!(out, "  + imports {}", escape_line(import)))?;
    let added = diff.added_powers.iter().map(|&power| ("+ ", power));
    print_powers(out, added.chain(diff.removed_powers.iter().map(|&power| ("- ", power))))?;
    diff.no_longer_hidden.iter().try_for_each(|glob| writeln!(out, "  + no longer withheld: {}", escape_line(glob)))?;
    print_cautions(out, diff.added_cautions.iter().copied())?;
    if diff.added_powers.is_empty() && diff.added_cautions.is_empty() && diff.no_longer_hidden.is_empty() {
        writeln!(out, "  It asks for no further power.")?;
    }
    Ok(())
}

fn limits(Limits { time_ms, memory_mib, output_kib }: Limits) -> String {
    format!("{time_ms} ms, {memory_mib} MiB, {output_kib} KiB of output")
}

pub fn print_powers<'a>(out: &mut impl Write, powers: impl Iterator<Item = (&'a str, &'a Power)>) -> io::Result<()> {
    let mut table = Table::new([(Left, DOUBTFUL), (Left, Style::new()), (Left, QUIET)]);
    for (mark, Power { kind, name, meaning, withheld, .. }) in powers {
        let meaning = if *withheld { format!("WITHHELD: {meaning}") } else { meaning.clone() };
        table.add([format!("{mark}{}", kind.verb()), escape_line(name), escape_line(&meaning)]);
    }
    table.print(out)
}

#[derive(Serialize)]
struct Listed<'a> {
    name: &'a str,
    version: &'a str,
    /// `built-in`, `added`, `project` or `disabled`.
    status: &'static str,
    sha256: &'a str,
    description: &'a str,
}

pub fn list(host: Host, json: bool) -> Result<Status> {
    let (own, is_sound) = (host.registry.all().len(), host.registry.problems.is_empty());
    let host = host.within_working_project()?;
    let registry = &host.registry;
    // A project's components come after the user's, and replace none.
    let in_use = registry.all().iter().enumerate().map(|(place, it)| match it.pin {
        None => (it, "built-in"),
        Some(_) => (it, if place < own { "added" } else { "project" }),
    });
    let components: Vec<_> = in_use
        .chain(registry.disabled.iter().map(|it| (it, "disabled")))
        .map(|(it, status)| Listed {
            name: it.name(),
            version: &it.manifest.version,
            status,
            sha256: it.source.digest(),
            description: &it.manifest.description,
        })
        .collect();
    if json {
        print_json(&serde_json::json!({ "components": components, "problems": registry.problems }))?;
    } else {
        let mut table =
            Table::new([(Left, HEADING), (Left, Style::new()), (Left, Style::new()), (Left, QUIET), (Left, QUIET)]);
        for Listed { name, version, status, sha256, description } in components {
            table.add([name, version, status, &sha256[..12], description].map(escape_line));
        }
        table.print(&mut anstream::stdout().lock())?;
        registry.problems.iter().for_each(|why| warn(why));
    }
    Ok(Status::of(is_sound && !registry.is_incomplete))
}
