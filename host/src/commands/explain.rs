//! `subwarden explain`

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde_json::{Map, Value};
use subwarden_engine::HookResults;
use subwarden_engine::text::escape_line;
use subwarden_runtime::{Adapter, Host, Places, Roots};
use subwarden_world::{Actor, Event, EventBody, Gate, GateMode, Profile, Prompt, SessionRecord, StoredGate};

use super::{GOOD, HEADING, QUIET, Status, print_json, project_at, warn};
use crate::hook::input;
use crate::index::{IndexRequest, IndexScope};
use crate::open_host;

/// Show what a prompt would trigger, and why
#[derive(clap::Args)]
#[command(after_help = examples!("explain \"use two subagents to review the diff\""))]
pub struct Options {
    /// The prompt, or - to read it from standard input
    #[arg(allow_hyphen_values = true)]
    prompt: String,
    /// The project whose configuration applies [default: the one around the working folder]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Use the skills, roles, mentions and commands of this client [default: the skills and roles of all]
    #[arg(long)]
    client: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten, with = "StoredGate")]
    gate: Gate,
    /// What the policies add, such as the turn's limit.
    #[serde(flatten)]
    fields: Map<String, Value>,
    reasons: Vec<Reason>,
    hints: Vec<Text>,
    instructions: Vec<Text>,
    warnings: Vec<Text>,
}

/// The fields of a [`Report`], beside the gate's, that a policy cannot set.
const OWN_FIELDS: [&str; 5] = ["schemaVersion", "reasons", "hints", "instructions", "warnings"];

/// The field in which a policy lists the ids that one of its hints stands for.
const COMBINED_HINTS: &str = "combinedHints";

#[derive(Serialize)]
struct Reason {
    component: String,
    rule: String,
    text: String,
}

#[derive(Serialize)]
struct Text {
    id: String,
    text: String,
}

pub fn run(options: &Options) -> Result<Status> {
    let host = open_host(Places::of_user()?)?;
    let project = project_at(&host, options.project.as_deref())?;
    let host = host.within(&project).unwrap_or(host);
    let config = host.config(Some(&project)).strict()?;
    config.ignored.iter().chain(&host.registry.problems).for_each(|why| warn(why));

    let adapters = Adapter::start_all(&host, options.client.as_deref(), Some(&project), &config)?;
    let adapters: Vec<_> = adapters.iter().collect();
    let request = IndexRequest {
        host: &host,
        config: &config,
        project: Some(&project),
        adapters: &adapters,
        deadline: Host::command_deadline(),
    };
    let index = request.index(IndexScope::InUse);
    index.problems.iter().for_each(|why| warn(why));
    let adapter = adapters.first().filter(|_| options.client.is_some());
    let profile = adapter.map_or(Ok(Profile::of_no_client()), |adapter| adapter.describe())?;
    let roots = Roots {
        project: Some(&project),
        client_home: adapter.map(|adapter| adapter.home.as_path()),
        index: index.folder.as_deref(),
        ..Roots::default()
    };
    let mut context = host.context(&config, &profile, roots, Host::command_deadline());
    context.explaining = true;
    let text = read_prompt(&options.prompt)?;
    let prompt = match adapter {
        Some(adapter) => adapter.read_prompt(text)?,
        None => Prompt::typed(text),
    };
    let event = Event { actor: Actor::Root, body: EventBody::Prompt(prompt) };
    let (mut record, mut results) = (SessionRecord::new("explain"), HookResults::default());
    host.engine().evaluate(&context, event, &mut record, &mut results);
    if let Some(error) = results.errors.first() {
        bail!("{}", error.message);
    }

    let report = Report::new(record.gate, results);
    if options.json { print_json(&report) } else { report.print() }?;
    Ok(Status::Fine)
}

fn read_prompt(argument: &str) -> Result<String> {
    if argument != "-" {
        return Ok(argument.to_owned());
    }
    let mut bytes = Vec::new();
    io::stdin().take(input::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= input::MAX_BYTES, "the prompt is larger than {} MiB", input::MAX_BYTES >> 20);
    String::from_utf8(bytes).context("the prompt is not UTF-8 text")
}

impl Report {
    fn new(gate: Gate, HookResults { outcome, explanations, .. }: HookResults) -> Self {
        let fields =
            explanations.iter().filter_map(|(_, step)| serde_json::from_str::<Map<_, _>>(step.fields.as_ref()?).ok());
        let gate_fields = StoredGate::serialize(&gate, serde_json::value::Serializer).unwrap_or_default();
        let is_own = |name: &str| OWN_FIELDS.contains(&name) || gate_fields.get(name).is_some();
        let mut fields: Map<_, _> = fields.flatten().filter(|(name, _)| !is_own(name)).collect();
        let combined: BTreeMap<String, Vec<String>> =
            fields.shift_remove(COMBINED_HINTS).and_then(|ids| serde_json::from_value(ids).ok()).unwrap_or_default();
        let texts = |hint| {
            let chosen = outcome.contexts.iter().filter(|context| context.hint == hint);
            let ids = |rule: &String| combined.get(rule).cloned().unwrap_or_else(|| vec![rule.clone()]);
            chosen
                .flat_map(|context| ids(&context.rule).into_iter().map(|id| Text { id, text: context.text.clone() }))
                .collect()
        };
        Self {
            gate,
            fields,
            hints: texts(true),
            instructions: texts(false),
            warnings: outcome.warnings.into_iter().map(|notice| Text { id: notice.rule, text: notice.text }).collect(),
            reasons: explanations
                .into_iter()
                .map(|(component, step)| Reason { component, rule: step.rule, text: step.text })
                .collect(),
        }
    }

    fn print(&self) -> Result<()> {
        let mut out = anstream::stdout().lock();
        let (style, meaning, mode) = match self.gate.mode {
            GateMode::Off if self.gate.ask => (HEADING, "only if you agree when asked", "off"),
            GateMode::Off => (HEADING, "not allowed", "off"),
            GateMode::Requested => (GOOD, "allowed", "requested"),
            GateMode::Required => (GOOD, "expected", "required"),
        };
        let reason = &self.gate.reason;
        writeln!(
            out,
            "{HEADING}Subagents:{HEADING:#} {style}{meaning}{style:#} {QUIET}(mode {mode}: {reason}){QUIET:#}"
        )?;
        for Reason { component, rule, text } in &self.reasons {
            writeln!(out, "  {} {QUIET}({component}: {rule}){QUIET:#}", escape_line(text))?;
        }
        let sections =
            [("The model is told:", &self.instructions), ("Hints:", &self.hints), ("You are told:", &self.warnings)];
        for (heading, texts) in sections.into_iter().filter(|(_, texts)| !texts.is_empty()) {
            writeln!(out, "{HEADING}{heading}{HEADING:#}")?;
            for same in texts.chunk_by(|a, b| a.text == b.text) {
                writeln!(out, "  {}", escape_line(&same[0].text))?;
            }
        }
        Ok(())
    }
}
