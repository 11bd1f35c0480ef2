//! What a child is told of its contract, and the main agent of its children.

use subwarden_sdk::{Actor, Effect, EventBody, GateMode, Outcome, PromptOrigin, SessionSource};

use crate::Call;
use crate::contract::{Budgets, Contract, Phase};
use crate::ledger::Ledger;
use crate::refusal::how_to_write;
use crate::report::{BLOCKED_FORM, FORM, REASON_CODES};
use crate::settings::Mode;
use crate::task::{Task, TaskState};
use crate::text::list;

const CONTRACT: &str = "contract";
const HOW_TO: &str = "contract-how-to";
const RECAP: &str = "recap";
const STALLED: &str = "stalled";
const LADDER: &str = "blocked-ladder";

/// Tasks named at once, the latest first. More would not fit the context that clients pass on.
const MAX_TOLD: usize = 8;

/// `at` is the acting child's task.
pub fn effects(call: &Call, ledger: &Ledger, at: Option<usize>) -> Vec<Effect> {
    // Observing must not change what a model does.
    if call.settings.mode == Mode::Observe || !carries_context(&call.event.body) {
        return Vec::new();
    }
    if let Some(task) = at.map(|at| &ledger.tasks[at]) {
        let contract = task.contract.as_ref().filter(|_| !task.briefed && task.is_live());
        return Vec::from_iter(contract.map(|contract| Effect::instruct(CONTRACT, terms(call, contract))));
    }
    let mut effects = Vec::new();
    if call.event.actor != Actor::Root {
        return effects;
    }
    let is_human = matches!(&call.event.body, EventBody::Prompt(prompt) if prompt.origin == PromptOrigin::Human);
    if is_human && call.session.gate.mode != GateMode::Off && !ledger.taught && !call.session.is_observed() {
        let lead = if call.settings.required {
            "Every subagent needs a contract."
        } else {
            "You may bind a subagent to a contract, which is enforced."
        };
        effects.push(Effect::instruct(HOW_TO, format!("{lead} {}", how_to_write())));
    }
    let resumes =
        matches!(call.event.body, EventBody::SessionStarted(SessionSource::Resumed | SessionSource::Compacted));
    effects.extend(
        (resumes || ledger.recap_due).then(|| recap(call, ledger)).flatten().map(|text| Effect::instruct(RECAP, text)),
    );
    for task in ledger.tasks.iter().filter(|task| has_news(task)).take(MAX_TOLD) {
        effects.push(match task.state() {
            TaskState::Blocked => Effect::instruct(LADDER, ladder(task)),
            _ => Effect::instruct(STALLED, stalled(task)),
        });
    }
    effects
}

/// Notes what really reached a model: a denial drops all context.
pub fn delivered(outcome: &Outcome, ledger: &mut Ledger, at: Option<usize>) {
    let has = |rule: &str| outcome.contexts.iter().any(|context| context.rule == rule);
    if let Some(at) = at {
        ledger.tasks[at].briefed |= has(CONTRACT);
        return;
    }
    ledger.taught |= has(HOW_TO);
    ledger.recap_due &= !has(RECAP);
    if has(LADDER) || has(STALLED) {
        for task in ledger.tasks.iter_mut().filter(|task| has_news(task)).take(MAX_TOLD) {
            task.announced = Some(task.state());
        }
    }
}

/// Events on which every client passes context to the actor.
fn carries_context(body: &EventBody) -> bool {
    match body {
        EventBody::SessionStarted(_)
        | EventBody::Prompt(_)
        | EventBody::Spawn(_)
        | EventBody::Message(_)
        | EventBody::ChildStarted(_)
        | EventBody::ToolRequested(_) => true,
        EventBody::ToolFinished(result) => result.succeeded != Some(false),
        _ => false,
    }
}

fn has_news(task: &Task) -> bool {
    let state = task.state();
    // A live child whose budget has only just run out may be about to write.
    let is_stuck = state == TaskState::Stalled && (task.progress.overran || !task.is_live());
    (state == TaskState::Blocked || is_stuck) && task.announced != Some(state)
}

fn terms(call: &Call, contract: &Contract) -> String {
    let Budgets { reads, turns, calls_before_write, extra_reads } = contract.budgets;
    let levels = format!(
        "Reading OWN, MAY READ and REFERENCE is free. You may read {extra_reads} other paths: list each in your report under Reads: with one of {}. \
         Do not search the whole repository.",
        REASON_CODES.join(", ")
    );
    let rules = match contract.phase {
        Phase::Discovery => format!(
            "Write nothing. You have {reads} calls that read or search, and {turns} turns; stop as soon as you know enough. \
             Report facts under Findings:, and leave the next task to the main agent."
        ),
        Phase::Implementation => format!(
            "Write only in OWN. {levels} Within {calls_before_write} calls, make a real change or report BLOCKED; an empty file is no change."
        ),
        Phase::Validation => format!("Write nothing. Only run tests and linters, and read named files. {levels}"),
    };
    format!(
        "Your contract, with paths from the project's root:\n{}{rules}\n\
         Report results only, in at most {} words: DONE or FAILED on the first line, then the lines {}: and, for a file with more, Details:. \
         If you lack a fact that you cannot get, put BLOCKED on the first line, then the lines {}:.",
        contract.render(),
        call.settings.max_report_words,
        FORM.join(":, "),
        BLOCKED_FORM.map(|(name, _)| name).join(":, ")
    )
}

fn ladder(task: &Task) -> String {
    format!(
        "BLOCKED is the report of {}. Before you ask the user, try these in order: 1. supply the missing fact yourself; \
         2. send one narrow read-only probe; 3. use another tool, channel or model; 4. give just the failed part a contract \
         (`subwarden contract repair`); 5. revise your plan. Do not merely tell it to go on.",
        task.title()
    )
}

fn stalled(task: &Task) -> String {
    format!(
        "STALLED is the state of {}: its budget is spent and it has changed nothing. Urging will not help. Give it the fact that it lacks, \
         or end it and narrow the task (`subwarden contract repair`).",
        task.title()
    )
}

fn recap(call: &Call, ledger: &Ledger) -> Option<String> {
    let line = |task: &Task| {
        let (phase, changed) = (task.phase()?.name(), list(task.progress.changed.iter().map(String::as_str)));
        let life = if task.is_live() { "running" } else { "over" };
        Some(format!("\n- {} ({phase}, {life}): {}; changed {changed}", task.slug(), task.state().name()))
    };
    let lines: String = ledger.tasks.iter().rev().filter_map(line).take(MAX_TOLD).collect();
    let folder = call
        .session
        .artifacts
        .as_ref()
        .map(|folder| format!("\nTheir checkpoints are in {folder}."))
        .unwrap_or_default();
    let advice = "Do not redo finished work; `subwarden contract repair` drafts a contract for what failed.";
    (!lines.is_empty()).then(|| format!("Where the tasks with contracts stand:{lines}{folder}\n{advice}"))
}
