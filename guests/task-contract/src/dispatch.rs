//! Checks a spawn against its contract, and warns if a turn only prepares work and never does any.

use serde_json::json;
use subwarden_sdk::v0_2::{Effect, Fact, Spawn};

use crate::Call;
use crate::contract::source::{Lookup, look_up};
use crate::contract::{Contract, Phase, Tag};
use crate::ledger::{Ledger, SpawnCounts};
use crate::region::Region;
use crate::settings::{Mode, Tier};
use crate::task::Task;
use crate::text::{MAX_NAME_BYTES, clipped, list};
use crate::violation::Violation;

/// How many preparing spawns a turn may reach, with no executing spawn, before it gets a warning.
const PREPARING_LIMIT: u32 = 6;

pub fn check(call: &Call, ledger: &Ledger, spawn: &Spawn) -> Vec<Effect> {
    let (settings, lookup) = (&call.settings, look_up(call, spawn));
    let phase = if let Lookup::Found(contract) = &lookup { Some(contract.phase) } else { None };
    let violation = match lookup {
        Lookup::Absent => settings.required.then_some(Violation::ContractRequired(settings.fields)),
        Lookup::Ambiguous(files) => {
            settings.required.then(|| Violation::AmbiguousContract { files: list(files.iter().map(String::as_str)) })
        }
        Lookup::Malformed { origin, problems } => Some(Violation::Malformed { origin, problems }),
        Lookup::Found(contract) => {
            ownership(call, ledger, None, &contract).or_else(|| ceiling(call, spawn, contract.phase))
        }
    };
    if let Some(violation) = violation {
        return violation.effects(settings.mode);
    }
    let SpawnCounts { preparing, executing, .. } = counted(call, ledger, spawn, phase);
    if preparing < PREPARING_LIMIT || executing > 0 || kind(spawn, phase) != Some(Tag::Preparing) {
        return Vec::new();
    }
    let problem = format!("This turn has started {preparing} [PREP] subagents and no [EXEC] one.");
    if settings.mode == Mode::Observe {
        return vec![Effect::Journal(Fact::new("would_warn", "all-prep", &json!({ "problem": problem })))];
    }
    let advice = format!("{problem} Start no more investigations until something has been built, run or fixed.");
    vec![Effect::warn("all-prep", problem), Effect::instruct("all-prep", advice)]
}

/// Checks that a task can claim all of its OWN paths. `own` is the task's index, or `None` for a new task.
pub fn ownership(call: &Call, ledger: &Ledger, own: Option<usize>, contract: &Contract) -> Option<Violation> {
    let is_exclusive = |region: &&Region| !call.settings.is_shared(region, call.session.project.as_deref());
    let overlap = ledger.other_claimants(own).find_map(|other| {
        let mut claims = other.claims.iter().filter(is_exclusive);
        let claim = claims.find(|claim| contract.own.iter().filter(is_exclusive).any(|owned| owned.overlaps(claim)))?;
        Some(Violation::OwnOverlap { path: claim.path.clone(), holder: other.title() })
    });
    let other_writer =
        ledger.other_claimants(own).next().filter(|_| call.settings.single_writer && !contract.own.is_empty());
    overlap.or(other_writer.map(|holder| Violation::SecondWriter { holder: holder.title(), is_spawn: true }))
}

fn model(spawn: &Spawn) -> Option<&str> {
    spawn.requested.model.as_deref().or(spawn.defaults.model.as_deref())
}

fn ceiling(call: &Call, spawn: &Spawn, phase: Phase) -> Option<Violation> {
    let (settings, model, tiers) = (&call.settings, model(spawn)?, &call.session.model_tiers);
    (Tier::of(model, tiers)? > settings.ceiling(phase)).then(|| Violation::ModelCeiling {
        phase,
        model: clipped(model, MAX_NAME_BYTES),
        allowed: subwarden_sdk::tiers::suggestion(&call.session.client.models, settings.ceiling(phase), |model| {
            Tier::of(model, tiers)
        }),
        from_role: spawn.model_from_role,
    })
}

/// Records a spawn that no policy denied.
pub fn spawned(call: &Call, ledger: &mut Ledger, spawn: &Spawn, facts: &mut Vec<Fact>) {
    let short = |name: &Option<String>| name.as_deref().map(|name| clipped(name, MAX_NAME_BYTES));
    let mut note = |event, rule, phase: Option<Phase>| {
        facts.push(Fact::new(
            event,
            rule,
            &json!({ "callId": spawn.call, "taskName": short(&spawn.task_name), "phase": phase }),
        ));
    };
    let contract = match look_up(call, spawn) {
        Lookup::Found(contract) => Some(contract),
        Lookup::Ambiguous(_) => {
            note("abstained", "ambiguous-contract", None);
            None
        }
        Lookup::Absent | Lookup::Malformed { .. } => None,
    };
    let phase = contract.as_ref().map(|contract| contract.phase);
    if let Some(phase) = phase {
        note("contract_bound", "contract", Some(phase));
        if call.settings.ceiling(phase) < Tier::Top
            && model(spawn).and_then(|model| Tier::of(model, &call.session.model_tiers)).is_none()
        {
            note("abstained", "unknown-model", Some(phase));
        }
    }
    ledger.see(&spawn.call);
    ledger.dispatches = counted(call, ledger, spawn, phase);
    let task = Task {
        call: Some(spawn.call.clone()),
        name: short(&spawn.task_name),
        role: short(&spawn.role),
        contract,
        ..Task::default()
    };
    let at = ledger.add(task);
    ledger.activate(at, call.session.now);
}

/// Returns the turn's counts, including this spawn.
fn counted(call: &Call, ledger: &Ledger, spawn: &Spawn, phase: Option<Phase>) -> SpawnCounts {
    let turn = call.session.turn;
    let mut counts =
        if ledger.dispatches.turn == turn { ledger.dispatches } else { SpawnCounts { turn, ..SpawnCounts::default() } };
    match kind(spawn, phase) {
        Some(Tag::Preparing) => counts.preparing += 1,
        Some(Tag::Executing) => counts.executing += 1,
        None => {}
    }
    counts
}

/// Classifies a spawn by its `[PREP]` or `[EXEC]` tag, or else by its contract's phase.
fn kind(spawn: &Spawn, phase: Option<Phase>) -> Option<Tag> {
    Tag::of(spawn).or(phase.map(|phase| if phase == Phase::Implementation { Tag::Executing } else { Tag::Preparing }))
}
