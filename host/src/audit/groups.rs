//! Adds up an audit's tokens by the keys of `--by`.

use std::cmp::Reverse;
use std::collections::HashMap;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use subwarden_audit_document::{Audit, Category, Cost, Group, GroupKey, Thread, Usage};

/// A thread's use of one model on one day.
struct Row<'a> {
    model: Option<&'a str>,
    date: Option<Date>,
    usage: Usage,
}

/// The groups, the largest first. If the first key is a day or a week, they are in order of time.
pub fn of(audit: &Audit, keys: &[GroupKey]) -> Vec<Group> {
    let mut groups = HashMap::<Vec<Option<String>>, Group>::new();
    for threads in audit.sessions().filter(|_| !keys.is_empty()) {
        // A subagent may work in another folder, such as a worktree, but it belongs to its session's project.
        let project = threads.iter().find_map(|thread| thread.project.as_deref());
        for (thread, row) in threads.iter().flat_map(|thread| rows(thread).map(move |row| (thread, row))) {
            let values = keys.iter().map(|&key| value(key, thread, project, &row)).collect();
            add(groups.entry(values).or_default(), thread, row.usage, audit.summary.has_prices());
        }
    }
    let is_by_time = matches!(keys.first(), Some(GroupKey::Day | GroupKey::Week));
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_unstable_by(|a, b| {
        let size = |group: &Group| Reverse((group.usage.estimated_cost, group.usage.total_tokens));
        let time = if is_by_time { a.0[0].cmp(&b.0[0]) } else { std::cmp::Ordering::Equal };
        time.then(size(&a.1).cmp(&size(&b.1))).then_with(|| a.0.cmp(&b.0))
    });
    let with_keys = |(values, group)| Group { keys: keys.iter().copied().zip(values).collect(), ..group };
    groups.into_iter().map(with_keys).collect()
}

fn rows(thread: &Thread) -> impl Iterator<Item = Row<'_>> {
    let by_model = thread.models.iter().flat_map(|model| {
        model.days.iter().map(|day| Row { model: model.model.as_deref(), date: day.date, usage: day.usage })
    });
    // Another classifier may not split a thread's tokens.
    let whole = thread.models.is_empty().then(|| Row {
        model: thread.model.as_deref(),
        date: thread.started_at.map(|at| at.to_zoned(TimeZone::system()).date()),
        usage: Usage {
            input_tokens: thread.input_tokens.unwrap_or(0),
            cached_input_tokens: thread.cached_input_tokens.unwrap_or(0),
            cache_write_tokens: thread.cache_write_tokens.unwrap_or(0),
            output_tokens: thread.output_tokens.unwrap_or(0),
            total_tokens: thread.total_tokens.unwrap_or(0),
            estimated_cost: thread.estimated_cost,
        },
    });
    by_model.chain(whole).filter(|row| row.usage.total_tokens > 0)
}

fn value(key: GroupKey, thread: &Thread, project: Option<&str>, row: &Row) -> Option<String> {
    let monday = |date: Date| date.checked_sub(jiff::Span::new().days(date.weekday().to_monday_zero_offset())).ok();
    match key {
        GroupKey::Model => row.model.map(str::to_owned),
        GroupKey::Role => thread.agent_role.clone(),
        GroupKey::Project => project.map(str::to_owned),
        GroupKey::Day => row.date.map(|date| date.to_string()),
        GroupKey::Week => row.date.and_then(monday).map(|date| date.to_string()),
        GroupKey::Client => Some(thread.client.clone()),
        GroupKey::Session => Some(thread.session_id.clone()),
    }
}

fn add(group: &mut Group, thread: &Thread, usage: Usage, has_prices: bool) {
    let tokens = match thread.category {
        Category::Root => &mut group.root_total_tokens,
        Category::Subagent => &mut group.subagent_total_tokens,
        Category::HostGuardianReview => &mut group.guardian_total_tokens,
        Category::HostInternalOther | Category::Unknown => &mut group.internal_total_tokens,
    };
    *tokens = tokens.saturating_add(usage.total_tokens);
    group.usage = group.usage.plus(usage);
    if thread.category == Category::Subagent {
        group.subagent_estimated_cost = Cost::sum(group.subagent_estimated_cost, usage.estimated_cost);
    }
    if has_prices && usage.estimated_cost.is_none() {
        group.unpriced_tokens = group.unpriced_tokens.saturating_add(usage.total_tokens);
    }
}
