//! The subagents at work, as JSON, as a tree and as one line.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anstyle::Style;
use serde::Serialize;
use subwarden_amounts::{abbreviated, grouped};
use subwarden_audit_document::Cost;
use subwarden_engine::text::escape_line;
use subwarden_world::{RunningSubagent, Spending, Spent, Standing, WrapUp};

use super::table::Align::{Left, Right};
use super::table::{Table, name};
use super::{duration, tokens};
use crate::terminal::{DOUBTFUL, HEADING, QUIET};

/// The state of a task that is running and has changed no file.
const AT_WORK: &str = "IMPLEMENTING";

/// The characters at the end of an id that are shown. Ids that hold a time all start alike.
const SHORT_ID: usize = 8;

#[derive(Default, Serialize)]
pub struct Report {
    pub children: Vec<Child>,
    /// The sessions whose subagents have used anything.
    sessions: Vec<Session>,
}

#[derive(Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Place {
    pub client: String,
    pub session_id: String,
    pub project: Option<String>,
}

#[derive(Serialize)]
struct Session {
    #[serde(flatten)]
    place: Place,
    turn: Used,
    #[serde(flatten)]
    used: Used,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Used {
    pub total_tokens: Option<u64>,
    estimated_cost: Option<Cost>,
    /// The largest share that is used of any limit, where 1 is all of it.
    budget_share: Option<f64>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Child {
    #[serde(flatten)]
    pub place: Place,
    pub thread_id: Option<String>,
    task_name: Option<String>,
    agent_role: Option<String>,
    phase: Option<String>,
    state: String,
    budgets_left: BTreeMap<String, u32>,
    owned_files: Vec<String>,
    #[serde(flatten)]
    pub used: Used,
    parent_thread_id: Option<String>,
    model: Option<String>,
    tool_calls: Option<u32>,
    wall_clock_ms: Option<u64>,
    stage: Stage,
}

#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Stage {
    #[default]
    Working,
    Finishing,
    CutShort,
}

impl From<Spent> for Used {
    fn from(Spent { tokens, cost, share }: Spent) -> Self {
        Self { total_tokens: tokens, estimated_cost: cost.map(Cost::from), budget_share: share }
    }
}

impl Report {
    /// Joins what the contracts' keeper and the policy that counts tokens know of one session.
    pub fn add(&mut self, place: Place, standings: Vec<Standing>, spending: Option<Spending>) {
        let describe = |Standing { child, task, role, phase, state, budgets_left, owned }| Child {
            place: place.clone(),
            thread_id: child,
            task_name: task,
            agent_role: role,
            phase,
            state,
            budgets_left: budgets_left.into_iter().collect(),
            owned_files: owned,
            ..Child::default()
        };
        let mut children: Vec<_> = standings.into_iter().map(describe).collect();
        if let Some(Spending { subagents, turn, session }) = spending {
            for subagent in subagents {
                let is_unbound = |child: &Child| child.thread_id.is_none() && child.task_name == subagent.task_name;
                let known = children.iter().position(|child| child.thread_id.as_ref() == Some(&subagent.id));
                let known = known.or_else(|| children.iter().position(is_unbound));
                let at = known.unwrap_or_else(|| {
                    children.push(Child { place: place.clone(), state: AT_WORK.into(), ..Child::default() });
                    children.len() - 1
                });
                children[at].add_usage(subagent);
            }
            self.sessions.extend(session.tokens.map(|_| Session { place, turn: turn.into(), used: session.into() }));
        }
        self.children.extend(children);
    }
}

impl Child {
    fn add_usage(&mut self, subagent: RunningSubagent) {
        let RunningSubagent { id, parent, task_name, role, model, spent, calls, time, stage } = subagent;
        (self.thread_id, self.parent_thread_id, self.model, self.used) = (Some(id), parent, model, spent.into());
        (self.task_name, self.agent_role) = (self.task_name.take().or(task_name), self.agent_role.take().or(role));
        (self.tool_calls, self.wall_clock_ms) = (Some(calls), Some(time));
        self.stage = match stage {
            WrapUp::Working => Stage::Working,
            WrapUp::Finishing => Stage::Finishing,
            WrapUp::CutShort => Stage::CutShort,
        };
    }

    fn shown_state(&self) -> &str {
        match self.stage {
            Stage::Finishing => "FINISHING",
            Stage::CutShort => "CUT SHORT",
            Stage::Working if self.state == AT_WORK => "WORKING",
            Stage::Working => &self.state,
        }
    }

    fn row(&self, depth: usize) -> [String; 12] {
        let id = self.thread_id.as_deref().unwrap_or_default();
        let label = self.task_name.as_ref().or(self.agent_role.as_ref()).or(self.thread_id.as_ref());
        let budgets: Vec<_> = self.budgets_left.iter().map(|(budget, left)| format!("{budget} {left}")).collect();
        [
            "  ".repeat(depth) + &name(label.map_or("(starting)", String::as_str)),
            name(&id[id.ceil_char_boundary(id.len().saturating_sub(SHORT_ID))..]),
            name(self.model.as_deref().unwrap_or_default()),
            name(self.shown_state()),
            tokens(self.used.total_tokens),
            self.used.estimated_cost.map(|cost| cost.to_string()).unwrap_or_default(),
            self.tool_calls.map(|calls| grouped(calls.into())).unwrap_or_default(),
            self.wall_clock_ms.map(duration).unwrap_or_default(),
            self.used.budget_share.map(percent).unwrap_or_default(),
            name(self.phase.as_deref().unwrap_or_default()),
            escape_line(&budgets.join(", ")),
            escape_line(&self.owned_files.join(", ")),
        ]
    }
}

pub fn print(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    for children in report.children.chunk_by(|a, b| a.place == b.place) {
        let place @ Place { client, session_id, project } = &children[0].place;
        let title: Vec<_> = [Some(client), project.as_ref(), Some(session_id)].into_iter().flatten().cloned().collect();
        writeln!(out, "{HEADING}{}{HEADING:#}", escape_line(&title.join(" · ")))?;
        print_tree(out, children)?;
        if let Some(Session { turn, used, .. }) = report.sessions.iter().find(|session| session.place == *place) {
            writeln!(
                out,
                "  {QUIET}All subagents: {} in this turn, {} in the session.{QUIET:#}",
                in_words(turn),
                in_words(used)
            )?;
        }
    }
    if report.children.is_empty() {
        writeln!(out, "No subagent is at work.")?;
    }
    Ok(())
}

fn print_tree(out: &mut dyn Write, children: &[Child]) -> io::Result<()> {
    // Each subagent's path is its parent's and then its own place, so sorting by path puts it under its parent.
    let mut paths: Vec<(Vec<usize>, &Child)> = Vec::new();
    for (at, child) in children.iter().enumerate() {
        let parent =
            paths.iter().find(|(_, other)| other.thread_id.is_some() && other.thread_id == child.parent_thread_id);
        paths.push((parent.iter().flat_map(|(path, _)| path).copied().chain([at]).collect(), child));
    }
    paths.sort_by(|a, b| a.0.cmp(&b.0));
    let rows: Vec<_> = paths.iter().map(|(path, child)| child.row(path.len() - 1)).collect();

    let (left, right) = ((Left, Style::new()), (Right, Style::new()));
    let mut table = Table::new([
        left,
        (Left, QUIET),
        (Left, QUIET),
        (Left, DOUBTFUL),
        right,
        right,
        right,
        right,
        right,
        (Left, QUIET),
        left,
        left,
    ]);
    let headings = [
        "Task",
        "Id",
        "Model",
        "State",
        "Tokens",
        "Estimate",
        "Calls",
        "Time",
        "Of limit",
        "Phase",
        "Budget left",
        "Owns",
    ];
    let heading = |(column, heading): (usize, &str)| {
        if rows.iter().all(|row| row[column].is_empty()) { String::new() } else { heading.into() }
    };
    table.add(headings.into_iter().enumerate().map(heading));
    rows.into_iter().for_each(|row| table.add(row));
    table.print(out)
}

fn in_words(used: &Used) -> String {
    let cost = used.estimated_cost.map(|cost| format!("estimate {cost}"));
    let notes: Vec<_> =
        cost.into_iter().chain(used.budget_share.map(|share| format!("{} of the limit", percent(share)))).collect();
    let notes = if notes.is_empty() { String::new() } else { format!(" ({})", notes.join(", ")) };
    format!("{} tokens{notes}", grouped(used.total_tokens.unwrap_or(0)))
}

/// It rounds down, so that 100% always means that the limit is spent.
fn percent(share: f64) -> String {
    format!("{:.0}%", (share * 100.0).floor())
}

/// The line holds no text from a client, so a status bar cannot take any of it for its own markup.
pub fn line(sessions: &[Spending]) -> String {
    let running = || sessions.iter().flat_map(|session| &session.subagents);
    let totals = || sessions.iter().map(|session| session.session);
    let cut = running().filter(|subagent| subagent.stage == WrapUp::CutShort).count();
    let share =
        running().map(|subagent| subagent.spent).chain(totals()).filter_map(|spent| spent.share).reduce(f64::max);
    let parts = [
        Some(format!("subagents: {}", running().count())),
        totals()
            .filter_map(|spent| spent.tokens)
            .reduce(u64::saturating_add)
            .map(|sum| format!("{} tokens", abbreviated(sum))),
        totals().filter_map(|spent| spent.cost).reduce(|sum, cost| sum + cost).map(|sum| format!("~{sum:.2}")),
        share.filter(|&share| share > 0.0).map(|share| format!("{} of limit", percent(share))),
        (cut > 0).then(|| format!("{cut} cut short")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
