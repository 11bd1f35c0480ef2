//! Assembles the audit document, a few sessions at a time.

use subwarden_audit_document::{Audit, Remark, Status};
use subwarden_sdk::v0_2::audit::{Circumstances, Selection, SubagentLimits};

use crate::Settings;
use crate::findings::RuleContext;
use crate::forest::{Forest, Session};
use crate::report::{self, View};
use crate::select::{self, Window};
use crate::totals::Totals;
use crate::usage::Pricing;

/// A part ends with the session that brings it to this many threads.
const THREADS_PER_PART: usize = 256;

const DAY_MS: u64 = 24 * 60 * 60 * 1000;

/// A turn can wait this long for a user who is on holiday. After a longer silence, a time is probably wrong.
const MAX_PLAUSIBLE_SILENCE: u64 = 30 * DAY_MS;

pub struct Parts {
    sources: Sources,
    next_session: usize,
    /// The last part takes them.
    totals: Option<Totals>,
}

struct Sources {
    forest: Forest,
    selection: Selection,
    settings: Settings,
    tiers: Vec<Vec<String>>,
    limits: Vec<SubagentLimits>,
    now: u64,
    pricing: Pricing,
}

impl Parts {
    pub fn new(forest: Forest, selection: Selection, known: Circumstances, settings: Settings) -> Self {
        let Circumstances { offsets, tiers, now, prices, limits } = known;
        let sources =
            Sources { forest, selection, settings, tiers, limits, now, pricing: Pricing::new(offsets, prices) };
        Self { sources, next_session: 0, totals: Some(Totals::default()) }
    }
}

impl Iterator for Parts {
    type Item = Audit;

    fn next(&mut self) -> Option<Audit> {
        let (sources, totals, mut part) = (&self.sources, self.totals.as_mut()?, Audit::default());
        while part.threads.len() < THREADS_PER_PART {
            let Some(session) = sources.forest.sessions.get(self.next_session) else {
                self.totals.take()?.finish(&mut part);
                break;
            };
            self.next_session += 1;
            if select::is_selected(&sources.forest, session, &sources.selection) {
                sources.add_session(session, totals, &mut part);
            }
        }
        Some(part)
    }
}

impl Sources {
    fn add_session(&self, session: &Session, totals: &mut Totals, part: &mut Audit) {
        let (forest, window) = (&self.forest, Window::of(&self.selection));
        let views: Vec<_> = session.nodes.iter().filter_map(|&index| View::new(forest, index, window)).collect();
        let context = RuleContext::new(forest, session, window, &self.tiers, &self.limits, &self.settings);
        for view in &views {
            let mut thread = report::describe(forest, session, view, &self.pricing);
            // The caller's log may be the only one that records the interrupt.
            if thread.status == Status::Unknown && context.was_interrupted(view.index) {
                thread.status = Status::Cancelled;
            }
            part.findings.extend(context.findings(view, &mut thread));
            part.warnings.extend(self.stray_time(view).map(|reason| Remark { path: thread.file.clone(), reason }));
            totals.add_thread(&thread, &self.pricing);
            part.threads.push(thread);
        }
        totals.add_session(forest, session, &views, window);
    }

    fn stray_time(&self, view: &View) -> Option<String> {
        let latest = view.spans.last()?.1;
        // Clocks of different machines differ, so a time must be well in the future.
        if latest > self.now.saturating_add(2 * DAY_MS) {
            let date = report::timestamp(latest)?.strftime("%Y-%m-%d");
            return Some(format!("it has a date in the future, {date}, so its times and days may be wrong"));
        }
        let days = view.longest_silence / DAY_MS;
        (view.longest_silence > MAX_PLAUSIBLE_SILENCE)
            .then(|| format!("its times jump by {days} days within one turn, so its times and days may be wrong"))
    }
}
