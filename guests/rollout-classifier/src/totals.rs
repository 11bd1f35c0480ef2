//! Adds up the threads into the summary, the KPIs and the tokens of each day.

use std::collections::BTreeMap;

use jiff::tz::Offset;
use subwarden_audit_document::{ActivationMode, Audit, Category, Day, Kpis, Status, Summary, Thread};
use subwarden_sdk::logs::{self, Fate, Usage};
use subwarden_sdk::{History, Route};

use crate::forest::{Forest, Session};
use crate::report::{self, View};
use crate::select::Window;
use crate::spans;

const DAY_MS: u64 = 24 * 60 * 60 * 1000;

pub struct Totals<'a> {
    summary: Summary,
    offsets: &'a [(u64, i32)],
    /// Tokens by day since the epoch. The columns are main agent, subagent, guardian and internal.
    days: BTreeMap<u64, [u64; 4]>,
    completed_subagents: u32,
    /// None until a subagent's log gives its tokens.
    subagent_usage: Option<Usage>,
    overlap_ms: u64,
}

impl<'a> Totals<'a> {
    pub fn new(offsets: &'a [(u64, i32)]) -> Self {
        let (summary, days) = Default::default();
        Self { summary, offsets, days, completed_subagents: 0, subagent_usage: None, overlap_ms: 0 }
    }

    pub fn add_thread(&mut self, view: &View, thread: &Thread) {
        let (summary, usage) = (&mut self.summary, view.usage().unwrap_or(Usage::NOTHING));
        let (column, threads, tokens) = match thread.category {
            Category::Root => (0, &mut summary.root_threads, &mut summary.root_total_tokens),
            Category::Subagent => (1, &mut summary.subagents, &mut summary.subagent_total_tokens),
            Category::HostGuardianReview => (2, &mut summary.guardian_reviews, &mut summary.guardian_total_tokens),
            _ => (3, &mut summary.internal_threads, &mut summary.internal_total_tokens),
        };
        *threads += 1;
        for (sum, count) in [
            (tokens, usage.total()),
            (&mut summary.input_tokens, usage.input),
            (&mut summary.cached_input_tokens, usage.cached_input),
            (&mut summary.output_tokens, usage.output),
            (&mut summary.total_tokens, usage.total()),
        ] {
            *sum = sum.saturating_add(count);
        }
        summary.uncertain_threads += u32::from(thread.tokens_uncertain.is_some());
        summary.uncounted_threads += u32::from(thread.total_tokens.is_none());
        match thread.category {
            Category::Root => summary.root_turns += thread.turns,
            Category::Subagent => self.add_subagent(view, thread),
            _ => {}
        }

        let offsets = self.offsets;
        let day_of = |at: u64| {
            let zone = offsets[..offsets.partition_point(|&(from, _)| from <= at)].last();
            at.saturating_add_signed(zone.map_or(0, |&(_, seconds)| i64::from(seconds) * 1000)) / DAY_MS
        };
        let mut rounds = view.rounds;
        while let Some(first) = rounds.first() {
            let day = day_of(first.at);
            let (same_day, later) = rounds.split_at(rounds.partition_point(|round| day_of(round.at) <= day).max(1));
            let tokens = report::own_usage(view.node, same_day).map_or(0, Usage::total);
            if tokens > 0 && first.at > 0 {
                let sum = &mut self.days.entry(day).or_default()[column];
                *sum = sum.saturating_add(tokens);
            }
            rounds = later;
        }
    }

    fn add_subagent(&mut self, view: &View, thread: &Thread) {
        let summary = &mut self.summary;
        summary.failed_spawns += u32::from(thread.status == Status::Failed);
        summary.retry_spawns += u32::from(thread.retry_of.is_some());
        summary.nested_spawns += u32::from(thread.depth > 1);
        summary.spawns_without_opt_in += u32::from(thread.activation_mode == Some(ActivationMode::Off));
        summary.max_depth = summary.max_depth.max(thread.depth);
        self.completed_subagents += u32::from(thread.status == Status::Completed);
        if let Some(usage) = view.usage() {
            self.subagent_usage = Some(self.subagent_usage.unwrap_or(Usage::NOTHING).plus(usage));
        }
    }

    pub fn add_session(&mut self, forest: &Forest, session: &Session, views: &[View], window: Window) {
        let summary = &mut self.summary;
        for &call in session.calls.iter().filter(|&&call| window.contains(forest.calls[call].at)) {
            let spawn = forest.spawn(call);
            summary.spawn_calls += 1;
            match spawn.fate {
                _ if !forest.calls[call].children.is_empty() => {}
                Fate::Denied => summary.denied_spawns += 1,
                Fate::Rejected(_) => summary.rejected_spawns += 1,
                Fate::Started(_) if spawn.route == Route::Direct => summary.missing_children += 1,
                Fate::Started(_) | Fate::Unknown => {}
            }
        }
        let subagents = || views.iter().filter(|view| view.node.category == logs::Category::Subagent);
        let forks = subagents().filter(|view| report::history(forest, view.index) == Some(History::Full));
        summary.full_history_spawns += forks.count() as u32;
        summary.wall_clock_ms += spans::covered(views.iter().flat_map(|view| &view.spans).copied().collect());
        let delegated: Vec<_> = subagents().flat_map(|view| &view.spans).copied().collect();
        self.overlap_ms += spans::sum(&delegated) - spans::covered(delegated);
    }

    pub fn finish(self, audit: &mut Audit) {
        let mut summary = self.summary;
        let rate = |count: u32| ratio(count.into(), summary.subagents.into(), 4);
        let is_counted = self.subagent_usage.is_some() || summary.subagents == 0;
        summary.subagent_to_root_token_ratio =
            ratio(summary.subagent_total_tokens, summary.root_total_tokens, 2).filter(|_| is_counted);
        audit.kpis = Kpis {
            subagents_per_root_turn: ratio(summary.subagents.into(), summary.root_turns.into(), 2),
            successful_subagent_rate: rate(self.completed_subagents),
            failed_spawn_rate: rate(summary.failed_spawns),
            retry_rate: rate(summary.retry_spawns),
            full_history_spawn_rate: rate(summary.full_history_spawns),
            nested_delegation_rate: rate(summary.nested_spawns),
            subagent_to_root_token_ratio: summary.subagent_to_root_token_ratio,
            subagent_cached_input_ratio: self
                .subagent_usage
                .and_then(|usage| ratio(usage.cached_input, usage.input, 4)),
            subagent_wall_clock_saved_ms: None,
            subagent_overlap_ms: self.overlap_ms,
            host_guardian_review_count: summary.guardian_reviews,
        };
        audit.summary = summary;
        let day = |(day, [root, subagent, guardian, internal]): (u64, [u64; 4])| {
            let date = Offset::UTC.to_datetime(report::timestamp(day * DAY_MS)?).date();
            Some(Day { date, root, subagent, guardian, internal })
        };
        audit.days = self.days.into_iter().filter_map(day).collect();
    }
}

fn ratio(part: u64, whole: u64, decimals: i32) -> Option<f64> {
    let scale = 10_f64.powi(decimals);
    (whole > 0).then(|| (part as f64 / whole as f64 * scale).round() / scale)
}
