//! The bookkeeping that every adapter needs: a session's subagents, and the calls whose result is not
//! known yet. `M` and `C` are what one adapter keeps beside that for a subagent and for a call.

use serde::{Deserialize, Serialize};

use super::{Actor, Child, ChildEnd, Ending, ErrorClass, Event, EventBody, Recipient, Rejection};

/// How many subagents are remembered, and how many calls. The state is read on every hook call, so it stays small.
const MAX_REMEMBERED: usize = 128;

#[derive(Serialize, Deserialize)]
pub struct Roster<M, C> {
    pub members: Vec<Member<M>>,
    pub calls: Vec<OpenCall<C>>,
}

#[derive(Serialize, Deserialize)]
pub struct Member<M> {
    pub child: Child,
    /// Another name by which the client addresses it.
    pub alias: Option<String>,
    /// How it stopped, without the report. None while it runs.
    pub ending: Option<Ending>,
    pub extra: M,
}

#[derive(Serialize, Deserialize)]
pub struct OpenCall<C> {
    pub id: String,
    /// None for the main agent.
    pub caller: Option<String>,
    /// For a message, the known subagents that it restarts. None for a spawn.
    pub restarts: Option<Vec<String>>,
    pub extra: C,
}

impl<M, C> Default for Roster<M, C> {
    fn default() -> Self {
        Self { members: Vec::new(), calls: Vec::new() }
    }
}

impl<C> OpenCall<C> {
    pub fn spawn(id: &str, caller: Option<&str>, extra: C) -> Self {
        Self { id: id.into(), caller: caller.map(str::to_owned), restarts: None, extra }
    }

    /// None if the message restarts nobody, so that nothing depends on its result.
    pub fn message(id: &str, caller: Option<&str>, recipients: &[Recipient], extra: C) -> Option<Self> {
        let restarted = || recipients.iter().filter(|recipient| recipient.restarts);
        restarted().next()?;
        let known = restarted().filter_map(|recipient| Some(recipient.child.as_ref()?.id.clone()));
        Some(Self { restarts: Some(known.collect()), ..Self::spawn(id, caller, extra) })
    }

    pub fn is_spawn(&self) -> bool {
        self.restarts.is_none()
    }
}

impl<M> Member<M> {
    pub fn is_running(&self) -> bool {
        self.ending.is_none()
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.ending, Some(Ending::Failed(_)))
    }

    pub fn is_at(&self, address: &str) -> bool {
        self.child.id == address || self.alias.as_deref() == Some(address)
    }

    pub fn end(&mut self, ending: Ending) -> Event {
        // A report is never stored.
        self.ending = Some(if matches!(ending, Ending::Completed(_)) { Ending::unreported() } else { ending.clone() });
        Event::ended(self.child.clone(), ending)
    }

    /// For an end that the client may report in several ways.
    pub fn end_once(&mut self, ending: Ending) -> Option<Event> {
        self.is_running().then(|| self.end(ending))
    }
}

impl Event {
    pub fn ended(child: Child, ending: Ending) -> Self {
        Self { actor: Actor::Child(child.clone()), body: EventBody::ChildEnded(ChildEnd { child, ending }) }
    }
}

impl<M, C> Roster<M, C> {
    /// The subagent with this id or alias. An alias can be reused, and means the latest.
    pub fn member(&mut self, address: &str) -> Option<&mut Member<M>> {
        self.members.iter_mut().rfind(|member| member.is_at(address))
    }

    /// The subagent that a call started.
    pub fn started_by(&mut self, call: &str) -> Option<&mut Member<M>> {
        self.members.iter_mut().rfind(|member| member.child.call.as_deref() == Some(call))
    }

    /// Adds a running subagent.
    pub fn add(&mut self, child: Child, alias: Option<String>, extra: M) {
        if self.members.len() >= MAX_REMEMBERED {
            self.members.remove(self.members.iter().position(|member| !member.is_running()).unwrap_or(0));
        }
        self.members.push(Member { child, alias, ending: None, extra });
    }

    /// None stands for the main agent.
    pub fn actor(&mut self, id: Option<&str>) -> Actor {
        id.map_or(Actor::Root, |id| self.member(id).map_or(Actor::Unknown, |member| Actor::Child(member.child.clone())))
    }

    /// An unknown recipient is assumed to be restarted.
    pub fn recipient(&mut self, address: &str, starts_turn: bool) -> Recipient {
        let member = self.member(address);
        let restarts = starts_turn && !member.as_ref().is_some_and(|member| member.is_running());
        Recipient { child: member.map(|member| member.child.clone()), restarts }
    }

    /// A call that is seen twice is added once.
    pub fn open(&mut self, call: OpenCall<C>) {
        if self.call(&call.id).is_some() || self.started_by(&call.id).is_some_and(|member| member.is_running()) {
            return;
        }
        self.calls.drain(..self.calls.len().saturating_sub(MAX_REMEMBERED - 1));
        self.calls.push(call);
    }

    pub fn call(&mut self, id: &str) -> Option<&mut OpenCall<C>> {
        self.calls.iter_mut().find(|call| call.id == id)
    }

    pub fn close(&mut self, id: &str) -> Option<OpenCall<C>> {
        Some(self.calls.remove(self.calls.iter().position(|call| call.id == id)?))
    }

    /// Applies the policies' verdict on a call, and returns the subagents that it restarts. They count as running from
    /// now, because they can stop again before the client reports the call's result.
    pub fn settle(&mut self, id: &str, denied: bool) -> Vec<&mut Member<M>> {
        if denied {
            self.close(id);
        }
        let restarts = self.call(id).and_then(|call| call.restarts.clone()).unwrap_or_default();
        let mut restarted: Vec<_> =
            self.members.iter_mut().filter(|member| restarts.contains(&member.child.id)).collect();
        restarted.iter_mut().for_each(|member| member.ending = None);
        restarted
    }

    /// Links a subagent to the open call that started it. If it has ended already, it ends again.
    pub fn link(&mut self, child: &str, call: &str) -> Option<Event> {
        self.member(child).filter(|member| member.child.call.is_none())?;
        let OpenCall { id, caller, .. } = self.close(call)?;
        let depth = caller.as_deref().and_then(|parent| self.member(parent)).map_or(1, |parent| parent.child.depth + 1);
        let member = self.member(child)?;
        member.child = Child { call: Some(id), parent: caller, depth, ..member.child.clone() };
        Some(Event::ended(member.child.clone(), member.ending.clone()?))
    }

    /// Rejects the open calls for which `never_ran` holds.
    pub fn reject_all(&mut self, never_ran: impl Fn(&OpenCall<C>) -> bool) -> Vec<Event> {
        let ids: Vec<_> = self.calls.iter().filter(|call| never_ran(call)).map(|call| call.id.clone()).collect();
        ids.iter().filter_map(|id| self.reject(id, ErrorClass::Other)).collect()
    }

    /// The client rejected an open call.
    pub fn reject(&mut self, id: &str, cause: ErrorClass) -> Option<Event> {
        let call = self.close(id)?;
        for restarted in call.restarts.iter().flatten() {
            self.member(restarted).map(|member| member.ending.get_or_insert(Ending::Cancelled));
        }
        let body = EventBody::CallRejected(Rejection { call: call.id, cause });
        Some(Event { actor: self.actor(call.caller.as_deref()), body })
    }
}
