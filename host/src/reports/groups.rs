//! The groups of `--by` as a table.

use anstyle::Style;
use subwarden_amounts::grouped;
use subwarden_audit_document::{Audit, Group, GroupKey};

use super::table::Align::{Left, Right};
use super::table::Table;
use super::{estimate, share};

/// `shorten` prepares a key's value for its column.
pub fn table(audit: &Audit, most_rows: usize, shorten: fn(GroupKey, &str) -> String) -> Table {
    type Column = (&'static str, bool, fn(&Group) -> String);
    let (summary, keys) = (&audit.summary, &audit.grouped_by);
    let columns: [Column; 8] = [
        ("Main agents", true, |group| grouped(group.root_total_tokens)),
        ("Subagents", true, |group| grouped(group.subagent_total_tokens)),
        ("Other", summary.guardian_total_tokens > 0 || summary.internal_total_tokens > 0, |group| {
            grouped(group.guardian_total_tokens.saturating_add(group.internal_total_tokens))
        }),
        ("Total", true, |group| grouped(group.usage.total_tokens)),
        ("Cached", true, |group| share(group.usage.cached_input_tokens, group.usage.input_tokens)),
        ("Cache writes", summary.cache_write_tokens > 0, |group| grouped(group.usage.cache_write_tokens)),
        ("Estimate", summary.has_prices(), |group| estimate(group.usage.estimated_cost, group.unpriced_tokens)),
        ("For subagents", summary.subagent_estimated_cost.is_some(), |group| {
            group.subagent_estimated_cost.map(|cost| cost.to_string()).unwrap_or_default()
        }),
    ];
    let columns = || columns.iter().filter(|(_, is_shown, _)| *is_shown);
    let aligns = keys.iter().map(|_| Left).chain(columns().map(|_| Right));
    let mut table = Table::new(aligns.map(|align| (align, Style::new())));
    let headings = keys.iter().map(|key| key.name()[..1].to_uppercase() + &key.name()[1..]);
    table.add(headings.chain(columns().map(|(heading, ..)| (*heading).to_owned())));
    for group in audit.groups.iter().take(most_rows) {
        let value = |&key: &GroupKey| match group.keys.get(&key).and_then(Option::as_deref) {
            Some(value) => shorten(key, value),
            None => if key == GroupKey::Role { "(none)" } else { "(unknown)" }.into(),
        };
        table.add(keys.iter().map(value).chain(columns().map(|(.., cell)| cell(group))));
    }
    table
}
