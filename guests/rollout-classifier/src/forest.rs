//! Links threads into one tree for each session, and links each subagent to the call that started it.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use subwarden_audit_document::ActivationMode;
use subwarden_sdk::v0_2::audit::Log;
use subwarden_sdk::v0_2::logs::{Category, Fate, LoggedSpawn, Step, StepBody, Stop, ThreadFacts};
use subwarden_sdk::v0_2::{Gate, GateMode, Route};

use crate::link;
use crate::merge;
use crate::retries::{self, Retry};

pub struct Forest {
    pub nodes: Vec<Node>,
    pub calls: Vec<Call>,
    /// The sessions, oldest first.
    pub sessions: Vec<Session>,
}

pub struct Node {
    pub client: Rc<str>,
    /// The file that holds the thread's first records.
    pub path: Rc<str>,
    pub facts: ThreadFacts,
    pub category: Category,
    pub parent: Option<usize>,
    /// The index of the call that started this thread.
    pub call: Option<usize>,
    pub depth: u32,
    pub began: u64,
}

/// One request to start subagents.
pub struct Call {
    pub caller: usize,
    step: usize,
    pub at: u64,
    pub children: Vec<usize>,
    pub retry: Option<Retry>,
}

pub struct Session {
    pub id: String,
    pub root: Option<usize>,
    /// The session's threads. Each comes before the threads that it started.
    pub nodes: Vec<usize>,
    /// The session's spawn calls, in order of time.
    pub calls: Vec<usize>,
    /// The time of each of the main agent's prompts, and its index among that thread's steps.
    prompts: Vec<(u64, usize)>,
    /// Maps an id, address or task name to the subagents that have it, in the order in which they began.
    names: FxHashMap<String, Vec<usize>>,
}

impl Forest {
    pub fn build(logs: Vec<Log>) -> Self {
        let mut nodes = merge::threads(logs);
        nodes.iter_mut().for_each(Node::settle);
        nodes.sort_unstable_by(|a, b| (a.began, &a.facts.id, &a.path).cmp(&(b.began, &b.facts.id, &b.path)));
        let mut calls: Vec<_> = nodes.iter().enumerate().flat_map(|(caller, node)| node.calls(caller)).collect();
        calls.sort_by_key(|call| call.at);
        let mut forest = Self { nodes, calls, sessions: Vec::new() };
        link::calls_to_subagents(&mut forest);
        forest.group();
        retries::infer(&mut forest);
        forest
    }

    pub fn spawn(&self, call: usize) -> &LoggedSpawn {
        let Call { caller, step, .. } = self.calls[call];
        match &self.nodes[caller].facts.steps[step].body {
            StepBody::Spawned(spawn) => spawn,
            _ => unreachable!("a call is made from a spawn"),
        }
    }

    /// Returns the gate as the latest prompt before `at` set it, or `None` if the logs do not tell.
    pub fn gate_at(&self, session: &Session, at: u64) -> Option<&Gate> {
        let latest = session.prompts.partition_point(|&(time, _)| time <= at).checked_sub(1)?;
        match &self.nodes[session.root?].facts.steps[session.prompts[latest].1].body {
            StepBody::Prompted(prompt) => prompt.gate.as_ref(),
            _ => None,
        }
    }

    /// Returns how the user allowed a subagent of this role at the time `at`, or `None` if the logs do not tell.
    pub fn activation(&self, session: &Session, at: u64, role: Option<&str>) -> Option<ActivationMode> {
        let gate = self.gate_at(session, at)?;
        let mut allowed_roles = gate.roles.iter().flat_map(|allowance| &allowance.roles);
        Some(match gate.mode {
            GateMode::Required => ActivationMode::Required,
            GateMode::Requested => ActivationMode::Requested,
            GateMode::Off
                if allowed_roles.any(|allowed| role.is_some_and(|role| allowed.eq_ignore_ascii_case(role))) =>
            {
                ActivationMode::Requested
            }
            GateMode::Off => ActivationMode::Off,
        })
    }

    /// Whether a call started subagents, of which the logs hold none.
    pub fn has_missing_subagent(&self, call: usize) -> bool {
        let spawn = self.spawn(call);
        self.calls[call].children.is_empty() && matches!(spawn.fate, Fate::Started(_)) && spawn.route == Route::Direct
    }

    /// Returns the time of a subagent's spawn call, or the time it began if that call is unknown.
    pub fn spawned_at(&self, node: usize) -> u64 {
        self.nodes[node].call.map_or(self.nodes[node].began, |call| self.calls[call].at)
    }

    /// Returns the sorted times at which the session started or restarted subagents, even those whose logs are missing.
    pub fn delegation_times(&self, session: &Session) -> Vec<u64> {
        let started = session.calls.iter().filter(|&&call| matches!(self.spawn(call).fate, Fate::Started(_)));
        let children =
            session.nodes.iter().map(|&node| &self.nodes[node]).filter(|node| node.category == Category::Subagent);
        let turns = children.flat_map(|node| &node.facts.steps).filter(|step| step.body == StepBody::Started);
        let mut times: Vec<_> = started.map(|&call| self.calls[call].at).chain(turns.map(|step| step.at)).collect();
        times.sort_unstable();
        times
    }

    /// Returns the subagent that `name` referred to at the time `at`.
    pub fn named(&self, session: &Session, name: &str, at: u64) -> Option<usize> {
        let matches = session.names.get(name)?;
        matches.get(matches.partition_point(|&node| self.spawned_at(node) <= at).saturating_sub(1)).copied()
    }

    /// Groups threads into sessions by walking down from each thread that has no known parent. Any thread that
    /// is left over lies on a cycle, and is then treated as having no parent.
    fn group(&mut self) {
        let mut children = vec![Vec::new(); self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate().rev() {
            node.parent.into_iter().for_each(|parent| children[parent].push(index));
        }
        let mut tops: Vec<_> = (0..self.nodes.len()).collect();
        tops.sort_by_key(|&index| self.nodes[index].parent.is_some());
        let (mut session_of, mut sessions) = (vec![None; self.nodes.len()], FxHashMap::default());
        for top in tops {
            if session_of[top].is_some() {
                continue;
            }
            self.nodes[top].parent = None;
            let (client, id) = self.nodes[top].session_key();
            let index = *sessions.entry((client.to_owned(), id.to_owned())).or_insert(self.sessions.len());
            if index == self.sessions.len() {
                self.sessions.push(Session::new(id));
            }
            let mut pending = vec![top];
            while let Some(node) = pending.pop() {
                if session_of[node].is_none() {
                    session_of[node] = Some(index);
                    self.add_to_session(index, node);
                    pending.extend(&children[node]);
                }
            }
        }
        for (index, call) in self.calls.iter().enumerate() {
            session_of[call.caller].into_iter().for_each(|session| self.sessions[session].calls.push(index));
        }
        for session in &mut self.sessions {
            session.names.values_mut().for_each(|matches| matches.sort_unstable());
        }
    }

    fn add_to_session(&mut self, session: usize, index: usize) {
        let below_parent = self.nodes[index].parent.map_or(1, |parent| self.nodes[parent].depth_below());
        let task_name = self.nodes[index].call.and_then(|call| self.spawn(call).task_name.clone());
        let (session, node) = (&mut self.sessions[session], &mut self.nodes[index]);
        node.facts.task_name = task_name.or(node.facts.task_name.take());
        session.nodes.push(index);
        if node.category == Category::Root {
            let steps = node.facts.steps.iter().enumerate();
            let prompts = steps.filter(|(_, step)| matches!(step.body, StepBody::Prompted(_)));
            (session.root, session.prompts) = (Some(index), prompts.map(|(index, step)| (step.at, index)).collect());
            return;
        }
        node.depth = node.facts.depth.unwrap_or(below_parent);
        if node.category == Category::Subagent {
            let facts = &node.facts;
            for name in [Some(&facts.id), facts.address.as_ref(), facts.task_name.as_ref()].into_iter().flatten() {
                session.names.entry(name.clone()).or_default().push(index);
            }
        }
    }
}

impl Session {
    fn new(id: &str) -> Self {
        let (nodes, calls, prompts, names) = Default::default();
        Self { id: id.to_owned(), root: None, nodes, calls, prompts, names }
    }
}

impl Node {
    pub fn new(client: Rc<str>, path: Rc<str>, facts: ThreadFacts) -> Self {
        Self { client, path, facts, category: Category::Unknown, parent: None, call: None, depth: 0, began: 0 }
    }

    /// Derives what can be known only once all of the thread's files are merged.
    fn settle(&mut self) {
        let facts = &mut self.facts;
        facts.rounds.sort_by_key(|round| round.at);
        facts.steps.sort_by_key(|step| step.at);
        let firsts = [facts.rounds.first().map(|round| round.at), facts.steps.first().map(|step| step.at)];
        self.began = firsts.into_iter().flatten().min().unwrap_or(0);
        self.category = facts.category.unwrap_or(Category::Unknown);
    }

    fn calls(&self, caller: usize) -> impl Iterator<Item = Call> {
        let spawns = self.facts.steps.iter().enumerate().filter(|(_, step)| matches!(step.body, StepBody::Spawned(_)));
        spawns.map(move |(step, found)| Call { caller, step, at: found.at, children: Vec::new(), retry: None })
    }

    /// The depth of a thread that this one starts. A client's own thread acts for the main agent.
    pub fn depth_below(&self) -> u32 {
        if self.category == Category::Subagent { self.depth.saturating_add(1) } else { 1 }
    }

    pub fn key(&self) -> (&str, &str) {
        (&self.client, &self.facts.id)
    }

    /// Older logs name no session, only a parent.
    pub fn session_key(&self) -> (&str, &str) {
        let facts = &self.facts;
        let above = facts.session.as_ref().or(facts.parent.as_ref()).filter(|_| self.category != Category::Root);
        (&self.client, above.unwrap_or(&facts.id))
    }

    /// Returns when and how the thread last stopped, or `None` if it was still running at the end of its log.
    pub fn ending(&self) -> Option<(u64, &Stop)> {
        ending_of(&self.facts.steps)
    }

    pub fn had_stopped(&self, at: u64) -> bool {
        let steps = &self.facts.steps;
        ending_of(&steps[..steps.partition_point(|step| step.at <= at)]).is_some()
    }
}

fn ending_of(steps: &[Step]) -> Option<(u64, &Stop)> {
    let latest = steps.iter().rev().find_map(|step| match &step.body {
        StepBody::Stopped(stop) => Some(Some((step.at, stop))),
        StepBody::Started | StepBody::Prompted(_) => Some(None),
        _ => None,
    });
    latest.flatten()
}
