//! One event on its way through the policies: decide, validate, merge, commit.

use std::sync::Arc;

use subwarden_world::{
    Effect, EffectKind, Event, EventKind, Gate, Note, Outcome, Session, SessionRecord, Settlement, StoredGate, Verdict,
};

use crate::fallback::fit_to_client;
use crate::policy::SubscriptionState;
use crate::results::{Mark, drop_overridden};
use crate::text::Author;
use crate::validation::validate;
use crate::{ComponentError, Declaration, EvalContext, HookError, HookResults, PendingWork, Policy, PolicyInput};

/// Timeouts that a policy may have in a turn. Each holds the session's lock, and the calls that
/// queue for that lock would give up and be denied.
const MAX_TIMEOUTS: usize = 2;

pub struct PolicySlot<'p, P> {
    policy: P,
    pub declaration: Declaration<'p>,
    /// A policy that has failed is not called again by this engine.
    pub has_failed: bool,
}

impl<'p, P: Policy<'p>> PolicySlot<'p, P> {
    pub fn new(policy: P) -> Self {
        Self { declaration: policy.declaration(), policy, has_failed: false }
    }

    /// Returns whether the policy sees this kind of event.
    pub fn load_if_subscribed(&mut self, kind: EventKind, state: SubscriptionState) -> bool {
        let is_subscribed = self.declaration.sees(kind, state);
        if is_subscribed {
            self.policy.preload();
        }
        is_subscribed
    }
}

pub struct EventEvaluation<'a, 'c, R> {
    context: &'a EvalContext<'c, R>,
    event: Arc<Event>,
    pub record: &'a mut SessionRecord,
    results: &'a mut HookResults,
    /// What `results` held before this event.
    start: Mark,
    pub outcome: Outcome,
}

impl<'a, 'c, R> EventEvaluation<'a, 'c, R> {
    pub fn new(
        context: &'a EvalContext<'c, R>,
        event: Event,
        record: &'a mut SessionRecord,
        results: &'a mut HookResults,
    ) -> Self {
        Self { context, event: Arc::new(event), record, start: results.mark(), results, outcome: Outcome::default() }
    }

    /// The policies may work at the same time. Their answers are merged in order.
    pub fn decide<'p, 'r, P: Policy<'p, Resources<'r> = R>>(&mut self, slots: &mut [&mut PolicySlot<'p, P>]) {
        for slot in slots.iter_mut().filter(|slot| !slot.has_failed) {
            if self.record.timeouts_of(slot.declaration.name) >= MAX_TIMEOUTS {
                self.apply(slot, Err(ComponentError::RepeatedTimeouts));
            }
        }
        let resources = &self.context.resources;
        let responses: Vec<_> = (slots.iter_mut().filter(|slot| !slot.has_failed))
            .map(|slot| (slot.policy.decide(self.input_for(slot.declaration.name), resources), slot))
            .collect();
        for (response, slot) in responses {
            let (name, mut answer) = (slot.declaration.name, response());
            if let Some(error) = answer.as_ref().err().filter(|error| error.is_bad_state()) {
                self.results.errors.push(HookError::of_component(name, error.clone()));
                self.record.forget(name);
                answer = slot.policy.decide(self.input_for(name), resources)();
            }
            let effects = answer.and_then(|effects| validate(&slot.declaration, effects));
            self.apply(slot, effects);
        }
    }

    pub fn commit<'p, 'r, P: Policy<'p, Resources<'r> = R>>(&mut self, slots: &mut [&mut PolicySlot<'p, P>]) {
        let responses: Vec<_> = (slots.iter_mut().filter(|slot| !slot.has_failed))
            .map(|slot| {
                let input = self.input_for(slot.declaration.name);
                (slot.policy.commit(input, self.outcome.clone(), &self.context.resources), slot)
            })
            .collect();
        for (response, slot) in responses {
            let effects = response().and_then(|Settlement { state, effects }| {
                let effects = validate(&slot.declaration, effects)?;
                self.record.update(slot.declaration.name, state)?;
                Ok(effects)
            });
            self.apply(slot, effects);
        }
    }

    pub fn set_gate(&mut self, component: &str, gate: Gate) {
        let mut note = Note::new("gate", Verdict::Note, component, &gate.reason);
        if let Ok(serde_json::Value::Object(mut fields)) = StoredGate::serialize(&gate, serde_json::value::Serializer) {
            fields.shift_remove("reason");
            note = note.with_fields(fields);
        }
        self.results.notes.push(note);
        self.record.gate = gate;
    }

    /// Denies a call that must not pass without a policy that has failed.
    pub fn deny_if_unchecked<P>(&mut self, slots: &[&mut PolicySlot<P>]) {
        let rules = &self.context.failure_rules;
        let failed = slots.iter().filter(|slot| slot.has_failed).map(|slot| slot.declaration.name);
        let denial = PendingWork::of(&self.event, rules).denial(rules, failed);
        if let Some(denial) = denial.filter(|_| self.outcome.denial.is_none()) {
            self.results.merge(&mut self.outcome, &self.event, Author::HOST, Effect::Deny(denial));
        }
        drop_overridden(&mut self.outcome);
    }

    /// Takes back what the policies have said, since the call will not go out as they saw it.
    pub fn abandon(self) -> Event {
        self.results.rewind(self.start);
        Arc::unwrap_or_clone(self.event)
    }

    pub fn finish(self) {
        self.results.add_outcome(self.outcome);
    }

    fn input_for(&self, policy: &str) -> PolicyInput {
        let EvalContext { client, call, project, artifacts, explaining, now, shared, .. } = self.context;
        let session = Session {
            id: self.record.session.clone(),
            turn: self.record.turn,
            gate: self.record.gate.clone(),
            now: *now,
            project: project.map(|project| project.to_string_lossy().into()),
            artifacts: artifacts.as_ref().map(|folder| folder.join(policy).to_string_lossy().into()),
            client: (*client).clone(),
            explaining: *explaining,
            budget_mode: shared.budget_mode.clone(),
            model_tiers: shared.model_tiers.clone(),
            startup_files: shared.startup_files.clone(),
            agent_commands: shared.agent_commands.clone(),
            call: *call,
            prices: shared.prices.clone(),
            extensions: Vec::new(),
        };
        PolicyInput { event: Arc::clone(&self.event), session, state: self.record.state_of(policy) }
    }

    /// Merges a policy's validated effects, or records its failure.
    fn apply<P>(&mut self, slot: &mut PolicySlot<P>, effects: Result<Vec<Effect>, ComponentError>) {
        let author @ Author { name, .. } = Author { name: slot.declaration.name, is_added: slot.declaration.is_added };
        let mut effects = effects.unwrap_or_else(|error| {
            slot.has_failed = true;
            if error.is_timeout() {
                self.record.add_timeout(name);
            }
            self.results.errors.push(HookError::of_component(name, error));
            Vec::new()
        });
        for refused in effects.extract_if(.., |effect| !slot.declaration.may(EffectKind::of(effect))) {
            let note = Note::new("effect_refused", Verdict::Note, name, "withheld");
            let effect = ("effect".into(), EffectKind::of(&refused).to_string().into());
            self.results.notes.push(note.with_fields([effect].into_iter().collect()));
        }
        if let Some(traces) = &mut self.results.traces {
            traces.entry(name.into()).or_default().add(self.event.kind(), &effects);
        }
        for effect in effects {
            match fit_to_client(effect, &self.event, self.context.abilities) {
                Effect::SetGate(gate) if self.event.is_from_user() => self.set_gate(name, gate),
                effect => self.results.merge(&mut self.outcome, &self.event, author, effect),
            }
        }
    }
}
