//! What the adapter remembers of a session: its children, and the calls that Codex has not yet
//! answered. Codex fires no hook when it rejects a call or a child fails, so both are looked up.

use serde::{Deserialize, Serialize};
use subwarden_sdk::transcript::Transcript;
use subwarden_sdk::{Actor, Child, ChildEnd, Ending, Event, EventBody, Rejection, Report};

use crate::rollout::{self, Answer};

/// Children and calls remembered. The state is read on every hook call, so it must stay small.
const MAX_REMEMBERED: usize = 128;

const ROOT_PATH: &str = "/root";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Tree {
    /// The latest turn that a human started. A message typed during it repeats its id.
    pub turn_id: Option<String>,
    pub turns: u32,
    /// The conversation began before the first event that we saw, so `turns` undercounts.
    pub has_unseen_turns: bool,
    /// Fingerprints of messages that children sent to the root, which arrive there as prompts.
    pub relayed: Vec<u64>,
    calls: Vec<OpenCall>,
    children: Vec<Member>,
}

#[derive(Serialize, Deserialize)]
pub struct OpenCall {
    pub id: String,
    pub caller: Option<String>,
    /// The caller's rollout, and how far it has been searched for the answer.
    pub rollout: Option<(String, u64)>,
    pub stage: Stage,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Spawning,
    /// Accepted. The child with this id or path has not been seen yet.
    Spawned(String),
    /// Restarts the child with this id, if it is one that we know.
    Restarting(Option<String>),
}

#[derive(Serialize, Deserialize)]
pub struct Member {
    pub child: Child,
    /// v2's name for it, such as `/root/review`.
    path: Option<String>,
    rollout: Option<String>,
    first_own_line: u64,
    /// How it stopped, less the report. None while it runs.
    pub ending: Option<Ending>,
    /// The last of its turns that is known to be over, which a restart must not end again.
    ended_turn: Option<String>,
}

impl Member {
    pub fn end(&mut self, ending: Ending, turn: Option<String>) -> Event {
        self.ended_turn = turn.or(self.ended_turn.take());
        self.ending = Some(match ending {
            Ending::Completed(_) => Ending::Completed(Report { text: None, pending: false, resubmitted: false }),
            ref other => other.clone(),
        });
        self.ended(ending)
    }

    /// Its report was sent back, so the same turn continues.
    pub fn go_on(&mut self) {
        (self.ending, self.ended_turn) = (None, None);
    }

    fn ended(&self, ending: Ending) -> Event {
        let child = self.child.clone();
        Event { actor: Actor::Child(child.clone()), body: EventBody::ChildEnded(ChildEnd { child, ending }) }
    }

    fn is_at(&self, address: &str) -> bool {
        self.child.id == address || self.path.as_deref() == Some(address)
    }
}

impl Tree {
    /// Enters a child at first sight.
    pub fn meet(&mut self, id: &str, role: Option<String>, rollout: Option<String>, root: &str) {
        if self.member(id).is_some() {
            return;
        }
        if self.children.len() >= MAX_REMEMBERED {
            self.children.remove(self.children.iter().position(|member| member.ending.is_some()).unwrap_or(0));
        }
        let origin = rollout.as_deref().and_then(rollout::origin).unwrap_or_default();
        self.children.push(Member {
            child: Child {
                id: id.to_owned(),
                call: None,
                parent: origin.parent_thread_id.filter(|parent| parent != root),
                depth: origin.depth.unwrap_or(1),
                role,
            },
            path: origin.agent_path,
            rollout,
            first_own_line: origin.first_own_line,
            ending: None,
            ended_turn: None,
        });
    }

    /// The child with this id or full path.
    pub fn member(&mut self, address: &str) -> Option<&mut Member> {
        self.children.iter_mut().find(|member| member.is_at(address))
    }

    /// The child that a tool's `target` means: an id, a full path, or a name under the caller's path.
    pub fn addressed(&mut self, target: &str, caller: Option<&str>) -> Option<&mut Member> {
        let base = caller.and_then(|id| self.member(id)?.path.clone());
        let under_caller = format!("{}/{target}", base.as_deref().unwrap_or(ROOT_PATH));
        self.children.iter_mut().find(|member| member.is_at(target) || member.is_at(&under_caller))
    }

    pub fn is_root(target: &str, root: &str) -> bool {
        target == root || target == ROOT_PATH
    }

    pub fn open(&mut self, call: OpenCall) {
        let started =
            self.children.iter().any(|member| member.child.call.as_ref() == Some(&call.id) && member.ending.is_none());
        if started || self.calls.iter().any(|open| open.id == call.id) {
            return;
        }
        if self.calls.len() >= MAX_REMEMBERED {
            self.calls.remove(0);
        }
        self.calls.push(call);
    }

    /// Follows the policies' verdict on a call.
    pub fn settle(&mut self, call: &str, denied: bool) {
        let Some(at) = self.calls.iter().position(|open| open.id == call) else { return };
        if denied {
            self.calls.remove(at);
        } else if let Stage::Restarting(Some(id)) = &self.calls[at].stage {
            // Now, not when Codex answers: the child can stop again before that.
            if let Some(member) = self.children.iter_mut().find(|member| member.is_at(id)) {
                member.ending = None;
                // A tool may have reported the end without naming the turn.
                let last = member.rollout.as_deref().and_then(|path| rollout::last_ending(path, member.first_own_line));
                member.ended_turn = last.and_then(|(turn, _)| turn).or(member.ended_turn.take());
            }
        }
    }

    /// Codex accepted a call. For a spawn, `address` is the child's id or path.
    pub fn accept(&mut self, call: &str, address: Option<String>) {
        let Some(at) = self.calls.iter().position(|open| open.id == call) else { return };
        match address {
            Some(address) => self.calls[at].stage = Stage::Spawned(address),
            None => drop(self.calls.remove(at)),
        }
    }

    /// Ties children to the calls that started them. A child that ended before that ends again.
    pub fn link(&mut self) -> Vec<Event> {
        let mut events = Vec::new();
        for at in 0..self.children.len() {
            let member = &self.children[at];
            if member.child.call.is_some() {
                continue;
            }
            let spawned = |open: &OpenCall, fits: &dyn Fn(&str) -> bool| matches!(&open.stage, Stage::Spawned(address) if fits(address));
            let exact = self.calls.iter().position(|open| spawned(open, &|address| member.is_at(address)));
            // Without rollouts, v2 never says which child has which path. They start in order.
            let by_order = || {
                self.calls
                    .iter()
                    .position(|open| member.path.is_none() && spawned(open, &|address| address.starts_with('/')))
            };
            let Some(found) = exact.or_else(by_order) else { continue };
            let OpenCall { id, caller, stage, .. } = self.calls.remove(found);
            let depth =
                caller.as_deref().and_then(|parent| self.member(parent)).map_or(1, |parent| parent.child.depth + 1);
            let member = &mut self.children[at];
            if let Stage::Spawned(address) = stage {
                member.path = address.starts_with('/').then_some(address);
            }
            member.child = Child { call: Some(id), parent: caller, depth, ..member.child.clone() };
            events.extend(member.ending.clone().map(|ending| member.ended(ending)));
        }
        events
    }

    /// Looks in the rollouts for what no hook reported.
    pub fn catch_up(&mut self) -> Vec<Event> {
        let mut events = Vec::new();
        let unanswered = self.calls.iter().filter(|open| !matches!(open.stage, Stage::Spawned(_)));
        for call in unanswered.map(|open| open.id.clone()).collect::<Vec<_>>() {
            match self.look_up(&call) {
                Some(Answer::Accepted(address)) => self.accept(&call, address),
                Some(Answer::Rejected(cause)) => events.extend(self.reject(Rejection { call, cause })),
                None => {}
            }
        }
        events.extend(self.link());
        for member in self.children.iter_mut().filter(|member| member.ending.is_none()) {
            let last = member.rollout.as_deref().and_then(|path| rollout::last_ending(path, member.first_own_line));
            if let Some((turn, ending)) = last.filter(|(turn, _)| turn.is_none() || *turn != member.ended_turn) {
                events.push(member.end(ending, turn));
            }
        }
        events
    }

    /// Calls of an earlier turn that are still unanswered will never be.
    pub fn forget_unanswered(&mut self) {
        self.calls.retain(|open| open.caller.is_some() || matches!(open.stage, Stage::Spawned(_)));
    }

    fn look_up(&mut self, call: &str) -> Option<Answer> {
        let open = self.calls.iter_mut().find(|open| open.id == call)?;
        let (path, offset) = open.rollout.as_mut()?;
        let lines = Transcript::open(path)?.since(*offset);
        let start = *offset;
        *offset += lines.len() as u64;
        if !call.starts_with("exec-") {
            return rollout::answer_to(call, &lines);
        }
        let (cause, end) = rollout::script_rejections(&lines).next().filter(|_| open.stage == Stage::Spawning)?;
        // One error answers one call.
        let path = path.clone();
        for (_, offset) in
            self.calls.iter_mut().filter_map(|open| open.rollout.as_mut()).filter(|(other, _)| *other == path)
        {
            *offset = (*offset).max(start + end as u64);
        }
        Some(Answer::Rejected(cause))
    }

    fn reject(&mut self, rejection: Rejection) -> Option<Event> {
        let call = self.calls.remove(self.calls.iter().position(|open| open.id == rejection.call)?);
        if let Stage::Restarting(Some(id)) = &call.stage {
            self.member(id)?.ending.get_or_insert(Ending::Cancelled);
        }
        let caller = call.caller.and_then(|id| Some(self.member(&id)?.child.clone()));
        Some(Event { actor: caller.map_or(Actor::Root, Actor::Child), body: EventBody::CallRejected(rejection) })
    }
}
