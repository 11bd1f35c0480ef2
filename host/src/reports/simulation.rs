//! A simulation in a terminal.

use std::io::{self, Write};

use anstyle::Style;
use subwarden_amounts::{counted, grouped};
use subwarden_engine::text::escape_line;

use super::table::Align::{Left, Right};
use super::table::{Table, name};
use super::{session_title, tokens};
use crate::audit::simulation::{Cut, Replayed, Simulation, Verdict};
use crate::terminal::{DOUBTFUL, HEADING, QUIET};

/// Sessions that are listed unless all are asked for.
const BRIEF_SESSIONS: usize = 10;

/// Likewise, subagents that reached a limit.
const BRIEF_CUTS: usize = 20;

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
    print_cuts(out, &simulation.cuts, all)
}

fn print_cuts(out: &mut dyn Write, cuts: &[Cut], all: bool) -> io::Result<()> {
    if cuts.is_empty() {
        return Ok(());
    }
    let after = |cut: &Cut| cut.total_tokens.saturating_sub(cut.tokens_at_limit);
    let (count, sum) =
        (counted(cuts.len() as u64, "subagent"), grouped(cuts.iter().map(after).fold(0, u64::saturating_add)));
    writeln!(out, "\n{HEADING}{count} would have reached a limit, and used {sum} tokens after that.{HEADING:#}")?;
    let mut cuts: Vec<_> = cuts.iter().collect();
    cuts.sort_by_key(|cut| std::cmp::Reverse(after(cut)));
    let (left, right) = ((Left, Style::new()), (Right, Style::new()));
    let mut table = Table::new([left, right, right, (Left, DOUBTFUL), (Left, QUIET)]);
    table.add(["Task", "At the limit", "In all", "Rule", "Session"].map(String::from));
    for cut in cuts.iter().take(if all { usize::MAX } else { BRIEF_CUTS }) {
        let label = cut.task_name.as_ref().or(cut.agent_role.as_ref()).unwrap_or(&cut.thread_id);
        let rule = name(cut.decision.rule.as_deref().unwrap_or_default());
        table.add([name(label), grouped(cut.tokens_at_limit), grouped(cut.total_tokens), rule, name(&cut.session_id)]);
    }
    table.print(out)?;
    if !all && cuts.len() > BRIEF_CUTS {
        writeln!(out, "{QUIET}And {} more. --all lists them.{QUIET:#}", grouped((cuts.len() - BRIEF_CUTS) as u64))?;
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
    if tally.correctable > 0 {
        let (correctable, tokens) = (grouped(tally.correctable.into()), grouped(tally.final_child_tokens));
        writeln!(
            out,
            "The model could have corrected {correctable} of those calls, which saves nothing. The others account for {tokens} tokens."
        )?;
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
        let correctable = spawn.decision.correctable.then_some("(correctable)");
        let notes: Vec<_> = [spawn.decision.rule.as_deref(), correctable, then].into_iter().flatten().collect();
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
