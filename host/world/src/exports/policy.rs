//! The `policy` world.

use wasmtime::component::Instance;
use wasmtime::{AsContextMut, Store};

use super::Versioned::{self, V0_1, V0_2};
use super::{Fallible, is_0_2};
use crate::bindings::{v0_1, v0_2};
use crate::convert::{each, effects, events};
use crate::versions::World;
use crate::{Artifact, Effect, Environment, Event, Outcome, Session};

pub struct Policy(Versioned<v0_1::judge::Guest, v0_2::judge::Guest>);

/// What a policy keeps once the outcome is known.
#[derive(Default)]
pub struct Settlement {
    /// Its next state. None keeps the present one.
    pub state: Option<String>,
    /// Its journal entries and artifacts.
    pub effects: Vec<Effect>,
}

impl Settlement {
    fn new(state: Option<String>, facts: impl Iterator<Item = Effect>, artifacts: Vec<Artifact>) -> Self {
        Self { state, effects: facts.chain(artifacts.into_iter().map(Effect::SaveArtifact)).collect() }
    }
}

impl Policy {
    pub fn bind<T>(store: &mut Store<T>, instance: &Instance) -> wasmtime::Result<Self> {
        Ok(Self(match is_0_2(World::Policy, store, instance) {
            true => V0_2(load!(v0_2::judge, store, instance)?),
            false => V0_1(load!(v0_1::judge, store, instance)?),
        }))
    }

    /// A policy is not called for an event that its version does not have.
    pub fn decide(
        &self,
        store: impl AsContextMut,
        event: &Event,
        session: Session,
        environment: &Environment,
    ) -> Fallible<Vec<Effect>> {
        match &self.0 {
            V0_2(judge) => judge.call_decide(store, event, &session, environment),
            V0_1(judge) => {
                let Some(event) = events::to_old(event.clone()) else { return Ok(Ok(Vec::new())) };
                Ok(judge.call_decide(store, &event, &session.into(), environment)?.map(each))
            }
        }
    }

    pub fn commit(
        &self,
        store: impl AsContextMut,
        event: &Event,
        session: Session,
        environment: &Environment,
        outcome: Outcome,
    ) -> Fallible<Settlement> {
        Ok(match &self.0 {
            V0_2(judge) => judge
                .call_commit(store, event, &session, environment, &outcome)?
                .map(|kept| Settlement::new(kept.state, kept.facts.into_iter().map(Effect::Journal), kept.artifacts)),
            V0_1(judge) => {
                let Some(event) = events::to_old(event.clone()) else { return Ok(Ok(Settlement::default())) };
                judge.call_commit(store, &event, &session.into(), environment, &outcome.into())?.map(|kept| {
                    Settlement::new(kept.state, kept.facts.into_iter().map(effects::of_fact), kept.artifacts)
                })
            }
        })
    }
}
