//! Adds up the threads into the summary, the KPIs and the tokens of each day.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use subwarden_audit_document::{ActivationMode, Audit, Category, Cost, Day, Kpis, Status, Summary, Thread, Usage};
use subwarden_sdk::v0_2::History;
use subwarden_sdk::v0_2::logs::{self, Fate};

use crate::forest::{Forest, Session};
use crate::report::{self, View};
use crate::select::Window;
use crate::spans;
use crate::usage::Pricing;

/// How the list of unpriced models names tokens whose model is not in the log.
const UNKNOWN_MODEL: &str = "(unknown)";

#[derive(Default)]
pub struct Totals {
    summary: Summary,
    usage: Usage,
    /// The columns are main agent, subagent, guardian and internal.
    days: BTreeMap<Date, [u64; 4]>,
    unpriced_models: BTreeSet<String>,
    completed_subagents: u32,
    /// None until a subagent's log gives its tokens.
    subagent_usage: Option<Usage>,
    overlap_ms: u64,
}

impl Totals {
    pub fn add_thread(&mut self, thread: &Thread, pricing: &Pricing) {
        let summary = &mut self.summary;
        let usage = thread.models.iter().map(|model| model.usage).fold(Usage::default(), Usage::plus);
        let (column, threads, tokens) = match thread.category {
            Category::Root => (0, &mut summary.root_threads, &mut summary.root_total_tokens),
            Category::Subagent => (1, &mut summary.subagents, &mut summary.subagent_total_tokens),
            Category::HostGuardianReview => (2, &mut summary.guardian_reviews, &mut summary.guardian_total_tokens),
            _ => (3, &mut summary.internal_threads, &mut summary.internal_total_tokens),
        };
        (*threads, *tokens) = (*threads + 1, tokens.saturating_add(usage.total_tokens));
        self.usage = self.usage.plus(usage);
        summary.unpriced_tokens = summary.unpriced_tokens.saturating_add(thread.unpriced_tokens);
        summary.uncertain_threads += u32::from(thread.tokens_uncertain.is_some());
        summary.uncounted_threads += u32::from(thread.total_tokens.is_none());
        if let Some(count) = thread.premium_requests {
            *summary.premium_requests.get_or_insert_default() += count;
        }
        match thread.category {
            Category::Root => summary.root_turns += thread.turns,
            Category::Subagent => self.add_subagent(thread, usage),
            _ => {}
        }
        let unpriced = pricing.unpriced(&thread.models);
        self.unpriced_models.extend(unpriced.map(|model| model.model.as_deref().unwrap_or(UNKNOWN_MODEL).to_owned()));
        for day in thread.models.iter().flat_map(|model| &model.days).filter(|day| day.usage.total_tokens > 0) {
            if let Some(date) = day.date {
                let sum = &mut self.days.entry(date).or_default()[column];
                *sum = sum.saturating_add(day.usage.total_tokens);
            }
        }
    }

    fn add_subagent(&mut self, thread: &Thread, usage: Usage) {
        let summary = &mut self.summary;
        summary.failed_spawns += u32::from(thread.status == Status::Failed);
        summary.retry_spawns += u32::from(thread.retry_of.is_some());
        summary.nested_spawns += u32::from(thread.depth > 1);
        summary.spawns_without_opt_in += u32::from(thread.activation_mode == Some(ActivationMode::Off));
        summary.max_depth = summary.max_depth.max(thread.depth);
        summary.subagent_estimated_cost = Cost::sum(summary.subagent_estimated_cost, usage.estimated_cost);
        self.completed_subagents += u32::from(thread.status == Status::Completed);
        if thread.total_tokens.is_some() {
            self.subagent_usage = Some(self.subagent_usage.unwrap_or_default().plus(usage));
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
                _ if forest.has_missing_subagent(call) => {
                    let (at, depth) = (forest.calls[call].at, forest.nodes[forest.calls[call].caller].depth_below());
                    let activation = forest.activation(session, at, spawn.role.as_deref());
                    summary.missing_children += 1;
                    summary.spawns_without_opt_in += u32::from(activation == Some(ActivationMode::Off));
                    summary.full_history_spawns += u32::from(spawn.history == Some(History::Full));
                    summary.nested_spawns += u32::from(depth > 1);
                    summary.max_depth = summary.max_depth.max(depth);
                }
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
        let mut summary = Summary {
            input_tokens: self.usage.input_tokens,
            cached_input_tokens: self.usage.cached_input_tokens,
            cache_write_tokens: self.usage.cache_write_tokens,
            output_tokens: self.usage.output_tokens,
            total_tokens: self.usage.total_tokens,
            estimated_cost: self.usage.estimated_cost,
            unpriced_models: self.unpriced_models.into_iter().collect(),
            ..self.summary
        };
        let started = summary.subagents + summary.missing_children;
        let rate = |count: u32| ratio(count.into(), summary.subagents.into(), 4);
        let is_counted = self.subagent_usage.is_some() || started == 0;
        summary.subagent_to_root_token_ratio =
            ratio(summary.subagent_total_tokens, summary.root_total_tokens, 2).filter(|_| is_counted);
        audit.kpis = Kpis {
            subagents_per_root_turn: ratio(started.into(), summary.root_turns.into(), 2),
            successful_subagent_rate: rate(self.completed_subagents),
            failed_spawn_rate: rate(summary.failed_spawns),
            retry_rate: rate(summary.retry_spawns),
            full_history_spawn_rate: ratio(summary.full_history_spawns.into(), started.into(), 4),
            nested_delegation_rate: ratio(summary.nested_spawns.into(), started.into(), 4),
            subagent_to_root_token_ratio: summary.subagent_to_root_token_ratio,
            subagent_cached_input_ratio: self
                .subagent_usage
                .and_then(|usage| ratio(usage.cached_input_tokens, usage.input_tokens, 4)),
            subagent_wall_clock_saved_ms: None,
            subagent_overlap_ms: self.overlap_ms,
            host_guardian_review_count: summary.guardian_reviews,
        };
        audit.summary = summary;
        let day = |(date, [root, subagent, guardian, internal]): (Date, [u64; 4])| Day {
            date,
            root,
            subagent,
            guardian,
            internal,
        };
        audit.days = self.days.into_iter().map(day).collect();
    }
}

fn ratio(part: u64, whole: u64, decimals: i32) -> Option<f64> {
    let scale = 10_f64.powi(decimals);
    (whole > 0).then(|| (part as f64 / whole as f64 * scale).round() / scale)
}
