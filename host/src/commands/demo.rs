//! `subwarden demo`

use std::fs;
use std::io::Write;

use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::{Map, Value};
use subwarden_config::USER_FILE;
use subwarden_runtime::{Host, Places};
use subwarden_world::{Note, Request, Verdict};

use super::{BAD, DOUBTFUL, GOOD, HEADING, QUIET, Status};
use crate::audit::{self, AuditQuery};
use crate::hook::{Answer, Call};
use crate::open_host;
use crate::reports::simulation;
use crate::reports::terminal::{self, Extent};

/// The script holds the client's payloads, so that this command need know no client.
const SCRIPT: &str = include_str!("../../../fixtures/demo/incident.toml");

const LOGS: &[&str] = &include!(concat!(env!("OUT_DIR"), "/incident.rs"));

/// Columns at which a denial's text is wrapped.
const WIDTH: usize = 96;

/// Replay a runaway fan-out without the gate and with it, wrap up a subagent, then audit the logs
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
    runaway: Runaway,
}

/// A subagent that never stops by itself. In its texts, `{home}` is the home folder and `{n}` the number of a request.
#[derive(Deserialize)]
struct Runaway {
    title: String,
    config: String,
    introduction: String,
    /// Where the client logs the subagent's requests, under the home folder.
    log_file: String,
    log_start: String,
    log_line: String,
    start: Vec<Map<String, Value>>,
    call: Map<String, Value>,
    calls: u32,
    /// What follows the first denial: the subagent reports, and the main agent takes the report.
    end: Vec<Map<String, Value>>,
    end_label: String,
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
        start_afresh(&host, &act.config)?;
        let call_hook = |payload| call_hook(&host, &script.client, payload);
        writeln!(out, "\n{HEADING}{}{HEADING:#}\n  > {}", act.title, act.prompt.label)?;
        call_hook(&act.prompt.payload)?;

        let (steps, mut started, mut last_reason) = (&script.scenes[&act.scene], 0, None);
        for step in steps {
            let label = format!("{:<52}", step.label);
            match denial(&call_hook(&step.payload)?).cloned() {
                Some(note) => {
                    writeln!(out, "  {label} {BAD}denied{BAD:#} {QUIET}({}){QUIET:#}", note.rule)?;
                    if note.message != last_reason {
                        quote(&mut out, note.message.as_deref().unwrap_or_default())?;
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
    run_away(&host, &script, &mut out)?;
    fs::remove_file(host.places.config.join(USER_FILE))?;
    review(&host, &script, &mut out)?;
    writeln!(out, "\n{}", script.closing.trim_end())?;
    Ok(Status::Fine)
}

/// Each act is a new session under the same id.
fn start_afresh(host: &Host, config: &str) -> Result<()> {
    fs::write(host.places.config.join(USER_FILE), config)?;
    fs::create_dir_all(&host.places.state)?;
    Ok(fs::remove_dir_all(&host.places.state)?)
}

fn quote(out: &mut dyn Write, text: &str) -> Result<()> {
    let options = textwrap::Options::new(WIDTH).initial_indent("      ").subsequent_indent("      ");
    Ok(writeln!(out, "{QUIET}{}{QUIET:#}", textwrap::fill(text, options))?)
}

fn run_away(host: &Host, Script { client, runaway, .. }: &Script, out: &mut dyn Write) -> Result<()> {
    start_afresh(host, &runaway.config)?;
    writeln!(out, "\n{HEADING}{}{HEADING:#}\n  {}", runaway.title, runaway.introduction)?;
    let (home, path) = (host.places.home.to_string_lossy(), host.places.home.join(&runaway.log_file));
    path.parent().map(fs::create_dir_all).transpose()?;
    let mut log = fs::File::create(&path)?;
    writeln!(log, "{}", runaway.log_start)?;
    let send = |payload: &Map<String, Value>, number: u32| {
        let mut payload = payload.clone();
        for value in payload.values_mut() {
            if let Value::String(text) = value {
                *text = text.replace("{n}", &number.to_string()).replace("{home}", &home);
            }
        }
        call_hook(host, client, &payload)
    };
    runaway.start.iter().try_for_each(|payload| send(payload, 0).map(drop))?;
    for number in 1..=runaway.calls {
        writeln!(log, "{}", runaway.log_line.replace("{n}", &number.to_string()))?;
        let (answer, label) = (send(&runaway.call, number)?, format!("call {number:<47}"));
        if let Some(note) = denial(&answer) {
            writeln!(out, "  {label} {BAD}denied{BAD:#} {QUIET}({}){QUIET:#}", note.rule)?;
            quote(out, note.message.as_deref().unwrap_or_default())?;
            break;
        }
        for context in answer.contexts {
            writeln!(out, "  {label} {DOUBTFUL}warned{DOUBTFUL:#} {QUIET}({}){QUIET:#}", context.rule)?;
            quote(out, &context.text)?;
        }
    }
    writeln!(out, "  {}", runaway.end_label)?;
    let mut tell = |payload| send(payload, 0)?.contexts.iter().try_for_each(|context| quote(out, &context.text));
    runaway.end.iter().try_for_each(&mut tell)
}

fn denial(answer: &Answer) -> Option<&Note> {
    answer.entries.iter().map(|entry| &entry.note).find(|note| note.verdict == Verdict::Deny)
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

fn call_hook(host: &Host, client: &str, payload: &Map<String, Value>) -> Result<Answer> {
    let answer = Call::start(host, client)?.answer(Request { payload: serde_json::to_vec(payload)?, event_name: None });
    match answer.errors.first() {
        Some(error) => bail!("{}", error.message),
        None => Ok(answer),
    }
}
