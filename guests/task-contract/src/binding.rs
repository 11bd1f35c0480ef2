//! Links a subagent to the spawn that started it. Clients report that link late, or never.

use subwarden_sdk::v0_2::{Actor, Child, EventBody, Route};

use crate::Call;
use crate::ledger::Ledger;
use crate::task::{Lifecycle, Link, Progress, Task};
use crate::text::{MAX_NAME_BYTES, clipped};

impl Ledger {
    /// Expires leases and links the event's subagent to its task. Returns the index of that task.
    pub(crate) fn track_event(&mut self, call: &Call) -> Option<usize> {
        let (now, body) = (call.session.now, &call.event.body);
        self.expire(now, call.settings.lease_ms());
        let child = match (body, &call.event.actor) {
            // A count can arrive long after a subagent's end, so it is no sign of life.
            (EventBody::Usage(_), Actor::Child(child)) => return self.task_of(&child.id),
            (EventBody::ChildStarted(start), _) => &start.child,
            (EventBody::ChildEnded(end), _) => &end.child,
            (_, Actor::Child(child)) => child,
            (_, Actor::Root | Actor::Unknown) => return None,
        };
        let route = if let EventBody::ChildStarted(start) = body { Some(start.route) } else { None };
        let at = self.find_or_add_task(child, route, now);
        // Results and starts can arrive after the end, so only a new tool request shows that the subagent runs again.
        match (self.tasks[at].life, body) {
            (Lifecycle::Live, _) => self.tasks[at].seen = now,
            (Lifecycle::Lapsed, _) | (Lifecycle::Ended, EventBody::ToolRequested(_)) => self.activate(at, now),
            (Lifecycle::Ended, _) => {}
        }
        Some(at)
    }

    /// Returns whether the subagent is unlinked while a spawn with a contract is still waiting for its subagent.
    pub(crate) fn may_have_unlinked_contract(&self, at: usize) -> bool {
        self.tasks[at].link == Link::Open && self.tasks.iter().any(|task| task.is_awaited() && task.contract.is_some())
    }

    fn find_or_add_task(&mut self, child: &Child, route: Option<Route>, now: u64) -> usize {
        let known = self.task_of(&child.id);
        let Some(call) = &child.call else {
            let inferred = || self.only_candidate(child).filter(|_| route == Some(Route::Direct));
            return match (known, known.is_none().then(inferred).flatten()) {
                (Some(at), _) => at,
                (None, Some(at)) => self.bind(at, child, Link::Inferred),
                (None, None) if route.is_some_and(|route| route != Route::Direct) => {
                    self.add_without_spawn(child, Link::Certain, now)
                }
                (None, None) => self.add_without_spawn(child, Link::Open, now),
            };
        };
        match (known, self.started_by(call)) {
            (Some(at), Some(spawned)) if at == spawned => return self.bind(at, child, Link::Certain),
            // An adapter that cannot tell which subagent ended names it after its call.
            (None, Some(spawned)) if child.id == *call => return spawned,
            _ => {}
        }
        let earlier = known.map(|at| self.detach(at));
        let at = match self.started_by(call) {
            Some(at) => {
                if self.tasks[at].child.is_some() {
                    self.detach(at);
                }
                self.bind(at, child, Link::Certain)
            }
            None => self.add_without_spawn(child, Link::Certain, now),
        };
        if let Some(earlier) = earlier {
            self.inherit(at, earlier);
        }
        at
    }

    fn only_candidate(&self, child: &Child) -> Option<usize> {
        let fits = |task: &Task| {
            task.role.as_ref().zip(child.role.as_ref()).is_none_or(|(asked, got)| asked.eq_ignore_ascii_case(got))
        };
        let mut candidates = self.tasks.iter().enumerate().filter(|(_, task)| task.is_awaited() && fits(task));
        let (at, _) = candidates.next()?;
        let has_unlinked_subagent = self.tasks.iter().any(|task| task.is_live() && task.link == Link::Open);
        (candidates.next().is_none() && !has_unlinked_subagent).then_some(at)
    }

    fn bind(&mut self, at: usize, child: &Child, link: Link) -> usize {
        let task = &mut self.tasks[at];
        (task.child, task.link) = (Some(child.id.clone()), link);
        task.role = task.role.take().or_else(|| role_of(child));
        at
    }

    /// Adds a task for a subagent whose spawn we did not see.
    fn add_without_spawn(&mut self, child: &Child, link: Link, now: u64) -> usize {
        let (call, role) = (child.call.clone(), role_of(child));
        self.add(Task { child: Some(child.id.clone()), call, link, role, seen: now, ..Task::default() })
    }

    /// Unlinks a subagent from a task that turned out not to be its own, and returns what it did under that task.
    fn detach(&mut self, at: usize) -> Task {
        let task = &mut self.tasks[at];
        if task.call.is_none() {
            return self.tasks.remove(at);
        }
        let mut earlier = task.clone();
        earlier.claims.retain(|claim| !claim.deep);
        task.claims.retain(|claim| claim.deep);
        (task.child, task.link, task.briefed, task.verdict) = (None, Link::Certain, false, None);
        task.progress = Progress::default();
        if task.life == Lifecycle::Ended {
            task.life = Lifecycle::Lapsed;
        }
        earlier
    }

    fn inherit(&mut self, at: usize, earlier: Task) {
        let task = &mut self.tasks[at];
        (task.progress, task.verdict, task.sent_back) = (earlier.progress, earlier.verdict, earlier.sent_back);
        if earlier.life == Lifecycle::Ended {
            task.stop(Lifecycle::Ended);
        } else if earlier.life == Lifecycle::Live {
            self.activate(at, earlier.seen);
            earlier.claims.into_iter().for_each(|claim| self.claim(at, claim));
        }
    }
}

fn role_of(child: &Child) -> Option<String> {
    child.role.as_deref().map(|role| clipped(role, MAX_NAME_BYTES))
}
