//! Writes a complete audit as Markdown.

use std::io::{self, Write};

use anstyle::Style;
use subwarden_amounts::grouped;
use subwarden_audit_document::{Audit, Kpis, Remark, Thread};

use super::table::Align::{self, Left, Right};
use super::table::{Table, plain};
use super::{TOKENS_NOTE, UNKNOWN, duration, session_title, tokens};

pub fn write(out: &mut dyn Write, audit: &Audit) -> io::Result<()> {
    let summary = &audit.summary;
    writeln!(out, "# Subwarden audit\n\n**{}** {}\n", super::headline(summary), super::spawn_counts(summary))?;
    let mut totals = table([("Threads", Left), ("Number", Right), ("Tokens", Right)]);
    for (category, threads, tokens) in super::categories(summary) {
        totals.add([category.into(), grouped(threads.into()), grouped(tokens)]);
    }
    totals.write_markdown(out)?;
    writeln!(out, "{TOKENS_NOTE}\n")?;
    super::costs(summary).iter().try_for_each(|line| writeln!(out, "{}\n", plain(line)))?;
    super::caveats(audit).iter().try_for_each(|caveat| writeln!(out, "> {}\n", plain(caveat)))?;

    if !audit.groups.is_empty() {
        let keys: Vec<_> = audit.grouped_by.iter().map(|key| key.name()).collect();
        writeln!(out, "## By {}\n", keys.join(", "))?;
        super::groups::table(audit, usize::MAX, |_, value| value.into()).write_markdown(out)?;
    }
    writeln!(out, "## KPIs\n")?;
    kpis(&audit.kpis).write_markdown(out)?;
    for group in super::findings_by_rule(audit) {
        let first = group[0].1;
        writeln!(out, "## {}: {} ({})\n", plain(&first.title), group.len(), plain(&first.rule))?;
        let mut findings = table([("Thread", Left), ("Id", Left), ("Finding", Left)]);
        for (label, finding) in group {
            findings.add([label, finding.thread_id.clone(), finding.message.clone()]);
        }
        findings.write_markdown(out)?;
    }

    writeln!(out, "## Sessions\n")?;
    for threads in super::sessions(audit) {
        let first = &threads[0];
        writeln!(
            out,
            "### Session {}\n",
            plain(&session_title(&first.client, &first.session_id, first.project.as_deref(), first.started_at))
        )?;
        session(threads).write_markdown(out)?;
    }
    for (heading, remarks) in [("Warnings", &audit.warnings), ("Skipped files", &audit.skipped)] {
        if !remarks.is_empty() {
            writeln!(out, "## {heading}\n")?;
            let mut files = table([("File", Left), ("Reason", Left)]);
            remarks.iter().for_each(|Remark { path, reason }| files.add([path.clone(), reason.clone()]));
            files.write_markdown(out)?;
        }
    }
    Ok(())
}

fn table<const N: usize>(columns: [(&str, Align); N]) -> Table {
    let mut table = Table::new(columns.map(|(_, align)| (align, Style::new())));
    table.add(columns.map(|(heading, _)| heading.to_owned()));
    table
}

fn kpis(kpis: &Kpis) -> Table {
    let ratio = |ratio: Option<f64>| ratio.map_or(UNKNOWN.into(), |ratio| format!("{ratio:.2}"));
    let rate = |rate: Option<f64>| rate.map_or(UNKNOWN.into(), |rate| format!("{:.0}%", rate * 100.0));
    let mut table = table([("KPI", Left), ("Value", Right)]);
    for (name, value) in [
        ("Subagents per turn of a main agent", ratio(kpis.subagents_per_root_turn)),
        ("Subagents that completed", rate(kpis.successful_subagent_rate)),
        ("Subagents that failed", rate(kpis.failed_spawn_rate)),
        ("Retries (inferred)", rate(kpis.retry_rate)),
        ("With full history", rate(kpis.full_history_spawn_rate)),
        ("Nested", rate(kpis.nested_delegation_rate)),
        ("Subagent tokens to main agent tokens", ratio(kpis.subagent_to_root_token_ratio)),
        ("Subagent input that was cached", rate(kpis.subagent_cached_input_ratio)),
        ("Subagent time that overlapped", duration(kpis.subagent_overlap_ms)),
        ("Guardian reviews", grouped(kpis.host_guardian_review_count.into())),
    ] {
        table.add([name.into(), value]);
    }
    table
}

fn session(threads: &[Thread]) -> Table {
    let numbers = ["Depth", "Input", "Cached", "Output", "Total", "Tool calls", "Time"].map(|heading| (heading, Right));
    let [depth, input, cached, output, total, calls, time] = numbers;
    let mut table =
        table([("Thread", Left), depth, ("Model", Left), input, cached, output, total, calls, time, ("Notes", Left)]);
    for thread in threads {
        table.add([
            thread.label(),
            thread.depth.to_string(),
            super::model(thread),
            tokens(thread.input_tokens),
            tokens(thread.cached_input_tokens),
            tokens(thread.output_tokens),
            tokens(thread.total_tokens),
            grouped(thread.tool_calls.into()),
            duration(thread.wall_clock_ms),
            super::traits(thread),
        ]);
    }
    table
}
