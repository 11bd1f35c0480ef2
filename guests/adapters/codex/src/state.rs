//! The adapter's state for one session. Codex fires no hook when it rejects a call or when a subagent fails, so
//! the adapter looks both up in the rollouts.

use serde::{Deserialize, Serialize};
use subwarden_sdk::transcript::Transcript;
use subwarden_sdk::turns::SeenTurns;
use subwarden_sdk::v0_2::meter::Meter;
use subwarden_sdk::v0_2::roster::{Member, OpenCall, Roster};
use subwarden_sdk::v0_2::{Child, Event, NativeCap};

use crate::log::live::LiveLog;
use crate::payload::{Hook, Payload};
use crate::rollout::{self, Answer};

const ROOT_PATH: &str = "/root";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// The id of the latest turn that the user started. A message typed during the turn has the same id.
    pub turn_id: Option<String>,
    /// That turn has not ended. One that fails fires no hook.
    pub is_at_work: bool,
    pub seen_turns: SeenTurns,
    pub turns: u32,
    /// The ordinal of the rollout's line with the latest goal that was read as a prompt.
    pub goal: Option<u64>,
    pub native_cap: NativeCap,
    /// The conversation began before the first event that we saw, so `turns` undercounts.
    pub has_unseen_turns: bool,
    /// Fingerprints of messages that subagents sent to the main agent, which arrive there as prompts.
    pub relayed: Vec<u64>,
    /// A member's alias is v2's path for it, such as `/root/review`.
    pub roster: Roster<Thread, WaitingFor>,
}

/// Where to look up how a subagent ended, and what it has used.
#[derive(Serialize, Deserialize)]
pub struct Thread {
    rollout: Option<String>,
    first_own_line: u64,
    /// The latest turn that is known to have ended. It keeps that ending from being reported again after a restart.
    pub ended_turn: Option<String>,
    #[serde(default)]
    log: Option<LiveLog>,
    #[serde(default)]
    meter: Meter,
    /// It has ended, and its rollout has been read since.
    #[serde(default)]
    is_counted: bool,
}

/// What an open call is waiting for.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WaitingFor {
    /// The call's result, which will appear in the caller's rollout at or after this offset.
    Answer(Option<(String, u64)>),
    /// The subagent with this id or path.
    Child(String),
}

impl Thread {
    fn last_ending(&self) -> Option<(Option<String>, subwarden_sdk::v0_2::Ending)> {
        rollout::last_ending(self.rollout.as_deref()?, self.first_own_line)
    }
}

impl State {
    /// Adds a subagent to the roster if it is new.
    pub fn register_subagent(&mut self, id: &str, role: Option<String>, rollout: Option<String>, root: &str) {
        if self.roster.member(id).is_none() {
            let origin = rollout.as_deref().and_then(rollout::origin).unwrap_or_default();
            let parent = origin.parent_thread_id.filter(|parent| parent != root);
            let child = Child { parent, depth: origin.depth.unwrap_or(1), ..Child::new(id, role) };
            self.roster.add(
                child,
                origin.agent_path,
                Thread {
                    rollout,
                    first_own_line: origin.first_own_line,
                    ended_turn: None,
                    log: None,
                    meter: Meter::default(),
                    is_counted: false,
                },
            );
        }
    }

    /// Resolves a tool's `target`. An id or a full path is used as it is, and a name is relative to the caller's path.
    pub fn address(&mut self, target: &str, caller: Option<&str>) -> String {
        if self.roster.member(target).is_some() {
            return target.to_owned();
        }
        let base = caller.and_then(|id| self.roster.member(id)?.alias.as_deref());
        format!("{}/{target}", base.unwrap_or(ROOT_PATH))
    }

    pub fn is_root(target: &str, root: &str) -> bool {
        target == root || target == ROOT_PATH
    }

    /// Updates the roster once the policies have allowed or denied a call.
    pub fn settle(&mut self, call: &str, denied: bool) {
        for Member { extra: thread, .. } in self.roster.settle(call, denied) {
            // A tool may have reported the end without naming the turn.
            thread.ended_turn = thread.last_ending().and_then(|(turn, _)| turn).or(thread.ended_turn.take());
        }
    }

    /// Records that Codex accepted a call. For a spawn, `address` is the subagent's id or path.
    pub fn accept(&mut self, call: &str, address: Option<String>) {
        match (self.roster.call(call), address) {
            (Some(open), Some(address)) => open.extra = WaitingFor::Child(address),
            _ => drop(self.roster.close(call)),
        }
    }

    /// Links subagents to the calls that started them.
    pub fn link(&mut self) -> Vec<Event> {
        let mut events = Vec::new();
        for at in 0..self.roster.members.len() {
            let member = &self.roster.members[at];
            let awaited = || {
                self.roster.calls.iter().filter(|_| member.child.call.is_none()).filter_map(|call| match &call.extra {
                    WaitingFor::Child(address) => Some((call.id.clone(), address.clone())),
                    WaitingFor::Answer(_) => None,
                })
            };
            // Without rollouts, v2 never says which subagent has which path. They start in order, so match by order.
            let by_order = || awaited().find(|(_, address)| member.alias.is_none() && address.starts_with('/'));
            if let Some((call, address)) = awaited().find(|(_, address)| member.is_at(address)).or_else(by_order) {
                let id = member.child.id.clone();
                self.roster.members[at].alias = address.starts_with('/').then_some(address);
                events.extend(self.roster.link(&id, &call));
            }
        }
        events
    }

    /// Reads the rollouts for rejections and endings that no hook reported.
    pub fn catch_up(&mut self) -> Vec<Event> {
        let mut events = Vec::new();
        for call in self.roster.calls.iter().map(|open| open.id.clone()).collect::<Vec<_>>() {
            match self.look_up(&call) {
                Some(Answer::Accepted(address)) => self.accept(&call, address),
                Some(Answer::Rejected(cause)) => events.extend(self.roster.reject(&call, cause)),
                None => {}
            }
        }
        events.extend(self.link());
        for member in self.roster.members.iter_mut().filter(|member| member.is_running()) {
            let is_new = |(turn, _): &(Option<String>, _)| turn.is_none() || *turn != member.extra.ended_turn;
            if let Some((turn, ending)) = member.extra.last_ending().filter(is_new) {
                member.extra.ended_turn = turn;
                events.push(member.end(ending));
            }
        }
        events
    }

    /// Reads the rollouts of all subagents for their tokens, because they may share a limit.
    pub fn usage(&mut self, hook: Hook, payload: &Payload) -> Vec<Event> {
        let (actor, mut events) = (payload.agent_id.name(), Vec::new());
        for member in &mut self.roster.members {
            let (is_running, is_actor) = (member.is_running(), actor.as_ref() == Some(&member.child.id));
            let thread = &mut member.extra;
            if std::mem::replace(&mut thread.is_counted, !is_running) && !is_running && !is_actor {
                continue;
            }
            match thread.rollout.as_deref().and_then(Transcript::open) {
                Some(mut transcript) => {
                    let (model, is_starting) =
                        (payload.model.name().filter(|_| is_actor), is_actor && hook == Hook::SubagentStart);
                    let log = thread.log.get_or_insert_with(|| LiveLog::begin(&mut transcript, model, is_starting));
                    log.read(&mut transcript, &member.child, &mut thread.meter);
                }
                None if is_actor && hook == Hook::PreToolUse => thread.meter.miss(0),
                None => {}
            }
            events.extend(thread.meter.event(&member.child));
        }
        events
    }

    /// Drops the main agent's calls that have no result when its next turn starts, since they will never get one.
    pub fn forget_unanswered(&mut self) {
        self.roster.calls.retain(|open| open.caller.is_some() || matches!(open.extra, WaitingFor::Child(_)));
    }

    fn look_up(&mut self, call: &str) -> Option<Answer> {
        let OpenCall { extra: WaitingFor::Answer(Some((path, offset))), restarts, .. } = self.roster.call(call)? else {
            return None;
        };
        let (start, lines) = (*offset, Transcript::open(path)?.since(*offset));
        *offset += lines.len() as u64;
        if !call.starts_with("exec-") {
            return rollout::answer_to(call, &lines);
        }
        let (cause, end) = rollout::script_rejections(&lines).next().filter(|_| restarts.is_none())?;
        // Each error belongs to one call, so move the other calls' offsets past it.
        let answered_in = path.clone();
        for open in &mut self.roster.calls {
            if let WaitingFor::Answer(Some((path, offset))) = &mut open.extra
                && *path == answered_in
            {
                *offset = (*offset).max(start + end as u64);
            }
        }
        Some(Answer::Rejected(cause))
    }
}
