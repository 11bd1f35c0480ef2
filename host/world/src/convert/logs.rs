//! The facts in a log, and what a classifier is given and returns.

use super::each;
use super::events::{asks_for_children, signs};
use crate::bindings::v0_1::{audit, log_facts as old};
use crate::{
    Aftermath, Circumstances, Cue, FileFacts, Log, LoggedPrompt, Round, Script, Selection, Step, StepBody, ThreadFacts,
    TokenCounts,
};

record!(facts: old::FileFacts => FileFacts { created, marks_are_global, warnings; threads: each(facts.threads) });
record!(facts: FileFacts => old::FileFacts { created, marks_are_global, warnings; threads: each(facts.threads) });

record!(thread: old::ThreadFacts => ThreadFacts {
    id, category, session, parent, call, route, depth, address, role, task_name, project, model, effort, history,
    forked_from, metering, doubt;
    premium_requests: None,
    rounds: each(thread.rounds),
    steps: each(thread.steps),
});
record!(thread: ThreadFacts => old::ThreadFacts {
    id, category, session, parent, call, route, depth, address, role, task_name, project, model, effort, history,
    forked_from, metering, doubt;
    rounds: each(thread.rounds),
    steps: each(thread.steps),
});

record!(round: old::Round => Round {
    mark, at, tool_calls, mutations, possible_writes;
    model: None,
    usage: round.usage.map(Into::into),
});
record!(round: Round => old::Round {
    mark, at, tool_calls, mutations, possible_writes;
    usage: round.usage.map(Into::into),
});

record!(usage: old::Usage => TokenCounts { input, cached_input, output; cache_write: None });
record!(usage: TokenCounts => old::Usage { input, cached_input, output });

record!(step: old::Step => Step { mark, at; body: step.body.into() });
record!(step: Step => old::Step { mark, at; body: step.body.into() });

variant!(old::StepBody => StepBody {
    Started, Stopped(stop), Spawned(spawn), Messaged(message), Interrupted(target), Waited(time), Extension(extension);
    old::StepBody::Prompted(prompt) => Self::Prompted(prompt.into()),
});
variant!(StepBody => old::StepBody {
    Started, Stopped(stop), Spawned(spawn), Messaged(message), Interrupted(target), Waited(time), Extension(extension);
    StepBody::Prompted(prompt) => Self::Prompted(prompt.into()),
});

record!(prompt: old::LoggedPrompt => LoggedPrompt {
    text, starts_turn;
    signs: signs(prompt.asks_for_children),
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
record!(script: audit::Script => Script { client, session, project; cues: each(script.cues) });
record!(cue: audit::Cue => Cue { at; event: cue.event.into(), aftermath: cue.aftermath.map(Into::into) });
record!(aftermath: audit::Aftermath => Aftermath { children, tokens, was_denied, lacking });
