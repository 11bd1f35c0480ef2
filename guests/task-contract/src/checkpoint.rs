//! Builds the checkpoint files, from which another session can resume a task.

use serde_json::{Map, Value, json};
use subwarden_sdk::v0_2::Artifact;

use crate::Call;
use crate::report::{BLOCKED_FORM, Outline};
use crate::task::Task;

/// Raise this when a field changes its meaning or is removed.
const SCHEMA_VERSION: u32 = 1;

/// Returns no files for a task without a contract. `report` is the report that has just ended the task.
pub fn files(call: &Call, task: &Task, report: Option<&Outline>) -> Vec<Artifact> {
    let Some(contract) = &task.contract else { return Vec::new() };
    let progress = &task.progress;
    let reported = |name: &str| report.and_then(|report| report.section(name));
    let budgets: Map<_, _> =
        task.budgets_left().into_iter().map(|(name, left)| (name.to_owned(), left.into())).collect();
    let blocked: Map<_, _> =
        BLOCKED_FORM.iter().filter_map(|(name, _)| Some(((*name).to_owned(), reported(name)?.into()))).collect();
    let state = json!({
        "schemaVersion": SCHEMA_VERSION,
        "task": task.name,
        "threadId": task.child,
        "role": task.role,
        "phase": contract.phase,
        "state": task.state(),
        "live": task.is_live(),
        "updatedAt": call.session.now,
        "turns": task.turns(),
        "nudges": task.nudges,
        "budgetsLeft": budgets,
        "extraReads": progress.extra_reads,
        "progressDelta": report.map(Outline::deltas),
        "blocker": reported("Blocker"),
        "blocked": (!blocked.is_empty()).then_some(blocked),
    });
    let work = json!({
        "schemaVersion": SCHEMA_VERSION,
        "changed": progress.changed,
        "mayHaveChangedMore": progress.maybe_wrote,
        "reported": reported("Changed"),
        "deviations": reported("Deviations"),
    });
    let validation =
        json!({ "schemaVersion": SCHEMA_VERSION, "checks": progress.checks, "reported": reported("Validation") });
    let pretty = |document: Value| format!("{document:#}\n");
    [
        ("task-state.json", pretty(state)),
        ("contract.md", contract.render()),
        ("completed-work.json", pretty(work)),
        ("validation-report.json", pretty(validation)),
    ]
    .map(|(name, text)| Artifact { name: format!("{}.{name}", task.slug()), content: text.into_bytes() })
    .into()
}
