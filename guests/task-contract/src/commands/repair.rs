//! Drafts a contract for the part of a task that did not get done.

use crate::contract::source::key;
use crate::contract::{Contract, Field, render};
use crate::labels::says_none;
use crate::ledger::Ledger;
use crate::paths::ROOT;
use crate::region::Region;
use crate::task::{Task, TaskState};

const SUFFIX: &str = "_repair";

/// Returns the key of the task that a repair, or a repair of a repair, was drafted for.
pub fn original_of(key: &str) -> &str {
    key.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(SUFFIX).unwrap_or(key)
}

/// The draft's file name and its text. `wanted` is a task's name or its subagent's id.
///
/// # Errors
/// A sentence for the user, if there is no such task or nothing to repair.
pub fn repair(ledger: &Ledger, wanted: Option<&str>) -> Result<(String, String), String> {
    let needs_repair =
        |task: &&Task| matches!(task.state(), TaskState::Failed | TaskState::Blocked | TaskState::Stalled);
    let task = match wanted {
        None => {
            let candidates = ledger.tasks.iter().filter(|task| task.contract.is_some()).filter(needs_repair);
            candidates
                .max_by_key(|task| task.seen)
                .ok_or("No task with a contract has failed, is blocked or has stalled.")?
        }
        Some(name) => {
            let is_named =
                |task: &&Task| task.child.as_deref() == Some(name) || task.slug() == name || key_of(task) == key(name);
            let named = || ledger.tasks.iter().rev().filter(is_named);
            let latest = named().next().ok_or_else(|| format!("This session has no task named \"{name}\"."))?;
            named()
                .find(needs_repair)
                .ok_or_else(|| format!("\"{name}\" is {}, so there is nothing to repair.", latest.state().name()))?
        }
    };
    let contract =
        task.contract.as_ref().ok_or_else(|| format!("There is no contract to repair: {} had none.", task.title()))?;
    let name = fresh_name(ledger, task);
    Ok((format!("{name}.md"), draft(task, contract, &name)))
}

fn key_of(task: &Task) -> String {
    task.name.as_deref().map(key).filter(|key| !key.is_empty()).unwrap_or_else(|| format!("task_{}", task.number))
}

/// Picks an unused name, because some clients reject a task name that was used before.
fn fresh_name(ledger: &Ledger, task: &Task) -> String {
    let first = format!("{}{SUFFIX}", original_of(&key_of(task)));
    let mut name = first.clone();
    for attempt in 2.. {
        if ledger.tasks.iter().all(|task| key_of(task) != name) {
            break;
        }
        name = format!("{first}{attempt}");
    }
    name
}

fn draft(task: &Task, contract: &Contract, name: &str) -> String {
    let progress = &task.progress;
    // Only a changed file counts as done, since a folder may hold more work. After a failed check nothing does,
    // since any change may be the cause.
    let is_done =
        |owned: &&Region| progress.checks.last_passed != Some(false) && progress.changed.contains(&owned.path);
    let (mut done, mut open): (Vec<_>, Vec<_>) = contract.own.iter().partition(is_done);
    if open.is_empty() {
        std::mem::swap(&mut done, &mut open);
    }
    let done: Vec<_> = done.iter().map(|owned| owned.path.as_str()).collect();
    let extra: Vec<_> = progress.extra_reads.iter().map(String::as_str).filter(|path| *path != ROOT).collect();
    let text = |field| match field {
        Field::Goal => format!("Finish what {} left undone of this goal: {}", key_of(task), contract.text(field)),
        Field::Own if !open.is_empty() => quoted(open.iter().map(|owned| owned.path.as_str())),
        Field::MayRead if !contract.bounds_reading() => String::new(),
        Field::MayRead => extended(contract.text(field), "", &extra),
        Field::Reference => extended(contract.text(field), "", &done),
        Field::MustPreserve => extended(contract.text(field), "the work already done in ", &done),
        _ => contract.text(field).to_owned(),
    };
    let texts = Field::ALL.map(|(field, _)| (field, text(field)));
    let fields = render(texts.iter().filter(|(_, text)| !text.is_empty()).map(|(field, text)| (*field, text.as_str())));
    let (state, slug) = (task.state().name(), task.slug());
    format!(
        "<!-- Binds to the subagent whose task is named {name}. The attempt before it is {state}: its checkpoint \
         {slug}.task-state.json says more. Narrow GOAL and IN SCOPE to the fault, and add any fact that was missing. -->\n{fields}"
    )
}

fn quoted<'a>(paths: impl Iterator<Item = &'a str>) -> String {
    paths.map(|path| format!("`{path}`")).collect::<Vec<_>>().join(", ")
}

fn extended(text: &str, lead: &str, paths: &[&str]) -> String {
    let addition = format!("{lead}{}", quoted(paths.iter().copied()));
    match (paths.is_empty(), says_none(text)) {
        (true, true) => "none".into(),
        (true, false) => text.into(),
        (false, true) => addition,
        (false, false) => format!("{text}\n{addition}"),
    }
}
