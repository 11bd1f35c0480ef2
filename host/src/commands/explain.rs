//! `subwarden explain`

use std::io::{self, Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde_json::{Map, Value};

use super::hook::MAX_INPUT_BYTES;
use super::{GOOD, HEADING, QUIET, Status, print_json, warn};
use crate::components::{Adapter, Roots};
use crate::hook::{Findings, Panel, Sitting};
use crate::storage::{SessionRecord, StoredGate};
use crate::text::inert_line;
use crate::wit::{Actor, Event, EventBody, Gate, GateMode, Profile, Prompt, PromptOrigin};
use crate::{Host, Places};

/// Show what a prompt would trigger, and why
///
/// Example: subwarden explain "use two subagents to review the diff"
#[derive(clap::Args)]
pub struct Options {
    /// The prompt, or - to read it from standard input
    #[arg(allow_hyphen_values = true)]
    prompt: String,
    /// The project whose configuration applies [default: the one around the working folder]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Word the advice as for this client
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

/// The fields of a [`Report`] that a policy cannot set.
const OWN_FIELDS: [&str; 10] = [
    "schemaVersion",
    "mode",
    "children",
    "history",
    "workflow",
    "reason",
    "reasons",
    "hints",
    "instructions",
    "warnings",
];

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
    let host = Host::new(Places::of_user()?)?;
    let folder = std::path::absolute(options.project.as_deref().unwrap_or(".".as_ref()))?;
    ensure!(folder.is_dir(), "{} is not a folder", folder.display());
    let project = host.places.project_of(&folder);
    let config = host.config(Some(&project)).strict()?;
    config.ignored.iter().chain(&host.registry.problems).for_each(|why| warn(why));

    let adapter = options.client.as_ref().map(|client| Adapter::start(&host, client, Host::unhurried())).transpose()?;
    let profile = adapter.as_ref().map_or(Ok(Profile::of_no_client()), Adapter::describe)?;
    let sitting = Sitting {
        config: &config,
        profile: &profile,
        roots: Roots { project: Some(&project), client_home: adapter.as_ref().map(|adapter| adapter.home.as_path()) },
        artifacts: None,
        explaining: true,
        now: jiff::Timestamp::now(),
        deadline: Host::unhurried(),
    };
    let event = Event { actor: Actor::Root, body: EventBody::Prompt(typed(read_prompt(&options.prompt)?)) };
    let (mut record, mut findings) = (SessionRecord::new("explain"), Findings::default());
    Panel::new(&host).judge(&sitting, event, &mut record, &mut findings);
    if let Some(trouble) = findings.troubles.first() {
        bail!("{}", trouble.message);
    }

    let report = Report::new(record.gate, findings);
    if options.json { print_json(&report) } else { report.print() }?;
    Ok(Status::Fine)
}

fn read_prompt(argument: &str) -> Result<String> {
    if argument != "-" {
        return Ok(argument.to_owned());
    }
    let mut bytes = Vec::new();
    io::stdin().take(MAX_INPUT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MAX_INPUT_BYTES, "the prompt is larger than {} MiB", MAX_INPUT_BYTES >> 20);
    String::from_utf8(bytes).context("the prompt is not UTF-8 text")
}

fn typed(text: String) -> Prompt {
    Prompt { text, origin: PromptOrigin::Human, starts_turn: true, asks_for_children: false }
}

impl Report {
    fn new(gate: Gate, Findings { outcome, explanations, .. }: Findings) -> Self {
        let texts = |hint| {
            let chosen = outcome.contexts.iter().filter(|context| context.hint == hint);
            chosen.map(|context| Text { id: context.rule.clone(), text: context.text.clone() }).collect()
        };
        let fields =
            explanations.iter().filter_map(|(_, step)| serde_json::from_str::<Map<_, _>>(step.fields.as_ref()?).ok());
        Self {
            gate,
            fields: fields.flatten().filter(|(name, _)| !OWN_FIELDS.contains(&name.as_str())).collect(),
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
        let (style, mode) = match self.gate.mode {
            GateMode::Off => (HEADING, "off"),
            GateMode::Requested => (GOOD, "requested"),
            GateMode::Required => (GOOD, "required"),
        };
        writeln!(out, "{HEADING}Gate:{HEADING:#} {style}{mode}{style:#} {QUIET}({}){QUIET:#}", self.gate.reason)?;
        for Reason { component, rule, text } in &self.reasons {
            writeln!(out, "  {} {QUIET}({component}: {rule}){QUIET:#}", inert_line(text))?;
        }
        let sections =
            [("The model is told:", &self.instructions), ("Hints:", &self.hints), ("You are told:", &self.warnings)];
        for (heading, texts) in sections.into_iter().filter(|(_, texts)| !texts.is_empty()) {
            writeln!(out, "{HEADING}{heading}{HEADING:#}")?;
            for Text { text, .. } in texts {
                writeln!(out, "  {}", inert_line(text))?;
            }
        }
        Ok(())
    }
}
