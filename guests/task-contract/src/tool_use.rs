//! A child's tool calls: who may write what, and what each call adds to its record.

use subwarden_sdk::{ToolAction, ToolCall, ToolResult};

use crate::activity::{Activity, WriteKind};
use crate::contract::{Contract, Phase};
use crate::ledger::{Ledger, mark, push_bounded};
use crate::paths::Place;
use crate::refusal::Refusal;
use crate::region::Region;
use crate::task::{Link, OpenCall, Task};
use crate::text::list;
use crate::{Call, reading};

/// Calls of one child that are under way at once. Some never return.
const MAX_OPEN: usize = 16;

/// Changed files kept for checkpoints and repairs.
const MAX_CHANGED: usize = 32;

pub fn activity(call: &Call, task: &Task, tool: &ToolCall) -> Activity {
    let (settings, project) = (&call.settings, call.session.project.as_deref());
    let named = settings.check_commands.iter().map(String::as_str);
    let checks: Vec<_> = named.chain(task.contract.iter().flat_map(Contract::exit_commands)).collect();
    let mut activity = Activity::of(tool, project, &checks);
    for path in settings.scratch_paths.iter().filter(|path| !path.trim().is_empty()) {
        let scratch = Region::tree(Place { project, cwd: None }.normalise(path));
        activity.writes.retain(|write| !scratch.covers(&write.target));
        activity.reads.retain(|read| !scratch.covers(read));
    }
    activity
}

pub fn judge(call: &Call, ledger: &Ledger, at: usize, tool: &ToolCall, activity: &Activity) -> Option<Refusal> {
    let task = &ledger.tasks[at];
    let breach = task.contract.as_ref().and_then(|contract| breach(contract, activity));
    breach.or_else(|| conflict(call, ledger, at, activity)).or_else(|| {
        let contract = task.contract.as_ref().filter(|_| !is_open(task, tool))?;
        reading::judge(call, contract, &task.progress, activity)
    })
}

fn is_open(task: &Task, tool: &ToolCall) -> bool {
    task.progress.open.iter().any(|open| open.id == mark(&tool.call))
}

fn breach(contract: &Contract, activity: &Activity) -> Option<Refusal> {
    let phase = contract.phase;
    if phase != Phase::Implementation {
        let writes = activity.writes_unnamed || !activity.writes.is_empty();
        return writes
            .then_some(Refusal::ReadOnly { phase })
            .or(activity.unknown.then_some(Refusal::Unclassified { phase }));
    }
    activity.targets().find_map(|target| {
        let path = target.path.clone();
        if contract.forbidden.iter().any(|ban| ban.overlaps(target)) {
            return Some(Refusal::Forbidden { path });
        }
        let is_owned = contract.own.iter().any(|owned| owned.covers(target));
        (!is_owned).then(|| Refusal::OutsideOwn { path, own: list(contract.own.iter().map(|owned| &*owned.path)) })
    })
}

fn conflict(call: &Call, ledger: &Ledger, at: usize, activity: &Activity) -> Option<Refusal> {
    // A child that is not linked yet may be the very one that a spawn holds files for.
    let unlinked = ledger.tasks[at].link == Link::Open;
    let rivals = ledger.rivals(Some(at)).filter(|rival| !(unlinked && rival.is_awaited()));
    let named = activity.targets().find_map(|target| {
        let holder = rivals.clone().find(|rival| rival.claims.iter().any(|claim| claim.overlaps(target)))?;
        Some(Refusal::WriteConflict { path: target.path.clone(), holder: holder.title() })
    });
    let writes = activity.writes_unnamed || activity.targets().next().is_some();
    let other_writer = rivals.clone().next().filter(|_| writes && call.settings.single_writer);
    named.or(other_writer.map(|holder| Refusal::SecondWriter { holder: holder.title(), is_spawn: false }))
}

/// Enters a call that no policy denied.
pub fn requested(call: &Call, ledger: &mut Ledger, at: usize, tool: &ToolCall, activity: &Activity) {
    // Removing or restoring a folder is no reason to keep others out of it.
    activity.targets().for_each(|target| ledger.claim(at, Region::file(&target.path)));
    let task = &mut ledger.tasks[at];
    if is_open(task, tool) || *activity == Activity::default() {
        return;
    }
    let progress = &mut task.progress;
    if let Some(contract) = &task.contract {
        reading::charge(call, contract, progress, activity);
    }
    progress.maybe_wrote |=
        activity.may_write_unseen() || (progress.open.len() == MAX_OPEN && progress.open[0].mutates);
    push_bounded(&mut progress.open, OpenCall { id: mark(&tool.call), mutates: activity.mutates() }, MAX_OPEN);
}

pub fn finished(call: &Call, task: &mut Task, result: &ToolResult) {
    let id = mark(&result.request.call);
    let Some(at) = task.progress.open.iter().position(|open| open.id == id) else { return };
    let activity = activity(call, task, &result.request);
    let progress = &mut task.progress;
    progress.open.remove(at);
    if result.succeeded == Some(false) {
        // A script can write first and fail afterwards.
        progress.maybe_wrote |= activity.mutates() && matches!(result.request.action, ToolAction::Shell(_));
    } else {
        progress.mutated |= activity.mutates();
        for write in activity.writes.iter().filter(|write| write.kind == WriteKind::Content && task.contract.is_some())
        {
            if !progress.changed.contains(&write.target.path) {
                push_bounded(&mut progress.changed, write.target.path.clone(), MAX_CHANGED);
            }
        }
    }
    if activity.checks {
        let checks = &mut progress.checks;
        checks.last_passed = result.succeeded;
        *match result.succeeded {
            Some(true) => &mut checks.passed,
            Some(false) => &mut checks.failed,
            None => &mut checks.unknown,
        } += 1;
    }
}
