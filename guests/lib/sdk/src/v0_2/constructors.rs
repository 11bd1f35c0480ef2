//! Short ways to build and read the types that changed in 0.2.

use super::{
    Abilities, Actor, BudgetMode, ConsentSign, Denial, Effect, Event, EventBody, Gate, GateMode, Objection, Profile,
    Prompt, PromptOrigin, Question, Session, TypedCommand,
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

impl Event {
    /// The main agent is working on a prompt that the hook has not seen. It goes before the payload's own event.
    pub fn prompt_missed() -> Self {
        Self { actor: Actor::Root, body: EventBody::PromptMissed }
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
            roles: Vec::new(),
            tokens: None,
            cost: None,
            reason: reason.into(),
        }
    }
}

impl Prompt {
    /// What the user typed.
    pub fn human(text: String, starts_turn: bool) -> Self {
        Self { text, origin: PromptOrigin::Human, starts_turn, signs: Vec::new() }
    }

    /// What anyone else wrote.
    pub fn written_by(origin: PromptOrigin, text: String) -> Self {
        Self { text, origin, starts_turn: false, signs: Vec::new() }
    }

    /// Whether the user chose one of the client's own commands that start subagents.
    pub fn commands_subagents(&self) -> bool {
        self.signs.iter().any(|sign| matches!(sign, ConsentSign::Command(command) if command.starts_subagents))
    }
}

impl ConsentSign {
    /// One of the client's own commands that start subagents.
    pub fn subagent_command(name: &str) -> Self {
        Self::Command(TypedCommand { name: Some(name.into()), text: None, starts_subagents: true, subagents: None })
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
                extensions: Vec::new(),
            },
            explaining: false,
            budget_mode: None,
            model_tiers: Vec::new(),
            startup_files: Vec::new(),
            extensions: Vec::new(),
        }
    }
}
