//! An audit in a terminal: the totals, each session as a tree with bars, and the findings.

use std::collections::HashMap;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use subwarden_amounts::{counted, grouped};
use subwarden_audit_document::{Audit, Category, GroupKey, Remark, Thread};
use subwarden_engine::text::escape_line;

use super::table::Align::{Left, Right};
use super::table::{Table, name};
use super::{TOKENS_NOTE, duration, session_title, tokens};
use crate::terminal::{DOUBTFUL, HEADING, QUIET};

const BAR: Style = AnsiColor::Cyan.on_default();
const PLAIN: Style = Style::new();

/// Columns of the longest bar.
const BAR_WIDTH: u128 = 16;

/// Levels of a tree that are drawn. A deeper thread is shown at the last.
const MAX_LEVELS: usize = 8;

/// Enough of an id for `--session`, also where ids start with their time.
const ID_CHARACTERS: usize = 13;

/// How much of each list is shown.
#[derive(Clone, Copy)]
pub struct Extent {
    sessions: usize,
    threads: usize,
    groups: usize,
    examples: usize,
}

impl Extent {
    /// About two screens.
    pub const BRIEF: Self = Self { sessions: 5, threads: 20, groups: 40, examples: 3 };
    pub const ALL: Self = Self { sessions: usize::MAX, threads: usize::MAX, groups: usize::MAX, examples: usize::MAX };
}

pub fn print(out: &mut dyn Write, audit: &Audit, extent: Extent) -> io::Result<()> {
    if !audit.threads.is_empty() {
        print_totals(out, audit)?;
    }
    if !audit.groups.is_empty() {
        print_groups(out, audit, extent)?;
    } else {
        let sessions = super::sessions(audit);
        for threads in sessions.iter().take(extent.sessions) {
            print_session(out, threads, extent)?;
        }
        if let Some(more @ 1..) = sessions.len().checked_sub(extent.sessions) {
            writeln!(
                out,
                "\n{QUIET}And {} more. --all lists them, and --session ID shows one.{QUIET:#}",
                counted(more as u64, "session")
            )?;
        }
    }
    let has_several_sessions = audit.threads.windows(2).any(|pair| pair[0].session_id != pair[1].session_id);
    for group in super::findings_by_rule(audit) {
        let first = group[0].1;
        let (title, rule) = (escape_line(&first.title), escape_line(&first.rule));
        writeln!(out, "\n{DOUBTFUL}{title}: {}{DOUBTFUL:#} {QUIET}({rule}){QUIET:#}", grouped(group.len() as u64))?;
        let lines = group.iter().map(|(label, finding)| {
            let id = has_several_sessions.then(|| format!(" ({:.ID_CHARACTERS$})", finding.thread_id));
            format!("{}{}: {}", name(label), id.unwrap_or_default(), finding.message)
        });
        print_list(out, lines, extent)?;
    }
    let caveats = super::caveats(audit);
    if !caveats.is_empty() {
        writeln!(out, "\n{DOUBTFUL}What the totals may miss{DOUBTFUL:#}")?;
        print_list(out, caveats.into_iter(), extent)?;
    }
    print_remarks(out, &audit.warnings, &audit.skipped, extent)?;
    if !audit.threads.is_empty() {
        writeln!(out, "\n{QUIET}{TOKENS_NOTE}{QUIET:#}")?;
    }
    Ok(())
}

pub fn print_totals(out: &mut dyn Write, audit: &Audit) -> io::Result<()> {
    let summary = &audit.summary;
    writeln!(out, "{HEADING}{}{HEADING:#}", super::headline(summary))?;
    let most = super::categories(summary).map(|(.., tokens)| tokens).max().unwrap_or(0);
    let mut table = Table::new([(Left, PLAIN), (Right, PLAIN), (Right, PLAIN), (Left, BAR)]);
    for (category, threads, tokens) in super::categories(summary) {
        table.add([category.into(), grouped(threads.into()), grouped(tokens), bar(tokens, most)]);
    }
    table.print(out)?;
    writeln!(out, "  {}", super::spawn_counts(summary))?;
    super::costs(summary).iter().try_for_each(|line| writeln!(out, "  {}", escape_line(line)))
}

fn print_groups(out: &mut dyn Write, audit: &Audit, extent: Extent) -> io::Result<()> {
    let shorten = |key, value: &str| match key {
        // Paths differ at their ends.
        GroupKey::Project => name(&escape_line(value).chars().rev().collect::<String>()).chars().rev().collect(),
        _ => name(value),
    };
    writeln!(out)?;
    super::groups::table(audit, extent.groups, shorten).print(out)?;
    match audit.groups.len().saturating_sub(extent.groups) {
        0 => Ok(()),
        more => writeln!(out, "  {QUIET}And {} more. --all lists them.{QUIET:#}", grouped(more as u64)),
    }
}

pub fn print_session(out: &mut dyn Write, threads: &[Thread], extent: Extent) -> io::Result<()> {
    let first = &threads[0];
    let title = session_title(&first.client, &first.session_id, first.project.as_deref(), first.started_at);
    writeln!(out, "\n{HEADING}{}{HEADING:#}", escape_line(&title))?;
    let is_review = |thread: &&Thread| thread.category == Category::HostGuardianReview && extent.threads < usize::MAX;
    let (reviews, listed): (Vec<_>, Vec<_>) = threads.iter().partition(is_review);
    let review_tokens = super::total_of(reviews.iter().copied());
    let most = listed.iter().filter_map(|thread| thread.total_tokens).fold(review_tokens, u64::max);

    let mut table = Table::new([
        (Left, PLAIN),
        (Left, QUIET),
        (Right, PLAIN),
        (Left, BAR),
        (Right, PLAIN),
        (Right, QUIET),
        (Left, DOUBTFUL),
    ]);
    for (thread, branch) in listed.iter().zip(branches(&listed)).take(extent.threads) {
        table.add([
            branch + &name(&thread.label()),
            name(&super::model(thread)),
            tokens(thread.total_tokens),
            bar(thread.total_tokens.unwrap_or(0), most),
            super::estimate(thread.estimated_cost, thread.unpriced_tokens),
            duration(thread.wall_clock_ms),
            escape_line(&super::traits(thread)),
        ]);
    }
    let unlisted = listed.get(extent.threads..).unwrap_or_default();
    for (group, noun) in [(unlisted, "more thread"), (&reviews[..], "guardian review")] {
        if !group.is_empty() {
            let sum = super::total_of(group.iter().copied());
            let label = counted(group.len() as u64, noun);
            table.add([
                label,
                String::new(),
                grouped(sum),
                bar(sum, most),
                String::new(),
                String::new(),
                String::new(),
            ]);
        }
    }
    table.print(out)
}

pub fn print_remarks(out: &mut dyn Write, warnings: &[Remark], skipped: &[Remark], extent: Extent) -> io::Result<()> {
    for (heading, remarks) in [("Warnings", warnings), ("Skipped files", skipped)] {
        if !remarks.is_empty() {
            writeln!(out, "\n{HEADING}{heading}: {}{HEADING:#}", grouped(remarks.len() as u64))?;
            print_list(out, remarks.iter().map(|Remark { path, reason }| format!("{path}: {reason}")), extent)?;
        }
    }
    Ok(())
}

fn print_list(out: &mut dyn Write, lines: impl ExactSizeIterator<Item = String>, extent: Extent) -> io::Result<()> {
    let count = lines.len();
    // A single extra line is shown, because saying that it was left out would take a line too.
    let shown = if count - 1 > extent.examples { extent.examples } else { count };
    lines.take(shown).try_for_each(|line| writeln!(out, "  {}", escape_line(&line)))?;
    if shown < count {
        writeln!(out, "  {QUIET}and {} more{QUIET:#}", grouped((count - shown) as u64))?;
    }
    Ok(())
}

/// The lines before each thread's name. Parents come before their children.
fn branches<'a>(threads: &[&'a Thread]) -> impl Iterator<Item = String> {
    let last_child: HashMap<_, _> =
        threads.iter().map(|thread| (thread.parent_thread_id.as_deref(), &thread.thread_id)).collect();
    let mut below = HashMap::<&'a str, String>::new();
    threads.iter().map(move |thread| {
        let parent = thread.parent_thread_id.as_deref();
        let (branch, trunk) =
            if last_child[&parent] == &thread.thread_id { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        let (line, trunk) = match parent.and_then(|parent| below.get(parent)) {
            Some(above) if above.chars().count() >= 3 * MAX_LEVELS => (format!("{above}{branch}"), above.clone()),
            Some(above) => (format!("{above}{branch}"), format!("{above}{trunk}")),
            None => Default::default(),
        };
        below.insert(&thread.thread_id, trunk);
        line
    })
}

fn bar(value: u64, most: u64) -> String {
    let eighths = (u128::from(value.min(most)) * BAR_WIDTH * 8).div_ceil(most.max(1).into()) as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}
