//! Tells a subagent about its contract, and tells the main agent about the state of its subagents.

use subwarden_sdk::v0_2::{Actor, Effect, EventBody, GateMode, Outcome, PromptOrigin, SessionSource};

use crate::Call;
use crate::contract::{Budgets, Contract, Phase, source};
use crate::ledger::Ledger;
use crate::report::{BLOCKED_FORM, DELTAS, FORM, REASON_CODES};
use crate::settings::Mode;
use crate::task::{Task, TaskState};
use crate::text::list;
use crate::violation::how_to_write;

const CONTRACT: &str = "contract";
const HOW_TO: &str = "contract-how-to";
const RECAP: &str = "recap";
const STALLED: &str = "stalled";
const BLOCKED_ADVICE: &str = "blocked-ladder";

/// How many tasks are named at once. More would not fit in the context that clients pass on.
pub const MAX_NAMED_TASKS: usize = 8;

/// `at` is the index of the acting subagent's task, if the actor is a subagent.
pub fn effects(call: &Call, ledger: &Ledger, at: Option<usize>) -> Vec<Effect> {
    // Observe mode must not change what a model does.
    if call.settings.mode == Mode::Observe || !call.event.body.carries_context() {
        return Vec::new();
    }
    if let Some(task) = at.map(|at| &ledger.tasks[at]) {
        let contract = task.contract.as_ref().filter(|_| !task.briefed && task.is_live());
        return Vec::from_iter(contract.map(|contract| Effect::instruct(CONTRACT, contract_briefing(call, contract))));
    }
    let mut effects = Vec::new();
    if call.event.actor != Actor::Root {
        return effects;
    }
    let is_human = matches!(&call.event.body, EventBody::Prompt(prompt) if prompt.origin == PromptOrigin::Human);
    let may_delegate = is_human && call.session.gate.mode != GateMode::Off && !call.session.is_observed();
    // Most projects never use contracts, and should not pay for the explanation.
    if may_delegate && !ledger.taught && (call.settings.required || source::has_files(call)) {
        let lead = if call.settings.required {
            "Every subagent needs a contract."
        } else {
            "You may bind a subagent to a contract, which is enforced."
        };
        effects.push(Effect::instruct(HOW_TO, format!("{lead} {}", how_to_write(call.settings.fields))));
    }
    let resumes =
        matches!(call.event.body, EventBody::SessionStarted(SessionSource::Resumed | SessionSource::Compacted));
    effects.extend(
        (resumes || ledger.recap_due).then(|| recap(call, ledger)).flatten().map(|text| Effect::instruct(RECAP, text)),
    );
    for task in ledger.tasks.iter().filter(|task| needs_announcing(task)).take(MAX_NAMED_TASKS) {
        effects.push(match task.state() {
            TaskState::Blocked => Effect::instruct(BLOCKED_ADVICE, blocked_advice(task)),
            _ => Effect::instruct(STALLED, stalled(task)),
        });
    }
    effects
}

/// Records which briefings really reached a model. A denial drops all context, so the outcome decides.
pub fn delivered(outcome: &Outcome, ledger: &mut Ledger, at: Option<usize>) {
    let has = |rule: &str| outcome.contexts.iter().any(|context| context.rule == rule);
    if let Some(at) = at {
        ledger.tasks[at].briefed |= has(CONTRACT);
        return;
    }
    ledger.taught |= has(HOW_TO);
    ledger.recap_due &= !has(RECAP);
    if has(BLOCKED_ADVICE) || has(STALLED) {
        for task in ledger.tasks.iter_mut().filter(|task| needs_announcing(task)).take(MAX_NAMED_TASKS) {
            task.announced = Some(task.state());
        }
    }
}

fn needs_announcing(task: &Task) -> bool {
    let state = task.state();
    // A running subagent whose budget has only just run out may be about to write, so it is not reported yet.
    let is_stuck = state == TaskState::Stalled && (task.progress.overran || !task.is_live());
    (state == TaskState::Blocked || is_stuck) && task.announced != Some(state)
}

fn contract_briefing(call: &Call, contract: &Contract) -> String {
    let Budgets { reads, turns, calls_before_write, extra_reads, tokens } = contract.budgets;
    let tokens = tokens.map(|tokens| format!(" You may use {tokens} tokens in all.")).unwrap_or_default();
    let levels = format!(
        "Reading OWN, MAY READ and REFERENCE is free. You may read {extra_reads} other paths: list each in your report under Reads: with one of {}. \
         Do not search the whole repository.",
        REASON_CODES.join(", ")
    );
    let own = if contract.bounds_writing() { "Write only in OWN. " } else { "" };
    let rules = match contract.phase {
        Phase::Discovery => format!(
            "Write nothing. You have {reads} calls that read or search, and {turns} turns; stop as soon as you know enough. \
             Report facts under Findings:, and leave the next task to the main agent."
        ),
        Phase::Implementation if !contract.bounds_reading() => own.trim_end().into(),
        Phase::Implementation => format!(
            "{own}{levels} Within {calls_before_write} calls, make a real change or report BLOCKED; an empty file is no change."
        ),
        Phase::Validation => format!("Write nothing. Only run tests and linters, and read named files. {levels}"),
    };
    format!(
        "Your contract, with paths from the project's root:\n{}{rules}{tokens}\n\
         Report results only, in at most {} words: DONE or FAILED on the first line, then the lines {}: and, for a file with more, Details:. \
         If you are set to work again, add Delta: with what is new since your last report: {}, or none. \
         If you lack a fact that you cannot get, put BLOCKED on the first line, then the lines {}:.",
        contract.render(),
        call.settings.max_report_words,
        FORM.join(":, "),
        DELTAS.join(", "),
        BLOCKED_FORM.map(|(name, _)| name).join(":, ")
    )
}

fn blocked_advice(task: &Task) -> String {
    format!(
        "BLOCKED: {} reports that it cannot continue. Before you ask the user, try these in order: 1. supply the missing fact yourself; \
         2. send one narrow read-only probe; 3. use another tool, channel or model; 4. give just the failed part a contract \
         (`subwarden contract repair`); 5. revise your plan. Do not merely tell it to go on.",
        task.title()
    )
}

fn stalled(task: &Task) -> String {
    format!(
        "STALLED: {} has spent its budget and has changed nothing. Urging will not help. Give it the fact that it lacks, \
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
    let lines: String = ledger.tasks.iter().rev().filter_map(line).take(MAX_NAMED_TASKS).collect();
    let folder = call
        .session
        .artifacts
        .as_ref()
        .map(|folder| format!("\nTheir checkpoints are in {folder}."))
        .unwrap_or_default();
    let advice = "Do not redo finished work; `subwarden contract repair` drafts a contract for what failed.";
    (!lines.is_empty()).then(|| format!("Where the tasks with contracts stand:{lines}{folder}\n{advice}"))
}
