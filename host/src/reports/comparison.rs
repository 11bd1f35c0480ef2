//! Several audits side by side, each against the first.

use std::io::{self, Write};

use anstyle::Style;
use serde::Serialize;
use subwarden_amounts::grouped;
use subwarden_audit_document::{Audit, Category, Kpis, Status, Summary};

use super::table::Align::{Left, Right};
use super::table::{Table, name};
use super::{UNKNOWN, duration};
use crate::terminal::QUIET;

const NOTE: &str = "Changes are against the first run. They say nothing of how good each result was.";

#[derive(Serialize)]
pub struct Comparison {
    runs: Vec<Run>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    label: String,
    /// Main agents whose last turn ran to its end.
    completed_roots: u32,
    findings: usize,
    summary: Summary,
    kpis: Kpis,
    /// The difference from the first run.
    change: Option<Change>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Change {
    total_tokens: i64,
    wall_clock_ms: i64,
}

impl Comparison {
    pub fn of(audits: Vec<(String, Audit)>) -> Self {
        let mut first = None;
        let run = |(label, Audit { summary, mut kpis, threads, findings, .. }): (String, Audit)| {
            let change = first.map(|(tokens, time, _)| Change {
                total_tokens: summary.total_tokens.wrapping_sub(tokens).cast_signed(),
                wall_clock_ms: summary.wall_clock_ms.wrapping_sub(time).cast_signed(),
            });
            // Only a run without subagents shows how long the task takes without them.
            let has_baseline = first.is_some_and(|(.., subagents)| subagents == 0) && summary.subagents > 0;
            kpis.subagent_wall_clock_saved_ms =
                change.as_ref().filter(|_| has_baseline).map(|change| change.wall_clock_ms.saturating_neg());
            first.get_or_insert((summary.total_tokens, summary.wall_clock_ms, summary.subagents));
            let completed =
                threads.iter().filter(|thread| (thread.category, thread.status) == (Category::Root, Status::Completed));
            Run { label, completed_roots: completed.count() as u32, findings: findings.len(), summary, kpis, change }
        };
        Self { runs: audits.into_iter().map(run).collect() }
    }

    pub fn print(&self, out: &mut dyn Write) -> io::Result<()> {
        self.table().print(out)?;
        writeln!(out, "\n{QUIET}{NOTE}{QUIET:#}")
    }

    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        self.table().write_markdown(out)?;
        writeln!(out, "{NOTE}")
    }

    fn table(&self) -> Table {
        let mut table =
            Table::new([Left].into_iter().chain(self.runs.iter().map(|_| Right)).map(|align| (align, Style::new())));
        let mut row = |heading: &str, cell: &dyn Fn(&Run) -> String| {
            table.add([heading.to_owned()].into_iter().chain(self.runs.iter().map(cell)))
        };
        let change = |run: &Run, value: fn(&Summary) -> u64| match (value(&self.runs[0].summary), &run.change) {
            (before @ 1.., Some(_)) => {
                format!(" ({:+.0}%)", (value(&run.summary) as f64 / before as f64 - 1.0) * 100.0)
            }
            _ => String::new(),
        };
        row("", &|run| name(&run.label));
        row("Sessions completed", &|run| format!("{} of {}", run.completed_roots, run.summary.root_threads));
        row("Wall-clock time", &|run| {
            duration(run.summary.wall_clock_ms) + &change(run, |summary| summary.wall_clock_ms)
        });
        row("Total tokens", &|run| grouped(run.summary.total_tokens) + &change(run, |summary| summary.total_tokens));
        row("Main agent tokens", &|run| grouped(run.summary.root_total_tokens));
        row("Subagent tokens", &|run| grouped(run.summary.subagent_total_tokens));
        row("Guardian tokens", &|run| grouped(run.summary.guardian_total_tokens));
        if self.runs.iter().any(|run| run.summary.internal_threads > 0) {
            row("Clients' own tokens", &|run| grouped(run.summary.internal_total_tokens));
        }
        row("Cached input", &|run| grouped(run.summary.cached_input_tokens));
        if self.runs.iter().any(|run| run.summary.has_prices()) {
            row("Estimated cost", &|run| super::estimate(run.summary.estimated_cost, run.summary.unpriced_tokens));
        }
        row("Subagent to main agent", &|run| {
            run.summary.subagent_to_root_token_ratio.map_or(UNKNOWN.into(), |ratio| format!("{ratio:.2}"))
        });
        row("Subagents", &|run| run.summary.subagents.to_string());
        row("Failed", &|run| run.summary.failed_spawns.to_string());
        row("Retries (inferred)", &|run| run.summary.retry_spawns.to_string());
        row("With full history", &|run| run.summary.full_history_spawns.to_string());
        row("Denied by a hook", &|run| run.summary.denied_spawns.to_string());
        row("Audit findings", &|run| run.findings.to_string());
        let uncertain =
            |run: &Run| run.summary.uncertain_threads + run.summary.uncounted_threads + run.summary.missing_children;
        if self.runs.iter().any(|run| uncertain(run) > 0) {
            row("Threads uncertain or uncounted", &|run| uncertain(run).to_string());
        }
        table
    }
}
