//! A stand-in for the host, so that rules can be unit-tested without building a component.

use subwarden_sdk::v0_2::{
    Actor, CallFacts, Capability, Child, ChildEnd, ChildStart, Control, Effect, Ending, ErrorClass, EventBody, Gate,
    GateMode, Message, ModelPrice, Notice, Outcome, Policy, Recipient, Rejection, Route, Spawn, Strength,
};

use crate::ledger::Ledger;
use crate::settings::Settings;
use crate::{BudgetPolicy, Call};

/// What the policy decided, without the wording.
#[derive(Debug, PartialEq)]
pub enum Decision {
    Allowed,
    Asked,
    Denied { rule: String, correctable: bool },
}

pub const ALLOWED: Decision = Decision::Allowed;

pub const ASKED: Decision = Decision::Asked;

pub fn denied(rule: &str) -> Decision {
    Decision::Denied { rule: rule.into(), correctable: false }
}

pub fn denied_correctably(rule: &str) -> Decision {
    Decision::Denied { rule: rule.into(), correctable: true }
}

/// A spawn that breaks no rule. `name` is both its task name and its call id.
pub fn spawn(name: &str) -> Spawn {
    Spawn { task_name: Some(name.into()), ..Spawn::new(name.into(), None) }
}

/// The subagent that `spawn(name)` starts.
pub fn subagent(name: &str) -> Child {
    Child { id: format!("{name}-id"), call: Some(name.into()), parent: None, depth: 1, role: None }
}

/// A session that keeps the ledger between events. A test may change the public fields at any point.
pub struct Session {
    pub turn: u32,
    pub gate: Gate,
    pub actor: Actor,
    /// Milliseconds since the session began.
    pub now: u64,
    pub call: CallFacts,
    pub prices: Option<Vec<ModelPrice>>,
    /// The effects that the policy returned for the latest event.
    pub last_effects: Vec<Effect>,
    settings: toml::Table,
    ledger: Ledger,
    messages_sent: u32,
}

impl Session {
    /// Starts a turn in which the user has opted in. `settings` is TOML that overrides the manifest's defaults.
    pub fn opted_in(settings: &str) -> Self {
        let manifest: toml::Table = include_str!("../manifest.toml").parse().expect("the manifest is TOML");
        let keys = manifest["settings"]["keys"].as_table().expect("the manifest declares settings");
        let mut values: toml::Table = keys.iter().map(|(name, key)| (name.clone(), key["default"].clone())).collect();
        for (name, value) in settings.parse::<toml::Table>().expect("the settings are TOML") {
            assert!(keys.contains_key(&name), "manifest.toml declares no setting `{name}`");
            values.insert(name, value);
        }
        let gate = Gate::new(GateMode::Requested, "test");
        Self {
            turn: 1,
            gate,
            actor: Actor::Root,
            now: 0,
            call: CallFacts::default(),
            prices: None,
            last_effects: Vec::new(),
            settings: values,
            ledger: Ledger::default(),
            messages_sent: 0,
        }
    }

    /// Sets what the host adds to the declared settings.
    pub fn set(&mut self, name: &str, value: toml::Value) {
        self.settings.insert(name.into(), value);
    }

    pub fn spawn(&mut self, spawn: Spawn) -> Decision {
        self.send(EventBody::Spawn(spawn))
    }

    /// Reports that the subagent of `spawn(name)` has failed.
    pub fn fail(&mut self, name: &str) {
        self.send(EventBody::ChildEnded(ChildEnd { child: subagent(name), ending: Ending::Failed(ErrorClass::Other) }));
    }

    /// Reports that the subagent of `spawn(name)` has started.
    pub fn start(&mut self, name: &str) {
        self.send(EventBody::ChildStarted(ChildStart { child: subagent(name), route: Route::Direct, model: None }));
    }

    /// Reports that the client or the user rejected `spawn(name)`.
    pub fn reject(&mut self, name: &str, cause: ErrorClass) {
        self.send(EventBody::CallRejected(Rejection { call: name.into(), cause }));
    }

    /// Sends a message that restarts the subagent of `spawn(name)`.
    pub fn restart(&mut self, name: &str) -> Decision {
        self.messages_sent += 1;
        let recipients = vec![Recipient { child: Some(subagent(name)), restarts: true }];
        self.send(EventBody::Message(Message {
            call: format!("message-{}", self.messages_sent),
            text: None,
            recipients,
        }))
    }

    /// Has the policy decide on an event and then commit the outcome, as the host does.
    pub fn send(&mut self, body: EventBody) -> Decision {
        let settings: Settings = self.settings.clone().try_into().expect("the settings are valid");
        let mut call = Call::sample(body, settings);
        call.event.actor = self.actor.clone();
        call.session.turn = self.turn;
        call.session.gate = self.gate.clone();
        call.session.client.capabilities =
            [Control::Ask, Control::LiveUsage].map(|control| Capability::new(control, Strength::Enforced, "")).into();
        (call.session.now, call.session.call, call.session.prices) = (self.now, self.call, self.prices.clone());

        self.last_effects = BudgetPolicy::decide(&call, &self.ledger).expect("the policy decides");
        let denial = self.last_effects.iter().find_map(|effect| match effect {
            Effect::Deny(denial) | Effect::Halt(denial) => Some(denial.clone()),
            _ => None,
        });
        let question = self.last_effects.iter().find_map(|effect| match effect {
            Effect::Ask(question) => Some(Notice { rule: question.rule.clone(), text: question.text.clone() }),
            _ => None,
        });
        let otherwise = if question.is_some() { ASKED } else { ALLOWED };
        let outcome = Outcome {
            denial,
            contexts: Vec::new(),
            warnings: Vec::new(),
            rewrite: None,
            halt: self.last_effects.iter().any(|effect| matches!(effect, Effect::Halt(_))),
            question,
            send_back: None,
            replacement: None,
            extensions: Vec::new(),
        };
        BudgetPolicy::commit(&call, &outcome, &mut self.ledger).expect("the policy commits");
        outcome
            .denial
            .map_or(otherwise, |denial| Decision::Denied { rule: denial.rule, correctable: denial.correctable })
    }
}
