//! The trait that a policy implements, and its link to the `policy` world.

use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::bindings::judge::{Guest, Settlement};
use super::{Actor, Artifact, Effect, Environment, Event, EventBody, Fact, Failure, Folder, Outcome, Session};

/// A rule about what agents may do.
pub trait Policy {
    /// The section of the configuration that the manifest declares, with its defaults filled in.
    type Settings: DeserializeOwned;
    /// What the policy remembers within one session.
    type State: Default + Serialize + DeserializeOwned;

    /// Says what should happen. No effects means no objection.
    fn decide(call: &Call<Self::Settings>, state: &Self::State) -> Result<Vec<Effect>, Failure>;

    /// Records what did happen, now that all policies have decided.
    fn commit(_call: &Call<Self::Settings>, _outcome: &Outcome, _state: &mut Self::State) -> Result<Records, Failure> {
        Ok(Records::default())
    }
}

/// An event with all that a policy knows about it.
pub struct Call<Settings> {
    pub event: Event,
    pub session: Session,
    pub settings: Settings,
    pub folders: Vec<Folder>,
}

impl<Settings> Call<Settings> {
    /// For a unit test: an event of the main agent, in a first turn with the gate off. Change its fields for more.
    pub fn sample(body: EventBody, settings: Settings) -> Self {
        Self { event: Event { actor: Actor::Root, body }, session: Session::sample(), settings, folders: Vec::new() }
    }
}

/// What a commit asks the host to keep, beside the state.
#[derive(Debug, Default)]
pub struct Records {
    pub facts: Vec<Fact>,
    pub artifacts: Vec<Artifact>,
}

impl From<Vec<Fact>> for Records {
    fn from(facts: Vec<Fact>) -> Self {
        Self { facts, artifacts: Vec::new() }
    }
}

#[doc(hidden)]
pub struct ExportedPolicy<P>(PhantomData<P>);

impl<P: Policy> ExportedPolicy<P> {
    fn unpack(
        event: Event,
        session: Session,
        environment: &Environment,
    ) -> Result<(Call<P::Settings>, P::State), Failure> {
        let call = Call { event, session, settings: environment.settings()?, folders: environment.folders.clone() };
        Ok((call, environment.state()?))
    }
}

impl<P: Policy> Guest for ExportedPolicy<P> {
    fn decide(event: Event, session: Session, environment: Environment) -> Result<Vec<Effect>, Failure> {
        let (call, state) = Self::unpack(event, session, &environment)?;
        P::decide(&call, &state)
    }

    fn commit(
        event: Event,
        session: Session,
        environment: Environment,
        outcome: Outcome,
    ) -> Result<Settlement, Failure> {
        let (call, mut state) = Self::unpack(event, session, &environment)?;
        let Records { facts, artifacts } = P::commit(&call, &outcome, &mut state)?;
        let state = environment.changed(&state)?;
        Ok(Settlement { state, facts, artifacts })
    }
}
