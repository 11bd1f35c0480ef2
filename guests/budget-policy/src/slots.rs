//! Which of the turn's allowances pays for a spawn.

use subwarden_sdk::v0_2::{GateMode, RoleAllowance, Spawn};

use crate::Call;
use crate::ledger::Ledger;
use crate::settings::Ask;

pub enum Slot {
    /// The user started the subagent directly.
    Free,
    /// Its role is exempt.
    Exempt,
    /// It retries the failed task with this index, and takes no new slot.
    Retry(usize),
    /// The allowance for some roles, named after the first of them.
    Role(String),
    /// The turn's allowance for any role.
    General,
}

/// Returns the first allowance that has room for the spawn.
pub fn slot_for(call: &Call, ledger: &Ledger, spawn: &Spawn) -> Option<Slot> {
    let (settings, gate) = (&call.settings, &call.session.gate);
    if spawn.started_by_user {
        return Some(Slot::Free);
    }
    if settings.exempts(spawn.role.as_deref()) && ledger.exempt() < settings.max_exempt_children {
        return Some(Slot::Exempt);
    }
    let mut allowances = gate.roles.iter().filter(|allowance| covers(allowance, spawn.role.as_deref())).peekable();
    if let Some(failed) = ledger.retried_by(spawn.task_name.as_deref()) {
        let task = &ledger.tasks[failed];
        let was_approved = task.was_asked && !gate.refused && (gate.ask || settings.ask == Ask::Always);
        if allows_any_role(call) || was_approved || task.allowance.is_some() && allowances.peek().is_some() {
            return Some(Slot::Retry(failed));
        }
    }
    if let Some(allowance) = allowances.find(|allowance| room_in(allowance, call, ledger) > 0) {
        return Some(Slot::Role(key(allowance)));
    }
    // One yes to more subagents than a command stated covers the rest.
    let limit =
        if asks_once(call) && ledger.approved() > 0 { settings.max_requested_children } else { settings.limit(gate) };
    (ledger.used() < limit).then_some(Slot::General)
}

pub fn allows_any_role(call: &Call) -> bool {
    call.session.gate.mode != GateMode::Off && !call.session.gate.only_roles
}

/// Whether a command opened the gate, so that the user is asked once when its number is used up.
pub fn asks_once(call: &Call) -> bool {
    allows_any_role(call) && call.session.gate.ask && call.settings.ask != Ask::Never
}

/// Returns how many more subagents an allowance permits.
pub fn room_in(allowance: &RoleAllowance, call: &Call, ledger: &Ledger) -> u32 {
    let limit = allowance.subagents.unwrap_or(call.settings.plan_mode_children);
    limit.saturating_sub(ledger.used_of(&key(allowance)))
}

/// A plugin's role is spelled with or without the plugin's name.
pub fn covers(allowance: &RoleAllowance, role: Option<&str>) -> bool {
    let short = |name: &str| name.trim().rsplit(':').next().unwrap_or(name).to_lowercase();
    role.is_some_and(|role| allowance.roles.iter().any(|allowed| short(allowed) == short(role)))
}

fn key(allowance: &RoleAllowance) -> String {
    allowance.roles.join(",").to_lowercase()
}
