//! `plugin test`: each case is a session beside the built-in components, in a scratch home.

use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use serde::Serialize;
use subwarden_config::USER_FILE;
use subwarden_engine::text::{escape_control_chars, escape_line};
use subwarden_engine::{HookError, HookResults};
use subwarden_runtime::{Host, Places, Roots};
use subwarden_world::{Abilities, Note, Profile, Request, SessionRecord};

use super::cases::{self, Case, Step};
use crate::commands::{BAD, GOOD, Status, print_json};
use crate::hook::Call;
use crate::open_host;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    cases: Vec<Outcome>,
    /// This includes the time of the built-in components.
    slowest_step_ms: f64,
    time_limit_ms: u128,
    peak_memory_mib: f64,
    memory_limit_mib: usize,
}

#[derive(Serialize)]
struct Outcome {
    name: String,
    failures: Vec<String>,
    /// What the component printed, with the message of any panic.
    printed: String,
}

/// The result of one step.
struct StepResult {
    notes: Vec<Note>,
    said: String,
    errors: Vec<HookError>,
}

pub fn run(user: &Host, file: &Path, cases: &Path, json: bool) -> Result<Status> {
    let (project, mut report) = (std::path::absolute(cases)?.with_file_name(""), Report::default());
    for case in cases::read(cases)? {
        let home = tempfile::tempdir()?;
        let mut places = Places::under(home.path());
        places.cache.clone_from(&user.places.cache);
        subwarden_store::replace(&places.config.join(USER_FILE), case.config.as_bytes())?;
        let mut host = open_host(places)?;
        let name = super::load_for_this_run(&mut host, file)?;
        let component = host.registry.named(&name).context("it was not loaded")?;
        component.source.recorder.start();
        let run = || {
            let Some(files) = &case.files else { return run_case(&host, &name, &case, &project) };
            let own = home.path().join("project");
            std::fs::create_dir(&own)?;
            for (path, text) in files {
                let written = subwarden_store::replace(&own.join(path), text.as_bytes());
                written.map_err(|error| anyhow!("cannot make its file {path:?}: {}", error.kind()))?;
            }
            run_case(&host, &name, &case, &own)
        };
        let (failures, slowest) = run().with_context(|| format!("in the case {:?}", case.name))?;

        let limits = component.manifest.limits();
        (report.time_limit_ms, report.memory_limit_mib) = (limits.time.as_millis(), limits.memory >> 20);
        report.slowest_step_ms = report.slowest_step_ms.max(slowest.as_secs_f64() * 1e3);
        report.peak_memory_mib = report.peak_memory_mib.max(component.source.peak_memory() as f64 / f64::from(1 << 20));
        report.cases.push(Outcome { name: case.name, failures, printed: component.source.recorder.take().printed });
    }
    if json { print_json(&report) } else { report.print() }?;
    Ok(Status::of(report.cases.iter().all(|case| case.failures.is_empty())))
}

/// The failures, and the time of the slowest step.
fn run_case(host: &Host, name: &str, case: &Case, project: &Path) -> Result<(Vec<String>, Duration)> {
    let (config, profile) = (host.config(None).strict()?, Profile::of_no_client());
    let (mut record, mut failures, mut slowest) = (SessionRecord::new("test"), Vec::new(), Duration::ZERO);
    for (number, step) in (1..).zip(&case.steps) {
        let started = Instant::now();
        let seen = if let Some((client, payload)) = case.client.as_ref().zip(step.payload.clone()) {
            let folder = serde_json::json!(project).to_string();
            let payload = payload.replace("\"{project}\"", &folder);
            let answer =
                Call::start(host, client)?.answer(Request { payload: payload.into(), event_name: step.event.clone() });
            StepResult {
                notes: answer.entries.into_iter().map(|entry| entry.note).collect(),
                said: answer.stdout,
                errors: answer.errors,
            }
        } else {
            let roots = Roots { project: Some(project), ..Roots::default() };
            let mut context = host.context(&config, &profile, roots, Host::command_deadline());
            context.abilities = Abilities::ALL;
            let mut results = HookResults::default();
            // A new engine each time, since a hook call starts every component afresh.
            step.events(number)
                .into_iter()
                .for_each(|event| host.engine().evaluate(&context, event, &mut record, &mut results));
            let messages = results.notes.iter().filter_map(|note| note.message.as_deref());
            let said = messages
                .chain(results.outcome.contexts.iter().map(|context| context.text.as_str()))
                .collect::<Vec<_>>()
                .join(" ");
            StepResult { notes: results.notes, said, errors: results.errors }
        };
        slowest = slowest.max(started.elapsed());
        failures.extend(seen.against(step, name).into_iter().map(|failure| format!("step {number}: {failure}")));
    }
    Ok((failures, slowest))
}

impl StepResult {
    fn against(self, step: &Step, name: &str) -> Vec<String> {
        let mut failures: Vec<_> = self.errors.into_iter().map(|error| error.message).collect();
        let own = self.notes.iter().filter(|note| note.component == name);
        let verdicts: Vec<_> = own
            .map(|note| format!("{} {}", serde_json::json!(note.verdict).as_str().unwrap_or_default(), note.rule))
            .collect();
        if verdicts != step.expect {
            failures.push(format!("expected {:?}, and got {verdicts:?}", step.expect));
        }
        let unsaid = step.says.iter().filter(|part| !self.said.contains(*part));
        failures.extend(unsaid.map(|part| format!("expected {part:?} in {:?}", self.said)));
        failures
    }
}

impl Report {
    fn print(&self) -> Result<()> {
        let mut out = anstream::stdout().lock();
        for Outcome { name, failures, printed } in &self.cases {
            let (style, mark) = if failures.is_empty() { (GOOD, "ok") } else { (BAD, "FAIL") };
            writeln!(out, "{style}{mark:<4}{style:#}  {}", escape_line(name))?;
            failures.iter().try_for_each(|failure| writeln!(out, "      {}", escape_line(failure)))?;
            escape_control_chars(printed).lines().try_for_each(|line| writeln!(out, "      | {line}"))?;
        }
        let Self { slowest_step_ms, time_limit_ms, peak_memory_mib, memory_limit_mib, .. } = self;
        Ok(writeln!(
            out,
            "Slowest step: {slowest_step_ms:.1} ms of {time_limit_ms}. Memory: {peak_memory_mib:.1} MiB of {memory_limit_mib}."
        )?)
    }
}
