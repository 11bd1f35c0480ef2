//! Showing audits, comparisons and simulations to people. All text from logs stays text.

pub mod comparison;
pub mod csv;
pub mod diagnostics;
mod groups;
pub mod html;
pub mod json;
pub mod markdown;
pub mod otlp;
pub mod simulation;
pub mod status;
pub mod suggestion;
pub mod table;
pub mod terminal;

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use subwarden_amounts::{counted, grouped};
use subwarden_audit_document::{Audit, Category, Cost, Finding, Status, Summary, Thread};

/// What stands for a figure that the logs do not give.
const UNKNOWN: &str = "?";

const TOKENS_NOTE: &str = "Tokens are each thread's own, cached input included. They are not money or quota.";

/// The subagents that the logs show, and those that they only point to.
fn headline(summary: &Summary) -> String {
    let Summary { subagents, missing_children: missing, .. } = *summary;
    let roots = grouped(summary.root_total_tokens);
    let main_agents = format!("{} used {roots} tokens.", counted(summary.root_threads.into(), "main agent"));
    let unexplained = summary.spawn_calls.saturating_sub(summary.denied_spawns).saturating_sub(summary.rejected_spawns);
    let (some, tokens) = (counted(subagents.into(), "subagent"), grouped(summary.subagent_total_tokens));
    let known = match (subagents, summary.subagent_to_root_token_ratio) {
        (0, _) if missing > 0 => {
            return format!("{} ran, whose logs are missing. {main_agents}", counted(missing.into(), "subagent"));
        }
        (0, _) if unexplained > 0 => {
            return format!(
                "The logs do not show what came of {}. {main_agents}",
                counted(unexplained.into(), "spawn call")
            );
        }
        (0, _) => return format!("No subagents. {main_agents}"),
        (_, Some(ratio)) => {
            let whose = if summary.root_threads == 1 { "agent's" } else { "agents'" };
            format!("{some} used {tokens} tokens, {ratio:.2} times the main {whose} {roots}.")
        }
        (_, None) if summary.subagent_total_tokens == 0 && summary.uncounted_threads > 0 => {
            format!("{some} ran, and the logs do not give their tokens.")
        }
        (_, None) => format!("{some} used {tokens} tokens."),
    };
    if missing == 0 { known } else { format!("{known} {} more ran, whose logs are missing.", grouped(missing.into())) }
}

/// The estimate and the client's own count of premium requests, where there are any.
fn costs(summary: &Summary) -> Vec<String> {
    let estimate = summary.estimated_cost.map(|cost| {
        let subagents = summary.subagent_estimated_cost.map(|cost| format!(", of which subagents {cost}"));
        format!("Estimated cost: {cost}{}, in the currency of your price table.", subagents.unwrap_or_default())
    });
    let unpriced = (summary.unpriced_tokens > 0).then(|| {
        let (tokens, models) = (grouped(summary.unpriced_tokens), summary.unpriced_models.join(", "));
        format!("Not in the estimate: {tokens} tokens of models with no price: {models}.")
    });
    let premium = summary.premium_requests.filter(|&count| count > 0.0);
    let premium = premium
        .map(|count| format!("Premium requests, as the client counted them: {}.", (count * 100.0).round() / 100.0));
    [estimate, unpriced, premium].into_iter().flatten().collect()
}

/// An estimate in a table. A `+` shows that it leaves out tokens.
fn estimate(cost: Option<Cost>, unpriced_tokens: u64) -> String {
    match (cost, unpriced_tokens) {
        (Some(cost), 0) => cost.to_string(),
        (Some(cost), _) => format!("{cost}+"),
        (None, 0) => String::new(),
        (None, _) => "no price".into(),
    }
}

fn share(part: u64, whole: u64) -> String {
    if whole == 0 { String::new() } else { format!("{:.0}%", part as f64 / whole as f64 * 100.0) }
}

/// Each kind of thread that there is, with their number and tokens.
fn categories(summary: &Summary) -> impl Iterator<Item = (&'static str, u32, u64)> {
    [
        ("Main agents", summary.root_threads, summary.root_total_tokens),
        ("Subagents", summary.subagents, summary.subagent_total_tokens),
        ("Guardian reviews", summary.guardian_reviews, summary.guardian_total_tokens),
        ("Clients' own work", summary.internal_threads, summary.internal_total_tokens),
    ]
    .into_iter()
    .filter(|&(_, threads, _)| threads > 0)
}

fn spawn_counts(summary: &Summary) -> String {
    let counts = [
        (summary.spawns_without_opt_in, "without an opt-in"),
        (summary.failed_spawns, "failed"),
        (summary.retry_spawns, "retried (inferred)"),
        (summary.full_history_spawns, "with full history"),
        (summary.denied_spawns, "denied by a hook"),
        (summary.rejected_spawns, "rejected by the client"),
    ];
    let counts = counts
        .into_iter()
        .filter(|&(count, _)| count > 0)
        .map(|(count, what)| format!(", {} {what}", grouped(count.into())));
    let (calls, time) = (counted(summary.spawn_calls.into(), "spawn call"), duration(summary.wall_clock_ms));
    format!("{calls}{}. Depth {}. {time} on the clock.", counts.collect::<String>(), summary.max_depth)
}

/// The reasons why the totals may be inaccurate.
fn caveats(audit: &Audit) -> Vec<String> {
    let missing = audit.summary.missing_children;
    let missing = (missing > 0)
        .then(|| format!("Not counted: {} whose logs were not among the inputs.", counted(missing.into(), "subagent")));
    let mut doubts = BTreeMap::<_, Vec<_>>::new();
    for (thread, reason) in audit.threads.iter().filter_map(|thread| Some((thread, thread.tokens_uncertain.as_ref()?)))
    {
        doubts.entry(reason).or_default().push(&thread.thread_id);
    }
    let uncertain = doubts.into_iter().map(|(reason, threads)| {
        let others =
            (threads.len() > 1).then(|| format!(" The same holds for {} more.", grouped(threads.len() as u64 - 1)));
        format!("The total of {} is uncertain: {reason}.{}", threads[0], others.unwrap_or_default())
    });
    let uncounted = audit.summary.uncounted_threads;
    let uncounted = (uncounted > 0)
        .then(|| format!("Counted as 0: {} whose logs give no tokens.", counted(uncounted.into(), "thread")));
    missing.into_iter().chain(uncounted).chain(uncertain).collect()
}

/// The sessions, ordered by their subagents' tokens, the highest first.
fn sessions(audit: &Audit) -> Vec<&[Thread]> {
    let mut sessions: Vec<_> = audit.sessions().collect();
    sessions.sort_by_cached_key(|threads| {
        let subagents = || threads.iter().filter(|thread| thread.category == Category::Subagent);
        std::cmp::Reverse((total_of(subagents()), subagents().count(), total_of(threads.iter())))
    });
    sessions
}

fn total_of<'a>(threads: impl Iterator<Item = &'a Thread>) -> u64 {
    threads.filter_map(|thread| thread.total_tokens).fold(0, u64::saturating_add)
}

/// The findings of each rule, the largest first, each with its thread's label.
fn findings_by_rule(audit: &Audit) -> Vec<Vec<(String, &Finding)>> {
    let with_findings = audit.threads.iter().filter(|thread| !thread.findings.is_empty());
    let labels: HashMap<_, _> = with_findings.map(|thread| (thread.thread_id.as_str(), thread.label())).collect();
    let mut groups: Vec<Vec<(String, &Finding)>> = Vec::new();
    for finding in &audit.findings {
        let labelled = (labels.get(finding.thread_id.as_str()).cloned().unwrap_or_default(), finding);
        match groups.iter_mut().find(|group| group[0].1.rule == finding.rule) {
            Some(group) => group.push(labelled),
            None => groups.push(vec![labelled]),
        }
    }
    groups.iter_mut().for_each(|group| group.sort_by_key(|(_, finding)| std::cmp::Reverse(finding.tokens)));
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    groups
}

/// What sets a thread apart, in a few words.
fn traits(thread: &Thread) -> String {
    let status = match thread.status {
        Status::Failed => Some("failed".to_owned()),
        Status::Cancelled => Some("cancelled".to_owned()),
        Status::Completed | Status::Unknown => None,
    };
    let fork = thread.fork_turns.as_deref().and_then(|turns| match turns {
        "none" | "unknown" => None,
        "all" => Some("full history".to_owned()),
        turns => Some(format!("fork of {turns}")),
    });
    let retry = thread.retry_of.as_ref().map(|_| "retry (inferred)".to_owned());
    let uncertain = thread.tokens_uncertain.as_ref().map(|_| "uncertain".to_owned());
    // A call may name a family, such as "haiku", of which the model's own name is a longer form.
    let is_other = |asked: &&String| {
        thread.model.as_ref().is_some_and(|model| !model.to_lowercase().contains(&asked.to_lowercase()))
    };
    let asked = thread.requested_model.as_ref().filter(is_other).map(|asked| format!("asked for {asked}"));
    [status, retry, fork, asked, uncertain].into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn model(thread: &Thread) -> String {
    let others = (thread.models.len() > 1).then(|| format!("+{}", thread.models.len() - 1));
    let largest = thread.models.first().and_then(|model| model.model.as_deref());
    let model = largest.or(thread.model.as_deref()).or(thread.requested_model.as_deref());
    [model, thread.reasoning_effort.as_deref(), others.as_deref()].into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn tokens(count: Option<u64>) -> String {
    count.map_or(UNKNOWN.into(), grouped)
}

fn duration(milliseconds: u64) -> String {
    match milliseconds / 1000 {
        0..10 => format!("{:.1}s", milliseconds as f64 / 1000.0),
        seconds @ 10..60 => format!("{seconds}s"),
        seconds @ 60..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h{:02}m", grouped(seconds / 3600), seconds / 60 % 60),
    }
}

fn session_title(client: &str, id: &str, project: Option<&str>, began: Option<Timestamp>) -> String {
    let began = began.map(|at| at.to_zoned(TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string());
    [began.as_deref(), Some(client), project, Some(id)].into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
