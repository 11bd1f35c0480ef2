//! Checks and counts reads. A read is free, counts against a budget, or is a project-wide search, which is denied.

use crate::Call;
use crate::activity::Activity;
use crate::contract::source::FOLDER;
use crate::contract::{Contract, Phase};
use crate::ledger::short_hash;
use crate::paths::{PathBase, ROOT, beneath, file_name};
use crate::region::Region;
use crate::task::Progress;
use crate::violation::Violation;

/// How many extra reads are remembered. No budget is larger, but in `warn` mode reading continues past the budget.
const MAX_REMEMBERED: usize = 200;

/// How many owned files may each be read once, even when the budget is spent.
const MAX_OWN_READS: usize = 32;

#[derive(PartialEq)]
enum Level {
    Free,
    Budgeted,
    WholeProject,
}

pub fn check(call: &Call, contract: &Contract, progress: &Progress, activity: &Activity) -> Option<Violation> {
    let (phase, budgets) = (contract.phase, contract.budgets);
    if phase == Phase::Discovery {
        let is_spent = (activity.reads_anything() || activity.checks) && progress.calls >= budgets.reads;
        return is_spent.then_some(Violation::ReadsSpent { reads: budgets.reads });
    }
    if activity.reads.iter().any(|read| level(call, contract, read) == Level::WholeProject) {
        return Some(Violation::WideSearch);
    }
    // This budget exists to make the subagent write, so a call that may write is always allowed.
    let may_write = activity.mutates() || activity.may_write_unseen();
    let before_write = phase == Phase::Implementation && progress.has_surely_not_written() && !may_write;
    if before_write
        && activity.reads_anything()
        && progress.calls >= budgets.calls_before_write
        && !opens_own_files(contract, progress, activity)
    {
        return Some(Violation::CallsSpent { calls: budgets.calls_before_write });
    }
    let left = (budgets.extra_reads as usize).saturating_sub(progress.extra_reads.len());
    let beyond = new_extra_reads(call, contract, progress, activity).into_iter().nth(left)?;
    Some(Violation::ExtraReadsSpent { phase, path: beyond, budget: budgets.extra_reads })
}

pub fn charge(call: &Call, contract: &Contract, progress: &mut Progress, activity: &Activity) {
    progress.calls += u32::from(!activity.mutates());
    if contract.phase == Phase::Discovery {
        return;
    }
    progress.extra_reads.extend(new_extra_reads(call, contract, progress, activity));
    progress.extra_reads.truncate(MAX_REMEMBERED);
    for read in activity.reads.iter().filter(|read| is_owned(contract, read)) {
        if progress.own_reads.len() < MAX_OWN_READS && !progress.own_reads.contains(&short_hash(&read.path)) {
            progress.own_reads.push(short_hash(&read.path));
        }
    }
}

/// Returns whether a call only reads owned files for the first time. That must stay allowed, because some
/// clients do not let a model edit a file that it has not read.
fn opens_own_files(contract: &Contract, progress: &Progress, activity: &Activity) -> bool {
    let is_first_look =
        |read: &Region| !read.deep && is_owned(contract, read) && !progress.own_reads.contains(&short_hash(&read.path));
    !activity.inspects && progress.own_reads.len() < MAX_OWN_READS && activity.reads.iter().all(is_first_look)
}

fn new_extra_reads(call: &Call, contract: &Contract, progress: &Progress, activity: &Activity) -> Vec<String> {
    let budgeted = activity.reads.iter().filter(|read| level(call, contract, read) == Level::Budgeted);
    budgeted.map(|read| read.path.clone()).filter(|path| !progress.extra_reads.contains(path)).collect()
}

fn is_owned(contract: &Contract, read: &Region) -> bool {
    contract.own.iter().any(|owned| owned.covers(read))
}

fn level(call: &Call, contract: &Contract, read: &Region) -> Level {
    let is_named = is_owned(contract, read) || contract.readable.iter().any(|readable| readable.covers(read));
    let is_instruction =
        beneath(FOLDER, &read.path).is_some() || call.session.client.instruction_files.contains(&read.path);
    let project = call.session.project.as_deref().map(|project| PathBase::default().normalise(project));
    let spans_project = [ROOT, "*", "**"].contains(&read.path.as_str())
        || project.is_some_and(|project| beneath(&read.path, &project).is_some());
    if is_named || is_instruction || contract.own.iter().any(|owned| is_test_of(&read.path, &owned.path)) {
        Level::Free
    } else if read.deep && spans_project {
        Level::WholeProject
    } else {
        Level::Budgeted
    }
}

/// Returns whether `path` looks like a test of `owned`, such as `parser.test.ts`, `test_parser.py` or
/// `tests/parser.rs` for a file named `parser`.
fn is_test_of(path: &str, owned: &str) -> bool {
    let stem = |path| file_name(path).rsplit_once('.').map(|(stem, _)| stem.to_ascii_lowercase());
    let (Some(name), Some(subject)) = (stem(path), stem(owned)) else { return false };
    let is_marker = |text: &str| ["test", "tests", "spec"].contains(&text.trim_matches(['.', '_', '-']));
    let affix = name.strip_prefix(&subject).or(name.strip_suffix(&subject));
    affix.is_some_and(|affix| is_marker(affix) || (affix.is_empty() && path.split('/').any(is_marker)))
}
