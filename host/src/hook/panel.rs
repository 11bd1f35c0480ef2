//! Putting an event to the policies: decide, merge, commit.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;

use super::fail_closed::Stakes;
use super::findings::{self, Findings, HOST, Trouble};
use crate::Host;
use crate::components::{Component, Demand, EffectKind, Fault, Policy, Question, Roots};
use crate::config::Config;
use crate::storage::journal::{Note, Verdict};
use crate::storage::{SessionRecord, StoredGate};
use crate::wit::{
    Actor, Effect, Event, EventBody, EventKind, Gate, GateMode, Outcome, Profile, Prompt, Session, Settlement,
};

/// Deadlines that a policy may pass in a turn. Each holds the session's lock, and a queue of calls
/// that all waited for it would run out of patience and be denied.
const MAX_LATE: usize = 2;

/// The circumstances in which events are judged.
pub struct Sitting<'a> {
    pub config: &'a Config,
    pub profile: &'a Profile,
    pub roots: Roots<'a>,
    /// Holds a folder of artifacts for each policy.
    pub artifacts: Option<PathBuf>,
    pub explaining: bool,
    pub now: Timestamp,
    pub deadline: Instant,
}

/// The installed policies, each loaded when an event first needs it.
pub struct Panel<'h> {
    host: &'h Host,
    members: Vec<Member<'h>>,
    /// The events on demand that the index asks for.
    pub wanted: Vec<EventKind>,
}

struct Member<'h> {
    component: &'h Component,
    running: Option<Policy>,
    /// It failed in this call, and is not asked again.
    failed: bool,
}

impl Member<'_> {
    fn summon_if_it_sees(&mut self, host: &Host, kind: EventKind, demand: Demand) -> bool {
        let sees = self.component.manifest.sees(kind, demand);
        if sees {
            self.running.get_or_insert_with(|| Policy::start(&host.sandbox, self.component));
        }
        sees
    }
}

impl<'h> Panel<'h> {
    pub fn new(host: &'h Host) -> Self {
        let members = host.registry.policies().map(|component| Member { component, running: None, failed: false });
        Self { host, members: members.collect(), wanted: Vec::new() }
    }

    /// Starts loading the policies that will see a kind of event, as far as that is known yet.
    pub fn summon(&mut self, kind: EventKind, record: Option<&SessionRecord>) {
        for member in &mut self.members {
            let is_delegating = record.is_some_and(|record| record.has_state_of(member.component.name()));
            member.summon_if_it_sees(self.host, kind, Demand { wanted: &self.wanted, is_delegating });
        }
    }

    /// Judges one event, and updates the record to what follows from it.
    pub fn judge(&mut self, sitting: &Sitting, event: Event, record: &mut SessionRecord, findings: &mut Findings) {
        if event.is_missed_prompt() {
            return self.drop_opt_in(sitting, record, findings);
        }
        let kind = event.kind();
        self.summon(kind, Some(record));
        let mut hearing = Hearing { sitting, event: Arc::new(event), record, findings, outcome: Outcome::default() };
        let attends = |member: &mut Member, hearing: &Hearing| {
            let is_delegating = hearing.event.actor != Actor::Root
                || hearing.record.gate.mode != GateMode::Off
                || hearing.record.has_state_of(member.component.name());
            member.summon_if_it_sees(self.host, kind, Demand { wanted: &self.wanted, is_delegating })
        };
        let (mut keepers, mut others): (Vec<_>, Vec<_>) =
            self.members.iter_mut().partition(|member| member.component.manifest.may(EffectKind::SetGate));
        keepers.retain_mut(|keeper| attends(keeper, &hearing));

        if hearing.event.human_prompt().is_some_and(|prompt| prompt.starts_turn) {
            hearing.record.turn += 1;
            hearing.record.late.clear();
        }
        // The gate's keeper goes first, so that the others see the gate as it leaves it.
        hearing.decide(&mut keepers);
        if hearing.event.human_prompt().is_some() && keepers.iter().all(|keeper| keeper.failed) {
            hearing.set_gate(HOST, Gate::unread());
        }
        others.retain_mut(|member| attends(member, &hearing));
        hearing.decide(&mut others);

        keepers.append(&mut others);
        hearing.refuse_if_failed(&keepers);
        hearing.commit(&mut keepers);
        hearing.refuse_if_failed(&keepers);
        hearing.findings.absorb(hearing.outcome);
    }

    /// After a prompt that was lost, the gate is open only if the keeper opens it for any prompt.
    /// The turn's number stays, so that no slot is refilled.
    fn drop_opt_in(&mut self, sitting: &Sitting, record: &mut SessionRecord, findings: &mut Findings) {
        let event = Arc::new(Event { actor: Actor::Root, body: EventBody::Prompt(Prompt::typed(String::new())) });
        let was_open = std::mem::replace(&mut record.gate, Gate::unread()).mode != GateMode::Off;
        let unsaid = &mut Findings::default();
        let mut hearing = Hearing { sitting, event, record, findings: unsaid, outcome: Outcome::default() };
        let keeper = self.members.iter_mut().find(|member| member.component.manifest.may(EffectKind::SetGate));
        if let Some(keeper) = keeper.filter(|_| was_open) {
            keeper.running.get_or_insert_with(|| Policy::start(&self.host.sandbox, keeper.component));
            hearing.decide(&mut [keeper]);
        }
        let gate = Some(hearing.record.gate.clone()).filter(|gate| gate.mode != GateMode::Off);
        findings.troubles.append(&mut hearing.findings.troubles);
        Hearing { findings, ..hearing }.set_gate(HOST, gate.unwrap_or_else(Gate::unread));
    }
}

/// One event on its way through the policies.
struct Hearing<'a> {
    sitting: &'a Sitting<'a>,
    event: Arc<Event>,
    record: &'a mut SessionRecord,
    findings: &'a mut Findings,
    outcome: Outcome,
}

impl Hearing<'_> {
    /// Added policies work at the same time. All answers are taken in order.
    fn decide(&mut self, members: &mut [&mut Member]) {
        for member in members.iter_mut().filter(|member| !member.failed) {
            if self.record.late.iter().filter(|name| *name == member.component.name()).count() >= MAX_LATE {
                self.take(member, Err(Fault::KeepsHanging));
            }
        }
        let pending: Vec<_> = members.iter_mut().map(|member| self.ask(member, Policy::decide)).collect();
        for (member, pending) in members.iter_mut().zip(pending) {
            let Some(pending) = pending else { continue };
            let mut answer = Fault::flatten(pending.wait(self.sitting.deadline));
            if let Some(fault) = answer.as_ref().err().filter(|fault| fault.is_bad_state()) {
                self.findings.troubles.push(Trouble::of_component(member.component, fault));
                self.record.forget(member.component.name());
                if let Some(again) = self.ask(member, Policy::decide) {
                    answer = Fault::flatten(again.wait(self.sitting.deadline));
                }
            }
            let effects = answer.and_then(|effects| findings::vet(member.component, &effects).map(|()| effects));
            self.take(member, effects);
        }
    }

    fn commit(&mut self, members: &mut [&mut Member]) {
        let commit = |policy: &Policy, question| policy.commit(question, self.outcome.clone());
        let pending: Vec<_> = members.iter_mut().map(|member| self.ask(member, commit)).collect();
        for (member, pending) in members.iter_mut().zip(pending) {
            let Some(pending) = pending else { continue };
            let effects = Fault::flatten(pending.wait(self.sitting.deadline)).and_then(
                |Settlement { state, facts, artifacts }| {
                    let effects: Vec<_> = facts
                        .into_iter()
                        .map(Effect::Journal)
                        .chain(artifacts.into_iter().map(Effect::SaveArtifact))
                        .collect();
                    findings::vet(member.component, &effects)?;
                    self.record.update(member.component.name(), state)?;
                    Ok(effects)
                },
            );
            self.take(member, effects);
        }
    }

    /// None if the member is out of this call.
    fn ask<T>(&self, member: &mut Member, call: impl FnOnce(&Policy, Question) -> T) -> Option<T> {
        let Sitting { config, profile, roots, artifacts, explaining, now, .. } = self.sitting;
        let (component, record) = (member.component, &*self.record);
        let policy = member.running.as_mut().filter(|_| !member.failed)?;
        policy.enter(component, *roots);
        let session = Session {
            id: record.session.clone(),
            turn: record.turn,
            gate: record.gate.clone(),
            now: now.as_millisecond().try_into().unwrap_or(0),
            project: roots.project.map(|project| project.to_string_lossy().into()),
            artifacts: artifacts.as_ref().map(|folder| folder.join(component.name()).to_string_lossy().into()),
            client: (*profile).clone(),
            explaining: *explaining,
            extensions: config.shared_facts(),
        };
        let (settings, state) = (config.json_for(component), record.state_of(component.name()));
        Some(call(policy, Question { event: Arc::clone(&self.event), session, settings, state }))
    }

    fn take(&mut self, member: &mut Member, effects: Result<Vec<Effect>, Fault>) {
        let name = member.component.name();
        let effects = effects.unwrap_or_else(|fault| {
            member.failed = true;
            if fault.is_late() {
                self.record.late.push(name.to_owned());
            }
            self.findings.troubles.push(Trouble::of_component(member.component, &fault));
            Vec::new()
        });
        for effect in effects {
            match effect {
                Effect::SetGate(gate) if self.event.human_prompt().is_some() => self.set_gate(name, gate),
                effect => self.findings.merge(&mut self.outcome, &self.event, name, effect),
            }
        }
    }

    fn set_gate(&mut self, component: &str, gate: Gate) {
        let mut note = Note::new("gate", Verdict::Note, component, &gate.reason);
        if let Ok(serde_json::Value::Object(mut fields)) = StoredGate::serialize(&gate, serde_json::value::Serializer) {
            fields.shift_remove("reason");
            note = note.with(fields);
        }
        self.findings.notes.push(note);
        self.record.gate = gate;
    }

    fn refuse_if_failed(&mut self, members: &[&mut Member]) {
        let (config, failed) = (self.sitting.config, members.iter().filter(|member| member.failed));
        let denial = Stakes::of(&self.event, config).denial(config, failed.map(|member| member.component));
        if let Some(denial) = denial.filter(|_| self.outcome.denial.is_none()) {
            self.findings.merge(&mut self.outcome, &self.event, HOST, Effect::Deny(denial));
        }
        findings::resolve(&mut self.outcome);
    }
}
