//! The facts in a log, and what a classifier is given and returns.

use super::each;
use super::events::{asks_for_children, signs};
use crate::bindings::v0_1::{audit, log_facts as old};
use crate::{
    Aftermath, Circumstances, Cue, FileFacts, Log, LoggedPrompt, Metering, Round, Script, Selection, Step, StepBody,
    ThreadFacts, TokenCounts,
};

record!(facts: old::FileFacts => FileFacts { created, marks_are_global, warnings; threads: each(facts.threads) });
record!(facts: FileFacts => old::FileFacts { created, marks_are_global, warnings; threads: each(facts.threads) });

record!(thread: old::ThreadFacts => ThreadFacts {
    id, category, session, parent, call, route, depth, address, role, task_name, project, model, effort, history,
    forked_from, doubt;
    metering: thread.metering.into(),
    likeness: None,
    is_second_hand: false,
    models: Vec::new(),
    rounds: each(thread.rounds),
    steps: each(thread.steps),
});
record!(thread: ThreadFacts => old::ThreadFacts {
    id, category, session, parent, call, route, depth, address, role, task_name, project, model, effort, history,
    forked_from, doubt;
    metering: thread.metering.into(),
    rounds: each(thread.rounds),
    steps: thread.steps.into_iter().filter_map(old_step).collect(),
});

variant!(old::Metering => Metering { Absent, Requests, RequestsAfterCopies, Session });
variant!(Metering => old::Metering { Absent, Requests, RequestsAfterCopies, Session; Metering::Totals => Self::Session });

record!(round: old::Round => Round {
    mark, at, tool_calls, mutations, possible_writes;
    model: None,
    usage: round.usage.map(Into::into),
});
record!(round: Round => old::Round {
    mark, at, tool_calls, mutations, possible_writes;
    usage: round.usage.map(Into::into),
});

record!(usage: old::Usage => TokenCounts { input, cached_input, output; cache_write: None, long_cache_write: 0 });
record!(usage: TokenCounts => old::Usage { input, cached_input, output });

record!(step: old::Step => Step { mark, at; body: step.body.into() });

variant!(old::StepBody => StepBody {
    Started, Stopped(stop), Spawned(spawn), Messaged(message), Interrupted(target), Waited(time), Extension(extension);
    old::StepBody::Prompted(prompt) => Self::Prompted(prompt.into()),
});

/// None for a step that 0.1 does not have.
fn old_step(Step { mark, at, body }: Step) -> Option<old::Step> {
    let body = match body {
        StepBody::Started => old::StepBody::Started,
        StepBody::Prompted(prompt) => old::StepBody::Prompted(prompt.into()),
        StepBody::Stopped(stop) => old::StepBody::Stopped(stop),
        StepBody::Spawned(spawn) => old::StepBody::Spawned(spawn),
        StepBody::Messaged(message) => old::StepBody::Messaged(message),
        StepBody::Interrupted(target) => old::StepBody::Interrupted(target),
        StepBody::Waited(time) => old::StepBody::Waited(time),
        StepBody::Extension(extension) => old::StepBody::Extension(extension),
        StepBody::PremiumRequests(_) => return None,
    };
    Some(old::Step { mark, at, body })
}

record!(prompt: old::LoggedPrompt => LoggedPrompt {
    text, starts_turn;
    signs: signs(prompt.asks_for_children),
    replies_to: None,
    gate: prompt.gate.map(Into::into),
});
record!(prompt: LoggedPrompt => old::LoggedPrompt {
    text, starts_turn;
    asks_for_children: asks_for_children(&prompt.signs),
    gate: prompt.gate.map(Into::into),
});

record!(log: Log => audit::Log { client, path; facts: log.facts.into() });
record!(selection: Selection => audit::Selection { since, until, projects, session });
record!(known: Circumstances => audit::Circumstances { offsets, tiers });
record!(script: audit::Script => Script { client, session, project; work: Vec::new(), cues: each(script.cues) });
record!(cue: audit::Cue => Cue { at; event: cue.event.into(), aftermath: cue.aftermath.map(Into::into) });
record!(aftermath: audit::Aftermath => Aftermath { children, tokens, was_denied, lacking });
