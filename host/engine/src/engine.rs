//! The order in which policies see an event.

use std::path::{Path, PathBuf};

use subwarden_world::{
    Abilities, Actor, AgentCommand, BudgetMode, CallFacts, EffectKind, Event, EventBody, EventKind, Gate, ModelPrice,
    Profile, Prompt, Rewrite, SessionRecord,
};

use crate::evaluation::{EventEvaluation, PolicySlot};
use crate::policy::SubscriptionState;
use crate::{FailureRules, HOST, HookResults, Policy};

/// What stays the same for all the events of one hook call.
pub struct EvalContext<'a, R> {
    pub client: &'a Profile,
    /// What the client can do about the call that is waiting for a verdict.
    pub abilities: Abilities,
    pub call: CallFacts,
    pub project: Option<&'a Path>,
    /// The folder that holds a folder of artifacts for each policy. None when nothing is stored.
    pub artifacts: Option<PathBuf>,
    /// The user asked why, so `explain` effects are wanted.
    pub explaining: bool,
    /// Milliseconds since the Unix epoch.
    pub now: u64,
    pub shared: SharedSettings,
    pub failure_rules: FailureRules<'a>,
    /// The policies' [`Policy::Resources`].
    pub resources: R,
}

/// What every policy is told about the other components' settings, so that users state them once.
#[derive(Default)]
pub struct SharedSettings {
    pub budget_mode: Option<BudgetMode>,
    pub model_tiers: Vec<Vec<String>>,
    pub startup_files: Vec<String>,
    pub agent_commands: Vec<AgentCommand>,
    pub prices: Option<Vec<ModelPrice>>,
}

/// A call whose arguments a policy has replaced. Nothing has been committed for it.
pub struct Rewritten {
    pub event: Event,
    pub rewrite: Rewrite,
}

/// What an evaluation does about a rewrite.
enum Rewrites {
    Accept,
    HandBack,
    /// The event is the result of this one, so no other can follow.
    Applied(Rewrite),
}

/// The installed policies, in the order in which their effects are merged.
pub struct PolicyEngine<'p, P> {
    slots: Vec<PolicySlot<'p, P>>,
    /// The kinds of event that the index, or the event itself, asks for.
    pub on_demand: Vec<EventKind>,
}

impl<'p, P: Policy<'p>> PolicyEngine<'p, P> {
    pub fn new(policies: impl IntoIterator<Item = P>) -> Self {
        Self { slots: policies.into_iter().map(PolicySlot::new).collect(), on_demand: Vec::new() }
    }

    /// Drops the policies that never see this kind of event.
    pub fn keep_subscribers_of(mut self, kind: EventKind) -> Self {
        let always = SubscriptionState { on_demand: &[kind], is_delegating: true, is_from_subagent: true };
        self.slots.retain(|slot| slot.declaration.sees(kind, always));
        self
    }

    /// Starts loading the policies that will see a kind of event, as far as that is known yet.
    pub fn preload(&mut self, kind: EventKind, record: Option<&SessionRecord>) {
        for slot in &mut self.slots {
            let is_delegating = record.is_some_and(|record| record.has_state_of(slot.declaration.name));
            let state = SubscriptionState { on_demand: &self.on_demand, is_delegating, is_from_subagent: false };
            slot.load_if_subscribed(kind, state);
        }
    }

    /// Evaluates one event. It adds the outcome to `results`, and the policies' new states to `record`. A rewrite is
    /// not judged again, so this is only for calls that go to no client.
    pub fn evaluate(
        &mut self,
        context: &EvalContext<P::Resources<'_>>,
        event: Event,
        record: &mut SessionRecord,
        results: &mut HookResults,
    ) {
        self.run(context, event, Rewrites::Accept, record, results);
    }

    /// As [`Self::evaluate`], but a call that a policy rewrites is handed back for [`Self::evaluate_rewritten`].
    #[must_use]
    pub fn evaluate_unless_rewritten(
        &mut self,
        context: &EvalContext<P::Resources<'_>>,
        event: Event,
        record: &mut SessionRecord,
        results: &mut HookResults,
    ) -> Option<Rewritten> {
        self.run(context, event, Rewrites::HandBack, record, results)
    }

    /// Evaluates a call as it will go out. The caller has decoded its event anew from the rewritten arguments.
    pub fn evaluate_rewritten(
        &mut self,
        context: &EvalContext<P::Resources<'_>>,
        Rewritten { event, rewrite }: Rewritten,
        record: &mut SessionRecord,
        results: &mut HookResults,
    ) {
        self.run(context, event, Rewrites::Applied(rewrite), record, results);
    }

    fn run(
        &mut self,
        context: &EvalContext<P::Resources<'_>>,
        event: Event,
        rewrites: Rewrites,
        record: &mut SessionRecord,
        results: &mut HookResults,
    ) -> Option<Rewritten> {
        if event.kind() == EventKind::PromptMissed {
            self.drop_opt_in(context, record, results);
            return None;
        }
        let (kind, is_from_human) = (event.kind(), event.human_prompt().is_some());
        let is_from_main_agent = event.actor == Actor::Root;
        let is_from_subagent = matches!(event.actor, Actor::Child(_));
        if event.is_supervision() && !self.on_demand.contains(&kind) {
            self.on_demand.push(kind);
        }
        self.preload(kind, Some(record));
        if event.human_prompt().is_some_and(|prompt| prompt.starts_turn) {
            record.start_turn();
        }
        let load_if_subscribed = |slot: &mut PolicySlot<'p, P>, record: &SessionRecord| {
            let is_delegating =
                !is_from_main_agent || record.gate.is_open() || record.has_state_of(slot.declaration.name);
            slot.load_if_subscribed(
                kind,
                SubscriptionState { on_demand: &self.on_demand, is_delegating, is_from_subagent },
            )
        };
        let (mut slots, mut others): (Vec<_>, Vec<_>) =
            self.slots.iter_mut().partition(|slot| slot.declaration.may(EffectKind::SetGate));
        let mut evaluation = EventEvaluation::new(context, event, record, results);
        if let Rewrites::Applied(rewrite) = &rewrites {
            evaluation.outcome.rewrite = Some(rewrite.clone());
        }

        // The gate policy goes first, so that the others see the gate as it leaves it.
        slots.retain_mut(|slot| load_if_subscribed(slot, evaluation.record));
        evaluation.decide(&mut slots);
        if is_from_human && slots.iter().all(|slot| slot.has_failed) {
            evaluation.set_gate(HOST, Gate::unread());
        }
        others.retain_mut(|slot| load_if_subscribed(slot, evaluation.record));
        evaluation.decide(&mut others);

        slots.append(&mut others);
        evaluation.deny_if_unchecked(&slots);
        if let Some(rewrite) = evaluation.outcome.rewrite.take_if(|_| matches!(rewrites, Rewrites::HandBack)) {
            return Some(Rewritten { event: evaluation.abandon(), rewrite });
        }
        evaluation.commit(&mut slots);
        evaluation.deny_if_unchecked(&slots);
        evaluation.finish();
        None
    }

    /// After a prompt that was lost, the gate stays open only if the gate policy opens it for any prompt.
    /// The turn's number stays the same, so that the budget is not refilled.
    fn drop_opt_in(
        &mut self,
        context: &EvalContext<P::Resources<'_>>,
        record: &mut SessionRecord,
        results: &mut HookResults,
    ) {
        let empty_prompt = || Event { actor: Actor::Root, body: EventBody::Prompt(Prompt::typed(String::new())) };
        let was_open = std::mem::replace(&mut record.gate, Gate::unread()).is_open();
        let gate_policy = self.slots.iter_mut().find(|slot| slot.declaration.may(EffectKind::SetGate));
        if let Some(gate_policy) = gate_policy.filter(|_| was_open) {
            // The user did not type this prompt, so nothing that the policy says about it is passed on.
            let mut discarded = HookResults::default();
            EventEvaluation::new(context, empty_prompt(), record, &mut discarded).decide(&mut [gate_policy]);
            results.errors.append(&mut discarded.errors);
        }
        let gate = Some(record.gate.clone()).filter(Gate::is_open).unwrap_or_else(Gate::unread);
        EventEvaluation::new(context, empty_prompt(), record, results).set_gate(HOST, gate);
    }
}
