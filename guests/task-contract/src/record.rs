//! Records what happened in the ledger, the journal and the checkpoints.

use serde_json::json;
use subwarden_sdk::v0_2::{Actor, CompactionStage, EventBody, Fact, Outcome, Records, Route};

use crate::ledger::Ledger;
use crate::task::{Lifecycle, Task, TaskState};
use crate::{Call, briefing, checkpoint, dispatch, ending, messages, tool_use, wrap_up};

/// The host rejects an answer with more than 64 facts and artifacts together. Many leases that end at once
/// could reach that.
const MAX_FACTS: usize = 24;
const MAX_ARTIFACTS: usize = 36;

/// The parts of a task whose change triggers a checkpoint. Reads alone are not worth writing four files.
#[derive(PartialEq)]
struct CheckpointKey {
    number: u32,
    state: TaskState,
    is_live: bool,
    changed: usize,
    last_check: Option<bool>,
}

impl CheckpointKey {
    fn of(task: &Task) -> Self {
        let (changed, last_check) = (task.progress.changed.len(), task.progress.checks.last_passed);
        Self { number: task.number, state: task.state(), is_live: task.is_live(), changed, last_check }
    }
}

pub fn event(call: &Call, outcome: &Outcome, ledger: &mut Ledger) -> Records {
    let before: Vec<_> = ledger.tasks.iter().map(CheckpointKey::of).collect();
    let mut records = Records::default();
    // Even a denied call shows that its subagent is alive, and which task it belongs to.
    let at = ledger.track_event(call);
    briefing::delivered(outcome, ledger, at);
    journal_abstentions(call, ledger, at, &mut records.facts);
    apply(call, outcome, ledger, at, &mut records);

    for task in ledger.tasks.iter().filter(|task| task.contract.is_some() && !before.contains(&CheckpointKey::of(task)))
    {
        if before.iter().any(|was| was.number == task.number && was.state != task.state()) {
            let rule = if task.life == Lifecycle::Lapsed {
                "lease-expired".into()
            } else {
                task.state().name().to_lowercase()
            };
            let fields = json!({ "threadId": task.child, "taskName": task.name, "state": task.state() });
            records.facts.push(Fact::new("task_state", &rule, &fields));
        }
        let files = checkpoint::files(call, task, None);
        let has_them = records.artifacts.iter().any(|saved| files.iter().any(|file| file.name == saved.name));
        if !has_them && records.artifacts.len() < MAX_ARTIFACTS {
            records.artifacts.extend(files);
        }
    }
    let dropped = ledger.trim();
    if dropped > 0 {
        records.facts.push(Fact::new("claims_dropped", "too-many-claims", &json!({ "count": dropped })));
    }
    records.facts.truncate(MAX_FACTS);
    records
}

fn apply(call: &Call, outcome: &Outcome, ledger: &mut Ledger, at: Option<usize>, records: &mut Records) {
    let goes_ahead = outcome.denial.is_none();
    if goes_ahead && call.event.actor == Actor::Root && call.event.body.carries_context() {
        wrap_up::announce(ledger);
    }
    match (&call.event.body, at) {
        (EventBody::ToolRequested(tool), Some(at)) => {
            let activity = tool_use::activity(call, &ledger.tasks[at], tool);
            wrap_up::judge(call, ledger, at, tool, &activity);
            if goes_ahead {
                tool_use::requested(call, ledger, at, tool, &activity);
            }
            // A halted subagent fires no event of its own, and must not keep its files.
            if outcome.halt {
                ledger.tasks[at].stop(Lifecycle::Ended);
            }
        }
        (EventBody::Usage(usage), Some(at)) => wrap_up::count_tokens(&mut ledger.tasks[at], usage),
        (EventBody::ToolFinished(result), Some(at)) => tool_use::finished(call, &mut ledger.tasks[at], result),
        (EventBody::ChildEnded(end), Some(at)) => {
            ending::ended(call, outcome, &mut ledger.tasks[at], &end.ending, records)
        }
        (EventBody::Spawn(spawn), _) if goes_ahead && spawn.route == Route::Direct && !ledger.has_seen(&spawn.call) => {
            dispatch::spawned(call, ledger, spawn, &mut records.facts);
        }
        (EventBody::Message(message), _) if goes_ahead && !ledger.has_seen(&message.call) => {
            messages::sent(call, ledger, message, &mut records.facts);
        }
        (EventBody::CallRejected(rejection), _) => rejected(ledger, &rejection.call),
        (EventBody::Compaction(_), Some(at)) => ledger.tasks[at].briefed = false,
        (EventBody::Compaction(CompactionStage::Before), None) if call.event.actor == Actor::Root => {
            (ledger.taught, ledger.recap_due) = (false, ledger.tasks.iter().any(|task| task.contract.is_some()));
        }
        // If a spawn has no subagent by the user's next turn, it was rejected without any hook seeing that.
        (EventBody::Prompt(prompt), None) if prompt.starts_turn => {
            ledger.tasks.iter_mut().filter(|task| task.is_awaited()).for_each(|task| task.stop(Lifecycle::Lapsed));
        }
        _ => {}
    }
}

fn rejected(ledger: &mut Ledger, call: &str) {
    for task in &mut ledger.tasks {
        if task.restarted_by.take_if(|restart| restart == call).is_some() {
            task.progress.restarts = task.progress.restarts.saturating_sub(1);
            task.announced = task.verdict;
            task.stop(Lifecycle::Ended);
        } else if task.call.as_deref() == Some(call) {
            task.verdict = Some(TaskState::Failed);
            task.stop(Lifecycle::Ended);
        }
    }
}

fn journal_abstentions(call: &Call, ledger: &mut Ledger, at: Option<usize>, facts: &mut Vec<Fact>) {
    match (&call.event.body, at) {
        (EventBody::ToolRequested(tool), None) if call.event.actor == Actor::Unknown => {
            facts.push(Fact::new("abstained", "unknown-caller", &json!({ "callId": tool.call, "tool": tool.name })));
        }
        (EventBody::ToolRequested(_) | EventBody::ChildEnded(_), Some(at)) if ledger.may_have_unlinked_contract(at) => {
            let task = &mut ledger.tasks[at];
            if !std::mem::replace(&mut task.doubt_journalled, true) {
                facts.push(Fact::new("abstained", "unbound-child", &json!({ "threadId": task.child })));
            }
        }
        _ => {}
    }
}
