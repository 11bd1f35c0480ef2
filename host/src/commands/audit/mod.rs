//! `subwarden audit`

mod thresholds;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{PathBuf, absolute};

use anyhow::{Context, Result, ensure};
use subwarden_audit_document::{Audit, GroupKey};

use super::destination::{self, STDOUT};
use super::{Status, Versioned, query, warn, write_json};
use crate::audit::groups;
use crate::reports::terminal::{self, Extent};
use crate::reports::{csv, html, json, markdown, otlp};
use thresholds::Threshold;

/// Show who spawned what in past sessions, and what it used
///
/// It only reads the logs.
#[derive(clap::Args)]
#[command(after_help = examples!("audit --since 7d --html audit.html", "audit --by model,role --prices prices.json", "audit logs --fail-on no-opt-in,maxDepth=1"))]
pub struct Options {
    #[command(flatten)]
    logs: query::Options,
    /// Add up the tokens by one or several keys
    #[arg(long, value_name = "KEY", value_delimiter = ',', ignore_case = true)]
    by: Vec<GroupKey>,
    /// Print JSON, or with =FILE write it there
    #[arg(long, value_name = "FILE", num_args = 0..=1, require_equals = true, default_missing_value = STDOUT)]
    json: Option<PathBuf>,
    /// Print one thread a line as JSON, or with =FILE write them there
    #[arg(long, value_name = "FILE", num_args = 0..=1, require_equals = true, default_missing_value = STDOUT)]
    ndjson: Option<PathBuf>,
    /// Print the groups as CSV, or without --by the threads; with =FILE write them there
    #[arg(long, value_name = "FILE", num_args = 0..=1, require_equals = true, default_missing_value = STDOUT)]
    csv: Option<PathBuf>,
    /// Write the sessions as OpenTelemetry traces in OTLP JSON, or with - print them
    #[arg(long, value_name = "FILE")]
    otlp: Option<PathBuf>,
    /// Put this label on every exported thread and group; it can be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = tag)]
    tag: Vec<(String, String)>,
    /// Write a Markdown report, or with - print it
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Write a report as one HTML file, or with - print it
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// List every session, thread, group and finding in the terminal
    #[arg(long)]
    all: bool,
    /// Exit with 1 if there are findings of a rule (no-opt-in, or any), or a figure is over its limit (maxDepth=1)
    #[arg(long, value_name = "NAME[=MOST]", value_delimiter = ',')]
    fail_on: Vec<Threshold>,
    /// Do not read or write the audit cache
    #[arg(long)]
    no_cache: bool,
}

type Writer<'a> = &'a dyn Fn(&mut dyn Write, &Audit) -> io::Result<()>;

pub fn run(options: &Options) -> Result<Status> {
    let (host, config) = query::host()?;
    let classifier = host.registry.classifier()?.manifest.classifier.as_ref().context("no classifier is installed")?;
    let tags: &BTreeMap<_, _> = Box::leak(Box::new(options.tag.iter().cloned().collect()));
    ensure!(tags.len() == options.tag.len(), "--tag names one key twice");
    let formats: [(_, Writer); 6] = [
        (&options.json, &|out, audit| write_json(out, audit)),
        (&options.ndjson, &write_threads),
        (&options.csv, &|out, audit| csv::write(out, audit, tags)),
        (&options.otlp, &|out, audit| otlp::write(out, audit, tags)),
        (&options.markdown, &markdown::write),
        (&options.html, &|out, audit| html::write(out, audit, &classifier.badges)),
    ];
    let reports: Vec<_> = formats.into_iter().filter_map(|(path, write)| Some((path.as_ref()?, write))).collect();
    for (place, (path, _)) in reports.iter().enumerate() {
        let place_name = if destination::is_stdout(path) { "standard output".into() } else { path.to_string_lossy() };
        ensure!(
            reports[..place].iter().all(|(other, _)| absolute(other).ok() != absolute(path).ok()),
            "two reports cannot both go to {place_name}"
        );
    }
    let prices_file = options.logs.prices_file(&host, &config);
    options.fail_on.iter().try_for_each(|threshold| threshold.check(&classifier.findings, prices_file.is_some()))?;

    let query = options.logs.query(&host, &config)?;
    let (mut audit, coverage) = crate::audit::report(&host, &config, &query, !options.no_cache)?;
    add_groups_and_tags(&mut audit, &options.by, tags);
    if audit.threads.is_empty() {
        options.logs.explain_emptiness(&coverage)?;
    }
    for (path, _) in &reports {
        destination::check(path, coverage.logs.iter().chain(&coverage.roots).chain(&prices_file))?;
    }
    // Files are written first, so that a closed standard output does not prevent them.
    let (printed, written): (Vec<_>, Vec<_>) = reports.into_iter().partition(|(path, _)| destination::is_stdout(path));
    for (path, write) in written.iter().chain(&printed) {
        destination::write(path, |out| write(out, &audit))?;
    }
    if printed.is_empty() {
        let mut out = io::BufWriter::new(anstream::stdout().lock());
        terminal::print(&mut out, &audit, if options.all { Extent::ALL } else { Extent::BRIEF })?;
        out.flush()?;
    } else if [&options.ndjson, &options.csv, &options.otlp]
        .into_iter()
        .flatten()
        .any(|path| destination::is_stdout(path))
    {
        // These formats have no place for warnings and skipped files, so they go to standard error.
        terminal::print_remarks(&mut anstream::stderr(), &audit.warnings, &audit.skipped, Extent::BRIEF)?;
    }
    written.iter().for_each(|(path, _)| warn(&format!("wrote {}", path.display())));

    let breaches: Vec<_> = options.fail_on.iter().filter_map(|threshold| threshold.breach(&audit)).collect();
    breaches.iter().for_each(|breach| warn(breach));
    Ok(if breaches.is_empty() { Status::Fine } else { Status::Findings })
}

fn tag(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.trim().is_empty()).ok_or("write it as KEY=VALUE")?;
    Ok((key.trim().to_owned(), value.to_owned()))
}

fn add_groups_and_tags(audit: &mut Audit, keys: &[GroupKey], tags: &'static BTreeMap<String, String>) {
    for &key in keys {
        if !audit.grouped_by.contains(&key) {
            audit.grouped_by.push(key);
        }
    }
    audit.groups = groups::of(audit, &audit.grouped_by);
    let rows = audit.threads.iter_mut().map(|thread| &mut thread.tags);
    rows.chain(audit.groups.iter_mut().map(|group| &mut group.tags))
        .for_each(|row| *row = (!tags.is_empty()).then_some(tags));
}

fn write_threads(out: &mut dyn Write, audit: &Audit) -> io::Result<()> {
    audit.threads.iter().try_for_each(|thread| json::write_line(out, &Versioned::of(thread)))
}
