//! Constructors and queries for the generated types.

use crate::{
    Abilities, CallFacts, ChildEnd, Ending, Event, EventBody, EventKind, Gate, GateMode, Message, Outcome, Profile,
    Prompt, PromptOrigin, Selection, Spawn, ToolAction, ToolCall,
};

impl Event {
    pub fn kind(&self) -> EventKind {
        match self.body {
            EventBody::SessionStarted(_) => EventKind::SessionStarted,
            EventBody::SessionEnded => EventKind::SessionEnded,
            EventBody::Prompt(_) => EventKind::Prompt,
            EventBody::TurnEnded(_) => EventKind::TurnEnded,
            EventBody::Compaction(_) => EventKind::Compaction,
            EventBody::Spawn(_) => EventKind::Spawn,
            EventBody::Message(_) => EventKind::Message,
            EventBody::CallRejected(_) => EventKind::CallRejected,
            EventBody::ChildStarted(_) => EventKind::ChildStarted,
            EventBody::ChildEnded(_) => EventKind::ChildEnded,
            EventBody::ToolRequested(_) => EventKind::ToolRequested,
            EventBody::ToolFinished(_) => EventKind::ToolFinished,
            EventBody::Extension(_) => EventKind::Extension,
            EventBody::PromptMissed => EventKind::PromptMissed,
            EventBody::FinalMessage(_) => EventKind::FinalMessage,
            EventBody::Answer(_) => EventKind::Answer,
            EventBody::Usage(_) => EventKind::Usage,
            EventBody::StopRequested => EventKind::StopRequested,
            EventBody::StatusRequested => EventKind::StatusRequested,
        }
    }

    /// The prompt, if this is one that a human wrote.
    pub fn human_prompt(&self) -> Option<&Prompt> {
        match &self.body {
            EventBody::Prompt(prompt) if prompt.origin == PromptOrigin::Human => Some(prompt),
            _ => None,
        }
    }

    /// Whether this is the user's own word, which alone may move the gate.
    pub fn is_from_user(&self) -> bool {
        self.human_prompt().is_some() || self.kind() == EventKind::Answer
    }

    /// The command line, if an agent asks to run one.
    pub fn shell_command(&self) -> Option<&str> {
        match &self.body {
            EventBody::ToolRequested(ToolCall { action: ToolAction::Shell(command), .. }) => Some(command),
            _ => None,
        }
    }

    /// Whether an agent waits for its subagents, or gets a result from one.
    pub fn is_supervision(&self) -> bool {
        match &self.body {
            EventBody::ToolRequested(call) => call.action == ToolAction::Supervise,
            EventBody::ToolFinished(result) => result.request.action == ToolAction::Supervise,
            _ => false,
        }
    }

    /// The models whose prices a policy may need for this event. None if it needs no price table.
    pub fn models(&self) -> Option<Vec<&str>> {
        Some(match &self.body {
            EventBody::Spawn(spawn) => {
                [&spawn.requested, &spawn.defaults].iter().filter_map(|it| it.model.as_deref()).collect()
            }
            EventBody::Usage(usage) => usage.models.iter().flatten().filter_map(|it| it.model.as_deref()).collect(),
            _ => return None,
        })
    }

    /// The call that is waiting for a verdict, if this is one.
    pub fn pending_call(&self) -> Option<&str> {
        match &self.body {
            EventBody::Spawn(Spawn { call, .. })
            | EventBody::Message(Message { call, .. })
            | EventBody::ToolRequested(ToolCall { call, .. }) => Some(call),
            _ => None,
        }
    }

    pub fn has_pending_report(&self) -> bool {
        matches!(&self.body, EventBody::ChildEnded(ChildEnd { ending: Ending::Completed(report), .. }) if report.pending)
    }
}

impl Prompt {
    /// One by which a human starts a turn.
    pub fn typed(text: String) -> Self {
        Self { text, origin: PromptOrigin::Human, starts_turn: true, signs: Vec::new(), concurrency_cap: None }
    }
}

impl Profile {
    /// For a prompt that is judged outside any client.
    pub fn of_no_client() -> Self {
        Self {
            capabilities: Vec::new(),
            max_context_bytes: u32::MAX,
            isolation_advice: None,
            instruction_files: Vec::new(),
            fallback_instructions: None,
            models: Vec::new(),
            extensions: Vec::new(),
        }
    }
}

impl Gate {
    /// The gate of a turn whose prompt could not be judged.
    pub fn unread() -> Self {
        Self::closed("prompt-not-read")
    }

    pub fn closed(reason: &str) -> Self {
        Self {
            mode: GateMode::Off,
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

    /// Whether any subagent could start under this gate.
    pub fn is_open(&self) -> bool {
        self.mode != GateMode::Off || self.ask || !self.roles.is_empty()
    }
}

impl CallFacts {
    pub const UNKNOWN: Self = Self { batch: None, is_report: false };
}

impl Abilities {
    pub const NONE: Self = Self { ask: false, halt: false };
    pub const ALL: Self = Self { ask: true, halt: true };
}

#[expect(clippy::derivable_impls, reason = "the type is generated")]
impl Default for Selection {
    fn default() -> Self {
        Self { since: None, until: None, projects: Vec::new(), session: None }
    }
}

#[expect(clippy::derivable_impls, reason = "the type is generated")]
impl Default for Outcome {
    fn default() -> Self {
        Self {
            denial: None,
            halt: false,
            question: None,
            contexts: Vec::new(),
            warnings: Vec::new(),
            rewrite: None,
            send_back: None,
            replacement: None,
            extensions: Vec::new(),
        }
    }
}
