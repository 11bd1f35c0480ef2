//! Reports the status of each live subagent.

use crate::contract::Phase;
use crate::ledger::Ledger;
use crate::settings::Settings;
use crate::task::TaskState;

#[derive(Debug, PartialEq)]
pub struct Standing {
    /// None for a spawn that no subagent has been tied to yet.
    pub child: Option<String>,
    pub task: Option<String>,
    pub role: Option<String>,
    /// None without a contract.
    pub phase: Option<Phase>,
    pub state: TaskState,
    pub budgets_left: Vec<(&'static str, u32)>,
    /// The claimed files, folders and globs, relative to the project's root.
    pub owned: Vec<String>,
}

/// Returns the live tasks, oldest first. `now` is in milliseconds since the Unix epoch.
pub fn standings(ledger: &Ledger, settings: &Settings, now: u64) -> Vec<Standing> {
    let mut ledger = ledger.clone();
    ledger.expire(now, settings.lease_ms());
    let live = ledger.tasks.into_iter().filter(|task| task.is_live());
    live.map(|task| Standing {
        phase: task.phase(),
        state: task.state(),
        budgets_left: task.budgets_left(),
        owned: task.claims.into_iter().map(|claim| claim.path).collect(),
        child: task.child,
        task: task.name,
        role: task.role,
    })
    .collect()
}
