//! Which of the turn's allowances pays for a spawn.

use subwarden_sdk::v0_2::{GateMode, RoleAllowance, Spawn};

use crate::Call;
use crate::ledger::{Ledger, Task};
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
    let allowances: Vec<_> = gate.roles.iter().filter(|allowance| covers(allowance, spawn.role.as_deref())).collect();
    let with_room = allowances.iter().find(|allowance| room_in(allowance, call, ledger) > 0);
    // A role that the user named is work of its own, and not the retry of another role's task.
    let is_other_work = with_room.is_some_and(|allowance| !allowance.roles.is_empty());
    let may_retry = |task: &Task| {
        let was_approved = task.was_asked && !gate.refused && (gate.ask || settings.ask == Ask::Always);
        allowances.iter().any(|allowance| task.allowance == Some(key(allowance)))
            || !is_other_work && (allows_any_role(call) || was_approved)
    };
    if let Some(failed) = ledger.retried_by(spawn.task_name.as_deref(), may_retry) {
        return Some(Slot::Retry(failed));
    }
    if let Some(allowance) = with_room {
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
    limit_of(allowance, call).saturating_sub(ledger.used_of(&key(allowance)))
}

pub fn limit_of(allowance: &RoleAllowance, call: &Call) -> u32 {
    let settings = &call.settings;
    match allowance.subagents {
        None => settings.plan_mode_children,
        Some(further) if allowance.roles.is_empty() => {
            further.min(settings.max_requested_children.saturating_sub(settings.limit(&call.session.gate)))
        }
        Some(subagents) => subagents,
    }
}

/// A plugin's role is spelled with or without the plugin's name.
pub fn covers(allowance: &RoleAllowance, role: Option<&str>) -> bool {
    let short = |name: &str| name.trim().rsplit(':').next().unwrap_or(name).to_lowercase();
    allowance.roles.is_empty()
        || role.is_some_and(|role| allowance.roles.iter().any(|allowed| short(allowed) == short(role)))
}

fn key(allowance: &RoleAllowance) -> String {
    allowance.roles.join(",").to_lowercase()
}
