//! `subwarden log`

use std::cell::Cell;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value;
use subwarden_amounts::counted;
use subwarden_engine::text::{escape_json, escape_line};
use subwarden_runtime::{Places, Registry};
use subwarden_store::Storage;
use subwarden_store::journal::Entry;
use subwarden_store::journal_reader::{Reader, Skipped};
use subwarden_world::Verdict;

use super::{BAD, DOUBTFUL, GOOD, QUIET, Status, warn, when};
use crate::BUILT_INS;

/// How often `--follow` polls the journal.
const FOLLOW_INTERVAL: Duration = Duration::from_millis(200);

/// Show past decisions, oldest first
#[derive(clap::Args)]
#[command(after_help = examples!("log --verdict deny --since 2h"))]
pub struct Options {
    /// Only sessions whose id starts or ends with this
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only this client
    #[arg(long)]
    client: Option<String>,
    /// Only these verdicts
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    verdict: Vec<Verdict>,
    /// Only entries from this time on: 30m, 2h, 7d, 2026-03-01 or 2026-03-01T14:30
    #[arg(long, value_name = "WHEN", value_parser = when::start)]
    since: Option<Timestamp>,
    /// Only the last N entries
    #[arg(short = 'n', long, value_name = "N")]
    last: Option<usize>,
    /// Keep showing entries as they are written
    #[arg(short, long)]
    follow: bool,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Result<Status> {
    let places = Places::of_user()?;
    let mut reader = Reader::new(Storage(&places.state), warn_of_skipped);
    let mut out = io::BufWriter::new(anstream::stdout().lock());
    let zone = TimeZone::system();
    let shown = Cell::new(false);
    let show = |out: &mut dyn Write, entry: Entry| {
        shown.set(true);
        if options.json {
            writeln!(out, "{}", escape_json(serde_json::to_string(&entry)?))
        } else {
            print(out, &entry, &zone)
        }
    };

    let show_if_wanted = |out: &mut dyn Write, entry| if options.admits(&entry) { show(out, entry) } else { Ok(()) };
    match options.last {
        Some(count) => {
            reader
                .read_last(count, |entry| options.admits(entry))?
                .into_iter()
                .try_for_each(|entry| show(&mut out, entry))?;
        }
        None => reader.read_new(|entry| show_if_wanted(&mut out, entry))?,
    }
    out.flush()?;
    if !options.follow {
        if let Some(client) = options.client.as_ref().filter(|_| !shown.get()) {
            // The client's name is checked only now, since the journal may hold entries of an adapter that has been
            // removed.
            Registry::load(BUILT_INS, &places)?.adapter(client)?;
        }
        if !shown.get() && !options.json {
            warn(&format!("no matching entries in {}", places.state.display()));
        }
        return Ok(Status::Fine);
    }
    loop {
        std::thread::sleep(FOLLOW_INTERVAL);
        reader.read_new(|entry| show_if_wanted(&mut out, entry))?;
        out.flush()?;
    }
}

impl Options {
    fn admits(&self, entry: &Entry) -> bool {
        let in_session =
            |part: &String| entry.session.as_ref().is_some_and(|id| id.starts_with(part) || id.ends_with(part));
        self.session.as_ref().is_none_or(in_session)
            && self.client.as_ref().is_none_or(|client| client.eq_ignore_ascii_case(&entry.client))
            && (self.verdict.is_empty() || self.verdict.contains(&entry.note.verdict))
            && self.since.is_none_or(|since| entry.time >= since)
    }
}

fn print(out: &mut dyn Write, entry: &Entry, zone: &TimeZone) -> io::Result<()> {
    let note = &entry.note;
    let (style, verdict) = match note.verdict {
        Verdict::Deny => (BAD, "deny"),
        Verdict::Error => (BAD, "error"),
        Verdict::Ask => (DOUBTFUL, "ask"),
        Verdict::Warn => (DOUBTFUL, "warn"),
        Verdict::Change => (DOUBTFUL, "change"),
        Verdict::Advise => (GOOD, "advise"),
        Verdict::Note => (GOOD, "note"),
    };
    let time = entry.time.to_zoned(zone.clone()).strftime("%Y-%m-%d %H:%M:%S");
    // The end of the id is shown, because ids that are ordered by time all start alike.
    let id = entry.session.as_deref().unwrap_or("-");
    let place = escape_line(&format!("{} {}", entry.client, &id[id.floor_char_boundary(id.len().saturating_sub(8))..]));
    let fields = note.fields.iter().filter_map(|(name, value)| match value {
        Value::Null | Value::Bool(false) => None,
        _ if matches!(name.as_str(), "callId" | "threadId" | "parentThreadId") => None,
        Value::String(text) => Some(format!("{name}={text}")),
        other => Some(format!("{name}={other}")),
    });
    let what = escape_line(&[note.event.clone()].into_iter().chain(fields).collect::<Vec<_>>().join(" "));
    let source = escape_line(&format!("{}: {}", note.component, note.rule));
    writeln!(out, "{QUIET}{time} {place}{QUIET:#} {style}{verdict:<6}{style:#} {what} {QUIET}({source}){QUIET:#}")?;
    note.message.iter().try_for_each(|message| writeln!(out, "    {}", escape_line(message)))
}

pub(super) fn warn_of_skipped(path: &Path, Skipped { damaged, newer }: &Skipped) {
    if *damaged > 0 {
        warn(&format!("{}: skipped {}", path.display(), counted(*damaged, "damaged line")));
    }
    if let Some((count, why)) = newer {
        warn(&format!("{}: skipped {}, since {why}", path.display(), counted(*count, "line")));
    }
}
