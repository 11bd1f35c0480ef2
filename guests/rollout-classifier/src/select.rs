//! Selects the sessions and the time range that the user asked about.

use subwarden_sdk::v0_2::audit::Selection;

use crate::forest::{Forest, Session};
use crate::spans::Span;

pub fn is_selected(forest: &Forest, session: &Session, selection: &Selection) -> bool {
    let threads = || session.nodes.iter().map(|&node| &forest.nodes[node].facts);
    let starts_with =
        |id: &str, prefix: &str| id.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    let is_named =
        |prefix: &str| starts_with(&session.id, prefix) || threads().any(|thread| starts_with(&thread.id, prefix));
    let project = threads().find_map(|thread| thread.project.as_deref());
    let is_in = |folder: &String| project.is_some_and(|project| is_under(project, folder));
    selection.session.as_deref().is_none_or(is_named)
        && (selection.projects.is_empty() || selection.projects.iter().any(is_in))
}

/// Compares the paths as text, because the logs may come from another machine.
fn is_under(path: &str, folder: &str) -> bool {
    let is_separator = |c| c == '/' || c == '\\';
    let mut parts = path.split(is_separator);
    folder.trim_end_matches(is_separator).split(is_separator).all(|part| parts.next() == Some(part))
}

/// The selected time range.
#[derive(Clone, Copy)]
pub struct Window {
    since: u64,
    until: u64,
}

impl Window {
    pub fn of(selection: &Selection) -> Self {
        Self { since: selection.since.unwrap_or(0), until: selection.until.unwrap_or(u64::MAX) }
    }

    pub fn is_all_time(self) -> bool {
        (self.since, self.until) == (0, u64::MAX)
    }

    pub fn contains(self, at: u64) -> bool {
        (self.since..self.until).contains(&at)
    }

    /// Returns the part of a list that falls within the range. The list must be sorted by time.
    pub fn slice<T>(self, list: &[T], at: impl Fn(&T) -> u64) -> &[T] {
        let list = &list[list.partition_point(|item| at(item) < self.since)..];
        &list[..list.partition_point(|item| at(item) < self.until)]
    }

    pub fn clip(self, (from, to): Span) -> Option<Span> {
        (from < self.until && to >= self.since).then_some((from.max(self.since), to.min(self.until)))
    }
}
