//! `subwarden demo`

use std::fs;
use std::io::Write;

use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::{Map, Value};
use subwarden_config::USER_FILE;
use subwarden_runtime::{Host, Places};
use subwarden_store::journal::Entry;
use subwarden_world::{Request, Verdict};

use super::{BAD, DOUBTFUL, GOOD, HEADING, QUIET, Status};
use crate::audit::{self, AuditQuery};
use crate::hook::Call;
use crate::open_host;
use crate::reports::simulation;
use crate::reports::terminal::{self, Extent};

/// The script holds the client's payloads, so that this command need know no client.
const SCRIPT: &str = include_str!("../../../fixtures/demo/incident.toml");

const LOGS: &[&str] = &include!(concat!(env!("OUT_DIR"), "/incident.rs"));

/// Columns at which a denial's text is wrapped.
const WIDTH: usize = 96;

/// Replay a runaway fan-out without the gate and with it, then audit its logs
///
/// It runs the real components in a temporary folder, and touches nothing of yours.
#[derive(clap::Args)]
#[command(after_help = examples!("demo"))]
pub struct Options {}

#[derive(Deserialize)]
struct Script {
    client: String,
    introduction: String,
    audit_title: String,
    simulation_title: String,
    closing: String,
    /// Named lists of steps, which several acts can share.
    scenes: std::collections::BTreeMap<String, Vec<Step>>,
    acts: Vec<Act>,
}

#[derive(Deserialize)]
struct Act {
    title: String,
    config: String,
    prompt: Step,
    scene: String,
}

#[derive(Deserialize)]
struct Step {
    label: String,
    payload: Map<String, Value>,
    /// What the client does next if the call is not denied.
    #[serde(default)]
    then: Vec<Map<String, Value>>,
    /// A description of the payloads in `then`, for the user.
    aftermath: Option<String>,
}

pub fn run(_: &Options) -> Result<Status> {
    let script: Script = toml::from_str(SCRIPT)?;
    let scratch = tempfile::tempdir()?;
    let host = open_host(Places::under(scratch.path()))?;
    fs::create_dir_all(&host.places.config)?;
    let mut out = anstream::stdout().lock();
    writeln!(out, "{}", script.introduction.trim_end())?;

    for act in &script.acts {
        fs::write(host.places.config.join(USER_FILE), &act.config)?;
        // Each act is a new session under the same id.
        fs::create_dir_all(&host.places.state)?;
        fs::remove_dir_all(&host.places.state)?;
        let call_hook = |payload| call_hook(&host, &script.client, payload);
        writeln!(out, "\n{HEADING}{}{HEADING:#}\n  > {}", act.title, act.prompt.label)?;
        call_hook(&act.prompt.payload)?;

        let (steps, mut started, mut last_reason) = (&script.scenes[&act.scene], 0, None);
        for step in steps {
            let label = format!("{:<52}", step.label);
            match call_hook(&step.payload)?.into_iter().find(|entry| entry.note.verdict == Verdict::Deny) {
                Some(Entry { note, .. }) => {
                    writeln!(out, "  {label} {BAD}denied{BAD:#} {QUIET}({}){QUIET:#}", note.rule)?;
                    if note.message != last_reason {
                        let options =
                            textwrap::Options::new(WIDTH).initial_indent("      ").subsequent_indent("      ");
                        writeln!(
                            out,
                            "{QUIET}{}{QUIET:#}",
                            textwrap::fill(note.message.as_deref().unwrap_or_default(), options)
                        )?;
                        last_reason = note.message;
                    }
                }
                None => {
                    started += 1;
                    step.then.iter().try_for_each(|payload| call_hook(payload).map(drop))?;
                    let aftermath = step.aftermath.as_ref().map(|text| format!(", {DOUBTFUL}{text}{DOUBTFUL:#}"));
                    writeln!(out, "  {label} {GOOD}started{GOOD:#}{}", aftermath.unwrap_or_default())?;
                }
            }
        }
        writeln!(out, "  {HEADING}{started} of {} started.{HEADING:#}", steps.len())?;
    }
    fs::remove_file(host.places.config.join(USER_FILE))?;
    review(&host, &script, &mut out)?;
    writeln!(out, "\n{}", script.closing.trim_end())?;
    Ok(Status::Fine)
}

fn review(host: &Host, script: &Script, out: &mut dyn Write) -> Result<()> {
    let folder = host.places.home.join("logs");
    fs::create_dir(&folder)?;
    LOGS.iter().enumerate().try_for_each(|(place, log)| fs::write(folder.join(format!("{place}.jsonl")), log))?;
    let (config, query) = (host.config(None), AuditQuery { paths: vec![folder], ..AuditQuery::default() });

    writeln!(out, "\n{HEADING}{}{HEADING:#}", script.audit_title)?;
    let (report, _) = audit::report(host, &config, &query, false)?;
    terminal::print_totals(out, &report)?;
    terminal::print_session(out, &report.threads, Extent::BRIEF)?;
    writeln!(out, "\n{HEADING}{}{HEADING:#}", script.simulation_title)?;
    Ok(simulation::print_totals(out, &audit::simulate(host, &config, &query)?.0)?)
}

fn call_hook(host: &Host, client: &str, payload: &Map<String, Value>) -> Result<Vec<Entry>> {
    let answer = Call::start(host, client)?.answer(Request { payload: serde_json::to_vec(payload)?, event_name: None });
    match answer.errors.first() {
        Some(error) => bail!("{}", error.message),
        None => Ok(answer.entries),
    }
}
