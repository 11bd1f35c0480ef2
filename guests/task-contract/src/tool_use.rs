//! Checks a subagent's tool calls against contracts and claims, and records what each call did.

use subwarden_sdk::v0_2::{ToolAction, ToolCall, ToolResult};

use crate::activity::{Activity, WriteKind};
use crate::contract::{Contract, Phase};
use crate::ledger::{Ledger, push_bounded, short_hash};
use crate::paths::PathBase;
use crate::region::Region;
use crate::task::{Link, OpenCall, Task};
use crate::text::list;
use crate::violation::Violation;
use crate::{Call, reading};

/// How many unfinished calls are tracked for one subagent. It is limited because some calls never return.
const MAX_OPEN: usize = 16;

/// Changed files kept for checkpoints and repairs.
const MAX_CHANGED: usize = 32;

pub fn activity(call: &Call, task: &Task, tool: &ToolCall) -> Activity {
    let (settings, project) = (&call.settings, call.session.project.as_deref());
    let named = settings.check_commands.iter().map(String::as_str);
    let checks: Vec<_> = named.chain(task.contract.iter().flat_map(Contract::exit_commands)).collect();
    let mut activity = Activity::of(tool, project, &checks);
    for path in settings.scratch_paths.iter().filter(|path| !path.trim().is_empty()) {
        let scratch = Region::tree(PathBase { project, cwd: None }.normalise(path));
        activity.writes.retain(|write| !scratch.covers(&write.target));
        activity.reads.retain(|read| !scratch.covers(read));
    }
    activity
}

pub fn check(call: &Call, ledger: &Ledger, at: usize, tool: &ToolCall, activity: &Activity) -> Option<Violation> {
    let task = &ledger.tasks[at];
    let contract_violation = task.contract.as_ref().and_then(|contract| contract_violation(contract, activity));
    contract_violation.or_else(|| conflict(call, ledger, at, activity)).or_else(|| {
        let contract = task.contract.as_ref().filter(|contract| contract.bounds_reading() && !is_open(task, tool))?;
        reading::check(call, contract, &task.progress, activity)
    })
}

fn is_open(task: &Task, tool: &ToolCall) -> bool {
    task.progress.open.iter().any(|open| open.id == short_hash(&tool.call))
}

fn contract_violation(contract: &Contract, activity: &Activity) -> Option<Violation> {
    let phase = contract.phase;
    if phase != Phase::Implementation {
        let writes = activity.writes_unnamed || !activity.writes.is_empty();
        return writes
            .then_some(Violation::ReadOnly { phase })
            .or(activity.unknown.then_some(Violation::Unclassified { phase }));
    }
    activity.targets().find_map(|target| {
        let path = target.path.clone();
        if contract.forbidden.iter().any(|ban| ban.overlaps(target)) {
            return Some(Violation::Forbidden { path });
        }
        let is_owned = !contract.bounds_writing() || contract.own.iter().any(|owned| owned.covers(target));
        (!is_owned).then(|| Violation::OutsideOwn { path, own: list(contract.own.iter().map(|owned| &*owned.path)) })
    })
}

fn conflict(call: &Call, ledger: &Ledger, at: usize, activity: &Activity) -> Option<Violation> {
    // An unlinked subagent may be the one that a waiting spawn has claimed files for, so ignore those claims.
    let unlinked = ledger.tasks[at].link == Link::Open;
    let other_claimants = ledger.other_claimants(Some(at)).filter(|other| !(unlinked && other.is_awaited()));
    let mut exclusive =
        activity.targets().filter(|target| !call.settings.is_shared(target, call.session.project.as_deref()));
    let named = exclusive.find_map(|target| {
        let holder = other_claimants.clone().find(|other| other.claims.iter().any(|claim| claim.overlaps(target)))?;
        Some(Violation::WriteConflict { path: target.path.clone(), holder: holder.title() })
    });
    let writes = activity.writes_unnamed || activity.targets().next().is_some();
    let other_writer = other_claimants.clone().next().filter(|_| writes && call.settings.single_writer);
    named.or(other_writer.map(|holder| Violation::SecondWriter { holder: holder.title(), is_spawn: false }))
}

/// Records a call that no policy denied.
pub fn requested(call: &Call, ledger: &mut Ledger, at: usize, tool: &ToolCall, activity: &Activity) {
    // Claim only the path itself, because removing or restoring a folder is no reason to keep others out of it.
    activity.targets().for_each(|target| ledger.claim(at, Region::file(&target.path)));
    let task = &mut ledger.tasks[at];
    if is_open(task, tool) || *activity == Activity::default() {
        return;
    }
    let progress = &mut task.progress;
    if let Some(contract) = task.contract.as_ref().filter(|contract| contract.bounds_reading()) {
        reading::charge(call, contract, progress, activity);
    }
    progress.maybe_wrote |=
        activity.may_write_unseen() || (progress.open.len() == MAX_OPEN && progress.open[0].mutates);
    push_bounded(&mut progress.open, OpenCall { id: short_hash(&tool.call), mutates: activity.mutates() }, MAX_OPEN);
}

pub fn finished(call: &Call, task: &mut Task, result: &ToolResult) {
    let id = short_hash(&result.request.call);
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
