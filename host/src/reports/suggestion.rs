//! Proposed limits in a terminal.

use std::io::{self, Write};

use anstyle::Style;
use subwarden_amounts::{counted, grouped};

use super::table::Align::{Left, Right};
use super::table::{Table, name};
use super::tokens;
use crate::audit::suggestion::{Distribution, MIN_SUBAGENTS, Measure, Proposal, Suggestion};
use crate::terminal::{HEADING, QUIET};

/// Subagents that are listed unless all are asked for.
const BRIEF_CUTS: usize = 20;

pub fn print(out: &mut dyn Write, suggestion: &Suggestion, all: bool) -> io::Result<()> {
    let Suggestion { subagents, distributions, cuts } = suggestion;
    if distributions.is_empty() {
        return writeln!(out, "The logs show no subagent's work.");
    }
    writeln!(out, "{HEADING}What each of {} used{HEADING:#}", counted(*subagents as u64, "subagent"))?;
    let (left, right) = ((Left, Style::new()), (Right, Style::new()));
    let mut table = Table::new([left, right, right, right, right]);
    table.add(["", "Median", "90%", "95%", "Most"].map(String::from));
    for &Distribution { measure, median, p90, p95, max, .. } in distributions {
        table.add(
            [title(measure).into()].into_iter().chain([median, p90, p95, max].map(|amount| shown(measure, amount))),
        );
    }
    table.print(out)?;

    let proposals: Vec<_> = distributions.iter().filter_map(|it| it.proposal.as_ref()).collect();
    if proposals.is_empty() {
        return writeln!(out, "\nNo limit is proposed from fewer than {MIN_SUBAGENTS} subagents.");
    }
    writeln!(out, "\n{HEADING}Proposed limits, for ~/.config/subwarden/config.toml{HEADING:#}")?;
    for of_section in proposals.chunk_by(|a, b| a.section == b.section) {
        writeln!(out, "[{}]", of_section[0].section)?;
        of_section.iter().try_for_each(|Proposal { key, limit, .. }| writeln!(out, "{key} = {limit}"))?;
    }
    writeln!(
        out,
        "\n{HEADING}They would have cut short {} of {}.{HEADING:#}",
        grouped(cuts.len() as u64),
        grouped(*subagents as u64)
    )?;
    let (listed, unlisted) = cuts.split_at(if all { cuts.len() } else { cuts.len().min(BRIEF_CUTS) });
    let mut table = Table::new([left, right, left, (Left, QUIET)]);
    for cut in listed {
        let passed: Vec<_> = cut.passed.iter().map(|&measure| title(measure).to_lowercase()).collect();
        table.add([name(&cut.label), tokens(cut.total_tokens), passed.join(", "), name(&cut.session_id)]);
    }
    table.print(out)?;
    if !unlisted.is_empty() {
        writeln!(out, "{QUIET}And {} more. --all lists them.{QUIET:#}", grouped(unlisted.len() as u64))?;
    }
    Ok(())
}

fn title(measure: Measure) -> &'static str {
    match measure {
        Measure::Tokens => "Tokens",
        Measure::Cost => "Estimated cost",
        Measure::Calls => "Tool calls",
        Measure::Minutes => "Minutes",
    }
}

fn shown(measure: Measure, amount: f64) -> String {
    match measure {
        Measure::Tokens | Measure::Calls => grouped(amount as u64),
        Measure::Cost => format!("{amount:.2}"),
        Measure::Minutes => format!("{amount:.1}"),
    }
}
