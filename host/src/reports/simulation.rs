//! A simulation in a terminal.

use std::io::{self, Write};

use anstyle::Style;
use subwarden_audit_document::{counted, grouped};
use subwarden_engine::text::escape_line;

use super::table::Align::{Left, Right};
use super::table::{Table, name};
use super::{session_title, tokens};
use crate::audit::replay::{Replayed, Simulation, Verdict};
use crate::terminal::{DOUBTFUL, HEADING, QUIET};

/// Sessions that are listed unless all are asked for.
const BRIEF_SESSIONS: usize = 10;

pub fn print(out: &mut dyn Write, simulation: &Simulation, all: bool) -> io::Result<()> {
    print_totals(out, simulation)?;
    let mut sessions: Vec<_> = simulation.spawns.chunk_by(|a, b| a.session_id == b.session_id).collect();
    sessions.sort_by_key(|spawns| {
        let denied = spawns.iter().filter(|spawn| spawn.decision.verdict == Verdict::Denied);
        std::cmp::Reverse(denied.map(|spawn| u128::from(spawn.total_tokens.unwrap_or(0)) + 1).sum::<u128>())
    });
    let (listed, unlisted) = sessions.split_at(if all { sessions.len() } else { sessions.len().min(BRIEF_SESSIONS) });
    listed.iter().try_for_each(|spawns| print_session(out, spawns))?;
    if !unlisted.is_empty() {
        writeln!(out, "\n{QUIET}And {} more. --all lists them.{QUIET:#}", counted(unlisted.len() as u64, "session"))?;
    }
    Ok(())
}

pub fn print_totals(out: &mut dyn Write, simulation: &Simulation) -> io::Result<()> {
    let tally = &simulation.summary;
    if tally.spawns == 0 {
        return writeln!(out, "There are no spawns to replay.");
    }
    let others =
        [(tally.warned, "drawn a warning"), (tally.allowed, "passed")].into_iter().filter(|&(count, _)| count > 0);
    let others: String = others.map(|(count, what)| format!(", {} {what}", grouped(count.into()))).collect();
    let (denied, spawns) = (grouped(tally.denied.into()), counted(tally.spawns.into(), "spawn"));
    writeln!(out, "{HEADING}Of {spawns}, {denied} would have been denied{others}.{HEADING:#}")?;
    if tally.denied > 0 {
        let uncounted = (tally.denied_without_tokens > 0)
            .then(|| format!(", not counting {} whose tokens the logs lack", tally.denied_without_tokens));
        writeln!(
            out,
            "The denied subagents used {} tokens{}.",
            grouped(tally.denied_child_tokens),
            uncounted.unwrap_or_default()
        )?;
        writeln!(out, "That is not a saving: the main agent would have done some of the work itself.")?;
    }
    if tally.unknown > 0 {
        writeln!(
            out,
            "For {} the answer is unknown: the logs lack what a policy needs.",
            grouped(tally.unknown.into())
        )?;
    }
    Ok(())
}

fn print_session(out: &mut dyn Write, spawns: &[Replayed]) -> io::Result<()> {
    let first = &spawns[0];
    let title = session_title(&first.client, &first.session_id, first.project.as_deref(), Some(first.time));
    writeln!(out, "\n{HEADING}{}{HEADING:#}", escape_line(&title))?;
    let mut table = Table::new([(Left, Style::new()), (Right, Style::new()), (Left, DOUBTFUL), (Left, QUIET)]);
    let mut reasons = Vec::new();
    for spawn in spawns {
        let verdict = match spawn.decision.verdict {
            Verdict::Allowed => "passes",
            Verdict::Warned => "warned",
            Verdict::Denied => "denied",
            Verdict::Unknown => "unknown",
        };
        let label = spawn.task_name.as_ref().or(spawn.agent_role.as_ref()).unwrap_or(&spawn.call_id);
        let then = spawn.denied_at_the_time.then_some("(a hook denied it at the time)");
        let notes: Vec<_> = spawn.decision.rule.as_deref().into_iter().chain(then).collect();
        table.add([name(label), tokens(spawn.total_tokens), verdict.into(), escape_line(&notes.join(" "))]);
        let rule = spawn.decision.rule.as_deref().unwrap_or(verdict);
        if let Some(reason) = spawn.decision.reason.as_deref().filter(|&reason| !reasons.contains(&(rule, reason))) {
            reasons.push((rule, reason));
        }
    }
    table.print(out)?;
    reasons
        .iter()
        .try_for_each(|(rule, reason)| writeln!(out, "  {QUIET}{}{QUIET:#}", escape_line(&format!("{rule}: {reason}"))))
}
