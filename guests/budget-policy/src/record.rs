//! Records what happened in the ledger, and builds the journal's spawn and completion events.

use serde::Serialize;
use subwarden_sdk::v0_2::{
    Actor, Child, ChildEnd, ChildStart, Ending, ErrorClass, EventBody, Fact, History, Message, Outcome, Prompt,
    PromptOrigin, Rejection, Route, Spawn,
};

use crate::ledger::{Attempt, Ledger, Status, Task};
use crate::slots::{self, Slot};
use crate::{Call, models, rules};

/// Records an event that no policy denied.
pub fn event(call: &Call, outcome: &Outcome, ledger: &mut Ledger) -> Vec<Fact> {
    let fact = match &call.event.body {
        EventBody::Prompt(Prompt { origin: PromptOrigin::Human, .. }) | EventBody::Answer(_) => {
            ledger.briefed = Some((&call.session.gate).into());
            if call.session.gate.refused {
                ledger.workflow_room = ledger.workflow_room.map(|_| 0);
            }
            None
        }
        EventBody::Spawn(spawn) if !ledger.has_seen(&spawn.call) => Some(spawned(call, outcome, ledger, spawn)),
        EventBody::Message(message) if !ledger.has_seen(&message.call) => return messaged(call, ledger, message),
        EventBody::ChildStarted(start) if start.route != Route::Direct => started_without_call(call, ledger, start),
        EventBody::ChildStarted(_) => {
            ledger.started += 1;
            None
        }
        EventBody::CallRejected(rejection) => rejected(ledger, rejection),
        EventBody::ChildEnded(end) if outcome.send_back.is_none() => ended(ledger, end),
        _ => None,
    };
    fact.into_iter().collect()
}

fn spawned(call: &Call, outcome: &Outcome, ledger: &mut Ledger, spawn: &Spawn) -> Fact {
    if spawn.route == Route::Workflow {
        ledger.workflows.push(spawn.call.clone());
        ledger.workflow_room = Some(room_for_workflow(call, ledger));
        return fact("workflow_start", "workflow", &serde_json::json!({ "callId": spawn.call }));
    }
    let attempt = Attempt {
        model: models::effective_model(spawn).cloned(),
        effort: models::effective_effort(spawn),
        is_priority: models::is_priority(spawn),
        ..Attempt::running(&spawn.call)
    };
    let new = Task { name: spawn.task_name.clone(), counted: true, ..Task::default() };
    let (task, rule) = match slots::slot_for(call, ledger, spawn) {
        Some(Slot::Retry(failed)) => {
            ledger.tasks[failed].attempts.push(attempt);
            (failed, "retry")
        }
        Some(Slot::Free) => (ledger.open_task(Task { counted: false, ..new }, attempt), "started-by-user"),
        Some(Slot::Exempt) => {
            (ledger.open_task(Task { counted: false, is_exempt: true, ..new }, attempt), "exempt-role")
        }
        Some(Slot::Role(key)) => (ledger.open_task(Task { allowance: Some(key), ..new }, attempt), "new-task"),
        Some(Slot::General) => (ledger.open_task(new, attempt), "new-task"),
        None => (ledger.open_task(Task { was_asked: outcome.question.is_some(), ..new }, attempt), "new-task"),
    };
    let fields = Spawned {
        task_name: spawn.task_name.as_deref(),
        agent_role: spawn.role.as_deref(),
        context_strategy: match spawn.history {
            History::Isolated => "isolated",
            History::Turns(_) => "recent-turns",
            History::Full => "full-history",
        },
        requested_model_profile: spawn.requested.model.as_deref().unwrap_or("default"),
        ..Spawned::latest_of(call, &ledger.tasks[task])
    };
    fact("subagent_spawn", rule, &fields)
}

fn messaged(call: &Call, ledger: &mut Ledger, message: &Message) -> Vec<Fact> {
    let mut facts = Vec::new();
    for recipient in rules::counted_restarts(&call.settings, message) {
        let key = recipient.child.as_ref().map(key_of);
        if let Some(failed) = rules::retried_by_message(ledger, recipient) {
            let task = &mut ledger.tasks[failed];
            let (model, effort) = (task.latest().model.clone(), task.latest().effort);
            task.attempts.push(Attempt { model, effort, reuses: key.cloned(), ..Attempt::running(&message.call) });
            let fields = Spawned { context_strategy: "restarted", ..Spawned::latest_of(call, task) };
            facts.push(fact("subagent_spawn", "retry", &fields));
        } else {
            ledger.follow_ups.push(message.call.clone());
            let task_id = key.and_then(|key| ledger.task_of(key)).map(|task| &ledger.tasks[task].id);
            facts.push(fact(
                "subagent_follow_up",
                "follow-up",
                &serde_json::json!({ "taskId": task_id, "callId": message.call }),
            ));
        }
    }
    facts
}

/// Records a subagent that started without a spawn call. A workflow's subagents count against the budget, but a
/// skill's do not.
fn started_without_call(call: &Call, ledger: &mut Ledger, start: &ChildStart) -> Option<Fact> {
    let key = key_of(&start.child);
    if ledger.task_of(key).is_some() {
        return None;
    }
    let counted = start.route == Route::Workflow;
    let room = ledger.workflow_room.unwrap_or_else(|| room_for_workflow(call, ledger));
    let is_excess = counted && room == 0;
    if counted {
        ledger.workflow_room = ledger.workflow_room.map(|room| room.saturating_sub(1));
    }
    let task = ledger.open_task(
        Task { counted, is_excess, ..Task::default() },
        Attempt { model: start.model.clone(), ..Attempt::running(key) },
    );
    let fields = Spawned {
        parent_thread_id: start.child.parent.as_deref().unwrap_or(&call.session.id),
        agent_role: start.child.role.as_deref(),
        ..Spawned::latest_of(call, &ledger.tasks[task])
    };
    Some(fact("subagent_spawn", if counted { "workflow-child" } else { "indirect-child" }, &fields))
}

fn room_for_workflow(call: &Call, ledger: &Ledger) -> u32 {
    call.settings.workflow_limit(&call.session.gate).saturating_sub(ledger.used())
}

fn rejected(ledger: &mut Ledger, rejection: &Rejection) -> Option<Fact> {
    ledger.follow_ups.retain(|call| *call != rejection.call);
    let at = ledger.task_of(&rejection.call)?;
    let task = &mut ledger.tasks[at];
    let attempt = task.attempts.iter().position(|attempt| attempt.key == rejection.call)?;
    if task.attempts[attempt].status != Status::Running {
        return None;
    }
    let fact = completion(task, attempt, None, "rejected", Some(rejection.cause));
    if matches!(rejection.cause, ErrorClass::UnsupportedModel | ErrorClass::UnsupportedEffort) {
        // The task stays open for its retry. An effort that was rejected must not become the retry's limit.
        task.attempts[attempt].status = Status::Failed;
        task.attempts[attempt].model_was_rejected = rejection.cause == ErrorClass::UnsupportedModel;
        task.attempts[attempt].effort.take_if(|_| rejection.cause == ErrorClass::UnsupportedEffort);
    } else {
        task.attempts.remove(attempt);
        ledger.was_declined |= task.was_asked && rejection.cause == ErrorClass::Other;
        ledger.tasks.retain(|task| !task.attempts.is_empty());
    }
    Some(fact)
}

fn ended(ledger: &mut Ledger, end: &ChildEnd) -> Option<Fact> {
    let key = key_of(&end.child);
    let at = ledger.task_of(key)?;
    let task = &mut ledger.tasks[at];
    let attempt =
        task.attempts.iter().rposition(|attempt| attempt.key == *key || attempt.reuses.as_ref() == Some(key))?;
    let (status, name, cause) = match end.ending {
        Ending::Completed(_) => (Status::Ended, "completed", None),
        Ending::Cancelled => (Status::Ended, "cancelled", None),
        Ending::Failed(cause) => (Status::Failed, "failed", Some(cause)),
    };
    task.attempts[attempt].status = status;
    task.attempts[attempt].model_was_rejected = cause == Some(ErrorClass::UnsupportedModel);
    task.was_cancelled = end.ending == Ending::Cancelled;
    Some(completion(task, attempt, Some(&end.child.id), name, cause))
}

fn key_of(child: &Child) -> &String {
    child.call.as_ref().unwrap_or(&child.id)
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Spawned<'a> {
    parent_thread_id: &'a str,
    task_id: &'a str,
    task_name: Option<&'a str>,
    call_id: &'a str,
    agent_role: Option<&'a str>,
    activation_mode: &'static str,
    reason: &'a str,
    context_strategy: &'static str,
    requested_model_profile: &'a str,
    attempt: u32,
    /// The `callId` of the previous attempt.
    retry_of: Option<&'a str>,
}

impl<'a> Spawned<'a> {
    fn latest_of(call: &'a Call, task: &'a Task) -> Self {
        Self {
            parent_thread_id: match &call.event.actor {
                Actor::Child(parent) => &parent.id,
                Actor::Root | Actor::Unknown => &call.session.id,
            },
            task_id: &task.id,
            task_name: task.name.as_deref(),
            call_id: &task.latest().key,
            agent_role: None,
            activation_mode: call.session.gate.mode.name(),
            reason: &call.session.gate.reason,
            context_strategy: "unknown",
            requested_model_profile: "default",
            attempt: task.retries() + 1,
            retry_of: task.attempts.iter().nth_back(1).map(|before| before.key.as_str()),
        }
    }
}

fn completion(task: &Task, attempt: usize, child: Option<&str>, status: &str, cause: Option<ErrorClass>) -> Fact {
    let fields = serde_json::json!({
        "taskId": task.id,
        "callId": task.attempts[attempt].key,
        "threadId": child,
        "attempt": attempt + 1,
        "retryOf": attempt.checked_sub(1).map(|before| &task.attempts[before].key),
        "status": status,
        "errorClass": cause.map(|cause| match cause {
            ErrorClass::UnsupportedModel => "unsupported_model",
            ErrorClass::UnsupportedEffort => "unsupported_effort",
            ErrorClass::NativeCap => "native_cap",
            ErrorClass::Other => "other",
        }),
    });
    fact("subagent_complete", status, &fields)
}

fn fact(event: &str, rule: &str, fields: &impl Serialize) -> Fact {
    Fact::new(event, rule, &serde_json::json!(fields))
}
