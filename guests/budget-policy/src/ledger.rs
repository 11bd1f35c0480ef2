//! Tracks what the session has spent: its tasks, their attempts, and this turn's follow-ups.

use std::ops::Not;

use serde::{Deserialize, Serialize};
use subwarden_sdk::v0_2::{Effort, Gate, GateMode};

use crate::spend::Accounts;

/// How many tasks of earlier turns are kept, so that a subagent that ends late can still be journalled.
const MAX_PAST_TASKS: usize = 64;

/// Bytes kept of a task's name. With longer names, the past tasks alone could reach the state's size limit.
const MAX_NAME_BYTES: usize = 256;

/// The policy's state. The host stores it in the session record, so raise that record's version if older
/// releases would misread a change here.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    turn: u32,
    /// How many tasks this turn has opened. It never decreases, so no task id is used twice.
    opened: u32,
    pub tasks: Vec<Task>,
    /// The calls that restarted a subagent in this turn. A call is listed once for each subagent that it restarted.
    pub follow_ups: Vec<String>,
    /// Calls of this turn that started a workflow.
    pub workflows: Vec<String>,
    /// How many more subagents the latest workflow may start. It runs in the background, so this outlasts its turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workflow_room: Option<u32>,
    /// The gate that the model was last told about in this turn.
    pub briefed: Option<BriefedGate>,
    /// How many subagents have started from a call in this turn.
    pub started: u32,
    /// The user said no to a subagent in this turn.
    pub was_declined: bool,
    #[serde(skip_serializing_if = "Accounts::is_empty")]
    pub accounts: Accounts,
}

/// The parts of a gate that a briefing depends on. It is stored, so it must not change with the WIT's gate.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct BriefedGate {
    pub mode: GateMode,
    children: Option<u32>,
    history: bool,
    workflow: bool,
    reason: String,
    #[serde(default)]
    for_roles: u32,
}

impl From<&Gate> for BriefedGate {
    fn from(&Gate { mode, children, history, workflow, ref reason, ref roles, .. }: &Gate) -> Self {
        Self {
            mode,
            children,
            history,
            workflow,
            reason: reason.clone(),
            for_roles: roles.iter().filter_map(|allowance| allowance.subagents).sum(),
        }
    }
}

/// One piece of delegated work. It counts once against the budget, however many attempts it takes.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    pub id: String,
    pub turn: u32,
    pub name: Option<String>,
    /// Whether the task counts against the budget. It is false for exempt roles and for subagents that are only
    /// audited.
    pub counted: bool,
    /// A task always has at least one attempt.
    pub attempts: Vec<Attempt>,
    /// The allowance for some roles that pays for it, in place of the turn's general one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allowance: Option<String>,
    #[serde(skip_serializing_if = "Not::not")]
    pub is_exempt: bool,
    /// The user was asked about it.
    #[serde(skip_serializing_if = "Not::not")]
    pub was_asked: bool,
    /// It was stopped before it finished.
    #[serde(skip_serializing_if = "Not::not")]
    pub was_cancelled: bool,
    /// A workflow started it beyond the turn's allowance.
    #[serde(skip_serializing_if = "Not::not")]
    pub is_excess: bool,
    /// The latest turn at whose start it was still running.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ran_into: Option<u32>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Attempt {
    /// The id of the call that made the attempt, or the subagent's id if there was no call.
    pub key: String,
    /// If this attempt restarted a subagent, the key of the attempt that first started it.
    pub reuses: Option<String>,
    pub model: Option<String>,
    pub effort: Option<Effort>,
    pub status: Status,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_priority: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub model_was_rejected: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Running,
    Ended,
    Failed,
}

impl Attempt {
    pub fn running(key: &str) -> Self {
        Self {
            key: key.to_owned(),
            reuses: None,
            model: None,
            effort: None,
            status: Status::Running,
            is_priority: false,
            model_was_rejected: false,
        }
    }
}

impl Task {
    pub fn latest(&self) -> &Attempt {
        self.attempts.last().expect("a task has an attempt")
    }

    pub fn retries(&self) -> u32 {
        self.attempts.len() as u32 - 1
    }

    fn has(&self, key: &str) -> bool {
        self.attempts.iter().any(|attempt| attempt.key == key)
    }
}

impl Ledger {
    /// Resets the per-turn counts if `turn` is a new turn. It relies on the host's turn number and not on
    /// prompt events, so a missed prompt does no harm.
    pub fn in_turn(mut self, turn: u32, gate: &Gate) -> Self {
        if self.turn == turn {
            return self;
        }
        for task in self.tasks.iter_mut().filter(|task| task.latest().status == Status::Running) {
            task.ran_into = Some(turn);
        }
        if gate.continues {
            // An interrupted task stays behind, which frees its slot for a new start.
            for task in self.tasks.iter_mut().filter(|task| task.turn == self.turn) {
                match task.was_cancelled {
                    true => self.started = self.started.saturating_sub(1),
                    false => task.turn = turn,
                }
            }
            return Self { turn, briefed: None, ..self };
        }
        self.tasks.drain(..self.tasks.len().saturating_sub(MAX_PAST_TASKS));
        Self { turn, tasks: self.tasks, workflow_room: self.workflow_room, accounts: self.accounts, ..Self::default() }
    }

    pub fn has_seen(&self, call: &str) -> bool {
        self.follow_ups.iter().chain(&self.workflows).any(|seen| seen == call)
            || self.this_turn().any(|(_, task)| task.has(call))
    }

    /// Returns how much of the turn's general allowance is spent.
    pub fn used(&self) -> u32 {
        self.count(|task| task.counted && task.allowance.is_none())
    }

    /// Returns how many of the turn's tasks any allowance has paid for.
    pub fn counted(&self) -> u32 {
        self.count(|task| task.counted)
    }

    pub fn used_of(&self, allowance: &str) -> u32 {
        self.count(|task| task.allowance.as_deref() == Some(allowance))
    }

    pub fn exempt(&self) -> u32 {
        self.count(|task| task.is_exempt)
    }

    pub fn asked(&self) -> u32 {
        self.count(|task| task.was_asked)
    }

    /// Returns how many questions the user is known to have answered with yes. No client reports the answer, and a
    /// start does not name its call, so the evidence is more starts than calls that needed no question.
    pub fn approved(&self) -> u32 {
        let calls = self.this_turn().filter(|(_, task)| task.counted || task.is_exempt).flat_map(|(_, task)| {
            task.attempts.iter().skip(task.was_asked.into()).filter(|attempt| attempt.reuses.is_none())
        });
        self.started.saturating_sub(calls.count() as u32).min(self.asked())
    }

    /// Whether the subagent of this attempt was still at work when the present turn began.
    pub fn ran_into_this_turn(&self, key: &str) -> bool {
        self.task_of(key).is_some_and(|task| self.tasks[task].ran_into == Some(self.turn))
    }

    fn count(&self, is_counted: impl Fn(&Task) -> bool) -> u32 {
        self.this_turn().filter(|(_, task)| is_counted(task)).count() as u32
    }

    /// Returns this turn's tasks whose latest attempt failed, oldest first, with their indexes.
    pub fn failures(&self) -> impl Iterator<Item = (usize, &Task)> {
        self.this_turn().filter(|(_, task)| task.counted && task.latest().status == Status::Failed)
    }

    /// Returns the index of the failed task that a spawn retries. After a subagent fails, the next spawn in
    /// that turn counts as its retry. The name only chooses among several failed tasks.
    pub fn retried_by(&self, name: Option<&str>, may_retry: impl Fn(&Task) -> bool) -> Option<usize> {
        let shared_words = |task: &Task| match (name, &task.name) {
            (Some(new), Some(old)) => {
                words(old).filter(|word| words(new).any(|other| other.eq_ignore_ascii_case(word))).count()
            }
            _ => 0,
        };
        self.failures()
            .filter(|(_, task)| may_retry(task))
            .min_by_key(|(_, task)| std::cmp::Reverse(shared_words(task)))
            .map(|(at, _)| at)
    }

    /// Returns the index of the task that an attempt belongs to. The newest wins, in case a client reuses ids
    /// across turns.
    pub fn task_of(&self, key: &str) -> Option<usize> {
        self.tasks.iter().rposition(|task| task.has(key))
    }

    /// Returns whether this attempt's subagent failed in this turn and another subagent has taken over its task.
    pub fn is_superseded(&self, key: &str) -> bool {
        self.this_turn().any(|(_, task)| {
            let failed = task.attempts.iter().any(|attempt| attempt.key == key && attempt.status == Status::Failed);
            failed && task.latest().key != key && task.latest().reuses.as_deref() != Some(key)
        })
    }

    /// Gives the task its id and its first attempt, and returns its index.
    pub fn open_task(&mut self, mut task: Task, first: Attempt) -> usize {
        task.name.iter_mut().for_each(|name| name.truncate(name.floor_char_boundary(MAX_NAME_BYTES)));
        self.opened += 1;
        let id = format!("t{}.{}", self.turn, self.opened);
        self.tasks.push(Task { id, turn: self.turn, attempts: vec![first], ..task });
        self.tasks.len() - 1
    }

    fn this_turn(&self) -> impl Iterator<Item = (usize, &Task)> {
        self.tasks.iter().enumerate().filter(|(_, task)| task.turn == self.turn)
    }
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}
