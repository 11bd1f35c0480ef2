//! `subwarden compare`

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use subwarden_amounts::counted;
use subwarden_audit_document::Audit;
use subwarden_config::Config;
use subwarden_config::prices::PriceTable;
use subwarden_runtime::Host;
use subwarden_world::Selection;

use super::{Status, destination, print_json, query, warn};
use crate::SCHEMA_VERSION;
use crate::audit::{self, AuditQuery};
use crate::reports::comparison::Comparison;

/// Put audits side by side: tokens and wall-clock time
#[derive(clap::Args)]
#[command(after_help = examples!("compare before.json after.json"))]
pub struct Options {
    /// Each run: a log, a folder of logs, the file of `audit --json=FILE`, or the start of a session's id
    #[arg(value_name = "RUN", required = true, num_args = 2..)]
    runs: Vec<PathBuf>,
    /// The heading of the next run's column
    #[arg(long, value_name = "TEXT")]
    label: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Write the table as Markdown, or with - print it
    #[arg(long, value_name = "FILE", conflicts_with = "json")]
    markdown: Option<PathBuf>,
    /// Do not read or write the audit cache
    #[arg(long)]
    no_cache: bool,
}

pub fn run(options: &Options) -> Result<Status> {
    ensure!(options.label.len() <= options.runs.len(), "there are more labels than runs");
    let (host, config) = query::host()?;
    let (mut audits, mut inputs) = (Vec::new(), options.runs.clone());
    for (place, run) in options.runs.iter().enumerate() {
        let is_named_json =
            run.is_file() && run.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
        let audit = match is_named_json || destination::is_our_json(run) {
            true => saved(run).with_context(|| format!("{} is not the JSON of an audit", run.display()))?,
            false => fresh(&host, &config, run, !options.no_cache, &mut inputs)?,
        };
        if let Some(first) = audit.skipped.iter().chain(&audit.warnings).next() {
            let count = counted((audit.skipped.len() + audit.warnings.len()) as u64, "file");
            warn(&format!(
                "{} has {count} skipped or with a warning, such as {}: {}",
                run.display(),
                first.path,
                first.reason
            ));
        }
        audits.push((options.label.get(place).cloned().unwrap_or_else(|| label(run, &options.runs)), audit));
    }
    let comparison = Comparison::of(audits);
    if let Some(path) = &options.markdown {
        destination::check(path, &inputs)?;
        destination::write(path, |out| comparison.write_markdown(out))?;
    }
    if options.json {
        print_json(&comparison)?;
    } else if !options.markdown.as_deref().is_some_and(destination::is_stdout) {
        comparison.print(&mut anstream::stdout().lock())?;
    }
    Ok(Status::Fine)
}

fn saved(path: &Path) -> Result<Audit> {
    /// Every field of an audit has a default, so any other JSON would pass for an empty one.
    #[derive(Deserialize)]
    struct Header {
        #[serde(rename = "schemaVersion")]
        _version: u32,
        #[serde(rename = "threads")]
        _threads: serde::de::IgnoredAny,
    }
    let text = fs::read_to_string(path).context("it is not UTF-8 text; write it with `audit --json=FILE`")?;
    let json = text.trim_start_matches('\u{feff}');
    subwarden_store::version::check_json(json.as_bytes(), SCHEMA_VERSION)?;
    serde_json::from_str::<Header>(json)?;
    Ok(serde_json::from_str(json)?)
}

fn fresh(host: &Host, config: &Config, run: &Path, use_cache: bool, inputs: &mut Vec<PathBuf>) -> Result<Audit> {
    let is_id =
        |text: &&str| !run.exists() && text.len() >= 4 && text.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    let session = run.to_str().filter(is_id).map(str::to_owned);
    let paths = if session.is_some() { Vec::new() } else { vec![run.to_owned()] };
    let selection = Selection { session: session.clone(), ..Selection::default() };
    let prices = host.prices_file(config).as_deref().map(PriceTable::load).transpose()?;
    let (audit, coverage) =
        audit::report(host, config, &AuditQuery { paths, selection, changed_since: None, prices }, use_cache)?;
    inputs.extend(coverage.logs);
    let (Some(first), Some(last)) = (audit.threads.first(), audit.threads.last()) else {
        anyhow::bail!("{} is neither a path with session logs nor the start of a session's id", run.display());
    };
    let (first, last) = (&first.session_id, &last.session_id);
    ensure!(session.is_none() || first == last, "{} fits several sessions, such as {first} and {last}", run.display());
    Ok(audit)
}

/// The run's path from where it differs from the others'.
fn label(run: &Path, runs: &[PathBuf]) -> String {
    let shared = |other: &PathBuf| run.components().zip(other.components()).take_while(|(a, b)| a == b).count();
    let shared = runs.iter().map(shared).min().unwrap_or(0).min(run.components().count().saturating_sub(1));
    run.components().skip(shared).collect::<PathBuf>().to_string_lossy().into()
}
