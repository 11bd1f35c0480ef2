//! Calls into a running policy.

use std::sync::Arc;

use subwarden_sandbox::{Guest, Pending, Sandbox};

use super::{Component, Roots};
use crate::wit::{
    self, Actor, Effect, Environment, Event, EventBody, Failure, Folder, Gate, Outcome, Prompt, Session, Settlement,
};

pub struct Policy {
    guest: Guest<wit::policy::Policy>,
    folders: Option<Vec<Folder>>,
}

/// All that both `decide` and `commit` are given. The event is shared, since a prompt can be large.
#[derive(Clone)]
pub struct Question {
    pub event: Arc<Event>,
    pub session: Session,
    pub settings: String,
    pub state: Option<String>,
}

impl Policy {
    /// It can read no files until [`Self::enter`].
    pub fn start(sandbox: &Sandbox, component: &Component) -> Self {
        let guest = component.start(sandbox, |store, instance| wit::policy::Policy::new(store, instance));
        Self { guest, folders: None }
    }

    /// Gives the policy its files, the first time that it is called.
    pub fn enter(&mut self, component: &Component, roots: Roots) {
        if self.folders.is_none() {
            self.folders = Some(component.grant(&self.guest, roots));
        }
    }

    pub fn decide(&self, question: Question) -> Pending<Result<Vec<Effect>, Failure>> {
        let (event, session, environment) = self.arguments(question);
        self.guest
            .call(move |store, world| world.subwarden_plugin_judge().call_decide(store, &event, &session, &environment))
    }

    pub fn commit(&self, question: Question, outcome: Outcome) -> Pending<Result<Settlement, Failure>> {
        let (event, session, environment) = self.arguments(question);
        self.guest.call(move |store, world| {
            world.subwarden_plugin_judge().call_commit(store, &event, &session, &environment, &outcome)
        })
    }

    /// Puts one session's prompts to the gate's keeper, and returns the gate after each.
    pub fn follow_gate(
        &self,
        prompts: Vec<(u64, Prompt)>,
        mut session: Session,
        settings: String,
    ) -> Pending<Result<Vec<Gate>, Failure>> {
        self.guest.call_in_steps(move |store, world, steps| {
            let judge = world.subwarden_plugin_judge();
            let mut environment = Environment { settings, state: None, folders: Vec::new() };
            let mut gates = Vec::new();
            for (now, prompt) in prompts {
                steps.next()?;
                (session.now, session.turn) = (now, session.turn + u32::from(prompt.starts_turn));
                let event = Event { actor: Actor::Root, body: EventBody::Prompt(prompt) };
                let effects = match judge.call_decide(&mut *store, &event, &session, &environment)? {
                    Ok(effects) => effects,
                    Err(failure) => return Ok(Err(failure)),
                };
                for effect in effects {
                    if let Effect::SetGate(gate) = effect {
                        session.gate = gate;
                    }
                }
                match judge.call_commit(&mut *store, &event, &session, &environment, &Outcome::default())? {
                    Ok(settlement) => environment.state = settlement.state.or(environment.state),
                    Err(failure) => return Ok(Err(failure)),
                }
                gates.push(session.gate.clone());
            }
            Ok(Ok(gates))
        })
    }

    fn arguments(&self, Question { event, session, settings, state }: Question) -> (Arc<Event>, Session, Environment) {
        (event, session, Environment { settings, state, folders: self.folders.clone().unwrap_or_default() })
    }
}
