//! Judges a subagent's tool call, and wraps up a subagent that has spent a budget of its contract.

use subwarden_amounts::grouped;
use subwarden_sdk::v0_2::ladder::{Level, Limit, NEAR, Step};
use subwarden_sdk::v0_2::{Effect, ThreadUsage, ToolCall};

use crate::activity::Activity;
use crate::contract::Phase;
use crate::ledger::Ledger;
use crate::settings::Mode;
use crate::task::Task;
use crate::violation::Violation;
use crate::{Call, tool_use};

/// Returns the effects for a call, and moves the task on as they say.
pub fn judge(call: &Call, ledger: &mut Ledger, at: usize, tool: &ToolCall, activity: &Activity) -> Vec<Effect> {
    let violation = tool_use::check(call, ledger, at, tool, activity);
    let task = &mut ledger.tasks[at];
    let mut effects = for_tokens(call, task, tool);
    if !effects.iter().any(|effect| matches!(effect, Effect::Deny(_) | Effect::Halt(_))) {
        effects.extend(match violation {
            Some(violation) if violation.is_overrun() => overrun(call, task, tool, &violation),
            Some(violation) => violation.effects(call.settings.mode),
            None => Vec::from_iter(within_reads(call, task, tool, activity)),
        });
    }
    effects
}

pub fn count_tokens(task: &mut Task, usage: &ThreadUsage) {
    let tokens = usage.models.iter().flatten().map(|used| used.tokens.total()).reduce(u64::saturating_add);
    task.tokens = task.tokens.max(tokens).filter(|_| token_limit(task).is_some());
}

fn token_limit(task: &Task) -> Option<u64> {
    task.contract.as_ref()?.budgets.tokens
}

fn for_tokens(call: &Call, task: &mut Task, tool: &ToolCall) -> Vec<Effect> {
    let (Some(limit), Some(used), false) = (token_limit(task), task.tokens, call.session.call.is_report) else {
        return Vec::new();
    };
    let level = match used >= limit {
        true => Level::Spent,
        false if used as f64 >= NEAR * limit as f64 => Level::Near,
        false => Level::Within,
    };
    let limit = Limit {
        rule: "token-budget",
        state: format!("{} tokens are used, of {} in the contract", grouped(used), grouped(limit)),
        how_to_allow: "To allow more, raise tokens= in its contract's BUDGET.",
        section: "contracts",
    };
    let (step, title) = (task.token_ladder.climb(level, &tool.call, call.session.call), task.title());
    task.token_ladder.effects(step, call.settings.mode, &title, &limit)
}

/// A subagent that has spent its reads may still write or report, so only reads in a row lead to a halt.
fn overrun(call: &Call, task: &mut Task, tool: &ToolCall, violation: &Violation) -> Vec<Effect> {
    task.progress.overran = true;
    let step = task.read_ladder.climb(Level::Spent, &tool.call, call.session.call);
    let escalate = |effect| match effect {
        Effect::Deny(denial) if step == Step::Halt => {
            task.read_ladder.cut_short("it went on reading after its contract's budget was spent".into());
            Effect::Halt(denial)
        }
        effect => effect,
    };
    violation.effects(call.settings.mode).into_iter().map(escalate).collect()
}

fn within_reads(call: &Call, task: &mut Task, tool: &ToolCall, activity: &Activity) -> Option<Effect> {
    let contract =
        task.contract.as_ref().filter(|contract| contract.bounds_reading() && *activity != Activity::default())?;
    let (limit, next) = match contract.phase {
        Phase::Discovery => (contract.budgets.reads, "Finish up, and report."),
        Phase::Implementation if task.progress.has_surely_not_written() && !activity.mutates() => {
            (contract.budgets.calls_before_write, "Change a file that you own, or report BLOCKED.")
        }
        Phase::Implementation | Phase::Validation => (u32::MAX, ""),
    };
    let used = task.progress.calls.saturating_add(1);
    let level = if f64::from(used) >= NEAR * f64::from(limit) { Level::Near } else { Level::Within };
    let is_due = task.read_ladder.climb(level, &tool.call, call.session.call) == Step::FinishUp;
    (is_due && call.settings.mode != Mode::Observe).then(|| {
        Effect::instruct(
            "finish-up",
            format!("This is call {used} of the {limit} that your contract allows for reading. {next}"),
        )
    })
}

/// Takes the messages about subagents that were cut short, for the main agent.
pub fn announce(ledger: &mut Ledger) -> Vec<Effect> {
    let of_task = |task: &mut Task| {
        let title = task.title();
        task.token_ladder.announce(&title).or(task.read_ladder.announce(&title))
    };
    ledger.tasks.iter_mut().filter_map(of_task).take(crate::briefing::MAX_NAMED_TASKS).collect()
}
