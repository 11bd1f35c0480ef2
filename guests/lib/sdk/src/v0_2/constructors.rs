//! Short ways to build and read the types that changed in 0.2.

use super::{
    Abilities, Actor, BudgetMode, CallFacts, Denial, Effect, Event, EventBody, Gate, GateMode, History, ModelChoice,
    Objection, Profile, Prompt, PromptOrigin, Question, Route, Session, Spawn, TypedCommand,
};

impl Effect {
    /// Lets the user decide on the call. Where the client cannot ask, the call is denied with `otherwise`.
    pub fn ask(rule: &str, question: impl Into<String>, otherwise: impl Into<String>) -> Self {
        Self::Ask(Question { rule: rule.into(), text: question.into(), otherwise: final_denial(rule, otherwise) })
    }

    /// Denies a subagent's call, and ends that subagent where the client can.
    pub fn halt(rule: &str, reason: impl Into<String>) -> Self {
        Self::Halt(final_denial(rule, reason))
    }

    /// Records that the policy would have denied the call. It needs the manifest's `journal` effect.
    pub fn would_deny(rule: &str, problem: impl Into<String>) -> Self {
        Self::WouldDeny(Objection { rule: rule.into(), problem: problem.into(), fields: None })
    }
}

fn final_denial(rule: &str, reason: impl Into<String>) -> Denial {
    Denial { rule: rule.into(), reason: reason.into(), correctable: false, user_message: None }
}

#[expect(clippy::derivable_impls, reason = "the type is generated")]
impl Default for Abilities {
    fn default() -> Self {
        Self { ask: false, halt: false }
    }
}

#[expect(clippy::derivable_impls, reason = "the type is generated")]
impl Default for CallFacts {
    fn default() -> Self {
        Self { batch: None, is_report: false }
    }
}

impl EventBody {
    /// Whether every client passes added context on to the actor on this event.
    pub fn carries_context(&self) -> bool {
        match self {
            Self::SessionStarted(_)
            | Self::Prompt(_)
            | Self::Spawn(_)
            | Self::Message(_)
            | Self::ChildStarted(_)
            | Self::ToolRequested(_) => true,
            Self::ToolFinished(result) => result.succeeded != Some(false),
            _ => false,
        }
    }
}

impl Event {
    /// The main agent is working on a prompt that the hook has not seen. It goes before the payload's own event.
    pub fn prompt_missed() -> Self {
        Self::of_main_agent(EventBody::PromptMissed)
    }

    pub fn of_main_agent(body: EventBody) -> Self {
        Self { actor: Actor::Root, body }
    }
}

impl Gate {
    /// A gate with this mode that allows nothing further.
    pub fn new(mode: GateMode, reason: &str) -> Self {
        Self {
            mode,
            children: None,
            history: false,
            workflow: false,
            ask: false,
            refused: false,
            roles: Vec::new(),
            only_roles: false,
            continues: false,
            tokens: None,
            cost: None,
            reason: reason.into(),
        }
    }
}

impl Prompt {
    /// What the user typed.
    pub fn human(text: String, starts_turn: bool) -> Self {
        Self { text, origin: PromptOrigin::Human, starts_turn, signs: Vec::new(), concurrency_cap: None }
    }

    /// What anyone else wrote.
    pub fn written_by(origin: PromptOrigin, text: String) -> Self {
        Self { origin, ..Self::human(text, false) }
    }
}

impl TypedCommand {
    /// A command that is known to start subagents.
    pub fn starting_subagents(name: &str, subagents: Option<u32>) -> Self {
        Self {
            name: Some(name.into()),
            text: None,
            starts_subagents: true,
            subagents,
            workflow: false,
            is_keyword: false,
        }
    }

    /// A command or a skill whose instructions the gate policy has to read.
    pub fn with_text(name: &str, text: String) -> Self {
        Self { text: Some(text), starts_subagents: false, ..Self::starting_subagents(name, None) }
    }
}

impl Spawn {
    /// A call that starts one subagent without history, and of which nothing more is known.
    pub fn new(call: String, input: Option<&str>) -> Self {
        Self {
            call,
            route: Route::Direct,
            task_name: None,
            role: None,
            message: None,
            history: History::Isolated,
            isolation_advice: None,
            requested: ModelChoice::UNNAMED,
            defaults: ModelChoice::UNNAMED,
            model_from_role: false,
            service_tier: None,
            started_by_user: false,
            input: input.unwrap_or("{}").into(),
        }
    }
}

impl Session {
    /// The budget only observes, so nothing about delegation should change what the model does.
    pub fn is_observed(&self) -> bool {
        self.budget_mode == Some(BudgetMode::Observe)
    }

    /// For a unit test: a first turn with the gate off, in a client that claims no capability.
    pub fn sample() -> Self {
        Self {
            id: "sample".into(),
            turn: 1,
            gate: Gate::new(GateMode::Off, "sample"),
            now: 0,
            project: None,
            artifacts: None,
            client: Profile {
                capabilities: Vec::new(),
                max_context_bytes: u32::MAX,
                isolation_advice: None,
                instruction_files: Vec::new(),
                fallback_instructions: None,
                models: Vec::new(),
                extensions: Vec::new(),
            },
            explaining: false,
            budget_mode: None,
            model_tiers: Vec::new(),
            startup_files: Vec::new(),
            agent_commands: Vec::new(),
            call: CallFacts::default(),
            prices: None,
            extensions: Vec::new(),
        }
    }
}
