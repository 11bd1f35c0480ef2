//! The engine's policies, as components in the sandbox.

use std::time::Instant;

use subwarden_config::Config;
use subwarden_engine::{
    Declaration, EvalContext, FailureRules, Policy, PolicyEngine, PolicyInput, Response, SharedSettings,
};
use subwarden_sandbox::{Guest, Sandbox, Store};
use subwarden_world::exports::Policy as Exports;
use subwarden_world::{Abilities, CallFacts, Effect, Environment, Failure, Folder, Outcome, Profile, Settlement};

use crate::component::flatten;
use crate::{Component, Host, Roots};

pub type Engine<'h> = PolicyEngine<'h, SandboxedPolicy<'h>>;
pub type Context<'a> = EvalContext<'a, Resources<'a>>;

pub struct Resources<'a> {
    config: &'a Config,
    roots: Roots<'a>,
    deadline: Instant,
}

/// A policy that is started when it is first needed.
pub struct SandboxedPolicy<'h> {
    sandbox: &'h Sandbox,
    component: &'h Component,
    guest: Option<Guest<Exports>>,
    /// Its files are granted with its first call.
    folders: Option<Vec<Folder>>,
}

impl Host {
    /// An engine with all the installed policies.
    pub fn engine(&self) -> Engine<'_> {
        PolicyEngine::new(self.registry.policies().map(|component| SandboxedPolicy::new(self, component)))
    }

    /// A context for events that happen now, in a client that can neither ask nor halt. No artifacts are stored.
    pub fn context<'a>(
        &'a self,
        config: &'a Config,
        client: &'a Profile,
        roots: Roots<'a>,
        deadline: Instant,
    ) -> Context<'a> {
        EvalContext {
            client,
            abilities: Abilities::NONE,
            call: CallFacts::UNKNOWN,
            project: roots.project,
            artifacts: None,
            explaining: false,
            now: jiff::Timestamp::now().as_millisecond().try_into().unwrap_or(0),
            shared: SharedSettings {
                budget_mode: config.budget_mode(),
                model_tiers: config.model_tiers(),
                startup_files: self.registry.startup_files(),
                agent_commands: self.registry.agent_commands(),
                prices: None,
            },
            failure_rules: self.failure_rules(config),
            resources: Resources { config, roots, deadline },
        }
    }

    pub fn failure_rules<'a>(&'a self, config: &'a Config) -> FailureRules<'a> {
        let budget_policy = self.registry.policies().find(|policy| config.enforces_budget(&policy.manifest));
        FailureRules {
            deny_unchecked: config.fails_closed(),
            lacks_policy: self.registry.is_incomplete,
            budget_policy: budget_policy.map(Component::name),
            exempt_roles: config.exempt_roles().map_or(&[], |(.., roles)| roles),
        }
    }
}

impl<'h> SandboxedPolicy<'h> {
    pub fn new(host: &'h Host, component: &'h Component) -> Self {
        Self { sandbox: &host.sandbox, component, guest: None, folders: None }
    }

    fn start(&self) -> Guest<Exports> {
        self.component.start(self.sandbox, Exports::bind)
    }

    fn call<T: Send + 'static>(
        &mut self,
        state: Option<String>,
        &Resources { config, roots, deadline }: &Resources,
        call: impl FnOnce(&mut Store, &Exports, &Environment) -> wasmtime::Result<Result<T, Failure>> + Send + 'static,
    ) -> Response<T> {
        let guest = self.guest.take().unwrap_or_else(|| self.start());
        let guest = self.guest.insert(guest);
        let folders = self.folders.get_or_insert_with(|| self.component.grant(guest, roots)).clone();
        let environment = Environment { settings: config.json_for(&self.component.manifest), state, folders };
        let pending = guest.call(move |store, exports| call(store, exports, &environment));
        Box::new(move || flatten(pending.wait(deadline)))
    }
}

impl<'h> Policy<'h> for SandboxedPolicy<'h> {
    type Resources<'r> = Resources<'r>;

    fn declaration(&self) -> Declaration<'h> {
        let name = self.component.name();
        self.component.manifest.policy.as_ref().map_or(Declaration { name, ..Declaration::default() }, |role| {
            Declaration {
                name,
                is_added: self.component.pin.is_some(),
                events: &role.events,
                events_on_demand: &role.events_on_demand,
                events_while_delegating: &role.events_while_delegating,
                events_from_subagents: &role.events_from_subagents,
                effects: &role.effects,
                withheld: &self.component.narrowing.effects,
            }
        })
    }

    fn preload(&mut self) {
        if self.guest.is_none() {
            self.guest = Some(self.start());
        }
    }

    fn decide(&mut self, input: PolicyInput, resources: &Resources) -> Response<Vec<Effect>> {
        let PolicyInput { event, session, state } = input;
        self.call(state, resources, move |store, exports, environment| {
            exports.decide(store, &event, session, environment)
        })
    }

    fn commit(&mut self, input: PolicyInput, outcome: Outcome, resources: &Resources) -> Response<Settlement> {
        let PolicyInput { event, session, state } = input;
        self.call(state, resources, move |store, exports, environment| {
            exports.commit(store, &event, session, environment, outcome)
        })
    }
}
