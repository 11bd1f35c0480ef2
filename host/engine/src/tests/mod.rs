//! The engine's rules, tried with plain Rust policies.

mod failures;
mod fallbacks;
mod gate;
mod merging;

use std::cell::RefCell;

use subwarden_world::{
    Abilities, Actor, Child, Denial, Effect, EffectKind, Event, EventBody, EventKind, Failure, Gate, GateMode, History,
    ModelChoice, NamedKind, Notice, Outcome, Profile, Prompt, Question, Route, SessionRecord, Settlement, Spawn,
};

use crate::{
    ComponentError, Declaration, EvalContext, FailureRules, HookResults, Policy, PolicyEngine, PolicyInput, Response,
    SharedSettings,
};

const EVENTS: [NamedKind; 4] = [
    NamedKind(EventKind::Prompt),
    NamedKind(EventKind::Spawn),
    NamedKind(EventKind::Answer),
    NamedKind(EventKind::TurnEnded),
];

/// A policy that always gives the same answer, and remembers what it was shown.
struct FixedPolicy {
    name: &'static str,
    answer: Result<Vec<Effect>, ComponentError>,
    declared: Vec<EffectKind>,
    settlement: Result<Option<String>, ComponentError>,
    gates_seen: RefCell<Vec<GateMode>>,
    outcomes_seen: RefCell<Vec<Outcome>>,
}

/// A policy that answers with these effects, and declares exactly their kinds.
fn policy(name: &'static str, effects: impl IntoIterator<Item = Effect>) -> FixedPolicy {
    let effects: Vec<_> = effects.into_iter().collect();
    FixedPolicy {
        name,
        declared: effects.iter().map(EffectKind::of).collect(),
        answer: Ok(effects),
        settlement: Ok(None),
        gates_seen: RefCell::default(),
        outcomes_seen: RefCell::default(),
    }
}

fn failing(name: &'static str) -> FixedPolicy {
    FixedPolicy { answer: Err(failure()), ..policy(name, []) }
}

fn failure() -> ComponentError {
    ComponentError::Reported(Failure::Other("on purpose".into()))
}

impl<'p> Policy<'p> for &'p FixedPolicy {
    type Resources<'r> = ();

    fn declaration(&self) -> Declaration<'p> {
        Declaration { name: self.name, events: &EVENTS, effects: &self.declared, ..Declaration::default() }
    }

    fn decide(&mut self, input: PolicyInput, (): &()) -> Response<Vec<Effect>> {
        self.gates_seen.borrow_mut().push(input.session.gate.mode);
        let answer = self.answer.clone();
        Box::new(|| answer)
    }

    fn commit(&mut self, _: PolicyInput, outcome: Outcome, (): &()) -> Response<Settlement> {
        self.outcomes_seen.borrow_mut().push(outcome);
        let settlement = self.settlement.clone();
        Box::new(|| settlement.map(|state| Settlement { state, effects: Vec::new() }))
    }
}

/// A session in a client that can ask and halt.
struct TestSession {
    record: SessionRecord,
    abilities: Abilities,
    failure_rules: FailureRules<'static>,
}

impl TestSession {
    fn new() -> Self {
        Self { record: SessionRecord::new("test"), abilities: Abilities::ALL, failure_rules: FailureRules::default() }
    }

    /// One hook call.
    fn evaluate(&mut self, policies: &[FixedPolicy], event: Event) -> HookResults {
        let context = EvalContext {
            call: subwarden_world::CallFacts::UNKNOWN,
            client: &Profile::of_no_client(),
            abilities: self.abilities,
            project: None,
            artifacts: None,
            explaining: false,
            now: 0,
            shared: SharedSettings::default(),
            failure_rules: self.failure_rules,
            resources: (),
        };
        let mut results = HookResults::default();
        PolicyEngine::new(policies).evaluate(&context, event, &mut self.record, &mut results);
        results
    }
}

/// A subagent's spawn, on which each effect comes from a policy of its own.
fn merged(effects: impl IntoIterator<Item = Effect>) -> HookResults {
    let policies: Vec<_> = effects.into_iter().map(|effect| policy("any", [effect])).collect();
    TestSession::new().evaluate(&policies, spawn_by(subagent()))
}

impl HookResults {
    fn denied_by(&self) -> Option<&str> {
        self.outcome.denial.as_ref().map(|denial| denial.rule.as_str())
    }

    fn asked_by(&self) -> Option<&str> {
        self.outcome.question.as_ref().map(|question| question.rule.as_str())
    }

    fn journal(&self) -> Vec<String> {
        self.notes.iter().map(|note| format!("{:?} {}", note.verdict, note.rule)).collect()
    }

    fn failed(&self) -> Vec<&str> {
        self.errors.iter().map(|error| error.component.as_str()).collect()
    }
}

fn subagent() -> Actor {
    Actor::Child(Child { id: "child".into(), call: None, parent: None, depth: 1, role: None })
}

fn of_main_agent(body: EventBody) -> Event {
    Event { actor: Actor::Root, body }
}

fn prompt() -> Event {
    of_main_agent(EventBody::Prompt(Prompt::typed("go".into())))
}

fn spawn() -> Event {
    spawn_by(Actor::Root)
}

fn spawn_by(actor: Actor) -> Event {
    let unnamed = || ModelChoice { model: None, effort: None };
    let spawn = Spawn {
        call: "call".into(),
        route: Route::Direct,
        task_name: None,
        role: Some("scout".into()),
        message: None,
        history: History::Isolated,
        isolation_advice: None,
        requested: unnamed(),
        defaults: unnamed(),
        model_from_role: false,
        service_tier: None,
        started_by_user: false,
        input: "{}".into(),
    };
    Event { actor, body: EventBody::Spawn(spawn) }
}

fn denial(rule: &str, correctable: bool) -> Denial {
    Denial { rule: rule.into(), reason: "No.".into(), correctable, user_message: None }
}

fn deny(rule: &str) -> Effect {
    Effect::Deny(denial(rule, false))
}

fn ask(rule: &str) -> Effect {
    let otherwise = denial(&format!("{rule}-unasked"), false);
    Effect::Ask(Question { rule: rule.into(), text: "May it?".into(), otherwise })
}

fn halt(rule: &str) -> Effect {
    Effect::Halt(denial(rule, true))
}

fn warn(rule: &str) -> Effect {
    Effect::Warn(Notice { rule: rule.into(), text: "Look.".into() })
}

fn open_gate() -> Gate {
    Gate { mode: GateMode::Requested, ..Gate::closed("opened") }
}
