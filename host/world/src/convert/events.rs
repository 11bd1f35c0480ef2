//! Events.

use crate::bindings::v0_1::events as old;
use crate::{ConsentSign, Event, EventBody, EventKind, Prompt, PromptOrigin, Spawn, TypedCommand};

/// The kinds of event that 0.1 does not have.
pub const NEW_KINDS: [EventKind; 6] = [
    EventKind::PromptMissed,
    EventKind::FinalMessage,
    EventKind::Answer,
    EventKind::Usage,
    EventKind::StopRequested,
    EventKind::StatusRequested,
];

/// Returns None for one of the [`NEW_KINDS`].
pub fn to_old(Event { actor, body }: Event) -> Option<old::Event> {
    use old::EventBody as Old;
    let body = match body {
        EventBody::SessionStarted(source) => Old::SessionStarted(source),
        EventBody::SessionEnded => Old::SessionEnded,
        EventBody::Prompt(prompt) => Old::Prompt(prompt.into()),
        EventBody::TurnEnded(end) => Old::TurnEnded(end),
        EventBody::Compaction(stage) => Old::Compaction(stage),
        EventBody::Spawn(spawn) => Old::Spawn(spawn.into()),
        EventBody::Message(message) => Old::Message(message),
        EventBody::CallRejected(rejection) => Old::CallRejected(rejection),
        EventBody::ChildStarted(start) => Old::ChildStarted(start),
        EventBody::ChildEnded(end) => Old::ChildEnded(end),
        EventBody::ToolRequested(call) => Old::ToolRequested(call),
        EventBody::ToolFinished(result) => Old::ToolFinished(result),
        EventBody::Extension(extension) => Old::Extension(extension),
        EventBody::PromptMissed
        | EventBody::FinalMessage(_)
        | EventBody::Answer(_)
        | EventBody::Usage(_)
        | EventBody::StopRequested
        | EventBody::StatusRequested => {
            return None;
        }
    };
    Some(old::Event { actor, body })
}

/// In 0.1 the only sign of consent is `asks-for-children`, which stands for a command of the client's own.
pub fn signs(asks_for_children: bool) -> Vec<ConsentSign> {
    let command = TypedCommand {
        name: None,
        text: None,
        starts_subagents: true,
        subagents: None,
        workflow: false,
        is_keyword: false,
    };
    asks_for_children.then_some(ConsentSign::Command(command)).into_iter().collect()
}

pub fn asks_for_children(signs: &[ConsentSign]) -> bool {
    signs.iter().any(|sign| matches!(sign, ConsentSign::Command(command) if command.starts_subagents))
}

record!(event: old::Event => Event { actor; body: event.body.into() });

variant!(old::EventBody => EventBody {
    SessionStarted(source), SessionEnded, TurnEnded(end), Compaction(stage), Message(message), CallRejected(rejection),
    ChildStarted(start), ChildEnded(end), ToolRequested(call), ToolFinished(result), Extension(extension);
    old::EventBody::Prompt(prompt) => Self::Prompt(prompt.into()),
    old::EventBody::Spawn(spawn) => Self::Spawn(spawn.into()),
});

variant!(old::EventKind => EventKind {
    SessionStarted, SessionEnded, Prompt, TurnEnded, Compaction, Spawn, Message, CallRejected, ChildStarted,
    ChildEnded, ToolRequested, ToolFinished, Extension
});

record!(prompt: old::Prompt => Prompt {
    text, starts_turn;
    origin: prompt.origin.into(),
    signs: signs(prompt.asks_for_children),
    concurrency_cap: None,
});
record!(prompt: Prompt => old::Prompt {
    text, starts_turn;
    origin: prompt.origin.into(),
    asks_for_children: asks_for_children(&prompt.signs),
});

variant!(old::PromptOrigin => PromptOrigin { Human, Agent, Client, Scheduled });
// A prompt from the client does not move the gate either.
variant!(PromptOrigin => old::PromptOrigin { Human, Agent, Client, Scheduled; PromptOrigin::Unknown => Self::Client });

record!(spawn: old::Spawn => Spawn {
    call, route, task_name, role, message, history, isolation_advice, requested, defaults, model_from_role, input;
    service_tier: None,
    started_by_user: false,
});
record!(spawn: Spawn => old::Spawn {
    call, route, task_name, role, message, history, isolation_advice, requested, defaults, model_from_role, input
});
