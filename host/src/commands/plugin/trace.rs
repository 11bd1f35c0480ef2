//! `plugin trace`: what one component has really done, summed up from the journal.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;
use subwarden_amounts::counted;
use subwarden_engine::TRACE_EVENT;
use subwarden_engine::text::escape_line;
use subwarden_runtime::Host;
use subwarden_runtime::inspection::{EFFECT, EVENT, Inspection, Kind, Power};
use subwarden_sandbox::Glob;
use subwarden_store::journal::Entry;
use subwarden_store::journal_reader::Reader;

use super::review;
use crate::commands::log::warn_of_skipped;
use crate::commands::{HEADING, Status, print_json};
use crate::hook::tracing::Trace;

/// The lines of each list that are shown without `--json`.
const MAX_LINES: usize = 20;

/// Characters of a text that are shown without `--json`.
const MAX_TEXT_CHARS: usize = 200;

/// How many hook calls each thing occurred in.
type Counts = BTreeMap<String, u64>;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary<'a> {
    calls: u64,
    digests: Counts,
    events: Counts,
    effects: Counts,
    withheld_effects: Counts,
    opened: Counts,
    refused: Counts,
    /// Paths that the entries had no room for.
    omitted: u64,
    contexts: Counts,
    rewrites: Counts,
    unused: Vec<&'a Power>,
}

pub fn run(host: &Host, name: &str, since: Option<Timestamp>, json: bool) -> Result<Status> {
    let component = host
        .registry
        .named(name)
        .with_context(|| format!("no component is named {name:?}; see subwarden plugin list"))?;
    let (inspection, mut summary) = (Inspection::of(component, &host.registry)?, Summary::default());
    Reader::new(host.storage(), warn_of_skipped).read_new(|entry| {
        if entry.note.component == name && since.is_none_or(|since| entry.time >= since) {
            summary.add(entry);
        }
        Ok(())
    })?;
    if summary.calls > 0 {
        summary.unused = inspection.granted().filter(|power| summary.has_used(power) == Some(false)).collect();
    }
    if json { print_json(&summary) } else { summary.print(name) }?;
    Ok(Status::Fine)
}

fn count(counts: &mut Counts, items: impl IntoIterator<Item = String>) {
    items.into_iter().for_each(|item| *counts.entry(item).or_default() += 1);
}

impl Summary<'_> {
    fn add(&mut self, Entry { note, .. }: Entry) {
        match note.event.as_str() {
            "effect_refused" => {
                count(&mut self.withheld_effects, note.fields.get("effect").and_then(Value::as_str).map(String::from))
            }
            TRACE_EVENT if note.rule == TRACE_EVENT => {
                let Ok(Trace { sha256, opened, refused, omitted, policy }) = serde_json::from_value(note.fields.into())
                else {
                    return;
                };
                self.calls += 1;
                self.omitted += omitted.unwrap_or(0);
                count(&mut self.digests, [sha256]);
                count(&mut self.opened, opened);
                count(&mut self.refused, refused);
                count(&mut self.events, policy.events);
                count(&mut self.effects, policy.effects);
                count(&mut self.contexts, policy.contexts);
                count(&mut self.rewrites, policy.rewrites);
            }
            _ => {}
        }
    }

    /// None for a power whose use the entries do not show.
    fn has_used(&self, power: &Power) -> Option<bool> {
        match power.scope.as_deref()? {
            EVENT => Some(self.events.contains_key(&power.name)),
            EFFECT => Some(self.effects.contains_key(&power.name)),
            _ if power.kind != Kind::Reads || self.omitted > 0 => None,
            mount => {
                let glob: Glob = power.name.parse().ok()?;
                let mut paths = self.opened.keys().filter_map(|path| path.strip_prefix(mount)?.strip_prefix('/'));
                // Each folder of an upward grant is mounted under its number.
                let within = |path: &str| {
                    path.split_once('/').filter(|_| mount == "/upward").map_or(path, |(_, rest)| rest).to_owned()
                };
                Some(paths.any(|path| glob.shows_file(within(path).as_ref())))
            }
        }
    }

    fn print(&self, name: &str) -> Result<()> {
        let mut out = anstream::stdout().lock();
        if self.calls == 0 {
            return Ok(writeln!(
                out,
                "The journal has no trace of {name}. To record some, run: subwarden config set trace true"
            )?);
        }
        writeln!(out, "{name} ran in {}.", counted(self.calls, "traced hook call"))?;
        for (heading, counts) in [
            ("Digests", &self.digests),
            ("Events that it saw", &self.events),
            ("Effects that it gave", &self.effects),
            ("Withheld effects that it tried", &self.withheld_effects),
            ("Files that it opened", &self.opened),
            ("Files that it was refused", &self.refused),
            ("Text that it gave the model", &self.contexts),
            ("Arguments and reports that it rewrote", &self.rewrites),
        ] {
            let mut rows: Vec<_> = counts.iter().collect();
            rows.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
            if !rows.is_empty() {
                writeln!(out, "{HEADING}{heading}{HEADING:#}")?;
            }
            for (item, count) in rows.iter().take(MAX_LINES) {
                writeln!(out, "  {count:>5}  {:.MAX_TEXT_CHARS$}", escape_line(item))?;
            }
            if rows.len() > MAX_LINES {
                writeln!(out, "  and {} more, which --json lists", rows.len() - MAX_LINES)?;
            }
        }
        if self.omitted > 0 {
            writeln!(out, "It asked for {} than the journal keeps.", counted(self.omitted, "more path"))?;
        }
        if !self.unused.is_empty() {
            writeln!(out, "{HEADING}Granted, and not used in these calls{HEADING:#}")?;
            review::print_powers(&mut out, self.unused.iter().map(|&power| ("", power)))?;
        }
        Ok(())
    }
}
