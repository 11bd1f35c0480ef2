//! What the engine needs from a policy.

use std::sync::Arc;

use subwarden_world::{Effect, EffectKind, Event, EventKind, NamedKind, Outcome, Session, Settlement};

use crate::ComponentError;

/// Waits for a policy's answer. The engine calls all policies before it waits, so that they can run at the same time.
pub type Response<T> = Box<dyn FnOnce() -> Result<T, ComponentError>>;

/// A policy that lives for at least `'p`.
pub trait Policy<'p> {
    /// What the policy needs for a call, and the engine only passes on: settings, files and a deadline.
    type Resources<'r>;

    fn declaration(&self) -> Declaration<'p>;

    /// Starts loading the policy, because a call is likely to follow.
    fn preload(&mut self) {}

    fn decide(&mut self, input: PolicyInput, resources: &Self::Resources<'_>) -> Response<Vec<Effect>>;

    fn commit(&mut self, input: PolicyInput, outcome: Outcome, resources: &Self::Resources<'_>)
    -> Response<Settlement>;
}

/// What a policy's manifest says that it sees and does.
#[derive(Clone, Copy, Default)]
pub struct Declaration<'p> {
    pub name: &'p str,
    /// It does not come with this program.
    pub is_added: bool,
    pub events: &'p [NamedKind],
    /// Events that it sees only while its index asks for them.
    pub events_on_demand: &'p [NamedKind],
    /// Events that it sees only from a subagent, while the gate is open, or once it has state in the session.
    pub events_while_delegating: &'p [NamedKind],
    /// Events that it sees only from a subagent.
    pub events_from_subagents: &'p [NamedKind],
    pub effects: &'p [EffectKind],
    /// Effects that it declares and the user has not granted. They are dropped, and the rest of an answer stands.
    pub withheld: &'p [EffectKind],
}

/// What both `decide` and `commit` are given.
pub struct PolicyInput {
    /// The event is shared, because a prompt can be large.
    pub event: Arc<Event>,
    pub session: Session,
    pub state: Option<String>,
}

/// The facts, beside an event's kind, that decide whether a policy sees the event.
#[derive(Clone, Copy)]
pub(crate) struct SubscriptionState<'a> {
    pub on_demand: &'a [EventKind],
    pub is_delegating: bool,
    pub is_from_subagent: bool,
}

impl Declaration<'_> {
    pub(crate) fn sees(&self, kind: EventKind, state: SubscriptionState) -> bool {
        self.events.contains(&NamedKind(kind))
            || (state.on_demand.contains(&kind) && self.events_on_demand.contains(&NamedKind(kind)))
            || (state.is_delegating && self.events_while_delegating.contains(&NamedKind(kind)))
            || (state.is_from_subagent && self.events_from_subagents.contains(&NamedKind(kind)))
    }

    pub(crate) fn may(&self, effect: EffectKind) -> bool {
        self.effects.contains(&effect)
    }
}
